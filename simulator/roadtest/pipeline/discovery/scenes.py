"""Finding the user's scenes."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from roadtest.analysis.settings import ALL
from roadtest.engine.dialects import DIALECTS
from roadtest.errors import SceneError, SettingsError
from roadtest.files import user_path
from roadtest.hashing import UNREADABLE, AnyPath, FileHashes
from roadtest.pipeline import watching
from roadtest.pipeline.settings import ClassEntry, Settings
from roadtest.pipeline.study import Behaviour, Source, Study, reading_key, stable_subset
from roadtest.scenes.folders import SceneFile
from roadtest.scenes.formats import ANY_FORMAT, READ_VERSION
from roadtest.scenes.formats.records import Record
from roadtest.scenes.listing import Listed, file_records, files_at, list_files
from roadtest.scenes.reading import joint_digest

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
            raise SettingsError(f"A class cannot be named {ALL}, which means all classes together.")
        if names.count(entry.name) > 1:
            raise SettingsError(f"Two classes are named {entry.name}.")
        owner = f"class {entry.name}"
        sources, rest = find_sources(entry.scenes, owner, settings.max_scenes, settings, hashes)
        left_out = tuple(sorted(rest)) if settings.trajectories else ()
        behaviours.append(
            Behaviour(entry.name, sources, entry.score, entry.render, entry.episode_length, left_out)
        )
    return behaviours


def find_sources(
    setting: str, owner: str, limit: int | None, settings: Settings, hashes: FileHashes
) -> tuple[tuple[Source, ...], set[str]]:
    """And the names of the scenes beyond the limit."""
    watching.notice_scenes(setting)
    folder = user_path(setting)
    if not folder.exists():
        raise SceneError(f"The folder {folder} of {owner} does not exist.")
    if not (files := files_at(folder)):
        inner = next((path for path in sorted(folder.glob("*")) if path.is_dir() and files_at(path)), None)
        advice = f" Subfolders such as {inner} are not searched: name one." if inner else ""
        raise SceneError(f"The folder {folder} of {owner} holds no {ANY_FORMAT}.{advice}")
    if not folder.is_dir() and not files[0].holds_many:
        raise SceneError(f"The folder {folder} of {owner} is a file.")
    scenes = list(list_files(files, _remembered_records(files, hashes)))
    names = [scene.name for scene in scenes]
    scenes = [scenes[index] for index in stable_subset(names, limit)]
    rest = set(names).difference(scene.name for scene in scenes) if len(scenes) < len(names) else set()
    reading = reading_key(settings)
    digests = _digests(scenes, files, hashes)
    sources = (Source.of(scene, sha256, reading) for scene, sha256 in zip(scenes, digests, strict=True))
    return tuple(sources), rest


def _remembered_records(files: Sequence[SceneFile], hashes: FileHashes) -> Callable[[str], Iterable[Record]]:
    """A file of many is gone through once, and again only when it has changed."""

    def summarise(path: AnyPath) -> str:
        return msgspec.json.encode(list(file_records(os.fsdecode(path)))).decode()

    paths = [file.path for file in files if file.holds_many]
    known = dict(zip(paths, hashes.summaries(paths, f"records {READ_VERSION}", summarise), strict=True))
    decode = msgspec.json.Decoder(list[Record]).decode
    return lambda path: file_records(path) if known[path] == UNREADABLE else decode(known[path])


def _digests(scenes: Sequence[Listed], files: Sequence[SceneFile], hashes: FileHashes) -> Iterator[str]:
    companions = {
        file.path: file.format.companions(file.path)
        for file in files
        if file.format and file.format.companions
    }
    paths = []
    for scene in scenes:
        if not scene.record:
            paths += [scene.path, *companions.get(scene.path, ())]
    hashed = dict(zip(paths, hashes.of(paths), strict=True))
    for scene in scenes:
        if scene.record:
            yield scene.record.sha256
        elif scene.path in companions:
            yield joint_digest([hashed[path] for path in (scene.path, *companions[scene.path])])
        else:
            yield hashed[scene.path]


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
