"""95% intervals. A matrix has a row for each scene and a column for each metric; NaN is no value."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

Z = 1.959963984540054
DRAWS = 10_000
# With more scenes than this, resampling is slow and the normal approximation is as good.
LARGEST_RESAMPLED = 2_000
# With fewer events than this the bootstrap collapses: it cannot draw what it has not seen.
FEW_EVENTS = 10
DRAWS_AT_ONCE = 250
PICKS_SEED = 0


class Estimates(NamedTuple):
    """One value for each column; NaN where there are too few scenes."""

    n: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


def estimate(values: np.ndarray, bounded: np.ndarray, weights: np.ndarray | None = None) -> Estimates:
    """Each column's mean and interval. `bounded` marks the rates and shares, which lie in [0, 1]."""
    n, mean = weighted_mean(values, weights)
    bounded = bounded & ~(values > 1).any(axis=0)  # drive-3.0 can reach one goal twice
    binary = (np.isnan(values) | (values == 0) | (values == 1)).all(axis=0)
    resampled = ~(bounded & (binary | (n * np.minimum(mean, 1 - mean) < FEW_EVENTS)))
    low, high = wilson(mean, n)
    low[resampled], high[resampled] = mean_interval(
        values[:, resampled], None if weights is None else weights[:, resampled]
    )
    return Estimates(n, mean, low, high)


def estimate_change(differences: np.ndarray, bounded: np.ndarray) -> Estimates:
    """Each column's mean paired difference, and its interval."""
    n, mean = weighted_mean(differences)
    bounded = bounded & ~(np.abs(differences) > 1).any(axis=0)
    resampled = ~(bounded & ((np.abs(differences) > 0).sum(axis=0) < FEW_EVENTS))
    # Bonett and Price's interval: as if one more scene had broken, and one more been fixed.
    centre = np.where(n > 0, np.nansum(differences, axis=0) / (n + 2), np.nan)
    error = np.sqrt(((np.nansum(differences**2, axis=0) + 2) / (n + 2) - centre**2) / (n + 2))
    low, high = np.minimum(centre - Z * error, mean), np.maximum(centre + Z * error, mean)
    low[resampled], high[resampled] = mean_interval(differences[:, resampled])
    return Estimates(n, mean, *(np.where(bounded, end.clip(-1, 1), end) for end in (low, high)))


