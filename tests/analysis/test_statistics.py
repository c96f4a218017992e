"""Worked values, SciPy as a second opinion, and seeded simulations in which a column is one experiment."""

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from roadtest.analysis.comparisons import WORSE, differences, judge
from roadtest.analysis.intervals import (
    across_seeds,
    estimate,
    estimate_change,
    exact_product,
    quantile,
    wilson,
)
from roadtest.analysis.significance import benjamini_hochberg, holm, mcnemar, paired_p, welch

TRIALS = 1500


@pytest.fixture
def random():
    return np.random.default_rng(0)


def covered(found, truth):
    return np.mean((found.low <= truth) & (truth <= found.high))


def test_wilson_gives_the_worked_values():
    low, high = wilson(np.array([0, 0.05, 0.01]), np.array([50, 100, 1000]))
    assert low == pytest.approx([0, 0.0215, 0.0054], abs=5e-5)
    assert high == pytest.approx([0.0713, 0.1118, 0.0183], abs=5e-5)


def test_mcnemar_gives_the_worked_values():
    p = mcnemar(np.array([5, 6, 12, 3, 0]), np.array([0, 0, 3, 3, 0]))
    assert p == pytest.approx([0.0625, 0.03125, 0.0352, 1, 1], abs=5e-5)


def test_sign_flips_agree_with_trying_every_flip(random):
    for changes in (random.normal(0.4, 1, 12), np.array([1, 1, 1, -3, 2, 3, 0, 1, 2]) / 3):
        exact = stats.permutation_test([changes], np.sum, permutation_type="samples").pvalue
        assert paired_p(changes[:, None])[0] == pytest.approx(exact, abs=0.01)


def test_corrections(random):
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])
    p = random.random(30) ** 3
    assert benjamini_hochberg(p) == pytest.approx(stats.false_discovery_control(p))


def test_welch_agrees_with_scipy(random):
    old, new = random.normal(0, 1, (3, 4)), random.normal(1, 2, (5, 4))
    (change, p), expected = welch(old, new), stats.ttest_ind(new, old, equal_var=False)
    assert p == pytest.approx(expected.pvalue)
    assert change.low == pytest.approx(expected.confidence_interval().low)


def test_the_bootstrap_agrees_with_scipys(random):
    values = random.gamma(2, 1, 300)
    found = estimate(values[:, None], np.array([False]))
    expected = stats.bootstrap(
        [values], np.mean, method="percentile", random_state=random
    ).confidence_interval
    assert [found.low[0], found.high[0]] == pytest.approx(expected, abs=0.01)


def test_nothing_jumps_where_the_normal_approximation_takes_over(random):
    values, weights = random.gamma(2, 1, (2001, 1)) - 1.95, random.integers(1, 9, (2001, 1))
    values[::3] = np.nan
    resampled, normal = (estimate(values[i:], np.array([False]), weights[i:]) for i in (1, 0))
    assert [*resampled.low, *resampled.high] == pytest.approx([*normal.low, *normal.high], abs=0.005)
    assert paired_p(values[1:]) == pytest.approx(paired_p(values), abs=0.015)


def test_a_column_does_not_depend_on_its_neighbours_by_one_bit(random):
    values = random.normal(size=(200, 17))
    together, alone = estimate(values, np.zeros(17, bool)), estimate(values[:, 5:6], np.zeros(1, bool))
    assert [part[5] for part in together] == [part[0] for part in alone]
    draws, order = random.integers(0, 5, (9, 200)), random.permutation(200)
    assert (exact_product(draws, values) == exact_product(draws[:, order], values[order])).all()


def test_one_scene_gives_a_mean_no_interval():
    found = estimate(np.array([[3.0, 1.0], [np.nan, 2.0]]), np.zeros(2, bool))
    assert found.mean[0] == 3 and np.isnan(found.low[0]) and found.low[1] < 1


def scores(random, size):
    """Like driving_score: high, but for a crash in one scene of twenty."""
    return (random.random(size) > 0.05) * random.uniform(0.8, 1, size)


@pytest.mark.parametrize(
    ("draw", "truth", "bounded", "scenes"),
    [
        (lambda random, size: random.random(size) < 0.3, 0.3, True, 34),
        (lambda random, size: random.random(size) < 0.02, 0.02, True, 200),
        (lambda random, size: random.binomial(8, random.beta(1, 2, size)) / 8, 1 / 3, True, 100),
        (lambda random, size: random.normal(size=size), 0, False, 10),
        (lambda random, size: random.gamma(2, 1, size), 2, False, 100),
        (
            lambda random, size: np.where(random.random(size) < 0.7, np.nan, random.normal(size=size)),
            0,
            False,
            99,
        ),
        (lambda random, size: random.gamma(2, 1, size), 2, False, 2500),
        (scores, 0.855, True, 300),
    ],
    ids=["rate", "rare", "eight episodes", "few", "skewed", "mostly null", "many", "score"],
)
def test_intervals_cover_about_95_percent(random, draw, truth, bounded, scenes):
    found = estimate(draw(random, (scenes, TRIALS)).astype(float), np.full(TRIALS, bounded))
    assert 0.925 <= covered(found, truth) <= 0.98


def test_a_score_is_covered_although_few_scenes_often_show_no_crash(random):
    assert covered(estimate(scores(random, (20, TRIALS)), np.ones(TRIALS, bool)), 0.855) >= 0.95


@pytest.mark.parametrize(
    ("scenes", "broken", "fixed"), [(34, 0.2, 0.05), (100, 0.04, 0.01), (400, 0.1, 0.05)]
)
def test_intervals_of_a_change_cover_it(random, scenes, broken, fixed):
    changes = random.choice([-1.0, 1, 0], (scenes, TRIALS), p=[broken, fixed, 1 - broken - fixed])
    assert 0.925 <= covered(estimate_change(changes, np.ones(TRIALS, bool)), fixed - broken) <= 0.99


def test_intervals_across_seeds_and_of_quantiles_cover(random):
    assert 0.925 <= covered(across_seeds(random.normal(size=(3, TRIALS))), 0) <= 0.975
    for share in (0.05, 0.5):
        _, low, high = np.array([quantile(random.random(200), share) for _ in range(TRIALS)]).T
        assert 0.94 <= np.mean((low <= share) & (share <= high)) <= 0.985
    assert np.isnan(quantile(np.arange(20.0), 0.05)[1])


def gate_fires(random, per_class, drop):
    """For two policies on five classes of scenes that differ in difficulty."""
    names = np.arange(5 * per_class)
    ease = random.beta(3, 1, len(names))

    def policy(loss):
        success = random.random(len(names)) < ease - loss
        columns = {"scene": names, "key": names, "success": 1.0 * success}
        columns["driving_score"] = success * random.uniform(0.6, 1, len(names))
        classes = [*"abcde"] * per_class + ["all"] * len(names)
        return pa.table({"behaviour": classes} | {name: np.tile(own, 2) for name, own in columns.items()})

    rows = differences(policy(0), policy(drop), "abcde", ["driving_score", "success"])
    judge(rows, ["driving_score", "success"], tolerance=0)
    return any(row["verdict"] == WORSE for row in rows)


def test_the_gate_seldom_fires_between_equal_policies_and_does_on_a_real_drop(random):
    assert np.mean([gate_fires(random, 20, 0) for _ in range(200)]) <= 0.05
    assert np.mean([gate_fires(random, 20, 0.3) for _ in range(20)]) >= 0.9
