"""Folders of scenes or maps, and their manifest."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from roadtest.errors import SceneError
from roadtest.scenes.formats import MAP, SUFFIXES

MANIFEST = "manifest.json"


def file_names(folder: Path) -> list[str]:
    """Of the scenes and maps directly in a folder, sorted as PufferDrive sorts them."""
    try:
        with os.scandir(folder) as entries:
            return sorted(entry.name for entry in entries if _is_scene(entry))
    except OSError as error:
        raise SceneError(f"The scene folder {folder} cannot be read ({error.strerror}).") from None


def scene_files(folder: str | Path) -> list[Path]:
    return [Path(folder, name) for name in file_names(Path(folder))]


def _is_scene(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if not name.endswith(SUFFIXES) or name.startswith(".") or name == MANIFEST:
        return False
    # A broken link counts, so that it is reported and not passed over.
    return entry.is_file() or (entry.is_symlink() and not Path(entry).exists())


def scene_names(files: Sequence[Path]) -> list[str]:
    """Of files in one folder."""
    return names_in_folder(files[0].parent, [file.name for file in files]) if files else []


def names_in_folder(folder: Path, files: Sequence[str]) -> list[str]:
    """Each file's stem, or for a map the stem of the source that the folder's manifest names."""
    maps = {file for file in files if file.lower().endswith(MAP.suffix)}
    manifest, owners = _read_manifest(folder / MANIFEST) if maps else {}, dict[str, str]()
    for file in files:
        source = (manifest.get(file) if file in maps else None) or file
        name = source.rpartition(".")[0] if source.lower().endswith(SUFFIXES) else source
        if not name.isascii():  # tables hold UTF-8, which the bytes of a file name need not be
            name = os.fsencode(name).decode(errors="backslashreplace")
        if name in owners:
            raise SceneError(
                f"{folder / owners[name]} and {folder / file} are both the scene {name!r}. "
                "Remove or rename one."
            )
        owners[name] = file
    return list(owners)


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