@np.errstate(invalid="ignore")
def weighted_mean(values: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The number of scenes with a value, and their mean."""
    weights = _known_weights(values, weights)
    # Column by column in memory, so that a sum does not depend on which columns stand beside it.
    total = np.asfortranarray(np.nan_to_num(values) * weights).sum(axis=0)
    return (weights > 0).sum(axis=0), total / np.asfortranarray(weights).sum(axis=0)


@np.errstate(invalid="ignore", divide="ignore")
def wilson(rate: np.ndarray, n: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    centre = rate + Z**2 / (2 * n)
    reach = Z * np.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2))
    low, high = (centre - reach) / (1 + Z**2 / n), (centre + reach) / (1 + Z**2 / n)
    return np.where(rate == 0, 0, low), np.where(rate == 1, 1, high)


@np.errstate(invalid="ignore", divide="ignore")
def mean_interval(values: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Student's interval for each column's mean, widened to hold a bootstrap's that draws whole scenes.

    The bootstrap follows a skew, but cannot reach past the values that it has, which a few scenes need.
    """
    n, mean = weighted_mean(values, weights)
    if not (n > 1).any():
        return np.full(len(n), np.nan), np.full(len(n), np.nan)
    weights = _known_weights(values, weights)
    residuals = np.nan_to_num(values - mean) * weights
    # Plain percentiles are too narrow for a few scenes. Student's t says by how much to widen them.
    width = special.stdtrit(n - 1, 0.975) * np.sqrt(n / (n - 1))
    reach = width * np.sqrt(np.asfortranarray(residuals**2).sum(axis=0)) / weights.sum(axis=0)
    if len(values) > LARGEST_RESAMPLED:
        return mean - reach, mean + reach
    uneven = (weights != 1).any(axis=0)
    sums = exact_product(_scene_counts(len(values)), np.hstack([residuals, weights[:, uneven]])).T
    shifts, totals = sums[: len(n)], sums[len(n) :]  # (columns, draws)
    for column, total in zip(np.flatnonzero(uneven), totals, strict=True):
        shifts[column] /= total
    shifts.sort()  # a draw with no value is NaN, and sorts last
    last = np.full(len(n), DRAWS - 1)
    last[uneven] = np.maximum(np.count_nonzero(totals > 0, axis=1) - 1, 0)
    tail = np.rint(np.nan_to_num(special.ndtr(-width)) * last).astype(int)
    scenes = np.where(uneven, 1, len(values))  # the even columns' draws are still sums
    below, above = (shifts[np.arange(len(n)), place] / scenes for place in (tail, last - tail))
    return mean + np.minimum(below, -reach), mean + np.maximum(above, reach)


def quantiles(values: np.ndarray, shares: tuple[float, ...]) -> list[tuple[float, float, float]]:
    """Of one column, each with the two scenes' values that bracket it; NaN where no scene does."""
    ordered = np.sort(values[~np.isnan(values)])
    if not len(ordered):
        return [(np.nan, np.nan, np.nan)] * len(shares)
    padded, points = np.concatenate([[np.nan], ordered, [np.nan]]), np.quantile(ordered, shares).tolist()
    return [
        (point, *padded[_bracket(len(ordered), share)]) for point, share in zip(points, shares, strict=True)
    ]


@lru_cache(maxsize=4096)
def _bracket(n: int, share: float) -> np.ndarray:
    """How many scenes lie below the true quantile is binomial, whatever the distribution."""
    return np.searchsorted(special.bdtr(np.arange(n + 1), n, share), [0.025, 0.975]) + np.array([0, 1])


@np.errstate(invalid="ignore", divide="ignore")
def across_seeds(means: np.ndarray) -> Estimates:
    """Student's interval for each column's mean, where a row is one training run."""
    n, mean = weighted_mean(means)
    reach = special.stdtrit(n - 1, 0.975) * np.sqrt(np.nansum((means - mean) ** 2, axis=0) / (n - 1) / n)
    return Estimates(n, mean, mean - reach, mean + reach)


def across_seeds_and_scenes(seeds: Estimates) -> Estimates:
    """A group's interval from those of its runs, which are the rows. Both seeds and scenes are a sample.

    The runs share their scenes, so more runs do not shrink that error. The two errors add in squares.
    """
    n, mean, low, high = across_seeds(seeds.mean)
    below, above = (weighted_mean(np.abs(end - seeds.mean))[1] for end in (seeds.low, seeds.high))
    return Estimates(n, mean, mean - np.hypot(mean - low, below), mean + np.hypot(high - mean, above))


def exact_product(draws: np.ndarray, values: np.ndarray) -> np.ndarray:
    """`draws @ values` for small integer draws, the same to the last bit on any BLAS and thread count.

    Each column is first rounded to 40 bits, which leaves room in a float64 for any sum to be exact.
    """
    exponent = 40 - np.frexp(np.abs(values).max(axis=0))[1]
    whole = np.rint(np.ldexp(values, exponent))
    product = np.empty((values.shape[1], len(draws)))  # column by column, as its users sort it
    for first in range(0, len(draws), DRAWS_AT_ONCE):
        block = slice(first, first + DRAWS_AT_ONCE)
        np.matmul(whole.T, draws[block].astype(float).T, out=product[:, block])
    product *= np.ldexp(1.0, -exponent)[:, None]
    return product.T


def _scene_counts(scenes: int) -> np.ndarray:
    """How often each scene comes up in each draw. The seed is fixed, so all policies share the draws."""
    return (_small_draws if scenes <= 200 else _large_draws)(scenes)


def _draw(scenes: int) -> np.ndarray:
    random = np.random.default_rng(PICKS_SEED)
    counts = np.empty((DRAWS, scenes), np.uint8)
    offsets = scenes * np.arange(DRAWS_AT_ONCE)[:, None]
    for block in counts.reshape(-1, DRAWS_AT_ONCE * scenes):
        picks = random.integers(scenes, size=(DRAWS_AT_ONCE, scenes), dtype=np.uint16)
        block[:] = np.bincount((picks + offsets).ravel(), minlength=len(block))
    return counts


# Every policy goes through all classes in turn, and a draw takes 10 kB for each scene.
_small_draws, _large_draws = lru_cache(maxsize=32)(_draw), lru_cache(maxsize=8)(_draw)


def _known_weights(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    return np.where(np.isnan(values), 0.0, 1.0 if weights is None else weights)
