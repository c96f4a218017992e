"""From .bin maps to table rows, in a warm process."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.figures import REPEATS, Figure, least_seconds
from benchmarks.workloads import Workload
from benchmarks.yardsticks import y_seconds
from roadtest import evaluate, load_policy, score
from roadtest.driving.external.tables import REQUIRED
from roadtest.driving.loop import run_episodes
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.results.rollout_files import step_table
from roadtest.scenes.repair import repaired
from roadtest.scenes.sources import read_sources


def replay(work: Workload) -> Iterator[Figure]:
    yield _figure("1,000 maps, `pufferdrive`", 0.4, work, work.replay_maps(), protocol="pufferdrive")


def full(work: Workload) -> Iterator[Figure]:
    yield _figure("1,008 maps, `full`, all metrics", 0.8, work, work.mixed_maps(), protocol="full")


def scoring(work: Workload) -> Iterator[Figure]:
    """The checkpoint's own drives, as five columns in one Parquet file."""
    maps, file, tables = work.mixed_maps(), work.folder / "trajectories.parquet", []
    scenes, policy, steps = read_sources(maps, "auto", print), load_policy(work.checkpoint), []
    for recording in run_episodes(map(repaired, scenes), policy, Rules(), Options(), lambda *_: None):
        names = pa.array([scene.name for scene in recording.rollouts.scenes])
        steps.append(step_table(recording.rollouts, names, scored=True).select(REQUIRED))
    pq.write_table(pa.concat_tables(steps), file)
    seconds = least_seconds(lambda: tables.append(score(maps, file)))
    measured = f"{seconds:.2f} s; {len(tables[0]) / seconds:,.0f} scenes/s"
    yield Figure("`score`, 1,008 maps", seconds / y_seconds(), "Y", 0.25, measured)


def c_against_numba(work: Workload) -> Iterator[Figure]:
    def seconds(backend: str) -> float:
        return _timed(work, work.replay_maps(), 1, protocol="pufferdrive", backend=backend)[0]

    # In turn, so that a change in the machine's load falls on both.
    c, numba = map(min, zip(*[(seconds("c"), seconds("numba")) for _ in range(REPEATS)], strict=True))
    yield Figure("C backend, 1,000 maps", c / numba, "× numba", 1.5, f"{c:.2f} s against {numba:.2f} s")


def _figure(label: str, target: float, work: Workload, maps: Path, **settings: Any) -> Figure:
    seconds, episodes, steps = _timed(work, maps, REPEATS, **settings)
    measured = f"{seconds:.2f} s; {episodes / seconds:,.0f} scenes/s; {steps:,} agent-steps"
    return Figure(label, seconds / y_seconds(), "Y", target, measured)


def _timed(work: Workload, maps: Path, repeats: int, **settings: Any) -> tuple[float, int, int]:
    policy, tables = load_policy(work.checkpoint), []
    seconds = least_seconds(lambda: tables.append(evaluate(maps, policy, **settings)), repeats)
    return seconds, len(tables[0]), tables[0]["steps"].sum()
