"""The Parquet files in a policy's summary folder, and building tables with nulls."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.files import whole_file

EPISODES, SCENES, SUMMARY = "episodes.parquet", "scenes.parquet", "summary.parquet"
# In the summary's metadata: a hash of the scene values, which cached comparisons are keyed by.
DIGEST_KEY = b"digest"


def load(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """A whole file, or those of `columns` that it has."""
    # pq.read_table would import pyarrow.dataset, which costs more than these files do.
    with pq.ParquetFile(path.absolute()) as file:
        return file.read(columns, use_threads=False)


def save(path: Path, table: pa.Table) -> None:
    # Absolute, as pyarrow takes a relative path with a colon in it for a URI.
    with whole_file(path.absolute()) as partial:
        pq.write_table(table, partial, **cheap_encodings(table.schema))


def cheap_encodings(schema: pa.Schema) -> dict[str, Any]:
    """Dictionaries and statistics for measured values take most of the time of writing, and save little."""
    labels = [field.name for field in schema if pa.types.is_string(field.type)]
    lists = [f"{field.name}.list.element" for field in schema if pa.types.is_list(field.type)]
    return {"use_dictionary": labels + lists, "write_statistics": labels}


def table_of(schema: pa.Schema, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """NaN, and a column that a row lacks, become null."""
    rows = list(rows)
    columns = [pa.array([_null_for_nan(row.get(field.name)) for row in rows], field.type) for field in schema]
    return pa.table(columns, schema)


def _null_for_nan(value: Any) -> Any:
    return None if value != value else value
