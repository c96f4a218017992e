"""The whole command, with Snakemake and the start of every job."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.figures import REPEATS, Figure
from benchmarks.project import classes_of, configure, land, least, run
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds

COPIES, RUNS, CHECKPOINTS = 6, 2, 6


def study(work: Workload) -> Iterator[Figure]:
    """A usual user's work: 216 scenes to classify, two runs of six checkpoints, the default baselines."""
    folder = work.folder / "study"
    configure(folder, classify="scenes")
    for copy in range(COPIES):
        for source in work.scenes:
            _save_shifted(source, folder / "scenes", copy)
    for seed in range(RUNS * CHECKPOINTS):
        land(work, folder / f"experiments/run_{seed % RUNS}/model_{seed // RUNS:06}.pt", seed)
    fresh, checkpoint, scene = [], [], []
    for _ in range(REPEATS):
        shutil.rmtree(folder / "results", ignore_errors=True)
        fresh.append(run(folder, "tables"))
    for repeat in range(REPEATS):
        land(work, path := folder / f"experiments/run_0/model_{100 + repeat:06}.pt", 100 + repeat)
        checkpoint.append(run(folder, "tables"))
        path.unlink()
    for repeat in range(REPEATS):
        _save_shifted(work.five[repeat], folder / "scenes", COPIES)
        scene.append(run(folder, "tables"))
    yield least(fresh).in_y("The study, from nothing", 5)
    yield least(checkpoint).in_y("One more checkpoint in it", 1.2)
    yield least(scene).in_y("One more scene in it", 2)


def _save_shifted(source: Path, folder: Path, copy: int) -> None:
    scene = json.loads(source.read_bytes())
    points = [point for body in scene["objects"] for point in (*body["position"], body["goalPosition"])]
    for point in points + [point for road in scene["roads"] for point in road["geometry"]]:
        if point["x"] != -10000:
            point["x"] += 7 * copy
    folder.mkdir(exist_ok=True)
    (folder / f"{source.stem}_{copy}.json").write_text(json.dumps(scene))


def landing(work: Workload) -> Iterator[Figure]:
    folder, costs = work.folder / "landing", []
    configure(folder, classes=classes_of(work, 10_000), checkpoints="run", baselines=[])
    for step in range(REPEATS):
        land(work, folder / f"run/model_{step:06}.pt", step)
        costs.append(run(folder, "verdict"))
    yield least(costs[1:]).in_y("A further checkpoint, for each 1,000 of 10,000 scenes", 0.3, per=10)


def two_cores(work: Workload) -> Iterator[Figure]:
    """One checkpoint and the default settings: two baselines, 100 videos, the plots and the report."""
    seconds = []
    for cores in (1, 2):
        folder = work.folder / f"on-{cores}-cores"
        configure(folder, classes=classes_of(work, 10_000), checkpoints=str(work.checkpoint))
        seconds.append(run(folder, cores=cores).wall)
        shutil.rmtree(folder)
    measured = f"{seconds[0]:.0f} s against {seconds[1]:.0f} s"
    yield Figure("Two cores, 10,000 maps", seconds[0] / seconds[1], "× one", 1.7, measured, at_least=True)


def demo(work: Workload) -> Iterator[Figure]:
    if work.name == "generated":  # the demo brings its own scenes
        (folder := work.folder / "demo").mkdir()
        wall = run(folder).wall
        yield Figure("The demo, by the clock on two cores", wall / y_seconds(), "Y", 9.3, f"{wall:.0f} s")
