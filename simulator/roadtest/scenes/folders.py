"""Folders of scenes or maps, and their manifest."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from roadtest.errors import SceneError
from roadtest.scenes.formats import SUFFIXES

MANIFEST = "manifest.json"


def scene_files(folder: str | Path) -> list[Path]:
    """The scenes and maps directly in a folder, sorted by name as PufferDrive sorts them."""
    folder = Path(folder)
    try:
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if _is_scene(entry)]
    except OSError as error:
        raise SceneError(f"The scene folder {folder} cannot be read ({error.strerror}).") from None
    return [folder / name for name in sorted(names)]


def _is_scene(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if not name.endswith(SUFFIXES) or name.startswith(".") or name == MANIFEST:
        return False
    # A broken link counts, so that it is reported and not passed over.
    return entry.is_file() or (entry.is_symlink() and not Path(entry).exists())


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
        stem = source.rpartition(".")[0] if source.lower().endswith(SUFFIXES) else source
        # Tables hold UTF-8, which the bytes of a file name need not be.
        name = os.fsencode(stem).decode(errors="backslashreplace")
        if name in owners:
            raise SceneError(f"{owners[name]} and {file} are both the scene {name!r}. Remove or rename one.")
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
