"""Finding the user's scenes."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from roadtest.analysis.settings import ALL
from roadtest.engine.dialects import DIALECTS
from roadtest.errors import SceneError, SettingsError
from roadtest.hashing import FileHashes
from roadtest.pipeline import watching
from roadtest.pipeline.settings import ClassEntry, Settings
from roadtest.pipeline.study import Behaviour, Source, Study, reading_key, stable_subset
from roadtest.scenes.folders import file_names, names_in_folder
from roadtest.scenes.formats import ANY_FORMAT

DEMO_SCENES = Path("demo/scenes")


def demo_classes() -> list[ClassEntry]:
    from roadtest.scenes.demo import DEMO_CLASSES, STREET_CLASSES, write_demo_scenes

    if not DEMO_SCENES.exists():
        partial = DEMO_SCENES.with_name(".scenes.part")
        shutil.rmtree(partial, ignore_errors=True)
        write_demo_scenes(partial)
        partial.rename(DEMO_SCENES)
    # The folder of an earlier release has only the streets.
    names = [name for name in DEMO_CLASSES if name in STREET_CLASSES or (DEMO_SCENES / name).exists()]
    return [ClassEntry(name=name, scenes=str(DEMO_SCENES / name)) for name in names]


def find_behaviours(entries: Sequence[ClassEntry], settings: Settings, hashes: FileHashes) -> list[Behaviour]:
    names, behaviours = [entry.name for entry in entries], []
    for entry in entries:
        if entry.name == ALL:
            raise SettingsError(f"A class cannot be named {ALL}, which stands for all classes together.")
        if names.count(entry.name) > 1:
            raise SettingsError(f"Two classes are named {entry.name}.")
        sources = find_sources(entry.scenes, f"class {entry.name}", settings.max_scenes, settings, hashes)
        behaviours.append(Behaviour(entry.name, sources, entry.score, entry.render, entry.episode_length))
    return behaviours


def find_sources(
    setting: str, owner: str, limit: int | None, settings: Settings, hashes: FileHashes
) -> tuple[Source, ...]:
    watching.notice(setting)
    folder = Path(setting).expanduser()
    if not folder.is_dir():
        raise SceneError(
            f"The folder {folder} of {owner} {'is a file' if folder.exists() else 'does not exist'}."
        )
    if not (files := file_names(folder)):
        raise SceneError(f"The folder {folder} of {owner} holds no {ANY_FORMAT}.")
    names, reading = names_in_folder(folder, files), reading_key(settings)
    kept = stable_subset(names, limit)
    paths = [os.fsencode(f"{folder}/{files[index]}") for index in kept]
    return tuple(
        Source.of(names[index], path, sha256, reading)
        for index, path, sha256 in zip(kept, paths, hashes.of(paths), strict=True)
    )


def refuse_overwriting(study: Study) -> None:
    """Maps are written and pruned in the classes' folders, so no input may lie there."""
    written = {
        study.layout.maps(behaviour.name, dialect).resolve()
        for behaviour in study.behaviours
        for dialect in DIALECTS
        if not all(source.is_map for source in behaviour.sources or study.unsorted)
    }
    for behaviour in study.behaviours:
        if (folder := (behaviour.sources or study.unsorted)[0].path.parent).resolve() in written:
            owner = behaviour.name if behaviour.sources else "classify"
            raise SettingsError(
                f"The folder {folder} of {owner} is also where maps would be written: "
                f"move it out of {study.layout.results}, or choose another results folder."
            )
