"""Writing scenes as a folder of maps that PufferDrive trains on, and roadtest reads."""

import csv
import hashlib
import io
import itertools
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from roadtest.errors import RoadtestError
from roadtest.hashing import file_hash
from roadtest.scenes.folders import MANIFEST, manifest_text, map_name
from roadtest.scenes.formats import pufferdrive_map, split_name
from roadtest.scenes.scene import Scene

# It also marks the folder as ours. As JSON it would be taken for a scene.
LISTING = "roadtest-subset.csv"


class SubsetMap(NamedTuple):
    """A row of the listing."""

    map: str
    scene: str
    note: str  # why it was chosen
    lost: str  # what of the scene a map cannot hold
    sha256: str


def write_subset(folder: Path, scenes: Iterable[tuple[Scene, str]]) -> list[SubsetMap]:
    """Write each scene, with its note, in place of the subset that the folder held.

    Roads that are not yet thinned are thinned for drive-2.0. If `scenes` raises, the folder keeps its maps.
    """
    old_maps = _own_maps(folder)
    scenes = iter(scenes)
    if (first := next(scenes, None)) is None:
        kept = f"{folder} keeps the subset that it had" if old_maps else "nothing was written"
        raise RoadtestError(f"No scene matches, so {kept}.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".roadtest-", dir=folder) as staging:
        written = _write_maps(Path(staging), itertools.chain([first], scenes))
        # In this order the listing names every map that is there, wherever the process is stopped.
        for path in [folder / MANIFEST, *old_maps]:
            path.unlink(missing_ok=True)
        for name in [LISTING, MANIFEST, *(row.map for row in written)]:
            Path(staging, name).replace(folder / name)
    return written


def _write_maps(folder: Path, scenes: Iterable[tuple[Scene, str]]) -> list[SubsetMap]:
    written: dict[str, SubsetMap] = {}
    # PufferDrive draws a number below num_maps, so there must be no gap.
    for number, (scene, note) in enumerate(scenes):
        name = stem = scene.name.replace("/", "_")
        repeat = 1
        while name in written:  # a folder cannot have two scenes of one name
            repeat += 1
            name = f"{stem}-{repeat}"
        content = pufferdrive_map.encode(scene.thinned(), number)
        (folder / map_name(number)).write_bytes(content)
        written[name] = SubsetMap(
            map_name(number), name, note, _lost(scene), hashlib.sha256(content).hexdigest()
        )
    # A manifest's reader takes one suffix off, so a name that ends like a file's needs another.
    sources = {row.map: f"{name}.bin" if split_name(name)[1] else name for name, row in written.items()}
    (folder / MANIFEST).write_text(manifest_text(sources))
    with (folder / LISTING).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([SubsetMap._fields, *written.values()])
    return list(written.values())


def _lost(scene: Scene) -> str:
    lost = pufferdrive_map.losses(scene)
    if len(scene.signals):
        lost.append("a map has no traffic lights")
    if scene.speed_limits.any():
        lost.append("a map has no speed limits")
    return "; ".join(lost)


def _own_maps(folder: Path) -> list[Path]:
    """The maps of an earlier subset. Refuses a folder in which anything of the user's could be harmed."""
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise RoadtestError(f"{folder} is a file. Name a folder for the subset.")
    paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    if not paths:
        return []
    if folder / LISTING not in paths:
        raise RoadtestError(f"{folder} is not empty, and is no subset of roadtest's. Name another folder.")
    listing = io.StringIO((folder / LISTING).read_text(encoding="utf-8-sig", errors="replace"))
    hashes = {row.get("map"): row.get("sha256") for row in csv.DictReader(listing)}
    scene_files = [path for path in paths if split_name(path.name)[1] and path.name != MANIFEST]
    for path in scene_files:
        if path.name not in hashes or hashes[path.name] != file_hash(path):
            raise RoadtestError(
                f"{path} is not as `roadtest subset` wrote it. Move it, or name another folder."
            )
    return scene_files
