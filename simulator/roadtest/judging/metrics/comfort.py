"""Comfort: nuPlan's bounds on smoothed acceleration, jerk and yaw."""

from typing import NamedTuple

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.judging.smoothing import savitzky_golay
from roadtest.judging.spans import Spans, only, words
from roadtest.scenes.content import FRAME_SECONDS

SHORTEST_RUN = 5  # frames; fewer cannot be fitted with a cubic and smoothed
BOUNDS = (
    "max_acceleration",
    "max_braking",
    "max_lateral_acceleration",
    "max_longitudinal_jerk",
    "max_jerk",
    "max_yaw_rate",
    "max_yaw_acceleration",
)


def comfortable(measured: Measurements) -> np.ndarray:
    loads = _loads(measured)
    return only(~measured.spans.any(loads.broken), measured.spans.any(loads.judged))


def comfort_share(measured: Measurements) -> np.ndarray:
    loads = _loads(measured)
    return measured.spans.mean(~loads.broken, loads.judged)


def failure(measured: Measurements) -> np.ndarray:
    loads = _loads(measured)
    return words(BOUNDS, np.where(measured.spans.any(loads.broken), loads.worst.argmax(axis=0), -1))


class _Loads(NamedTuple):
    judged: np.ndarray  # (poses,) bool
    broken: np.ndarray  # (poses,) bool: beyond any bound
    worst: np.ndarray  # (bounds, subjects) as a share of the bound


@shared
def _loads(measured: Measurements) -> _Loads:
    spans, poses, thresholds = measured.spans, measured.poses, measured.thresholds
    # Nothing is differentiated across a gap in a track.
    starts = np.flatnonzero((spans.position == 0) | (np.diff(poses["step"], prepend=0) != 1))
    runs = Spans(np.diff(starts, append=len(poses)))
    wanted = (runs.count >= SHORTEST_RUN) & (starts < spans.count[: measured.first_probe].sum())
    judged = runs.spread(wanted)
    motion = (poses[name][judged] for name in ("vx", "vy", "cos", "sin", "heading"))

    worst, broken = np.zeros((len(BOUNDS), len(spans.count))), np.zeros(len(poses), bool)
    load = np.zeros(len(poses))
    for index, signal in enumerate(_signals(Spans(runs.count[wanted]), *motion)):
        load[judged] = signal / getattr(thresholds, BOUNDS[index])
        worst[index] = spans.most(load)
        broken |= load > 1
    return _Loads(judged, broken, worst)


def _signals(
    runs: Spans, vx: np.ndarray, vy: np.ndarray, cos: np.ndarray, sin: np.ndarray, heading: np.ndarray
) -> list[np.ndarray]:
    """What each of BOUNDS limits from above."""
    ax, ay = _rate_of_change(vx, runs), _rate_of_change(vy, runs)
    forward, left, size = (
        savitzky_golay(values, runs, 8, 2, 0)
        for values in (ax * cos + ay * sin, ay * cos - ax * sin, np.sqrt(ax * ax + ay * ay))
    )
    turns = np.cumsum(np.rint(np.diff(heading, prepend=0) / (2 * np.pi)))  # whole numbers, so exact
    heading = heading - 2 * np.pi * (turns - runs.spread(turns[runs.first]))
    return [
        forward,
        -forward,
        np.abs(left),
        np.abs(savitzky_golay(forward, runs, 15, 2, 1)),
        np.abs(savitzky_golay(size, runs, 15, 2, 1)),
        np.abs(savitzky_golay(heading, runs, 5, 2, 1)),
        np.abs(savitzky_golay(heading, runs, 5, 3, 2)),
    ]


def _rate_of_change(values: np.ndarray, runs: Spans) -> np.ndarray:
    """Central differences, and one-sided ones at the ends of a run."""
    change = np.zeros(len(values))
    change[1:-1] = (values[2:] - values[:-2]) / 2
    change[runs.first] = values[runs.first + 1] - values[runs.first]
    change[runs.last] = values[runs.last] - values[runs.last - 1]
    return change / FRAME_SECONDS
