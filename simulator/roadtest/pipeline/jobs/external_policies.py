"""What the tables say of a policy of trajectories, beyond its rows."""

from collections.abc import Iterator
from pathlib import Path

from roadtest.engine.participants import SOLO
from roadtest.pipeline.study import Candidate, Study
from roadtest.results.foreign_steps import Start, StepsIndex
from roadtest.results.records import load
from roadtest.results.store import STARTS, STEPS_INDEX, Store, piece


def named_scenes(store: Store, candidate: Candidate) -> set[str]:
    """Those that its files have steps for."""
    indexes = (piece(file.key, STEPS_INDEX) for file in candidate.trajectories)
    return {
        scene for name in indexes for path in _paths(store, name) for scene in load(path, StepsIndex).blocks
    }


def as_it_started(study: Study, store: Store, candidate: Candidate) -> dict[str, str]:
    """The parts of its task that only the trajectories tell."""
    names = {piece(driver.key, STARTS) for driver in study.drivers[candidate.info.policy].values()}
    stored = (load(path, dict[int, Start]) for name in names for path in _paths(store, name))
    if not (starts := {start for own in stored for key, start in own.items() if key in study.sources}):
        return {}
    first, last = min(starts).step, max(starts).step
    mode = SOLO if all(start.alone for start in starts) else "every agent of the trajectories"
    return {
        "init_steps": f"{first} to {last}" if first < last else str(first),
        "control_mode": candidate.env.get("control_mode", mode),
    }


def _paths(store: Store, name: str) -> Iterator[Path]:
    return (store.path(shard, name) for shard in store.shards_with(name))
