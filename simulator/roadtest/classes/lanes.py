"""Where a logged car is among the lane centres. Points of the plane are x + iy."""

from typing import NamedTuple

import numpy as np

from roadtest.kernels.maps import LANE
from roadtest.scenes.scene import Scene

LANE_ANGLE = np.radians(30)  # a lane that points further from the car's heading is not the car's
BRANCH_ANGLE = np.radians(25)  # one that is further than this from parallel belongs to another road
CROSSING_ANGLE = np.radians(45)  # and one that is this far from parallel crosses the car's way
LANE_WIDTH = 3.5
STOREY = 3.0  # metres; a lane this far above or below the car's passes over or under it
STRETCH = 200  # steps that are compared with the lanes at once, which bounds the memory for a long log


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

    def at(self, index: np.ndarray) -> "Segments":
        return Segments(*(field[index] for field in self))

    def near(self, path: np.ndarray, reach: float) -> np.ndarray:
        """Which ones may come within `reach` of a path: they meet a box that is laid along its chord."""
        turn = np.exp(-1j * np.angle(path[-1] - path[0]))
        path, start = path * turn, self.start * turn
        end = start + self.direction * self.length * turn
        keep = np.ones(len(start), bool)
        for axis in np.real, np.imag:
            keep &= np.maximum(axis(start), axis(end)) >= axis(path).min() - reach
            keep &= np.minimum(axis(start), axis(end)) <= axis(path).max() + reach
        return np.flatnonzero(keep)

    def locate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point as along + i left of its segment, and its distance from that. They broadcast."""
        local = (points - self.start) * self.direction.conj()
        return local, abs(local - np.clip(local.real, 0, self.length))

    def pairs(self, path: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """Every step and segment that are within `reach` of each other, in the order of the steps."""
        steps, segments = [], []
        for first in range(0, len(path), STRETCH):
            stretch = path[first : first + STRETCH]
            near = self.near(stretch, reach)
            rows, columns = np.nonzero(self.at(near).locate(stretch[:, None])[1] <= reach)
            steps.append(first + rows)
            segments.append(near[columns])
        return np.concatenate(steps), np.concatenate(segments)


class LanesMet:
    """What a car meets of the lanes, at each step of its path."""

    def __init__(self, segments: Segments, path: np.ndarray, heading: np.ndarray, reach: float) -> None:
        steps, index = segments.pairs(path, max(reach, LANE_WIDTH))
        lanes = segments.at(index)
        local, distance = lanes.locate(path[steps])
        cosine = (np.exp(1j * heading[steps]) * lanes.direction.conj()).real
        share = local.real / lanes.length
        height = lanes.first_z + (lanes.last_z - lanes.first_z) * np.clip(share, 0, 1)

        # How far the car is to the left of its own lane, and that lane's direction: NaN beyond `reach`.
        self.offset, self.direction, level = np.full((3, len(path)), np.nan)
        aligned = np.flatnonzero((cosine >= np.cos(LANE_ANGLE)) & (distance <= reach))
        aligned = aligned[np.argsort(distance[aligned], kind="stable")]
        on_lane, nearest = np.unique(steps[aligned], return_index=True)
        own = aligned[nearest]
        self.offset[on_lane] = np.copysign(distance[own], local.imag[own])
        self.direction[on_lane], level[on_lane] = np.angle(lanes.direction[own]), height[own]

        branch = (distance <= LANE_WIDTH) & (abs(cosine) < np.cos(BRANCH_ANGLE))
        branch &= (share >= 0) & (share <= 1)  # a tight bend is askew too, but only ahead and behind
        branch &= ~(abs(height - level[steps]) > STOREY)
        self.in_junction = np.bincount(steps[branch], minlength=len(path)) > 0

        following = lanes.locate(path[np.minimum(steps + 1, len(path) - 1)])[0]
        crosses = branch & (np.signbit(local.imag) != np.signbit(following.imag))
        self.crossings = steps[crosses & (abs(cosine) <= np.cos(CROSSING_ANGLE))]  # the steps just before
