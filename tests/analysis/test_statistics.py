"""Worked values, SciPy as a second opinion, and seeded simulations in which a column is one experiment."""

import numpy as np
import pytest
from scipy import stats

from analysis.simulations import coverage, coverage_of_a_change, covered, gate_rate
from roadtest.analysis.intervals import (
    across_seeds,
    estimate,
    exact_product,
    quantiles,
    wilson,
)
from roadtest.analysis.significance import benjamini_hochberg, holm, mcnemar, paired_p, welch

TRIALS = 1500


@pytest.fixture
def random():
    return np.random.default_rng(0)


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


def test_a_change_between_runs_by_hand_and_when_they_tie():
    # Variances of 1 in three runs each give an error of sqrt(2/3), with 4 degrees of freedom.
    old, new = np.array([[0, 1], [1, 1], [2, 1.0]]), np.array([[3, 1], [4, 1], [5, 1.0]])
    change, p = welch(old, new)
    assert change.mean.tolist() == [3, 0]
    assert change.high == pytest.approx([3 + 2.776445 * (2 / 3) ** 0.5, 0])
    assert p == pytest.approx([0.021312, 1], abs=1e-6)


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


@pytest.mark.parametrize(
    ("population", "scenes"),
    [
        ("rate", 34),
        ("rare", 200),
        ("eight episodes", 100),
        ("normal", 3),
        ("normal", 10),
        ("skewed", 100),
        ("mostly null", 99),
        ("skewed", 2500),
        ("score", 300),
    ],
)
def test_intervals_cover_about_95_percent(population, scenes):
    assert 0.925 <= coverage(population, scenes, TRIALS) <= 0.98


def test_a_score_is_covered_although_few_scenes_often_show_no_crash():
    assert coverage("score", 20, TRIALS) >= 0.95


@pytest.mark.parametrize(
    ("scenes", "broken", "fixed"), [(34, 0.2, 0.05), (100, 0.04, 0.01), (400, 0.1, 0.05)]
)
def test_intervals_of_a_change_cover_it(scenes, broken, fixed):
    assert 0.925 <= coverage_of_a_change(broken, fixed, scenes, TRIALS) <= 0.99


def test_intervals_across_seeds_and_of_quantiles_cover(random):
    assert 0.925 <= covered(across_seeds(random.normal(size=(3, TRIALS))), 0) <= 0.975
    for share in (0.05, 0.5):
        _, low, high = np.array([quantiles(random.random(200), (share,))[0] for _ in range(TRIALS)]).T
        assert 0.94 <= np.mean((low <= share) & (share <= high)) <= 0.985
    assert np.isnan(quantiles(np.arange(20.0), (0.05,))[0][1])


def test_the_gate_seldom_fires_between_equal_policies_and_does_on_a_real_drop():
    assert gate_rate(100, drop=0, trials=200) <= 0.05
    assert gate_rate(100, drop=0.3, trials=20) >= 0.9


def test_the_luck_of_seeds_seldom_fires_the_gate_between_equal_groups():
    assert gate_rate(100, drop=0, trials=40, seeds=3) <= 0.05
