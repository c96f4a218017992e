"""The rows of summary.parquet, from one policy's scene values."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from roadtest.analysis.intervals import Estimates, estimate, quantiles
from roadtest.analysis.scene_values import floats, in_class, in_groups, is_bounded, matrix, within_range
from roadtest.analysis.settings import ALL
from roadtest.judging.table import MetricTable


def summary_rows(values: pa.Table, behaviours: Sequence[str], known: MetricTable) -> Iterator[dict[str, Any]]:
    for behaviour in [*behaviours, ALL]:
        for row in _figures(in_class(values, behaviour), known):
            yield {"behaviour": behaviour} | row


def _figures(scenes: pa.Table, known: MetricTable) -> Iterator[dict[str, Any]]:
    """A row for each metric, from the scenes of one class."""
    present = set(scenes.column_names)
    metrics = [name for name in known if name in present] or ["success"]
    with_human = [name for name in metrics if f"human_{name}" in present]
    figures = _estimates(
        scenes, metrics + [f"human_{name}" for name in with_human], metrics + with_human, known
    )
    for i, name in enumerate(metrics):
        row = {"metric": name, "n": figures.n[i], "mean": figures.mean[i]}
        row |= {"ci_low": figures.low[i], "ci_high": figures.high[i]}
        if name in with_human:
            j = len(metrics) + with_human.index(name)
            row |= {"human_n": figures.n[j], "human_mean": figures.mean[j]}
            row |= {"human_ci_low": figures.low[j], "human_ci_high": figures.high[j]}
        if known[name].quantiles:
            shares = (0.5, 0.05 if known[name].better == "higher" else 0.95)
            own, human = (
                quantiles(floats(scenes, name), shares),
                quantiles(floats(scenes, f"human_{name}"), shares),
            )
            for k, label in enumerate(("median", "worst_5")):
                row[label], row[f"{label}_ci_low"], row[f"{label}_ci_high"] = own[k]
                row[f"human_{label}"] = human[k][0]
        yield row


def _estimates(scenes: pa.Table, columns: list[str], metrics: list[str], known: MetricTable) -> Estimates:
    """`metrics` says what each of the columns measures."""
    parts = []
    for names, measured in zip(in_groups(columns, len(scenes)), in_groups(metrics, len(scenes)), strict=True):
        weights = np.ones((len(scenes), len(names)))
        for place, name in enumerate(names):
            if name in known and known[name].weight:
                weights[:, place] = floats(scenes, f"weight_{name}")
        figures = estimate(matrix(scenes, names), is_bounded(measured, known), weights)
        parts.append(within_range(figures, measured, known))
    return Estimates(*map(np.concatenate, zip(*parts, strict=True)))
