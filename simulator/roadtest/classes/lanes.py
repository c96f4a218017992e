"""Where a logged car is among the lane centres. Points of the plane are x + iy."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from roadtest.kernels.maps import LANE
from roadtest.scenes.boxes import Boxes
from roadtest.scenes.scene import Scene

LANE_ANGLE = np.radians(30)  # a lane that points further from the car's heading is not the car's
BRANCH_ANGLE = np.radians(25)  # one that is further than this from parallel belongs to another road
LANE_WIDTH = 3.5
STOREY = 3.0  # metres; a lane this far above or below the car's passes over or under it


class Segments(NamedTuple):
    """Straight pieces of lane centre."""

    start: np.ndarray
    direction: np.ndarray  # of length 1
    length: np.ndarray
    first_z: np.ndarray
    last_z: np.ndarray

    @staticmethod
    def of(scene: Scene) -> "Segments":
        lanes = scene.roads["kind"] == LANE
        firsts, counts = scene.roads["first"][lanes], np.maximum(scene.roads["count"][lanes] - 1, 0)
        first = np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        points = scene.points[:, 0] + 1j * scene.points[:, 1]
        first = first[points[first] != points[first + 1]]
        start, span = points[first], points[first + 1] - points[first]
        length = abs(span)
        return Segments(start, span / length, length, scene.points[first, 2], scene.points[first + 1, 2])

    def near(self, path: np.ndarray, reach: float) -> "Segments":
        """Those that may come within `reach` of a path: they meet a box that is laid along its chord."""
        turn = np.exp(-1j * np.angle(path[-1] - path[0]))
        path, start = path * turn, self.start * turn
        end = start + self.direction * self.length * turn
        keep = np.ones(len(start), bool)
        for axis in np.real, np.imag:
            keep &= np.maximum(axis(start), axis(end)) >= axis(path).min() - reach
            keep &= np.minimum(axis(start), axis(end)) <= axis(path).max() + reach
        return Segments(*(field[keep] for field in self))

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(points, segments): each point as along + i left of each segment, and its distance from it."""
        local = (points[:, None] - self.start) * self.direction.conj()
        return local, abs(local - np.clip(local.real, 0, self.length))


class LanesMet:
    """The lanes within `reach` of a car's path. Arrays are (steps,), or (steps, segments) if private."""

    def __init__(self, segments: Segments, path: np.ndarray, heading: np.ndarray, reach: float) -> None:
        self._segments = segments = segments.near(path, max(reach, LANE_WIDTH))
        self._local, self._distance = segments.locate(path)
        self._cosine = (np.exp(1j * heading)[:, None] * segments.direction.conj()).real
        # How far the car is to the left of its lane, and that lane's direction; NaN where it has none.
        self.offset, self.direction = np.full((2, len(path)), np.nan)
        self._height = np.full(len(path), np.nan)
        own = np.where(self._cosine >= np.cos(LANE_ANGLE), self._distance, np.inf)
        steps = np.flatnonzero(own.min(axis=1, initial=np.inf) <= reach)
        if len(steps):
            lanes = own[steps].argmin(axis=1)
            self.offset[steps] = np.copysign(own[steps, lanes], self._local.imag[steps, lanes])
            self.direction[steps] = np.angle(segments.direction[lanes])
            self._height[steps] = self._height_at(steps, lanes)

    def _height_at(self, steps: np.ndarray, lanes: np.ndarray) -> np.ndarray:
        segments = self._segments
        share = np.clip(self._local.real[steps, lanes] / segments.length[lanes], 0, 1)
        return segments.first_z[lanes] * (1 - share) + segments.last_z[lanes] * share

    @cached_property
    def _branches(self) -> tuple[np.ndarray, np.ndarray]:
        """Each step and segment at which the car passes a lane of another road, on its own level."""
        near = (self._distance <= LANE_WIDTH) & (abs(self._cosine) < np.cos(BRANCH_ANGLE))
        steps, lanes = np.nonzero(near)
        along = self._local.real[steps, lanes]
        # In a tight bend the car's own lane is askew too, but only ahead and behind.
        abeam = (along >= 0) & (along <= self._segments.length[lanes])
        apart = abs(self._height_at(steps, lanes) - self._height[steps]) > STOREY
        return steps[abeam & ~apart], lanes[abeam & ~apart]

    @property
    def in_junction(self) -> np.ndarray:
        return np.bincount(self._branches[0], minlength=len(self.offset)) > 0

    def crossings(self, least_angle: float) -> np.ndarray:
        """The steps after which the car crosses a lane's centre at this angle or more, once for each lane."""
        steps, lanes = self._branches
        side = np.signbit(self._local.imag)
        crosses = side[steps, lanes] != side[np.minimum(steps + 1, len(side) - 1), lanes]
        return steps[crosses & (abs(self._cosine[steps, lanes]) <= np.cos(least_angle))]
