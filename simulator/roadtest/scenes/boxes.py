"""Oriented boxes on the ground, as arrays that broadcast."""

from typing import Any, NamedTuple

import numpy as np

_CORNERS = [(0.5, 0.5), (0.5, -0.5), (-0.5, 0.5), (-0.5, -0.5)]


class Boxes(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    length: np.ndarray
    width: np.ndarray

    def at(self, index: Any) -> "Boxes":
        return Boxes(*(field[index] for field in self))

    def seen_from(self, viewer: "Boxes") -> "Boxes":
        """These boxes with x ahead of the viewer and y to its left."""
        dx, dy, cos, sin = (
            self.x - viewer.x,
            self.y - viewer.y,
            np.cos(viewer.heading),
            np.sin(viewer.heading),
        )
        x, y, heading = dx * cos + dy * sin, dy * cos - dx * sin, self.heading - viewer.heading
        return Boxes(x, y, heading, self.length, self.width)

    def reach(self) -> tuple[np.ndarray, np.ndarray]:
        """How far each box extends from its centre along x and along y."""
        cos, sin = np.abs(np.cos(self.heading)), np.abs(np.sin(self.heading))
        return (self.length * cos + self.width * sin) / 2, (self.length * sin + self.width * cos) / 2


def clearance(first: Boxes, second: Boxes) -> np.ndarray:
    """The shortest distance between each pair of boxes; 0 where they overlap."""
    distances, apart = [], []
    for viewer, other in (first, second), (second, first):
        seen = other.seen_from(viewer)
        reach_x, reach_y = seen.reach()
        apart.append((abs(seen.x) > reach_x + viewer.length / 2) | (abs(seen.y) > reach_y + viewer.width / 2))
        cos, sin = np.cos(seen.heading), np.sin(seen.heading)
        for along, across in _CORNERS:
            x = seen.x + along * seen.length * cos - across * seen.width * sin
            y = seen.y + along * seen.length * sin + across * seen.width * cos
            beyond_x, beyond_y = abs(x) - viewer.length / 2, abs(y) - viewer.width / 2
            distances.append(np.hypot(np.maximum(beyond_x, 0), np.maximum(beyond_y, 0)))
    return np.where(apart[0] | apart[1], np.min(distances, axis=0), 0.0)
