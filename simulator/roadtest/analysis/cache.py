"""Each policy is aggregated once, and each pair compared once. The tables are put together from these."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from roadtest.analysis.comparisons import compare
from roadtest.analysis.failures import failure_rows
from roadtest.analysis.intervals import weighted_mean
from roadtest.analysis.pairs import pairs
from roadtest.analysis.scene_values import (
    IDENTITY,
    floats,
    in_class,
    in_groups,
    measured_metrics,
    scene_values,
)
from roadtest.analysis.settings import ALL, Compare
from roadtest.analysis.summary import summary_rows
from roadtest.hashing import digest
from roadtest.judging.table import METRICS, MetricTable
from roadtest.results import schemas
from roadtest.results.arrow_files import load_table, save_table
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo


@dataclass(frozen=True, eq=False)
class ScoredPolicy:
    info: PolicyInfo
    key: str  # a digest of all that its summary depends on
    behaviours: Sequence[str]
    rows: Callable[[], pa.Table]  # of episodes.parquet, in their order
    layout: Layout
    known: MetricTable = field(default_factory=lambda: METRICS)

    @cached_property
    def figures(self) -> pa.Table:
        """Its rows of summary.parquet, without its labels."""
        return self._cached("figures", None)

    @property
    def failures(self) -> pa.Table:
        """Its rows of failures.parquet, with nulls for its name."""
        return self._cached("failures", None)

    def values(self, columns: Sequence[str] | None = None) -> pa.Table:
        """Its `scene_values`, without the human's."""
        return self._cached("values", columns)

    @property
    def row_schema(self) -> pa.Schema:
        return pa.ipc.read_schema(pa.py_buffer(self.figures.schema.metadata[b"rows"]))

    @cached_property
    def overall(self) -> dict[str, Any]:
        """`scenes`, a digest of those it scored; and `metrics`, the `choice` of each that has a value."""
        return json.loads(self.figures.schema.metadata[b"overall"])

    def comparison_key(self, old: "ScoredPolicy", settings: Compare) -> str:
        return digest(old.key, self.key, settings.metrics, settings.tolerance)

    def compared_with(self, old: "ScoredPolicy", settings: Compare) -> pa.Table:
        """Its rows of comparisons.parquet, with nulls for the names of the two."""
        path = self.layout.summary(self.comparison_key(old, settings), "comparison")
        with suppress(OSError, pa.ArrowInvalid):
            return load_table(path)
        rows = compare(old.values(), self.values(), self.behaviours, settings, self.known)
        save_table(path, table := schemas.table_of(schemas.COMPARISONS, rows))
        return table

    def sum_up_if_new(self) -> None:
        if not self.layout.summary(self.key, "figures").exists():
            self._sum_up()

    def _cached(self, kind: str, columns: Sequence[str] | None) -> pa.Table:
        with suppress(OSError, pa.ArrowInvalid):
            return load_table(self.layout.summary(self.key, kind), columns)
        self._sum_up()
        return load_table(self.layout.summary(self.key, kind), columns)

    def _sum_up(self) -> None:
        rows, columns, figure_rows = self.rows(), dict[str, pa.ChunkedArray](), list[dict[str, Any]]()
        present, weights = set(rows.column_names), [metric.weight for metric in self.known.values()]
        for metrics in in_groups([name for name in self.known if name in present], len(rows), 4):
            known = {name: self.known[name] for name in metrics}
            wanted = {*IDENTITY, *metrics, *weights, *(f"human_{name}" for name in metrics)}
            values = scene_values(rows.select([name for name in rows.column_names if name in wanted]), known)
            figure_rows += summary_rows(values, self.behaviours, known or self.known)
            humans = {f"human_{name}" for name in metrics}.difference(self.known)
            columns |= {name: values[name] for name in values.column_names if name not in humans}
        schema, values, classes = rows.schema, pa.table(columns), [*self.behaviours, ALL]
        failures = schemas.table_of(schemas.FAILURES, failure_rows(rows, self.behaviours))
        save_table(self.layout.summary(self.key, "failures"), failures)
        del rows
        figure_rows.sort(key=lambda row: classes.index(row["behaviour"]))
        figures = schemas.table_of(schemas.SUMMARY, figure_rows)
        save_table(self.layout.summary(self.key, "values"), values, compressed=True)
        scenes = in_class(values, ALL)
        overall = {
            "scenes": digest(scenes["key"].to_numpy().tobytes()),
            "metrics": {name: choice(scenes, name) for name in measured_metrics(scenes, self.known)},
        }
        metadata = {"rows": schema.serialize().to_pybytes(), "overall": json.dumps(overall)}
        save_table(self.layout.summary(self.key, "figures"), figures.replace_schema_metadata(metadata))


def remove_other_summaries(layout: Layout, scored: Sequence[ScoredPolicy], settings: Compare) -> None:
    policies = {policy.info.policy: policy for policy in scored}
    compared = pairs([policy.info for policy in scored], settings.reference)
    keys = {policy.key for policy in scored}
    keys |= {policies[new].comparison_key(policies[old], settings) for old, new, _ in compared}
    for path in layout.summaries.glob("[!.]*"):
        if path.stem not in keys:
            path.unlink()


def choice(scenes: pa.Table, metric: str) -> tuple[int, float]:
    """The count and the mean of a metric, in the half of the scenes that chooses a best checkpoint."""
    n, mean = weighted_mean(floats(scenes, metric)[~scenes["held_out"].to_numpy(), None])
    return int(n[0]), float(mean[0])
