"""Foreign steps from a CSV, as a program or a spreadsheet saves it."""

import codecs
import csv
import io
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from roadtest.driving.external.tables import REQUIRED, SceneSteps, known_columns, table_steps
from roadtest.errors import TrajectoryError

_HEAD_BYTES, _BLOCK_BYTES = 2**16, 2**24


def csv_steps(path: Path) -> Iterator[SceneSteps]:
    with pa.input_stream(str(path)) as file:
        head = file.read(_HEAD_BYTES)
    encoding = "utf-16" if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf8"
    line, delimiter, headings = _header(head.decode(encoding, "replace").removeprefix("\ufeff"))
    columns = list(known_columns(headings).values())
    reading = pyarrow.csv.ReadOptions(
        use_threads=False, block_size=_BLOCK_BYTES, skip_rows=line, encoding=encoding
    )
    parsing = pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=_skip_if_blank)
    # As text, or a scene named 007 would become 7.
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(columns, pa.string()), include_columns=columns
    )
    with pyarrow.csv.open_csv(str(path), reading, parsing, as_text) as batches:
        for batch in batches:
            yield from table_steps(pa.table(batch), decimal_mark="." if delimiter == "," else ",")


def _header(head: str) -> tuple[int, str, list[str]]:
    """The number, the delimiter and the cells of the line that names most columns. Titles may precede it."""
    lines = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter), []))
        for number, line in enumerate(io.StringIO(head.replace("\0", ""), newline="").readlines()[:20])
        for delimiter in ",;\t|"
    ]
    if not lines:
        raise TrajectoryError("it is empty")
    return max(lines, key=lambda line: sum(cell.strip().lower() in REQUIRED for cell in line[2]))


def _skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
    return "error" if row.text.strip(",;\t| ") else "skip"
