"""The report's data folder. A page opened from file:// may not fetch, so each file is a script."""

import base64
import hashlib
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.files import write_whole

LARGEST_PLAIN = 500_000  # bytes of JSON; more is compressed
_END = b");\n"


class DataFiles:
    """Files are named by their content, so a page left open can never mix two builds of the report."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kept: set[str] = set()

    def add(self, content: Any) -> str:
        """Store `content`, and return the name by which assets/data.js loads it."""
        # In a script, unlike in JSON, a key named __proto__ is special: never use a user's name as a key.
        text = msgspec.json.encode(content)
        if len(text) <= LARGEST_PLAIN:
            return self._store(text, lambda: b"deliver(%b" % text)
        return self._store(text, lambda: b'deliverPacked("%b"' % _packed(text))

    def add_numbers(self, values: np.ndarray) -> str:
        """Store `values` to the last bit. They load as a Float64Array."""
        raw = values.astype("<f8").tobytes()
        return self._store(b"numbers" + raw, lambda: b'deliverNumbers("%b"' % _packed(raw))

    def _store(self, content: bytes, call: Callable[[], bytes]) -> str:
        name = hashlib.sha256(content).hexdigest()[:20]
        path = self.folder / f"{name}.js"
        if not _is_whole(path):
            write_whole(path, call() + _END)
        self.kept.add(path.name)
        return name

    def remove_stale(self) -> None:
        for path in self.folder.glob("*.js"):
            if path.name not in self.kept:
                path.unlink()


def _packed(content: bytes) -> bytes:
    return base64.b64encode(zlib.compress(content, level=1))


def _is_whole(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        file.seek(-len(_END), os.SEEK_END)
        return file.read() == _END
    return False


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
