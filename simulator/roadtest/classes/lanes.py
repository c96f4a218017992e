"""Where a logged car is among the lane centres."""

import numpy as np

from roadtest.kernels.maps import LANE
from roadtest.scenes.boxes import Boxes
from roadtest.scenes.scene import Scene

LANE_ANGLE = np.radians(30)  # a lane that points further from the car's heading is not the car's
_STRETCH = 128  # steps at a time, or a long log's every step would be held against all of its lanes


def nearest_lanes(scene: Scene, car: Boxes, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """At each step, how far the car is to the left of its lane, and that lane's direction.

    Both are NaN where no lane is within `reach`.
    """
    start, end = _lane_segments(scene)
    stretches = []
    for first in range(0, len(car.x), _STRETCH):
        stretch = car.at(slice(first, first + _STRETCH))
        stretches.append(_nearest(*_near_path(start, end, stretch, reach), stretch, reach))
    offsets, directions = zip(*stretches, strict=True)
    return np.concatenate(offsets), np.concatenate(directions)


def _nearest(start: np.ndarray, end: np.ndarray, car: Boxes, reach: float) -> tuple[np.ndarray, np.ndarray]:
    if not len(start):
        return np.full(len(car.x), np.nan), np.full(len(car.x), np.nan)
    length = abs(end - start)
    direction = (end - start) / length
    local = ((car.x + 1j * car.y)[:, None] - start) * direction.conj()  # (steps, segments): along + i left
    distance = abs(local - np.clip(local.real, 0, length))
    aligned = (np.exp(1j * car.heading)[:, None] * direction.conj()).real >= np.cos(LANE_ANGLE)
    distance[~aligned] = np.inf
    nearest = np.arange(len(car.x)), distance.argmin(axis=1)
    near = distance[nearest] <= reach
    offset = np.copysign(distance[nearest], local.imag[nearest])
    return np.where(near, offset, np.nan), np.where(near, np.angle(direction[nearest[1]]), np.nan)


def _lane_segments(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    """(segments, 2) starts and ends."""
    lanes = scene.roads[scene.roads["kind"] == LANE]
    counts = np.maximum(lanes["count"] - 1, 0)
    first = np.repeat(lanes["first"] - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
    return scene.points[first, :2], scene.points[first + 1, :2]


def _near_path(start: np.ndarray, end: np.ndarray, car: Boxes, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """The ends, as x + iy, of the segments that may come within `reach` of the car's path."""
    path = np.stack([car.x, car.y], axis=1)
    near = (np.maximum(start, end) >= path.min(axis=0) - reach) & (
        np.minimum(start, end) <= path.max(axis=0) + reach
    )
    keep = near.all(axis=1) & (start != end).any(axis=1)
    return start[keep] @ [1, 1j], end[keep] @ [1, 1j]
