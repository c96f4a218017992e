"""Paired comparisons of two policies. The table and the gate both judge here, so they agree.

report/assets/paired.js does the same in the browser, and a test holds it to this.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from roadtest.analysis.intervals import FEW_EVENTS, estimate_change, weighted_mean
from roadtest.analysis.scene_values import floats, in_class, in_groups, is_bounded, matrix, measured_metrics
from roadtest.analysis.settings import ALL, DEFAULT_GATED, Compare
from roadtest.analysis.significance import ALPHA, benjamini_hochberg, holm, paired_p
from roadtest.engine.protocols import EXTERNAL, PROTOCOLS
from roadtest.judging.table import METRICS, Metric, MetricTable
from roadtest.results.policies import PolicyInfo

BETTER, WORSE, NO_CHANGE, TOO_FEW = "better", "worse", "no change", "too few scenes to tell"
CLASSES_PER_ALL = 5  # in the gate, a metric's classes together weigh at most this many times `all`
LARGE_CHANGE = 0.5  # of a share, from which a scene counts as broken or fixed

Row = dict[str, Any]


def gated_metrics(settings: Compare, *measured: Collection[str]) -> list[str]:
    """The metrics to gate on, of those that were measured for every policy."""
    return [
        name
        for name in dict.fromkeys(settings.metrics or DEFAULT_GATED)
        if all(name in own for own in measured)
    ]


def compare(
    old: pa.Table, new: pa.Table, behaviours: Sequence[str], settings: Compare, known: MetricTable = METRICS
) -> list[Row]:
    """Judged rows for every metric that has a better and a worse end, from two policies' scene values."""
    measured = [name for name in measured_metrics(old, known) if not np.isnan(floats(new, name)).all()]
    gated, others = gated_metrics(settings, measured), [name for name in measured if known[name].better]
    rows = differences(old, new, behaviours, list(dict.fromkeys(gated + others)), known)
    judge(rows, gated, settings.tolerance, known)
    return rows


def differences(
    old: pa.Table,
    new: pa.Table,
    behaviours: Sequence[str],
    metrics: Sequence[str],
    known: MetricTable = METRICS,
) -> list[Row]:
    """A row for each class and metric, not yet corrected or judged."""
    rows = []
    for behaviour in [*behaviours, ALL]:
        before, after = in_class(old, behaviour), in_class(new, behaviour)
        for group in in_groups(metrics, len(after)):
            rows += [{"behaviour": behaviour} | row for row in _paired(before, after, group, known)]
    return rows


def judge(rows: list[Row], gated: Sequence[str], tolerance: float, known: MetricTable = METRICS) -> None:
    """Fill in `gated`, `p_adjusted` and `verdict`. The gated rows are one family, and the rest another."""
    lone_class = len({row["behaviour"] for row in rows if row["n"]} - {ALL}) == 1
    for row in rows:
        row.update(gated=row["metric"] in gated, p_adjusted=np.nan)
    for is_gated in True, False:
        family = [row for row in rows if row["gated"] == is_gated and not np.isnan(row["p_value"])]
        # With a single class, `all` is the same test again, and must not count against it.
        tests = [(row["metric"], ALL if lone_class else row["behaviour"]) for row in family]
        p = {test: row["p_value"] for test, row in zip(tests, family, strict=True)}
        raw = np.array(list(p.values()))
        corrected = holm(raw, _weights(list(p))) if is_gated else benjamini_hochberg(raw)
        adjusted = dict(zip(p, corrected, strict=True))
        for test, row in zip(tests, family, strict=True):
            row["p_adjusted"] = adjusted[test]
    for row in rows:
        row["verdict"] = _verdict(row, tolerance, known[row["metric"]])


def _weights(tests: list[tuple[str, str]]) -> np.ndarray:
    """Of each metric and class. The test over all scenes keeps its share, however many classes there are."""
    classes = Counter(metric for metric, behaviour in tests if behaviour != ALL)
    return np.array(
        [max(classes[metric] / CLASSES_PER_ALL, 1) if behaviour == ALL else 1 for metric, behaviour in tests]
    )


