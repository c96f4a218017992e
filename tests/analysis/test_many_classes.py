"""The gate among many overlapping classes. As a script, it prints the figures in the docs."""

import numpy as np
import pytest

from roadtest.analysis.comparisons import WORSE, judge
from roadtest.analysis.significance import ALPHA, holm, mcnemar

# Of the real scenes, roughly: the first five classes, the other ten, and `other`.
SHARES = [0.32, 0.05, 0.03, 0.05, 0.12, 0.2, 0.11, 0.24, 0.18, 0.2, 0.26, 0.04, 0.28, 0.13, 0.24, 0.09]


def gate_rates(classes, drop, trials, scenes=500):
    """How often the gate fires: at all, over all scenes, and over all scenes if Holm had no weights."""
    random, fired = np.random.default_rng(0), []
    members = np.random.default_rng(1).random((len(SHARES), scenes)) < np.array(SHARES)[:, None]
    members = np.vstack([members[:classes], np.ones(scenes, bool)])
    for _ in range(trials):
        ease = random.beta(3, 1, scenes)
        changes = 1 * (random.random(scenes) < ease - drop) - (random.random(scenes) < ease)
        p = mcnemar((members & (changes < 0)).sum(axis=1), (members & (changes > 0)).sum(axis=1))
        rows = [
            {"behaviour": name, "metric": "success", "n": own.sum(), "p_value": p_value}
            | {"difference": changes[own].mean(), "ci_low": -1, "ci_high": 1}
            for name, own, p_value in zip([*range(classes), "all"], members, p, strict=True)
        ]
        judge(rows, ["success"], tolerance=0)
        worse = [row["verdict"] == WORSE for row in rows]
        fired.append([any(worse), worse[-1], holm(p)[-1] <= ALPHA and changes.mean() < 0])
    return np.mean(fired, axis=0)


def test_more_classes_cost_no_power_over_all_scenes():
    (_, among_five, _), (_, among_sixteen, unweighted) = (gate_rates(count, 0.07, 400) for count in (5, 16))
    assert among_sixteen == pytest.approx(among_five, abs=0.01)
    assert unweighted < among_five - 0.05


def test_false_alarms_stay_within_alpha():
    assert gate_rates(16, 0, 600)[0] <= ALPHA


def test_weights_share_out_alpha():
    # Of 8 parts, the first has 6. Once it is rejected, the other two have half each.
    assert holm(np.array([0.03, 0.024, 0.5]), np.array([6.0, 1, 1])) == pytest.approx([0.04, 0.048, 0.5])


if __name__ == "__main__":
    for drop in 0, 0.05, 0.07, 0.1:
        for classes in 5, 16:
            print(f"{drop=}, {classes=}:", *(f"{rate:.1%}" for rate in gate_rates(classes, drop, 4000)))
