"""Comparing the margins that `stress` found for two policies."""

from typing import Any, NamedTuple

import numpy as np

from roadtest.analysis.intervals import estimate_change
from roadtest.analysis.significance import ALPHA, paired_p
from roadtest.results.reader import Reader
from roadtest.stress.changes import LEVELS

UNBROKEN = 1 + 1 / LEVELS  # the least that the margin of a scene in which nothing broke can be


class MarginChange(NamedTuple):
    """Over the scenes that both policies pass."""

    n: int
    old_broken: int
    new_broken: int
    difference: float  # of the mean margin
    ci_low: float
    ci_high: float
    p_value: float
    narrower: list[str]  # the scenes in which the new one breaks sooner, by the most first
    wider: list[str]

    @property
    def verdict(self) -> str:
        if not self.p_value <= ALPHA:
            return "not told apart"
        return "harder to break" if self.difference > 0 else "easier to break"


def stress_rows(results: Reader, policy: str) -> list[dict[str, Any]]:
    """The smallest margin first. Copies of a scene are one scene, as in every other statistic."""
    rows = results.table("stress", filters=[("policy", "=", policy)]).to_pylist()
    firsts: dict[str, dict[str, Any]] = {}
    for row in sorted(rows, key=lambda row: (row["margin"] or UNBROKEN, row["scene"])):
        firsts.setdefault(row["scene_hash"], row)
    return list(firsts.values())


def compare_margins(old: list[dict[str, Any]], new: list[dict[str, Any]]) -> MarginChange:
    before, after = ({row["scene_hash"]: row["margin"] or UNBROKEN for row in rows} for rows in (old, new))
    names = {row["scene_hash"]: row["scene"] for row in new}
    scenes = sorted(before.keys() & after.keys(), key=lambda scene: (names[scene], scene))
    old_margins, new_margins = (np.array([own[scene] for scene in scenes], float) for own in (before, after))
    changes = np.round(new_margins - old_margins, 9)
    change, order = (
        estimate_change(changes[:, None], np.array([True])),
        np.argsort(-abs(changes), kind="stable"),
    )
    return MarginChange(
        len(scenes),
        int((old_margins < UNBROKEN).sum()),
        int((new_margins < UNBROKEN).sum()),
        float(change.mean[0]),
        float(change.low[0]),
        float(change.high[0]),
        float(paired_p(changes[:, None])[0]),
        [names[scenes[k]] for k in order if changes[k] < 0],
        [names[scenes[k]] for k in order if changes[k] > 0],
    )
