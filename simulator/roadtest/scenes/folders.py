"""Folders of scenes or maps, and their manifest."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import msgspec

from roadtest.errors import SceneError
from roadtest.scenes.formats import FORMATS, MAP, SUBMISSION, Format, index_of, split_name

MANIFEST = "manifest.json"
_PREFIXES = tuple(entry.prefix for entry in FORMATS if entry.prefix)


class SceneFile(msgspec.Struct, frozen=True, gc=False):
    path: str  # making a Path of each would double the time that a large folder takes
    name: str  # of its scene, unless it holds many
    format: Format | None
    holds_many: bool


def scene_files(folder: Path) -> list[SceneFile]:
    """A folder's scenes and maps, sorted by name as PufferDrive sorts them; then the files of data sets.

    Only those, which their names mark beyond doubt, are also looked for in subfolders.
    """
    walk = _Walk(folder)
    try:
        others = walk.enter("")
    except OSError as error:
        raise SceneError(f"The scene folder {error.filename} cannot be read ({error.strerror}).") from None
    files = named_files(folder, others, wanted=lambda entry: entry is not None and not entry.prefix)
    files += named_files(folder, walk.data_set_files())
    if not files:  # with nothing else there, a look-alike is worth reading for the reason why it is refused
        files = named_files(
            folder, [name for name in others if split_name(name)[1] or name.endswith(SUBMISSION)]
        )
    owners: dict[str, str] = {}
    for file in files:
        if not file.holds_many and owners.setdefault(file.name, file.path) != file.path:
            raise SceneError(
                f"{owners[file.name]} and {file.path} are both the scene {file.name!r}. Remove or rename one."
            )
    return files


class _Walk:
    """Its paths are relative to the top folder."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self.entered: set[tuple[int, int]] = set()  # links can lead to a folder twice, or in a circle
        self.files: list[str] = []
        self.indexed: list[str] = []

    def enter(self, place: str) -> list[str]:
        """Note the files of data sets in and below a folder. Returns its other files' names."""
        folder = f"{self.top}/{place}" if place else str(self.top)
        status = os.stat(folder)  # noqa: PTH116
        if (status.st_dev, status.st_ino) in self.entered:
            return []
        self.entered.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as entries:
            visible = sorted((entry for entry in entries if entry.name[0] != "."), key=attrgetter("name"))
        others = []
        for entry in visible:
            name = entry.name
            if not _is_file(entry):
                if entry.is_dir():
                    with suppress(PermissionError):  # such as lost+found
                        self.enter(f"{place}{name}/")
            elif index := index_of(name):
                self.indexed += [
                    file if file[:1] == "/" else place + file for file in index.files(folder, name)
                ]
            elif name.startswith(_PREFIXES) and _marks_data_set(name):
                self.files.append(place + name)
            elif name.lower() != MANIFEST:
                others.append(name)
        return others

    def data_set_files(self) -> list[str]:
        """An index adds the files that lie elsewhere, and those that are missing, to be reported."""
        present = set(map(_last_part, self.files))
        indexed = {_last_part(file): file for file in self.indexed}
        return self.files + [file for name, file in indexed.items() if name not in present]


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]


def _marks_data_set(name: str) -> bool:
    entry = split_name(name)[1]
    return bool(entry and entry.prefix and name.startswith(entry.prefix))


def _is_file(entry: os.DirEntry[str]) -> bool:
    # A broken link counts, so that it is reported and not passed over.
    try:
        return entry.is_file() or (entry.is_symlink() and not Path(entry).exists())
    except OSError:  # a link that leads to itself
        return True


def named_files(
    folder: Path, paths: Sequence[str], wanted: Callable[[Format | None], bool] | None = None
) -> list[SceneFile]:
    """A scene has its file's stem as its name; a map, that of the source that the folder's manifest names."""
    files, manifest = [], None
    top = f"{folder}/".removeprefix("./")
    for path in paths:
        name, entry = split_name(_last_part(path))
        if wanted and not wanted(entry):
            continue
        if entry is MAP:
            manifest = _read_manifest(folder / MANIFEST) if manifest is None else manifest
            name = split_name(source)[0] if (source := manifest.get(path)) else name
        holds_many = entry is not None and entry.container is not None
        files.append(SceneFile(path if path[:1] == "/" else top + path, as_text(name), entry, holds_many))
    return files


def as_text(name: str) -> str:
    """Tables hold UTF-8, which the bytes of a file name need not be."""
    return name if name.isascii() else os.fsencode(name).decode(errors="backslashreplace")


def _read_manifest(path: Path) -> dict[str, str]:
    try:
        sources = msgspec.convert(json.loads(path.read_bytes()), dict[str, str])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise SceneError(f"{path} should map each map's name to its source's name: {error}.") from None
    return {name: _last_part(source) for name, source in sources.items()}


def map_name(index: int) -> str:
    return f"map_{index:03d}.bin"


def manifest_text(sources: Mapping[str, str]) -> str:
    return json.dumps(dict(sources), indent=2)
