"""Trajectories in Parquet: one row group for each wave, with traffic in a file of its own."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.rows import Labels, key_columns
from roadtest.engine.rules import Rules
from roadtest.errors import RoadtestError
from roadtest.files import whole_file
from roadtest.judging.rollouts import Rollouts
from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.scene import Scene

SCHEMA_VERSION = 1
_COLUMNS = ["step", *(name for name in STEP.names or () if name != "step")]
_FLAGS = ("at_goal", "ghost")
_FLOATS = [name for name in _COLUMNS if STEP[name].kind == "f" and name not in ("longitudinal", "lateral")]


class _Metadata(msgspec.Struct):
    schema_version: int
    rules: Rules


@contextmanager
def rollout_writer(
    path: Path, traffic: Path, labels: Labels, rules: Rules
) -> Iterator[Callable[[Rollouts], None]]:
    """Yields a function that appends a wave. The traffic file is kept only if it has rows."""
    metadata = {"roadtest": msgspec.json.encode(_Metadata(SCHEMA_VERSION, rules))}
    schema = _table(Rollouts.empty(), labels, True).schema.with_metadata(metadata)
    encoding = {
        "use_dictionary": [name for name in schema.names if name not in _FLOATS],
        "use_byte_stream_split": _FLOATS,
    }
    traffic_tables: list[int] = []
    with (
        whole_file(path.absolute()) as scored_part,
        whole_file(traffic.absolute()) as traffic_part,
        pq.ParquetWriter(scored_part, schema, compression="zstd", **encoding) as scored_file,
        pq.ParquetWriter(traffic_part, schema, compression="zstd", **encoding) as traffic_file,
    ):

        def append(rollouts: Rollouts) -> None:
            for file, scored in ((scored_file, True), (traffic_file, False)):
                table = _table(rollouts, labels, scored)
                file.write_table(table, row_group_size=max(len(table), 1))
            traffic_tables.append(len(table))

        yield append
    if not any(traffic_tables):
        traffic.unlink()


def stored_rules(path: Path) -> Rules:
    metadata = msgspec.json.decode(pq.read_schema(path.absolute()).metadata[b"roadtest"])
    if metadata["schema_version"] > SCHEMA_VERSION:
        raise RoadtestError(f"{path} was written by a newer roadtest; upgrade to read it.")
    return msgspec.convert(metadata, _Metadata).rules


def read_rollouts(
    path: Path, traffic: Path, load_scene: Callable[[str], Scene], only: Collection[str] | None = None
) -> Iterator[Rollouts]:
    """The stored waves, or the parts of them that hold the scenes in `only`."""
    files = [pq.ParquetFile(file.absolute()) for file in ([path, traffic] if traffic.exists() else [path])]
    for group in range(files[0].num_row_groups):
        names = files[0].read_row_group(group, ["scene"], use_threads=False)["scene"].unique().to_pylist()
        names = [name for name in names if only is None or name in only]
        if names:
            parts = [_arrays(file.read_row_group(group, use_threads=False), names) for file in files]
            yield _rollouts([load_scene(name) for name in names], parts)


def _table(rollouts: Rollouts, labels: Labels, scored: bool) -> pa.Table:
    owner = np.repeat(np.arange(len(rollouts.tracks)), rollouts.tracks["count"])
    rows = np.flatnonzero((rollouts.tracks["scored"] == scored)[owner])
    columns, steps = (
        key_columns(labels, rollouts, rollouts.tracks.take(owner[rows])),
        rollouts.steps.take(rows),
    )
    for name in _COLUMNS:
        values = steps[name].astype(bool if name in _FLAGS else STEP[name])
        columns[name] = pa.array(values, mask=values < 0 if name == "action" else np.isnan(values))
    return pa.table(columns)


def _arrays(table: pa.Table, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's (scene, episode, agent), and the rows."""
    encoded, index = (
        table["scene"].combine_chunks().dictionary_encode(),
        {name: k for k, name in enumerate(names)},
    )
    scene = np.array([index.get(name, -1) for name in encoded.dictionary.to_pylist()], int)[
        encoded.indices.to_numpy()
    ]
    steps = np.zeros(len(table), STEP)
    for name in _COLUMNS:
        values = table[name].to_numpy()  # nulls come back as NaN
        steps[name] = np.nan_to_num(values, nan=-1) if name == "action" else values
    keys = np.stack([scene, table["episode"].to_numpy(), table["agent"].to_numpy()], axis=1)
    return keys[scene >= 0], steps.take(np.flatnonzero(scene >= 0))


def _rollouts(scenes: list[Scene], parts: list[tuple[np.ndarray, np.ndarray]]) -> Rollouts:
    keys = np.concatenate([part[0] for part in parts])
    order = np.lexsort(keys.T[::-1])
    keys = keys[order]
    first = np.flatnonzero(np.diff(keys, axis=0, prepend=-1).any(axis=1))
    tracks = np.zeros(len(first), TRACK)
    tracks["scene"], tracks["episode"], tracks["agent"] = keys[first].T
    tracks["first"], tracks["count"] = first, np.diff(first, append=len(keys))
    tracks["scored"] = order[first] < len(parts[0][0])
    return Rollouts(scenes, tracks, np.concatenate([part[1] for part in parts], dtype=STEP).take(order))
