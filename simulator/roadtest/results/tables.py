"""Writing the tables. A new set takes the old one's place at once, so a reader never meets a mixture."""

import ctypes
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.files import link_or_copy, naming_file
from roadtest.results.layout import TABLES, Layout

SCHEMA_VERSION = 1
METADATA_KEY = b"roadtest"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


class TableSet:
    def __init__(self, layout: Layout, metadata: dict[str, Any]) -> None:
        self._layout = layout
        record = msgspec.to_builtins(metadata | {"schema_version": SCHEMA_VERSION}, enc_hook=str)
        self.written: list[Path] = []
        self._metadata = {METADATA_KEY: json.dumps(record)}

    def write(self, name: str, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
        """No row group holds rows of two parts, so a reader that filters on one part skips the others."""
        self.written.append(path := self._layout.table(name))
        # Dictionaries and statistics for measured values take most of the time of writing, and save little.
        labels = [field.name for field in schema if pa.types.is_string(field.type)]
        lists = [f"{field.name}.list.element" for field in schema if pa.types.is_list(field.type)]
        with (
            naming_file(path),
            pq.ParquetWriter(
                (self._layout.next_tables / path.name).absolute(),
                schema,
                use_dictionary=labels + lists,
                write_statistics=labels,
                store_schema=False,  # so that a dictionary column reads back as plain text
            ) as writer,
        ):
            writer.add_key_value_metadata(self._metadata)
            for part in parts:
                if len(part):
                    writer.write_table(part)
                del part  # a slice would keep one policy's rows while the next one's are read


@contextmanager
def new_tables(layout: Layout, metadata: dict[str, Any]) -> Iterator[TableSet]:
    """The set is published if the block succeeds. Files that it does not write stay as they were."""
    if _current(layout) != layout.tables:  # the last swap was cut short
        layout.leaving_tables.rename(layout.tables)
    for folder in (layout.next_tables, layout.leaving_tables):
        shutil.rmtree(folder, ignore_errors=True)
    layout.next_tables.mkdir(parents=True)
    try:
        yield TableSet(layout, metadata)
        for path in layout.tables.glob("*"):
            if not (kept := layout.next_tables / path.name).exists():
                _carry_over(path, kept)
        _swap(layout)
    finally:
        shutil.rmtree(layout.next_tables, ignore_errors=True)


def open_tables(layout: Layout) -> dict[str, pa.NativeFile]:
    """The files of one set, which stay readable when the next is published.

    Given a path, pyarrow would take a folder named `lr=0.1` for a column and `a:b` for a URI. Given a Python
    file, one of its threads might still hold that at exit, which aborts the process.
    """
    while True:
        folder, files = _current(layout), {}
        before = _identity(folder)
        for name in TABLES:
            with suppress(FileNotFoundError):
                files[name] = pa.OSFile(str(folder / layout.table(name).name))
        if _current(layout) == folder and _identity(folder) == before:
            return files


def _current(layout: Layout) -> Path:
    """Between the renames of `_swap`, the last good set is under another name."""
    between = not layout.tables.exists() and layout.leaving_tables.exists()
    return layout.leaving_tables if between else layout.tables


def _identity(folder: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = folder.stat()
        return status.st_ino, status.st_ctime_ns
    return None


def _carry_over(path: Path, kept: Path) -> None:
    if path.is_dir():
        shutil.copytree(path, kept, symlinks=True)
    else:
        link_or_copy(path, kept)


def _swap(layout: Layout) -> None:
    """The previous set stays, since on NFS a deleted file cannot be read on from another machine."""
    new, public, previous = layout.next_tables, layout.tables, layout.previous_tables
    if not public.exists():
        new.rename(public)
        return
    shutil.rmtree(previous, ignore_errors=True)
    if _exchange(new, public):
        new.rename(previous)
    else:  # NFS and Lustre cannot
        public.rename(layout.leaving_tables)
        new.rename(public)
        layout.leaving_tables.rename(previous)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step, if the system can."""
    call = getattr(ctypes.CDLL(None), "renameat2", None)
    return call is not None and call(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE) == 0
