"""Finding the user's scenes."""

import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from roadtest.analysis.settings import ALL
from roadtest.classes.table import CLASSES
from roadtest.errors import SceneError, SettingsError
from roadtest.pipeline.hashing import FileHashes, digest
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.plan import Behaviour, Source, stable_subset
from roadtest.pipeline.records import keep_text
from roadtest.pipeline.settings import ClassEntry
from roadtest.scenes.folders import scene_files, scene_names

DEMO_SCENES = Path("demo/scenes")


def demo_classes() -> list[ClassEntry]:
    if not DEMO_SCENES.exists():
        from roadtest.scenes.demo import write_demo_scenes

        partial = DEMO_SCENES.with_name(".scenes.part")
        shutil.rmtree(partial, ignore_errors=True)
        write_demo_scenes(partial)
        partial.rename(DEMO_SCENES)
    return [ClassEntry(name=name, scenes=str(DEMO_SCENES / name)) for name in CLASSES]


def find_behaviours(entries: Sequence[ClassEntry], limit: int | None, hashes: FileHashes) -> list[Behaviour]:
    names = [entry.name for entry in entries]
    for name in names:
        if name == ALL:
            raise SettingsError(f"A class cannot be named {ALL}, which stands for all classes together.")
        if names.count(name) > 1:
            raise SettingsError(f"Two classes are named {name}.")
    return [
        Behaviour(
            entry.name,
            find_sources(entry.scenes, f"class {entry.name}", limit, hashes),
            entry.score,
            entry.render,
            entry.episode_length,
        )
        for entry in entries
    ]


def find_sources(setting: str, owner: str, limit: int | None, hashes: FileHashes) -> tuple[Source, ...]:
    folder = Path(setting).expanduser()
    if not folder.is_dir():
        raise SceneError(
            f"The folder {folder} of {owner} {'is a file' if folder.exists() else 'does not exist'}."
        )
    files = scene_files(folder)
    if not files:
        raise SceneError(f"The folder {folder} of {owner} holds no .json scene or .bin map.")
    names = scene_names(files)
    kept = stable_subset(names, limit)
    found = hashes.of([files[index] for index in kept])
    return tuple(
        Source(names[i], os.fsencode(files[i]), sha256) for i, sha256 in zip(kept, found, strict=True)
    )


def refuse_overwriting(layout: Layout, behaviours: Sequence[Behaviour], written: Sequence[Path]) -> None:
    """Maps are written and pruned in `written`, so no input may lie there."""
    resolved = {folder.resolve() for folder in written}
    for behaviour in behaviours:
        if (folder := behaviour.scenes[0].path.parent).resolve() in resolved:
            raise SettingsError(
                f"The folder {folder} of {behaviour.name} is also where maps would be written: "
                f"move it out of {layout.results}, or choose another results folder."
            )


def refuse_unreadable(layout: Layout, folders: Mapping[str, Sequence[Source]], heading_unit: str) -> None:
    """Each folder must have one readable scene. Readers need kernels, so they run in another process."""
    passed, key = layout.done("readable"), digest(folders, heading_unit)
    if passed.exists() and passed.read_text() == key:
        return
    probe = subprocess.run(
        [sys.executable, "-P", "-m", "roadtest.pipeline.probe", heading_unit],
        input=msgspec.json.encode(folders),
        capture_output=True,
    )
    if probe.returncode:
        raise SceneError((probe.stdout or probe.stderr).decode(errors="replace").strip())
    keep_text(passed, key)
