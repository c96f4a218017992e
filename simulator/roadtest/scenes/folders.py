"""Folders of scenes or maps, and their manifest."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path

import msgspec

from roadtest.errors import SceneError
from roadtest.scenes.formats import FORMATS, index_of, split_name

MANIFEST = "manifest.json"
_PREFIXES = tuple(entry.prefix for entry in FORMATS if entry.prefix)


def scene_files(folder: str | Path) -> list[Path]:
    """A folder's scenes and maps, sorted by name as PufferDrive sorts them; then the files of data sets.

    Only those, which their names mark beyond doubt, are also looked for in subfolders.
    """
    folder = Path(folder)
    walk = _Walk()
    try:
        names = walk.enter(folder)
    except OSError as error:
        raise SceneError(f"The scene folder {error.filename} cannot be read ({error.strerror}).") from None
    formats = {name: entry for name in names if (entry := split_name(name)[1])}
    files = [folder / name for name, entry in formats.items() if not entry.prefix] + walk.data_set_files()
    # With nothing else there, a look-alike is worth reading for the reason why it is refused.
    return files or [folder / name for name in formats]


class _Walk:
    def __init__(self) -> None:
        self.entered: set[tuple[int, int]] = set()  # links can lead to a folder twice, or in a circle
        self.files: list[Path] = []
        self.indexed: list[Path] = []

    def enter(self, folder: Path) -> list[str]:
        """Note the files of data sets in and below the folder. Returns its other files' names."""
        status = folder.stat()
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
                        self.enter(folder / name)
            elif index := index_of(name):
                self.indexed += index.files(folder / name)
            elif name.startswith(_PREFIXES) and _marks_data_set(name):
                self.files.append(folder / name)
            elif name.lower() != MANIFEST:
                others.append(name)
        return others

    def data_set_files(self) -> list[Path]:
        """An index adds the files that lie elsewhere, and those that are missing, to be reported."""
        present = {file.name for file in self.files}
        return self.files + list(
            {file.name: file for file in self.indexed if file.name not in present}.values()
        )


def _marks_data_set(name: str) -> bool:
    entry = split_name(name)[1]
    return bool(entry and entry.prefix and name.startswith(entry.prefix))


def _is_file(entry: os.DirEntry[str]) -> bool:
    # A broken link counts, so that it is reported and not passed over.
    if entry.is_symlink() and not Path(entry).exists():
        return True
    return entry.is_file()


def scene_names(files: Sequence[Path]) -> list[str]:
    """Each file's stem, or for a map the stem of the source that its folder's manifest names."""
    manifests: dict[tuple[str, ...], dict[str, str]] = {}
    owners: dict[str, Path] = {}
    for file in files:
        source = file.name
        if source.lower().endswith(".bin"):
            if (folder := file.parts[:-1]) not in manifests:
                manifests[folder] = _read_manifest(file.with_name(MANIFEST))
            source = manifests[folder].get(source) or source
        name = as_text(split_name(source)[0])
        if name in owners:
            raise SceneError(f"{owners[name]} and {file} are both the scene {name!r}. Remove or rename one.")
        owners[name] = file
    return list(owners)


def as_text(name: str) -> str:
    """Tables hold UTF-8, which the bytes of a file name need not be."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _read_manifest(path: Path) -> dict[str, str]:
    try:
        sources = msgspec.convert(json.loads(path.read_bytes()), dict[str, str])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise SceneError(f"{path} should map each map's name to its source's name: {error}.") from None
    return {name: source.rpartition("/")[2] for name, source in sources.items()}


def map_name(index: int) -> str:
    return f"map_{index:03d}.bin"


def manifest_text(sources: Mapping[str, str]) -> str:
    return json.dumps(dict(sources), indent=2)
