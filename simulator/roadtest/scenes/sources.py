"""Scenes from whatever a library caller names: Scene objects, files and folders."""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from roadtest.errors import SceneError
from roadtest.scenes.folders import scene_files, scene_names
from roadtest.scenes.formats import ANY_FORMAT
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.scene import Scene

Source = Scene | str | os.PathLike[str]


def read_sources(
    sources: Source | Iterable[Source],
    heading_unit: HeadingUnit,
    exclude: Callable[[str, str], None],
) -> Iterator[Scene]:
    """The name of a file that cannot be read goes to `exclude`, with the reason."""
    owners: dict[str, Path] = {}
    for source in [sources] if isinstance(sources, Scene | str | os.PathLike) else sources:
        if isinstance(source, Scene):
            yield source
            continue
        path = Path(source)
        if not path.exists():
            raise SceneError(f"{path} does not exist.")
        files = scene_files(path) if path.is_dir() else [path]
        if not files:
            raise SceneError(f"{path} holds no {ANY_FORMAT}.")
        for file, name in zip(files, scene_names(files), strict=True):
            if name in owners:
                raise SceneError(f"{owners[name]} and {file} are both the scene {name!r}. Give them apart.")
            owners[name] = file
            try:
                yield Scene.load(file, name=name, heading_unit=heading_unit)
            except SceneError as error:
                exclude(name, str(error))
