"""Whole transitions, for offline RL and debugging: one Parquet row for each episode of a scored agent."""

import itertools
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.recording import Recording
from roadtest.driving.rows import key_columns
from roadtest.errors import RoadtestError
from roadtest.files import whole_file

_KEY = [("policy", pa.string()), ("behaviour", pa.string()), ("scene", pa.string())]
_KEY += [("episode", pa.int32()), ("agent", pa.int32())]
SCHEMA = pa.schema(
    [
        *_KEY,
        ("observations", pa.list_(pa.float32())),  # (steps + 1, values), flat: each is stored once
        ("actions", pa.list_(pa.float32())),  # (steps,) if discrete, or (steps, 2), flat
        ("rewards", pa.list_(pa.float32())),
        ("terminated", pa.bool_()),  # it ended at its goal, so nothing follows the last observation
    ]
)


@dataclass(frozen=True)
class Transitions:
    """One agent's episode. Each array has one row for each step."""

    policy: str
    behaviour: str
    scene: str
    episode: int
    agent: int
    observation: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    next_observation: np.ndarray
    done: np.ndarray  # true in the step that ended the episode, which `max_steps` may have cut off
    terminated: np.ndarray  # likewise, but only if it ended at its goal rather than by the clock


def transition_table(recording: Recording) -> pa.Table:
    """In the columns of SCHEMA, but for the policy and the class."""
    rollouts, rewards, terminated = recording.rollouts, [], []
    for track, actions in zip(rollouts.scored, recording.actions, strict=True):
        rows = rollouts.steps[track["first"] : track["first"] + track["count"]]
        # A removed agent has no rows, and earns nothing.
        earned = np.zeros(len(actions) + 1, np.float32)
        earned[rows["step"] - rows["step"][0]] = rows["reward"]
        rewards.append(earned[1:])
        terminated.append(bool(rows["at_goal"][-1]))
    columns = key_columns(rollouts, rollouts.scored) | {
        "observations": [seen.ravel() for seen in recording.observations],
        "actions": [chosen.astype(np.float32).ravel() for chosen in recording.actions],
        "rewards": rewards,
        "terminated": terminated,
    }
    return pa.table(columns, pa.schema(list(SCHEMA)[2:]))


def transitions_metadata(checkpoint_step: int | None) -> dict[str, str]:
    return {"roadtest": json.dumps({"schema_version": 1, "checkpoint_step": checkpoint_step})}


@contextmanager
def transition_writer(path: Path) -> Iterator[Callable[[pa.Table], None]]:
    """Yields a function that appends rows in the columns of SCHEMA."""
    schema = SCHEMA.with_metadata(transitions_metadata(None))
    with (
        whole_file(path.absolute()) as partial,
        pq.ParquetWriter(partial, schema, compression="zstd", use_dictionary=False) as file,
    ):
        yield lambda table: file.write_table(table, row_group_size=8)


def load_transitions(
    source: str | os.PathLike[str], latest: int | None = None, max_steps: int | None = None
) -> list[Transitions]:
    """The episodes in a file or anywhere under a folder, oldest first, or the `latest` of them.

    Episodes are ordered by training step, then as they were driven. Each is cut to its first `max_steps`.
    """
    if min(latest or 0, max_steps or 0) < 0:
        raise ValueError("latest and max_steps cannot be negative.")
    place = Path(source).absolute()  # pyarrow takes a relative path with a colon in it for a URI
    paths = [place] if place.is_file() else place.rglob("*.parquet")
    schemas = {path: pq.read_schema(path) for path in paths}
    files = [(_training_step(schema), path) for path, schema in schemas.items() if schema.equals(SCHEMA)]
    if not files:
        raise RoadtestError(f"{source} holds no transitions; store them with eval.transitions: true.")
    return list(itertools.islice(_newest_first(files, max_steps), latest))[::-1]


def _newest_first(files: list[tuple[int, Path]], max_steps: int | None) -> Iterator[Transitions]:
    # Of two shards' names the shorter is the lower number.
    for *_, path in sorted(((step, path.parent, len(path.name), path) for step, path in files), reverse=True):
        with pq.ParquetFile(path) as file:
            for group in reversed(range(file.num_row_groups)):
                table = file.read_row_group(group)
                yield from (_episode(table, row, max_steps) for row in reversed(range(len(table))))


def _training_step(schema: pa.Schema) -> int:
    return json.loads(schema.metadata[b"roadtest"])["checkpoint_step"] or 0


def _episode(table: pa.Table, row: int, max_steps: int | None) -> Transitions:
    observations, actions, rewards = (table[name][row].values.to_numpy() for name in SCHEMA.names[5:8])
    steps = len(rewards)
    observations, done = observations.reshape(steps + 1, -1), np.arange(steps) == steps - 1
    actions = actions.astype(np.int64) if len(actions) == steps else actions.reshape(steps, 2)
    arrays = (
        observations[:-1],
        actions,
        rewards,
        observations[1:],
        done,
        done & table["terminated"][row].as_py(),
    )
    key = {name: table[name][row].as_py() for name, _ in _KEY}
    return Transitions(*key.values(), *(array[:max_steps].copy() for array in arrays))
