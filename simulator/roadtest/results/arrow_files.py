"""Private tables, as Arrow files: with a hundred columns they are read far sooner than Parquet."""

from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from roadtest.files import whole_file


def save_table(path: Path, table: pa.Table, compressed: bool = False) -> None:
    options = pa.ipc.IpcWriteOptions(compression="lz4" if compressed else None, use_threads=False)
    with (
        whole_file(path) as partial,
        pa.OSFile(str(partial), "wb") as file,
        pa.ipc.new_file(file, table.schema, options=options) as writer,
    ):
        writer.write_table(table.combine_chunks())


def load_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    """A whole file, or those of `columns` that it has."""
    content = pa.py_buffer(path.read_bytes())  # from a file, pyarrow would read through its thread pool
    names = pa.ipc.open_file(content).schema.names if columns else []
    chosen = [place for place, name in enumerate(names) if name in (columns or ())]
    options = pa.ipc.IpcReadOptions(use_threads=False, included_fields=chosen)
    return pa.ipc.open_file(content, options=options).read_all()
