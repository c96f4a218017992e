"""A scene in memory: exactly what a .bin map holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.errors import SceneError
from roadtest.files import write_whole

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
    stray_sdc: int = -1  # the file's own index where it names no object; kept only to write it back

    def __post_init__(self) -> None:
        if not -1 <= self.sdc < len(self.objects):
            object.__setattr__(self, "stray_sdc", self.sdc)
            object.__setattr__(self, "sdc", -1)

    @staticmethod
    def load(path: str | Path, **options: Any) -> "Scene":
        """Read a .json scene or a .bin map. The options are those of `reading.read_scene`."""
        from roadtest.scenes.reading import read_scene

        return read_scene(path, **options)

    def save(self, path: str | Path, map_id: int = 0) -> None:
        """Write a .bin map, as PufferDrive would."""
        from roadtest.scenes.bin_format import encode_map

        if Path(path).suffix.lower() != ".bin":
            raise SceneError(f"{path}: a scene is saved as a map, so the name must end in .bin")
        write_whole(Path(path), encode_map(self, map_id))

    @cached_property
    def last_frame(self) -> int:
        """The last frame at which any object is valid."""
        return int(np.flatnonzero(self.objects["valid"].any(axis=0)).max(initial=0))

    def road_points(self, road: int) -> np.ndarray:
        first, count = self.roads["first"][road], self.roads["count"][road]
        return self.points[first : first + count]
