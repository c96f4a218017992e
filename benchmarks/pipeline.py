"""The whole pipeline, with Snakemake and the start of every job."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import REPEATS, Figure
from benchmarks.project import classes_of, configure, run
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds

DEMO_CHECKPOINTS = Path(__file__).parents[1] / "examples/checkpoints/demo"


def two_cores(work: Workload) -> Iterator[Figure]:
    """One checkpoint and the default settings: two baselines, 100 videos, the plots and the report."""
    settings = {"classes": classes_of(work, 10_000), "checkpoints": str(work.checkpoint)}
    configure(work.folder / "warming", **settings, max_scenes=1)
    run(work.folder / "warming", 2)
    seconds = []
    for cores in (1, 2):
        configure(folder := work.folder / f"on-{cores}-cores", **settings)
        seconds.append(run(folder, cores).seconds)
        shutil.rmtree(folder)
    measured = f"{seconds[0]:.0f} s against {seconds[1]:.0f} s"
    yield Figure("Two cores, 10,000 maps", seconds[0] / seconds[1], "× one", 1.7, measured, at_least=True)


def landing(work: Workload) -> Iterator[Figure]:
    if work.name != "generated":  # the demo brings its own scenes
        return
    folder = work.folder / "demo"
    shutil.copytree(DEMO_CHECKPOINTS, folder / "run")
    configure(folder, checkpoints="run")
    run(folder, 2, "tables")
    times = []
    for step in range(REPEATS):
        shutil.copy(max(DEMO_CHECKPOINTS.glob("*.pt")), folder / f"run/model_{10**6 + step}.pt")
        times.append(run(folder, 2, "tables").seconds)
    yield Figure("One new demo checkpoint, 2 cores", min(times) / y_seconds(), "Y", 3, f"{min(times):.1f} s")
