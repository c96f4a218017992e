"""A working directory, in which the real command is timed."""

import dataclasses
import itertools
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import yaml

from benchmarks.figures import Figure, processor_seconds
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds
from roadtest import Scene
from roadtest.scenes.folders import map_name

FIVE_CLASSES = tuple("abcde")
SETTLING_SECONDS = 2.1  # a younger file is hashed again by every run

# A child's peak memory starts at its parent's, so a small process stands between.
_PEAK_OF = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    wall: float  # seconds
    processor: float  # seconds, of all its processes
    megabytes: float  # of the largest process

    def in_y(self, work: str, target: float, per: float = 1) -> Figure:
        measured = f"{self.processor:.1f} s of processor time, {self.wall:.1f} s by the clock"
        return Figure(work, self.processor / per / y_seconds(), "Y", target, measured)


def configure(folder: Path, **settings: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "roadtest.yaml").write_text(yaml.safe_dump(settings))


def run(folder: Path, *arguments: str, cores: int = 2) -> Cost:
    """Pinned to `cores` cores, so that Snakemake's own work cannot hide on another."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    roadtest = [sys.executable, "-m", "roadtest", "run", *arguments]
    wall, processor = time.perf_counter(), processor_seconds()
    finished = subprocess.run(
        [sys.executable, "-c", _PEAK_OF, *roadtest],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    return Cost(
        time.perf_counter() - wall, processor_seconds() - processor, int(finished.stdout) * 1024 / 1e6
    )


def least(costs: Sequence[Cost]) -> Cost:
    return min(costs, key=lambda cost: cost.processor)


def land(work: Workload, path: Path, seed: int) -> None:
    """Save the workload's checkpoint with 2% of noise on its weights, as a step of training leaves it."""
    torch.manual_seed(seed)
    weights = torch.load(work.checkpoint, map_location="cpu")
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save({key: value * (1 + 0.02 * torch.randn_like(value)) for key, value in weights.items()}, path)


def classes_of(work: Workload, count: int, small: bool = False) -> list[dict[str, str]]:
    """The `classes` setting for `count` maps. Each has an id of its own, or it would be counted once."""
    folder = work.folder / f"{count}-{'small' if small else 'whole'}-maps"
    if not folder.exists():
        scenes = [Scene.load(source).thinned() for source in work.scenes]
        for index, scene in zip(range(count), itertools.cycle(map(_small, scenes) if small else scenes)):
            scene.objects.id[0] = 10**6 + index
            scene.save(folder / FIVE_CLASSES[index % len(FIVE_CLASSES)] / map_name(index), index)
    return [{"name": name, "scenes": str(folder / name)} for name in FIVE_CLASSES]


def _small(scene: Scene) -> Scene:
    """The recording car, its two nearest neighbours and six roads, where only the number of rows matters."""
    objects, roads = scene.objects, scene.roads[:6]
    distance = np.hypot(objects.x[:, 0] - objects.x[scene.sdc, 0], objects.y[:, 0] - objects.y[scene.sdc, 0])
    nearest, points = np.argsort(distance)[:3], scene.points[: roads["count"].sum()]
    return dataclasses.replace(
        scene, objects=objects[nearest], roads=roads, points=points, sdc=0, tracks_to_predict=()
    )
