"""Foreign steps from a table, whichever file or DataFrame it came from."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.driving.external.steps import OPTIONAL, foreign_steps
from roadtest.errors import TrajectoryError

REQUIRED = ("scene", "step", "x", "y", "heading")
KNOWN = (*REQUIRED, *OPTIONAL, "valid")
ROWS_AT_ONCE = 500_000
_WHOLE = {"step": 2**31, "episode": 2**31, "agent": 2**53, "object_id": 2**53}  # with their limits

SceneSteps = tuple[str, np.ndarray]  # a scene's name, and some or all of its FOREIGN_STEP records


def known_columns(headings: Iterable[object]) -> dict[str, str]:
    """The heading of each column that is read. Capitals and spaces around it do not matter."""
    columns: dict[str, str] = {}
    written = [str(heading) for heading in headings]
    for heading in written:
        if (name := heading.strip().lower()) in columns:
            raise TrajectoryError(f"it has two columns named {name}")
        if name in KNOWN:
            columns[name] = heading
    if missing := [name for name in REQUIRED if name not in columns]:
        raise TrajectoryError(
            f"it has no column {' or '.join(missing)}. It needs {', '.join(REQUIRED)}, "
            f"and has {', '.join(written[:12]) or 'none'}"
        )
    return columns


def table_steps(table: pa.Table, decimal_mark: str = ".") -> Iterator[SceneSteps]:
    """Numbers may be text. A row that is empty, or not `valid`, is skipped."""
    headings = known_columns(table.column_names)
    names = _text("scene", table[headings.pop("scene")])
    numbers = {name: _numbers(name, table[heading], decimal_mark) for name, heading in headings.items()}
    kept = np.any([~np.isnan(numbers[name]) for name in REQUIRED[1:]], axis=0)
    kept &= numbers.pop("valid", np.ones(1)) != 0
    scenes = names.filter(kept).combine_chunks().dictionary_encode()
    if scenes.null_count:
        raise TrajectoryError("a row has no scene. Every row needs its scene's name")
    numbers = {name: values[kept] for name, values in numbers.items()}
    for name in _WHOLE.keys() & numbers.keys():
        _check_whole(name, numbers[name])
    places = scenes.indices.to_numpy()
    order = np.argsort(places, kind="stable")
    steps = foreign_steps(**numbers).take(order)
    ends = np.cumsum(np.bincount(places)).tolist()
    for name, first, end in zip(scenes.dictionary.to_pylist(), [0, *ends], ends, strict=False):
        yield name, steps[first:end]


def _text(name: str, column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Null where it is blank."""
    try:
        text = pc.utf8_trim_whitespace(column.cast(pa.string()))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        raise TrajectoryError(f"its column {name} holds {column.type}, and not one value in a row") from None
    return pc.if_else(pc.equal(text, ""), None, text)


def _numbers(name: str, column: pa.ChunkedArray, decimal_mark: str) -> np.ndarray:
    """NaN for null."""
    kind = column.type
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind)):
        column = _text(name, column)
        if decimal_mark != ".":
            column = pc.replace_substring(column, decimal_mark, ".")
        if name == "valid":
            column = pc.utf8_lower(column)
            column = pc.replace_substring(pc.replace_substring(column, "true", "1"), "false", "0")
    try:
        return column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowInvalid as error:
        value = str(error).partition("string: ")[2].rpartition(" as a scalar")[0]
        raise TrajectoryError(f"its column {name} holds {value}, which is not a plain number") from None


def _check_whole(name: str, values: np.ndarray) -> None:
    if (odd := ~((values == np.round(values)) & (np.abs(values) < _WHOLE[name]))).any():
        value = values[odd.argmax()]
        if np.isnan(value):
            raise TrajectoryError(f"a row has no {name}")
        advice = ". `step` is the log's frame at 10 Hz, and not a time" if name == "step" else ""
        raise TrajectoryError(f"its column {name} holds {value:g}, and takes small whole numbers{advice}")
