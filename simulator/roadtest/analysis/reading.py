"""Reading the tables of a results folder."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.analysis.settings import PolicyInfo
from roadtest.errors import RoadtestError

SCHEMA_VERSION = 1
METADATA_KEY = b"roadtest"


def table_path(results: Path, name: str) -> Path:
    return Path(results) / "tables" / f"{name}.parquet"


def open_table(results: Path, name: str) -> pa.NativeFile:
    """Given a path, pyarrow would take a folder named `lr=0.1` for a column and `a:b` for a URI.

    Given a Python file, one of its threads might still hold that at exit, which aborts the process.
    """
    return pa.OSFile(str(table_path(results, name)))


def read_table(
    results: Path, name: str, columns: Sequence[str] | None = None, filters: Any = None
) -> pa.Table:
    """`tables/<name>.parquet`. `filters` are pyarrow's, such as `[("policy", "=", "log_replay")]`."""
    read_metadata(results, name)
    with open_table(results, name) as file:
        return pq.read_table(file, columns=None if columns is None else list(columns), filters=filters)


def read_schema(results: Path, name: str) -> pa.Schema:
    path = table_path(results, name)
    if not path.is_file():
        raise RoadtestError(f"There are no results in {results}: {path} is missing. Run the pipeline first.")
    try:
        with open_table(results, name) as file:
            return pq.read_schema(file)
    except (pa.ArrowInvalid, OSError) as error:
        raise RoadtestError(f"{path} cannot be read: {error}") from None


def read_metadata(results: Path, name: str = "policies") -> dict[str, Any]:
    """What a table records of its making: schema_version, settings, checkpoints and versions."""
    path = table_path(results, name)
    recorded = (read_schema(results, name).metadata or {}).get(METADATA_KEY)
    if recorded is None:
        raise RoadtestError(f"{path} was not written by roadtest. Delete it and run the pipeline again.")
    metadata = json.loads(recorded)
    if metadata["schema_version"] > SCHEMA_VERSION:
        raise RoadtestError(
            f"{path} has schema version {metadata['schema_version']}, and this roadtest reads up to "
            f"{SCHEMA_VERSION}. Upgrade roadtest."
        )
    return metadata


def read_policies(results: Path) -> list[PolicyInfo]:
    return msgspec.convert(read_table(results, "policies").to_pylist(), list[PolicyInfo])


def read_behaviours(results: Path) -> list[str]:
    """The classes in the order of the settings, without `all`."""
    return list(read_metadata(results)["behaviours"])


def read_excluded(results: Path) -> list[dict[str, Any]]:
    """The pipeline writes this table, so results that `write_tables` alone made have none."""
    return read_table(results, "excluded").to_pylist() if table_path(results, "excluded").exists() else []


def by_scene_file(results: Path, rows: Iterable[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """The rows that name a scene, by its file. Classes may share a file, and files may share a name."""
    scenes = read_table(results, "scenes", ["behaviour", "scene", "source"]).to_pylist()
    sources = {(row["behaviour"], row["scene"]): row["source"] for row in scenes}
    found = defaultdict(list)
    for row in rows:
        if row["scene"] is not None:
            found[sources.get((row["behaviour"], row["scene"])) or row["scene"]].append(row)
    return found


def map_paths(results: Path, behaviour: str) -> dict[str, Path]:
    """Where the map of each scene of a class lies."""
    rows = read_table(results, "scenes", ["scene", "map"], [("behaviour", "=", behaviour)]).to_pylist()
    return {row["scene"]: Path(results) / row["map"] for row in rows if row["map"] is not None}
