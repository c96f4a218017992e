"""The report's data folder. A page opened from file:// may not fetch, so each file is a script."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.files import write_whole


class DataFiles:
    """Files are named by their content, so a page left open can never mix two builds of the report."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kept: set[str] = set()

    def add(self, content: Any) -> str:
        """Store `content`, and return the name by which assets/data.js loads it."""
        # In a script, unlike in JSON, a key named __proto__ is special: never use a user's name as a key.
        script = b"deliver(%b);\n" % msgspec.json.encode(content)
        name = hashlib.sha256(script).hexdigest()[:20]
        path = self.folder / f"{name}.js"
        if not path.is_file() or path.stat().st_size != len(script):
            write_whole(path, script)
        self.kept.add(path.name)
        return name

    def remove_stale(self) -> None:
        for path in self.folder.glob("*.js"):
            if path.name not in self.kept:
                path.unlink()


def rounded(values: np.ndarray, digits: int) -> list[float]:
    """Short numbers for JSON, where NaN becomes null."""
    return np.round(values.astype(np.float64), digits).tolist()


def columns_of(table: pa.Table) -> dict[str, list[Any]]:
    """A table as the page takes it, with more digits than it ever shows."""
    return {
        name: rounded(column.to_numpy(), 6) if pa.types.is_floating(column.type) else column.to_pylist()
        for name, column in zip(table.column_names, table.columns, strict=True)
    }


def split_by(table: pa.Table, column: str) -> dict[str, pa.Table]:
    """The rows for each value of a column, in their order and without that column."""
    table = table.sort_by(column)
    runs = pc.run_end_encode(table[column].combine_chunks())
    ends, rest = runs.run_ends.to_pylist(), table.drop_columns(column)
    return {
        value: rest[start:end]
        for value, start, end in zip(runs.values.to_pylist(), [0, *ends], ends, strict=False)
    }
