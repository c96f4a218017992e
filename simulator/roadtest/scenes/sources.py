"""Scenes from whatever a library caller names: Scene objects, files and folders."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from roadtest.errors import SceneError
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.listing import list_scenes
from roadtest.scenes.reading import Reader
from roadtest.scenes.scene import Scene

Source = Scene | str | os.PathLike[str]


def read_scenes(path: str | os.PathLike[str], *, heading_unit: HeadingUnit = "auto") -> Iterator[Scene]:
    """Each scene of a file or folder, in any format, one at a time.

    A scene that cannot be read is logged and skipped. If none can be, the first reason is raised.
    """
    reasons: list[str] = []

    def skip(name: str, reason: str) -> None:
        logging.getLogger("roadtest").warning("Skipped %s", reason)
        reasons[:] = reasons or [reason]

    any_read = False
    for scene in read_sources(path, heading_unit, skip):
        any_read = True
        yield scene
    if not any_read:
        raise SceneError(reasons[0])


def read_sources(
    sources: Source | Iterable[Source],
    heading_unit: HeadingUnit,
    exclude: Callable[[str, str], None],
) -> Iterator[Scene]:
    """The name of a scene that cannot be read goes to `exclude`, with the reason."""
    owners: dict[str, str] = {}
    with Reader(heading_unit) as reader:
        for source in [sources] if isinstance(sources, Scene | str | os.PathLike) else sources:
            if isinstance(source, Scene):
                yield source
                continue
            for listed in list_scenes(Path(source)):
                name, file = listed.name, listed.path
                if name in owners:
                    raise SceneError(
                        f"{owners[name]} and {file} are both the scene {name!r}. Give them apart."
                    )
                owners[name] = file
                try:
                    yield Scene.of(reader.read(listed), name)
                except SceneError as error:
                    exclude(name, f"{listed.place}: {error}")
