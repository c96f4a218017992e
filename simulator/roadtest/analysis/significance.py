"""Two-sided tests of a change, and corrections for making many of them."""

from functools import lru_cache

import numpy as np
from scipy import special

from roadtest.analysis.intervals import DRAWS, LARGEST_RESAMPLED, Estimates, exact_product, weighted_mean

ALPHA = 0.05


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


@np.errstate(invalid="ignore", divide="ignore")
def welch(old: np.ndarray, new: np.ndarray) -> tuple[Estimates, np.ndarray]:
    """The change in each column's mean between two sets of runs (rows), and its p-value."""
    (n_old, mean_old), (n_new, mean_new) = weighted_mean(old), weighted_mean(new)
    variance_old = np.nansum((old - mean_old) ** 2, axis=0) / (n_old - 1) / n_old
    variance_new = np.nansum((new - mean_new) ** 2, axis=0) / (n_new - 1) / n_new
    change, error = mean_new - mean_old, np.sqrt(variance_old + variance_new)
    freedom = error**4 / (variance_old**2 / (n_old - 1) + variance_new**2 / (n_new - 1))
    freedom = np.where(error == 0, n_old + n_new - 2, freedom)
    reach = special.stdtrit(freedom, 0.975) * error
    p = np.where(change == 0, 1, 2 * special.stdtr(freedom, -np.abs(change) / error))
    return Estimates(np.minimum(n_old, n_new), change, change - reach, change + reach), p


def holm(p: np.ndarray) -> np.ndarray:
    """Holds the chance of any false alarm in the family to alpha, however the tests depend on each other."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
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
    bits = np.unpackbits(np.frombuffer(np.random.default_rng(1).bytes(DRAWS * scenes // 8), np.uint8))
    return (2 * bits.view(np.int8) - 1).reshape(DRAWS, scenes)
