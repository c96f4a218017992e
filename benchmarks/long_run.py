"""Very many scenes and checkpoints. A few checkpoints are driven, and the others get their rows in turn."""

import contextlib
import io
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

import torch
import yaml

from benchmarks.figures import REPEATS, Figure
from benchmarks.project import SETTLING_SECONDS, Cost, classes_of, configure, land, least, run
from benchmarks.workloads import Workload
from roadtest.pipeline.settings import load_settings
from roadtest.pipeline.snakefile import Preparation
from roadtest.policies.reference import ReferenceNetwork
from roadtest.results.store import ROLLOUTS, finish_shard, piece, rows_piece

DRIVEN = 2


def many_checkpoints(work: Workload) -> Iterator[Figure]:
    folder = _project(work, 10_000, small=False)
    _land_as_if_driven(folder, range(DRIVEN, 100))
    yield _idle(folder, "tables").in_y("Nothing to do, 10,000 × 100", 0.6)
    at_100 = _one_more(work, folder, 1000)
    yield at_100.in_y("Aggregating one more there", 1)
    _land_as_if_driven(folder, range(100, 500))
    run(folder, "verdict")
    at_500 = _one_more(work, folder, 2000)
    measured = f"{at_500.processor:.1f} s of processor time"
    yield Figure("The same at 500", at_500.processor / at_100.processor, "× at 100", 1.5, measured)


def many_scenes(work: Workload) -> Iterator[Figure]:
    if work.name != "generated":  # only the number of rows matters
        return
    folder = _project(work, 100_000, small=True, first_target=None)
    yield Figure("Peak memory, 100,000 scenes", run(folder).megabytes, "MB", 600, "the largest process")
    _land_as_if_driven(folder, range(DRIVEN, 100))
    yield _idle(folder, "verdict").in_y("Nothing to do, 100,000 × 100", 1.5)


def _project(work: Workload, scenes: int, small: bool, first_target: str | None = "verdict") -> Path:
    folder = work.folder / f"long-run-{scenes}"
    classes, env = classes_of(work, scenes, small), {"episode_length": 6} if small else {}
    configure(folder, classes=classes, checkpoints="run", baselines=[], render={"maps": 1}, env=env)
    for step in range(DRIVEN):
        land(work, _path(folder, step), step)
    if first_target:
        run(folder, first_target)
    return folder


def _path(folder: Path, step: int) -> Path:
    return folder / f"run/model_{step:06}.pt"


def _idle(folder: Path, target: str) -> Cost:
    run(folder, target)
    time.sleep(SETTLING_SECONDS)
    return least([run(folder, target) for _ in range(REPEATS)])


def _one_more(work: Workload, folder: Path, first_step: int) -> Cost:
    costs = []
    for step in range(first_step, first_step + 2):
        land(work, _path(folder, step), step)
        run(folder, "load")
        costs.append(run(folder, "verdict"))
    return least(costs)


def _land_as_if_driven(folder: Path, steps: range) -> None:
    """Each gets a job for each shard, as it would if they landed one by one."""
    for step in steps:
        torch.save(ReferenceNetwork(None, 8, 16).state_dict(), _path(folder, step))
    with contextlib.chdir(folder), contextlib.redirect_stderr(io.StringIO()):
        prepared = Preparation(load_settings(yaml.safe_load(Path("roadtest.yaml").read_text())), folder)
        study, store = prepared.plan.study, prepared.store
        keys = {name: next(iter(drivers.values())).key for name, drivers in study.drivers.items()}
        models = itertools.cycle(list(keys.values())[:DRIVEN])
        for step in steps:
            driver, model = keys[f"run/model_{step:06}"], next(models)
            for shard in list(store.shards_with(piece(model, ROLLOUTS))):
                (job := study.layout.job("evaluate", f"{driver}-{shard}")).mkdir()
                for stored in Path(store.folder(shard, rows_piece(model, study.scoring_key))).glob(
                    f"{model}.*"
                ):
                    (job / stored.name.replace(model, driver)).hardlink_to(stored)
                finish_shard(study.layout, job, store.scenes(shard))
