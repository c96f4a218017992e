"""A working directory, in which the real command is timed by the wall clock."""

import itertools
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchmarks.workloads import Workload
from roadtest import Scene
from roadtest.classes.table import CLASSES
from roadtest.scenes.folders import map_name

# A child's peak memory starts at its parent's, so a small process stands between.
_PEAK_OF = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # of the largest process


def configure(folder: Path, **settings: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "roadtest.yaml").write_text(yaml.safe_dump(settings))


def run(folder: Path, cores: int, *arguments: str) -> Cost:
    """Pinned to `cores` cores, so that Snakemake's own work cannot hide on another."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    roadtest = [sys.executable, "-m", "roadtest", "run", *arguments, "--cores", str(cores)]
    start = time.perf_counter()
    finished = subprocess.run(
        [sys.executable, "-c", _PEAK_OF, *roadtest],
        cwd=folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    if finished.returncode:
        raise RuntimeError(finished.stderr)
    return Cost(time.perf_counter() - start, int(finished.stdout) * 1024 / 1e6)


def classes_of(work: Workload, count: int, names: Sequence[str] = tuple(CLASSES)) -> list[dict[str, str]]:
    """The `classes` setting for `count` maps. Each has an id of its own, or it would be counted once."""
    folder = work.folder / f"{count}-maps-in-{len(names)}-classes"
    if not folder.exists():
        scenes = itertools.cycle([Scene.load(source) for source in work.scenes])
        for index, scene in zip(range(count), scenes, strict=False):
            scene.objects["id"][0] = 10**6 + index
            scene.save(folder / names[index % len(names)] / map_name(index), index)
    return [{"name": name, "scenes": str(folder / name)} for name in names]