def unlike_tasks(old: PolicyInfo, new: PolicyInfo) -> str | None:
    """A warning, if the difference between two policies may be one between their settings."""
    warnings = []
    if old.protocol != new.protocol and EXTERNAL.name in (old.protocol, new.protocol):
        there, here = (old, new) if old.protocol == EXTERNAL.name else (new, old)
        warnings.append(
            f"{there.policy} was driven elsewhere (protocol external), and {here.policy} here (protocol "
            f"{here.protocol}): what they observed, how they moved and how traffic behaved may differ."
        )
        if PROTOCOLS[str(here.protocol)].native_metrics:
            warnings.append(
                f"So does the judge: {here.policy} has PufferDrive's verdicts, with no regard to fault."
            )
    had = [
        f"{own.policy} had {parts}" for own, other in ((old, new), (new, old)) if (parts := own.unlike(other))
    ]
    if had:
        warnings.append(f"Their tasks differ: {', and '.join(had)}.")
    return " ".join(warnings) or None


def on_road_only(
    values: np.ndarray, left_the_road: np.ndarray, metrics: Sequence[str], known: MetricTable
) -> np.ndarray:
    """Without the margins of the scenes in which a car left the road: there is always room in a field."""
    margins = np.array([known[name].on_road for name in metrics], bool)
    return np.where(left_the_road[:, None] & margins, np.nan, values)


def _verdict(row: Row, tolerance: float, metric: Metric) -> str:
    # A change of exactly the tolerance is within it, however the mean was rounded.
    limit = tolerance + 1e-12
    if row["p_adjusted"] <= ALPHA and abs(row["difference"]) > limit:
        return BETTER if row["difference"] * sign_of(metric) > 0 else WORSE
    # A failure that strikes a share q of scenes can go unseen in up to 3 / q of them.
    enough = row["n"] * limit >= 3 if metric.bounded else row["n"] >= FEW_EVENTS
    return NO_CHANGE if enough and -limit <= row["ci_low"] and row["ci_high"] <= limit else TOO_FEW


def paired_values(
    old: pa.Table, new: pa.Table, metrics: Sequence[str], known: MetricTable
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The names of the scenes that both scored, and each side's values where both have one."""
    in_old, in_new = _common(old["key"].to_numpy(), new["key"].to_numpy())
    before, after = matrix(old, metrics)[in_old], matrix(new, metrics)[in_new]
    left_the_road = (floats(old, "offroad")[in_old] > 0) | (floats(new, "offroad")[in_new] > 0)
    unpaired = np.isnan(on_road_only(after - before, left_the_road, metrics, known))
    before[unpaired] = after[unpaired] = np.nan
    return new["scene"].to_numpy()[in_new], before, after


def _common(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each side has the keys that both have, in the order of `new`."""
    if np.array_equal(old, new):  # as is usual
        return np.arange(len(old)), np.arange(len(new))
    _, in_old, in_new = np.intersect1d(old, new, return_indices=True)
    by_name = np.argsort(in_new)
    return in_old[by_name], in_new[by_name]


def _paired(old: pa.Table, new: pa.Table, metrics: Sequence[str], known: MetricTable) -> list[Row]:
    scenes, before, after = paired_values(old, new, metrics, known)
    changes = after - before
    found, p = estimate_change(changes, is_bounded(metrics, known)), paired_p(changes)
    old_means, new_means = weighted_mean(before)[1], weighted_mean(after)[1]
    rows = []
    for i, name in enumerate(metrics):
        row = {"metric": name, "n": found.n[i], "unpaired": len(old) + len(new) - 2 * len(scenes)}
        row |= {"old_mean": old_means[i], "new_mean": new_means[i], "difference": found.mean[i]}
        row |= {"ci_low": found.low[i], "ci_high": found.high[i], "p_value": p[i]}
        if known[name].bounded:
            # A score moves a little in most scenes; only a fall by half its range is a scene that broke.
            least = 1e-9 if known[name].range.yes_or_no else LARGE_CHANGE
            gains = changes[:, i] * sign_of(known[name])
            order = np.argsort(-np.abs(gains), kind="stable")  # lists are often cut short
            broken, fixed = (scenes[order[sign * gains[order] >= least]].tolist() for sign in (-1, 1))
            row |= {
                "broken": len(broken),
                "fixed": len(fixed),
                "broken_scenes": broken,
                "fixed_scenes": fixed,
            }
        rows.append(row)
    return rows


def sign_of(metric: Metric) -> int:
    return 1 if metric.better == "higher" else -1
