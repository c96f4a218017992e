"""Reading one object's track, which is a row of a log."""

import math

import numpy as np

from roadtest.kernels.numba.jit import Record, inline

RATE = 10.0  # frames a second
FLIPPED = 2.3561945  # 135 degrees: a heading that jumps further has turned round


@inline
def size(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline
def distance(start: Record, end: Record) -> float:
    return size(end.x - start.x, end.y - start.y)


@inline
def mean_velocity(track: np.ndarray, first: int, last: int) -> tuple[float, float]:
    scale = RATE / (last - first)
    return (track[last].x - track[first].x) * scale, (track[last].y - track[first].y) * scale


@inline
def turn_between(start: Record, end: Record) -> float:
    """The shorter way round."""
    turn = np.float64(end.heading) - np.float64(start.heading)
    return turn if abs(turn) < math.pi else turn - 2 * math.pi * np.floor(turn / (2 * math.pi) + 0.5)


@inline
def next_valid(track: np.ndarray, frame: int, direction: int) -> int:
    """The nearest valid frame after this one (direction 1) or before it (-1); -1 if there is none."""
    frame += direction
    while 0 <= frame < len(track):
        if track[frame].valid != 0:
            return frame
        frame += direction
    return -1
