"""Results as a paper should quote its best checkpoints: on the scenes that did not pick them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.analysis.groups import across_seeds, seeds_of
from roadtest.analysis.names import runs
from roadtest.analysis.scene_values import scene_values
from roadtest.analysis.summary import summary_rows
from roadtest.results import schemas
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader


class HeldOut:
    """Stands in for a `Reader`'s plain policies, `summary` and `groups`, with each run cut down to its best.

    Every policy is summarised on the held-out half, baselines too, so that a table compares like with like.
    """

    def __init__(self, results: Reader, metrics: Sequence[str]) -> None:
        self._results = results
        self.metrics = {name: results.metrics[name] for name in metrics}
        checkpoints = runs(results.plain_policies).values()
        numbered = {info for run in checkpoints for info in run}
        best = {info for run in checkpoints for info in run if info.best}
        # A run with too few scenes to pick a best keeps its line, which then has no figures.
        self._unpicked = {run[-1] for run in checkpoints if best.isdisjoint(run)}
        dropped = numbered - best - self._unpicked
        self.plain_policies = [info for info in results.plain_policies if info not in dropped]

    def table(self, name: str, columns: Sequence[str] | None = None, filters: Any = None) -> pa.Table:
        table = self._tables[name]
        table = table.filter(pq.filters_to_expression(filters)) if filters else table
        return table.select(columns) if columns else table

    @cached_property
    def _tables(self) -> dict[str, pa.Table]:
        summaries = {
            info.policy: schemas.table_of(schemas.SUMMARY, self._summary_rows(info))
            for info in self.plain_policies
        }
        groups = []
        for (group, variant), seeds in seeds_of(self.plain_policies).items():
            if self._unpicked.isdisjoint(best for (best,) in seeds):
                rows = across_seeds([summaries[best.policy] for (best,) in seeds], self._results.metrics)
                groups += [{"group": group, "variant": variant} | row for row in rows]
        return {
            "summary": pa.concat_tables(summaries.values()),
            "groups": schemas.table_of(schemas.GROUPS, groups),
        }

    def _summary_rows(self, info: PolicyInfo) -> Iterator[dict[str, Any]]:
        if info in self._unpicked:
            return
        weights = [about.weight for about in self.metrics.values() if about.weight]
        columns = [*self.metrics, *(f"human_{name}" for name in self.metrics), *weights]
        known = self._results.metrics
        values = scene_values(self._results.rows(info.policy, columns), known)
        for row in summary_rows(values.filter(values["held_out"]), self._results.behaviours, known):
            yield {"policy": info.policy} | row
