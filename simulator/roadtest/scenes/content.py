"""What a scene file holds, in the same terms for every format."""

from dataclasses import dataclass, field

import numpy as np

from roadtest.kernels import maps
from roadtest.scenes.objects import Objects
from roadtest.scenes.signals import SIGNAL

FRAME_SECONDS = 0.1
SHORTEST_LOG = 30  # steps
TOO_SHORT = f"the log lasts under {SHORTEST_LOG * FRAME_SECONDS:g} s, which is too short to tell anything"
ROAD_KINDS = {
    "lane": maps.LANE,
    "road_line": maps.LINE,
    "road_edge": maps.EDGE,
    "stop_sign": maps.STOP_SIGN,
    "crosswalk": maps.CROSSWALK,
    "speed_bump": maps.SPEED_BUMP,
    "driveway": maps.DRIVEWAY,
}
_NEAR = 2.0**16  # metres from the origin, within which float32 is off by 2 mm at most


@dataclass(frozen=True, eq=False, kw_only=True)
class Content:
    """Logged road users and the roads around them, in the file's own coordinates, at 10 Hz.

    A format's reader returns this. It becomes a `Scene` once it has a name and has passed the limits.
    """

    objects: Objects
    roads: np.ndarray  # (roads,) ROAD
    points: np.ndarray  # (points, 3) float64, road after road
    sdc: int = -1  # the recording car's index in `objects`, or -1
    tracks_to_predict: tuple[int, ...] = ()
    signals: np.ndarray = field(default_factory=lambda: np.zeros(0, SIGNAL))  # (signals,) SIGNAL
    lights: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.uint8))  # (signals, frames) Light
    # (roads,) float32 m/s, or empty if no road has one. Zero is no limit, as on every bike lane.
    speed_limits: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    notes: tuple[str, ...] = ()  # what reading the file assumed or left out, for the user
    raw_roads: bool = False  # they have every surveyed point, and are yet to be thinned
    stray_sdc: int = -1  # the file's own index where it names no object; kept only to write it back

    def __post_init__(self) -> None:
        if not -1 <= self.sdc < len(self.objects):
            object.__setattr__(self, "stray_sdc", self.sdc)
            object.__setattr__(self, "sdc", -1)

    @property
    def too_short(self) -> bool:
        """Whether coasting would pass for driving, as in a test split, which has history and no future."""
        later = self.objects.log["valid"][:, SHORTEST_LOG:]
        # The last frame nearly always settles it, and is much quicker to see.
        return len(later) > 0 and not (np.count_nonzero(later[:, -1:]) or later.any())

    def road_points(self, road: int) -> np.ndarray:
        first, count = self.roads["first"][road], self.roads["count"][road]
        return self.points[first : first + count]


def snapped(coordinates: np.ndarray) -> np.ndarray:
    """Rounded as a map rounds them, so that a scene and its map give equal rows. Far ones stay exact."""
    with np.errstate(over="ignore"):
        return np.where(np.abs(coordinates) < _NEAR, coordinates.astype(np.float32), coordinates)
