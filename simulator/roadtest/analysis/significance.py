"""Two-sided tests of a change, and corrections for making many of them.

scipy.stats takes as long to import as a new checkpoint takes to aggregate. So what every run needs rests on
scipy.special, and the tests hold it to scipy.stats.
"""

import warnings
from functools import lru_cache

import numpy as np
from scipy import special

from roadtest.analysis.intervals import DRAWS, LARGEST_RESAMPLED, Estimates, exact_product, weighted_mean

ALPHA = 0.05
SIGNS_SEED = 1


def paired_p(differences: np.ndarray) -> np.ndarray:
    """For each column of per-scene differences: exact McNemar if they are all -1, 0 or 1, else sign flips."""
    changes = np.nan_to_num(differences)
    p = mcnemar((changes < 0).sum(axis=0), (changes > 0).sum(axis=0))
    graded = ((changes != 0) & (np.abs(changes) != 1)).any(axis=0)
    if graded.any():
        p[graded] = _sign_flips(changes[:, graded])
    return np.where(np.isnan(differences).all(axis=0), np.nan, p)


def mcnemar(broken: np.ndarray, fixed: np.ndarray) -> np.ndarray:
    return np.minimum(1, 2 * special.bdtr(np.minimum(broken, fixed), broken + fixed, 0.5))


def welch(old: np.ndarray, new: np.ndarray) -> tuple[Estimates, np.ndarray]:
    """The change in each column's mean between two sets of runs (rows), and its p-value."""
    from scipy import stats

    (n_old, mean_old), (n_new, mean_new) = weighted_mean(old), weighted_mean(new)
    with warnings.catch_warnings(action="ignore"):  # about runs that tie, or have no value
        test = stats.ttest_ind(new, old, equal_var=False, nan_policy="omit")
        low, high = test.confidence_interval()
    change = mean_new - mean_old
    return Estimates(np.minimum(n_old, n_new), change, low, high), np.where(change == 0, 1, test.pvalue)


def holm(p: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Holds the chance of any false alarm in the family to alpha, however the tests depend on each other.

    Each test that is still open gets a share of alpha in proportion to its weight.
    """
    weights = np.ones(len(p)) if weights is None else weights
    order, adjusted = np.argsort(p / weights), np.empty(len(p))
    still_open = np.cumsum(weights[order][::-1])[::-1]
    adjusted[order] = np.maximum.accumulate((p / weights)[order] * still_open)
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    """Holds the expected share of false alarms among the findings to alpha."""
    order, adjusted = np.argsort(p)[::-1], np.empty(len(p))
    adjusted[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def _sign_flips(changes: np.ndarray) -> np.ndarray:
    changes = np.asfortranarray(changes)
    observed = np.abs(changes.sum(axis=0))
    if len(changes) > LARGEST_RESAMPLED:
        return 2 * special.ndtr(-observed / np.sqrt((changes**2).sum(axis=0)))
    # A flip that ties with what was seen counts as extreme, whichever way its sum was rounded.
    slack = 1e-8 * np.abs(changes).max(axis=0)
    extreme = np.abs(exact_product(_signs(len(changes)), changes)) >= observed - slack
    return (1 + extreme.sum(axis=0)) / (1 + DRAWS)


@lru_cache(maxsize=4)
def _signs(scenes: int) -> np.ndarray:
    drawn = np.random.default_rng(SIGNS_SEED).bytes(DRAWS * scenes // 8)
    bits = np.unpackbits(np.frombuffer(drawn, np.uint8))
    return (2 * bits.view(np.int8) - 1).reshape(DRAWS, scenes)
