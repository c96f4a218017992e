"""Each run's best checkpoint. The best of many is flattered by being picked, so other scenes report on it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.comparisons import gated_metrics
from roadtest.analysis.intervals import estimate, weighted_mean
from roadtest.analysis.names import runs
from roadtest.analysis.scene_values import floats, in_class, is_bounded, within_range
from roadtest.analysis.settings import ALL, DEFAULT_GATED, Compare, PolicyInfo
from roadtest.analysis.storage import SCENES, load
from roadtest.judging.table import METRICS


def best_rows(
    policies: Sequence[PolicyInfo], folders: Mapping[str, Path], settings: Compare
) -> Iterator[dict[str, Any]]:
    columns = ["behaviour", "key", "held_out", *dict.fromkeys(settings.metrics or DEFAULT_GATED)]
    for (run, variant), checkpoints in runs(policies).items():
        values = {
            info: in_class(load(folders[info.policy] / SCENES, columns), ALL).drop_columns("behaviour")
            for info in checkpoints
        }
        if row := _best({info: table for info, table in values.items() if len(table)}, settings):
            yield {"run": run, "variant": variant} | row


def _best(values: dict[PolicyInfo, pa.Table], settings: Compare) -> dict[str, Any] | None:
    if not values:
        return None
    # History kept from other scenes or another protocol is no candidate; the rest compete on common scenes.
    newest = list(values.values())[-1]
    known = {info: pc.is_in(newest["key"], table["key"]).to_numpy() for info, table in values.items()}
    candidates = [info for info in reversed(values) if known[info].any()]
    common = newest.filter(np.logical_and.reduce([known[info] for info in candidates]))
    metrics = gated_metrics(settings, *(values[info] for info in candidates))
    if not metrics:
        return None
    metric = metrics[0]
    rows = {info: pc.index_in(common["key"], values[info]["key"]).to_numpy() for info in candidates}
    scores = np.array([floats(values[info], metric)[rows[info]] for info in candidates]).T
    held_out = common["held_out"].to_numpy()
    n, means = weighted_mean(scores[~held_out])
    if not n.any():
        return None
    # Candidates are newest first, so a tie goes to the later checkpoint.
    winner = int(np.nanargmax(means if METRICS[metric].better == "higher" else -means))
    reported = within_range(estimate(scores[held_out][:, [winner]], is_bounded([metric])), [metric])
    return {
        "policy": candidates[winner].policy,
        "checkpoint_step": candidates[winner].checkpoint_step,
        "candidates": len(candidates),
        "metric": metric,
        "choice_n": n[winner],
        "choice_mean": means[winner],
        "n": reported.n[0],
        "mean": reported.mean[0],
        "ci_low": reported.low[0],
        "ci_high": reported.high[0],
    }
