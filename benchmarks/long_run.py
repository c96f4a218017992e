"""10,000 scenes and 100 checkpoints. One checkpoint is driven; the others get its rows, shuffled."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.figures import Figure
from benchmarks.project import classes_of, configure, run
from benchmarks.workloads import Workload
from roadtest.files import whole_file, write_whole
from roadtest.pipeline.layout import Layout
from roadtest.scenes.demo import STREET_CLASSES

SCENES, CHECKPOINTS = 10_000, 100


def measure(work: Workload) -> Iterator[Figure]:
    if work.name != "generated":  # only the number of rows matters
        return
    folder = work.folder / "long-run"
    configure(folder, classes=classes_of(work, SCENES), checkpoints="run")
    write_whole(folder / f"{_policy(0)}.pt", work.checkpoint.read_bytes())
    run(folder, 2, "tables")
    _land_as_if_driven(folder, range(1, CHECKPOINTS))
    run(folder, 2, "tables")

    idle = run(folder, 2, "tables")
    yield Figure("No-op run, 10,000 × 100", idle.seconds, "s", 15, f"{idle.megabytes:.0f} MB")
    _land_as_if_driven(folder, range(CHECKPOINTS, CHECKPOINTS + 1))
    more = run(folder, 2, "tables")
    yield Figure("Summing up one more", more.seconds, "s", 20, "the whole command")
    yield Figure("Summing up one more", more.megabytes, "MB", 1000, "the largest process")


def _policy(step: int) -> str:
    return f"run/model_{step:06}"


def _land_as_if_driven(folder: Path, steps: range) -> None:
    layout, first, scored = Layout(folder / "results"), _policy(0), []
    for step in steps:
        policy = _policy(step)
        shutil.copy(folder / f"{first}.pt", folder / f"{policy}.pt")
        shutil.copy(layout.loaded(first), layout.loaded(policy))
        for name in STREET_CLASSES:
            write_whole(layout.shard("rollouts", policy, name, 0), b"")
            write_whole(layout.driven(policy, name, 0, "parquet"), b"")
            shutil.copy(layout.driven(first, name, 0, "json"), layout.driven(policy, name, 0, "json"))
            with whole_file(path := layout.scored(policy, name, 0)) as partial:
                pq.write_table(_shuffled(pq.read_table(layout.scored(first, name, 0)), step), partial)
            scored.append(str(path.relative_to(folder)))
    run(folder, 2, *scored, "--touch")


def _shuffled(rows: pa.Table, step: int) -> pa.Table:
    order = np.random.default_rng(step).permutation(len(rows))
    columns = {name: rows[name] for name in rows.column_names}
    columns |= {name: rows[name].take(order) for name in ("scene", "scene_hash")}
    columns |= {"policy": [_policy(step)] * len(rows), "checkpoint_step": [step] * len(rows)}
    return pa.table(columns, schema=rows.schema)
