"""Trajectories in Parquet, with traffic in a file of its own. A row group holds whole episodes.

Public files have a scene's name in `scene`, and stored pieces its key.
"""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.changed_scenes import under_condition
from roadtest.engine.protocols import EXTERNAL
from roadtest.engine.rules import Rules
from roadtest.errors import RoadtestError
from roadtest.judging.rollouts import Rollouts
from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene

SCHEMA_VERSION = 1
_COLUMNS = ["step", *(name for name in STEP.names or () if name != "step")]
_FLAGS = ("at_goal", "ghost")
_FLOATS = [name for name in _COLUMNS if STEP[name].kind == "f" and name not in ("longitudinal", "lateral")]


class _Metadata(msgspec.Struct):
    schema_version: int
    rules: Rules


def rules_metadata(rules: Rules) -> dict[str, bytes]:
    return {"roadtest": msgspec.json.encode(_Metadata(SCHEMA_VERSION, rules))}


def stored_rules(path: Path) -> Rules:
    metadata = msgspec.json.decode(pq.read_schema(path.absolute()).metadata[b"roadtest"])
    if metadata["schema_version"] > SCHEMA_VERSION:
        raise RoadtestError(f"{path} was written by a newer roadtest; upgrade to read it.")
    return msgspec.convert(metadata, _Metadata).rules


def parquet_writer(path: Path, schema: pa.Schema) -> pq.ParquetWriter:
    """For rollouts, traffic or transitions."""
    floats = [name for name in schema.names if name in _FLOATS]
    repeating = [
        field.name for field in schema if field.name not in floats and not pa.types.is_list(field.type)
    ]
    encodings = {"use_dictionary": repeating, "use_byte_stream_split": floats, "write_statistics": ["scene"]}
    return pq.ParquetWriter(path.absolute(), schema, compression="zstd", **encodings)


def step_table(rollouts: Rollouts, scenes: pa.Array, scored: bool) -> pa.Table:
    """The steps of the scored tracks, or of the traffic. `scenes` has a name or key for each scene."""
    owner = np.repeat(np.arange(len(rollouts.tracks)), rollouts.tracks["count"])
    rows = np.flatnonzero((rollouts.tracks["scored"] == scored)[owner])
    tracks, steps = rollouts.tracks.take(owner[rows]), rollouts.steps.take(rows)
    columns = {"scene": scenes.take(tracks["scene"]), "episode": tracks["episode"], "agent": tracks["agent"]}
    for name in _COLUMNS:
        values = steps[name].astype(bool if name in _FLAGS else STEP[name])
        columns[name] = pa.array(values, mask=values < 0 if name == "action" else np.isnan(values))
    return pa.table(columns)


def as_judged(load_scene: Callable[[Any], Scene], rules: Rules, repair_logs: bool) -> Callable[[Any], Scene]:
    """Trajectories from elsewhere are judged on repaired logs whatever the evaluation's protocol."""
    if repair_logs and rules.protocol is EXTERNAL:
        return lambda name: repaired(load_scene(name))
    return load_scene


def read_rollouts(
    path: Path, traffic: Path | None, load_scene: Callable[[Any], Scene], only: Collection[Any] | None = None
) -> Iterator[tuple[list[Any], Rollouts]]:
    """Each row group's scenes and rollouts, or the parts of them that hold the scenes in `only`.

    The scenes come as they were driven: with the changes of the file's condition.
    """
    rules = stored_rules(path)
    files = [pq.ParquetFile(file.absolute()) for file in (path, traffic) if file]
    for group in range(files[0].num_row_groups):
        scenes = files[0].read_row_group(group, ["scene"], use_threads=False)["scene"].unique().to_pylist()
        scenes = [scene for scene in scenes if only is None or scene in only]
        if scenes:
            parts = [_arrays(file.read_row_group(group, use_threads=False), scenes) for file in files]
            yield scenes, _rollouts([under_condition(load_scene(scene), rules) for scene in scenes], parts)


def _arrays(table: pa.Table, scenes: list[Any]) -> tuple[np.ndarray, np.ndarray]:
    """Each row's (scene, episode, agent), and the rows."""
    encoded = table["scene"].combine_chunks().dictionary_encode()
    places = {scene: place for place, scene in enumerate(scenes)}
    renumbered = np.array([places.get(scene, -1) for scene in encoded.dictionary.to_pylist()], int)
    scene = renumbered[encoded.indices.to_numpy()]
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
