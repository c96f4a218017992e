"""Writing one driver's pieces for one shard."""

from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.recording import Recording
from roadtest.driving.transitions import transition_table
from roadtest.engine.rules import Rules
from roadtest.files import naming_file, write_whole
from roadtest.results.arrow_files import save_table
from roadtest.results.records import save
from roadtest.results.rollout_files import parquet_writer, rules_metadata, step_table
from roadtest.results.store import EXCLUDED, FAILURE, FAULT, NATIVE, ROLLOUTS, piece, rows_piece


class DriveWriter:
    """The job's record makes these files count, so they are written in place."""

    def __init__(self, folder: Path, driver: str, rules: Rules) -> None:
        self._folder, self._driver, self._rules = folder, driver, rules
        self._open = ExitStack()
        self._writers: dict[str, pq.ParquetWriter] = {}
        self._has_traffic = False
        self._native: list[pa.Table] = []
        self._rows: list[pa.Table] = []

    def add_recording(self, recording: Recording, keys: pa.Array) -> None:
        """`keys` are those of the recording's scenes."""
        rollouts = recording.rollouts
        self._write(ROLLOUTS, step_table(rollouts, keys, scored=True))
        self._write("traffic", traffic := step_table(rollouts, keys, scored=False))
        self._has_traffic |= len(traffic) > 0
        if rollouts.native:
            self._native.append(pa.table(dict(rollouts.native)))
        if recording.observations:
            table = transition_table(recording).set_column(0, "scene", keys.take(rollouts.scored["scene"]))
            self._write("transitions", table, group_size=8)

    def add_rows(self, rows: pa.Table) -> None:
        self._rows.append(rows)

    def finish(self, scoring: str, excluded: dict[int, str]) -> None:
        with naming_file(self._path(ROLLOUTS)):
            self._open.close()
        if not self._has_traffic:
            self._path("traffic").unlink()
        if self._native:
            save_table(self._path(NATIVE), pa.concat_tables(self._native), compressed=True)
        if excluded:
            save(self._path(EXCLUDED), excluded)
        save_rows(self._folder, self._driver, scoring, self._rows)

    def close(self) -> None:
        self._open.close()

    def _write(self, kind: str, table: pa.Table, group_size: int | None = None) -> None:
        with naming_file(self._path(kind)):
            if kind not in self._writers:
                schema = table.schema.with_metadata(rules_metadata(self._rules))
                self._writers[kind] = self._open.enter_context(parquet_writer(self._path(kind), schema))
            self._writers[kind].write_table(table, row_group_size=group_size or max(len(table), 1))

    def _path(self, kind: str) -> Path:
        return self._folder / piece(self._driver, kind)


def save_rows(folder: Path, driver: str, scoring: str, rows: list[pa.Table]) -> None:
    """The first may be empty and lack columns, to represent a shard in which nothing could be driven."""
    filled = [table for table in rows if len(table)] or rows
    save_table(folder / rows_piece(driver, scoring), pa.concat_tables(filled), compressed=True)


def save_failure(folder: Path, driver: str, cause: str, passing: bool) -> None:
    """In place of whatever it drove before it failed."""
    for path in folder.glob(piece(driver, "*")):
        path.unlink()
    write_whole(
        folder / piece(driver, FAULT if passing else FAILURE), cause.encode(errors="backslashreplace")
    )
