"""Foreign steps from a file of any kind."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.external.csv_files import csv_steps
from roadtest.driving.external.names import CSV, PARQUET, SUBMISSION, kind_of
from roadtest.driving.external.sim_agents import submission_steps
from roadtest.driving.external.tables import ROWS_AT_ONCE, SceneSteps, known_columns, table_steps
from roadtest.errors import TrajectoryError


def file_steps(path: Path) -> Iterator[SceneSteps]:
    """A piece at a time, so that a scene may come more than once. Raises TrajectoryError, or OSError."""
    readers = {PARQUET: _parquet_steps, CSV: csv_steps, SUBMISSION: submission_steps}
    if not (kind := kind_of(path)):
        raise TrajectoryError("its name marks no .parquet, .csv or Sim Agents .binproto file")
    empty = True
    try:
        for scene_steps in readers[kind](path.absolute()):
            empty = False
            yield scene_steps
    except (pa.ArrowException, UnicodeError, OSError) as error:
        if getattr(error, "errno", None):  # the machine's fault; Arrow also reports damage as an OSError
            raise
        raise TrajectoryError(f"it cannot be read as {kind}: {str(error).splitlines()[0][:200]}") from None
    if empty:
        raise TrajectoryError("it holds no rows")


def _parquet_steps(path: Path) -> Iterator[SceneSteps]:
    with pq.ParquetFile(path) as file:
        columns = list(known_columns(file.schema_arrow.names).values())
        for batch in file.iter_batches(ROWS_AT_ONCE, columns=columns, use_threads=False):
            yield from table_steps(pa.table(batch))
