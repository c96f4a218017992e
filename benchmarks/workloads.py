"""The scenes and the checkpoint that the rows are measured on."""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from roadtest import Scene
from roadtest.policies.reference import ReferenceNetwork
from roadtest.scenes.demo import STREET_CLASSES, write_demo_scenes
from roadtest.scenes.folders import map_name

# The first two are also the ones that are replayed.
REAL_FIVE = (
    "tfrecord-00002-of-01000_407",
    "gpudrive-test",
    "tfrecord-00000-of-01000_325",
    "tfrecord-00000-of-01000_4",
    "tfrecord-00000-of-01000_402",
)


@dataclass(frozen=True)
class Workload:
    name: str
    folder: Path  # for scratch files
    checkpoint: Path
    scenes: tuple[Path, ...]  # 36 JSON files
    five: tuple[Path, ...]

    def maps(self, sources: Sequence[Path], count: int) -> Path:
        """A folder of `count` maps: the sources in turn, each copy a file of its own."""
        folder = self.folder / f"{count}-maps-of-{len(sources)}"
        if not folder.exists():
            scenes = itertools.cycle([Scene.load(source) for source in sources])
            for index in range(count):
                next(scenes).save(folder / map_name(index), index)
        return folder

    def replay_maps(self) -> Path:
        return self.maps(self.five[:2], 1000)

    def mixed_maps(self) -> Path:
        return self.maps(self.scenes, 28 * len(self.scenes))


def workloads(folder: Path) -> Iterator[Workload]:
    yield _generated(folder / "generated")
    if data := os.environ.get("ROADTEST_DATA"):
        yield _real(folder / "real", Path(data).resolve())


def _generated(folder: Path) -> Workload:
    """With a random network of the published size."""
    write_demo_scenes(folder / "scenes", per_class=8)
    streets = [path for kind in STREET_CLASSES for path in folder.glob(f"scenes/{kind}/*.json")]
    scenes = sorted(streets, key=lambda path: (path.stem[-3:], path))[:36]
    torch.manual_seed(0)
    torch.save(ReferenceNetwork().state_dict(), checkpoint := folder / "random.pt")
    return Workload("generated", folder, checkpoint, tuple(scenes), tuple(scenes[:5]))


def _real(folder: Path, data: Path) -> Workload:
    folder.mkdir()
    scenes = data / "scenarios/womd"
    return Workload(
        "real",
        folder,
        data / "reference/checkpoints/pufferdrive_weights.pt",
        tuple(sorted(scenes.glob("*.json"))),
        tuple(scenes / f"{name}.json" for name in REAL_FIVE),
    )
