"""How road users move: a route says where, and a pace says when."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from roadtest.scenes.content import FRAME_SECONDS

FRAMES = 91  # as long as Waymo's scenes
TIME = np.arange(FRAMES) * FRAME_SECONDS
_CLOCK = np.arange(-600, 600) * FRAME_SECONDS  # far beyond the log, as a queue repeats a pace with delays

# Peaks, well inside the comfort bounds.
ACCELERATION, BRAKING, JERK = 1.9, 3.0, 3.2


def ease(share: ArrayLike) -> np.ndarray:
    """From 0 to 1 as `share` goes from 0 to 1, level at both ends. Its slope peaks at 1.5, its bend at 6."""
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


class Pace:
    """Speed over time, built up one smooth change after another."""

    def __init__(self, speed: float) -> None:
        self._speeds = np.full(len(_CLOCK), float(speed))
        self.settled = 0.0  # when the latest change is over

    def then(self, speed: float, after: float) -> "Pace":
        """Begin to change to `speed`, `after` seconds from when the last change settled."""
        change, start = speed - self._speeds[-1], self.settled + after
        peak = ACCELERATION if change > 0 else BRAKING
        seconds = max(1.5 * abs(change) / peak, np.sqrt(6 * abs(change) / JERK), 1.0)
        self._speeds += change * ease((_CLOCK - start) / seconds)
        self.settled = start + seconds
        return self

    def speed(self, time: ArrayLike) -> np.ndarray:
        return np.interp(np.asarray(time), _CLOCK, self._speeds)

    def distance(self, time: ArrayLike) -> np.ndarray:
        """Metres covered since time 0."""
        covered = (np.cumsum(self._speeds) - self._speeds / 2) * FRAME_SECONDS
        return np.interp(np.asarray(time), _CLOCK, covered) - np.interp(0, _CLOCK, covered)


@dataclass(frozen=True)
class Route:
    """A line in a street's coordinates. Distances along it count from `start` at its first point."""

    points: np.ndarray  # (points, 2): station and offset
    start: float = 0.0

    @cached_property
    def distances(self) -> np.ndarray:
        steps = np.hypot(*np.diff(self.points, axis=0).T)
        return self.start + np.concatenate([[0], np.cumsum(steps)])

    def at(self, distance: ArrayLike) -> np.ndarray:
        """(..., 2) points. Beyond its ends the route runs straight on."""
        known, distance = self.distances, np.asarray(distance)
        piece = np.clip(np.searchsorted(known, distance) - 1, 0, len(known) - 2)
        share = (distance - known[piece]) / (known[piece + 1] - known[piece])
        return self.points[piece] + share[..., None] * (self.points[piece + 1] - self.points[piece])

    def every(self, spacing: float) -> np.ndarray:
        """Evenly spaced points from end to end."""
        end = self.distances[-1]
        return self.at(np.linspace(self.start, end, int((end - self.start) / spacing) + 2))


def rounded(start: ArrayLike, corner: ArrayLike, end: ArrayLike, leg: float) -> np.ndarray:
    """The line from `start` by `corner` to `end`, which cuts the corner from `leg` metres either side."""
    start, corner, end = np.array([start, corner, end], float)
    before, after = (corner + leg * (far - corner) / np.hypot(*(far - corner)) for far in (start, end))
    share = np.linspace(0, 1, 60)[:, None]
    curve = (1 - share) ** 2 * before + 2 * share * (1 - share) * corner + share**2 * after
    return np.vstack([start, curve, end])
