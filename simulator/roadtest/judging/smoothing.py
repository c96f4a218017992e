"""Savitzky-Golay filters over many short runs at once, equal to scipy.signal.savgol_filter on each."""

import functools
import math

import numpy as np

from roadtest.judging.spans import Spans
from roadtest.scenes.content import FRAME_SECONDS


def savitzky_golay(values: np.ndarray, runs: Spans, window: int, degree: int, derivative: int) -> np.ndarray:
    """A run shorter than the window is fitted whole. Every run must be longer than the degree."""
    smooth, half = np.zeros(len(values)), window // 2
    # Filter straight across the runs, then do again the rows near their ends.
    if len(values) >= window:
        inner = smooth[(window - 1) // 2 : len(values) - half]
        for offset, weight in enumerate(_weights(window, degree, derivative)[-1]):
            inner += weight * values[offset : offset + len(inner)]
    sizes = np.minimum(runs.count, window)
    for size in np.unique(sizes).tolist():
        weights, chosen = _weights(size, degree, derivative), sizes == size
        head, tail = np.arange(half if size == window else size), np.arange(size - half, size)
        for starts, places in [(runs.first[chosen], head), (runs.last[chosen] + 1 - size, tail[tail >= 0])]:
            fitted = values[starts[:, None] + np.arange(size)][:, None, :] * weights[places]
            smooth[starts[:, None] + places] = fitted.sum(axis=2)
    return smooth


@functools.cache
def _weights(size: int, degree: int, derivative: int) -> np.ndarray:
    """(size + 1, size): what gives the fitted value at each place of a window, and lastly at its middle."""
    times = (np.arange(size) - (size - 1) / 2) * FRAME_SECONDS
    powers = np.arange(degree + 1)
    fit = np.linalg.pinv(times[:, None] ** powers)
    factors = [math.perm(power, derivative) for power in powers]
    return (factors * np.append(times, 0)[:, None] ** np.maximum(powers - derivative, 0)) @ fit
