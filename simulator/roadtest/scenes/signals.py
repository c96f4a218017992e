"""Traffic lights. A signal governs one lane through a junction, from a stop line across that lane."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Light(IntEnum):
    """What a signal shows, by Waymo's names and numbers."""

    UNKNOWN = 0
    ARROW_STOP = 1
    ARROW_CAUTION = 2
    ARROW_GO = 3
    STOP = 4
    CAUTION = 5
    GO = 6
    FLASHING_STOP = 7
    FLASHING_CAUTION = 8


SIGNAL = np.dtype(
    [
        ("x", "f8"),  # the middle of the stop line
        ("y", "f8"),
        ("heading", "f4"),  # of the lane there
        ("turn", "f4"),  # radians by which the lane turns from there to its end; left is positive
        ("road", "i4"),  # the lane's index in `roads`
        ("bike", "i4"),  # not zero for a bike lane's signal
    ]
)
_LEAST_PIECE = 1e-3  # metres; a shorter piece of a lane has no direction


class LoggedSignal(NamedTuple):
    """A signal as a file gives it."""

    road: int  # its lane's index in `roads`, or -1 if the map lacks that lane
    stop: tuple[float, float]
    lights: np.ndarray  # (frames,) Light
    bike: bool = False


def placed(
    logged: Sequence[LoggedSignal], roads: np.ndarray, points: np.ndarray, frames: int, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """A scene's `signals` and `lights`, in the order of their lanes. Give it roads that are not thinned."""
    signals, lights = [], []
    for signal in sorted(logged, key=lambda signal: signal.road):
        if signal.road < 0 or not np.isfinite(signal.stop).all():
            continue
        first, count = roads["first"][signal.road], roads["count"][signal.road]
        if course := _course(points[first : first + count, :2], signal.stop):
            signals.append((*signal.stop, *course, signal.road, signal.bike))
            lights.append(signal.lights)
    if lost := len(logged) - len(signals):
        notes.append(f"signals without a lane or a stop point in the map ({lost}) are left out")
    return np.array(signals, SIGNAL), np.array(lights, np.uint8).reshape(len(signals), frames)


def _course(lane: np.ndarray, stop: tuple[float, float]) -> tuple[float, float] | None:
    """The lane's heading at the stop point, and its turn from there on."""
    pieces = np.diff(lane, axis=0)
    directed = np.hypot(*pieces.T) > _LEAST_PIECE
    if not directed.any():
        return None
    nearest = np.hypot(*(lane[:-1][directed] - stop).T).argmin()
    dx, dy = pieces[directed][nearest:].T
    headings = np.unwrap(np.arctan2(dy, dx))
    return headings[0], headings[-1] - headings[0]
