"""A scene in memory: exactly what a .bin map holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

FRAME_SECONDS = 0.1


@dataclass(frozen=True, eq=False)
class Scene:
    """Logged road users and the roads around them, in the file's own coordinates (metres, radians).

    The arrays are contiguous and may be read-only. Their records are in `roadtest.kernels.maps`.
    """

    name: str
    objects: np.ndarray  # (objects,) OBJECT; a frame means something only where `valid` is non-zero
    roads: np.ndarray  # (roads,) ROAD
    points: np.ndarray  # (points, 3) float32, road after road
    sdc: int = -1  # the recording car's index in `objects`, or -1
    tracks_to_predict: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()  # what reading the file assumed or left out, for the user

    @cached_property
    def last_frame(self) -> int:
        """The last frame at which any object is valid."""
        return int(np.flatnonzero(self.objects["valid"].any(axis=0)).max(initial=0))

    def road_points(self, road: int) -> np.ndarray:
        first, count = self.roads["first"][road], self.roads["count"][road]
        return self.points[first : first + count]
