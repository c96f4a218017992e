"""The records of a scene, and the kernels that read and thin maps."""

from typing import Annotated

import numpy as np

from roadtest.kernels.declare import Array, kernel, record

LOG_FRAMES = 91
FAR = np.float32(-10000)  # "no data" in Waymo's files, and "not in the world" in PufferDrive

VEHICLE, PEDESTRIAN, CYCLIST = 1, 2, 3
LANE, LINE, EDGE, STOP_SIGN, CROSSWALK, SPEED_BUMP, DRIVEWAY = range(4, 11)

_LOG = ("f4", LOG_FRAMES)
_TAIL = dict.fromkeys(["width", "length", "height", "goal_x", "goal_y", "goal_z"], "f4") | {"expert": "i4"}

# Exactly an object's 2,956 bytes in a .bin map, so that reading one copies nothing.
OBJECT = record(
    map_id="i4",
    kind="i4",
    id="i4",
    frames="i4",
    x=_LOG,
    y=_LOG,
    z=_LOG,
    vx=_LOG,
    vy=_LOG,
    vz=_LOG,
    heading=_LOG,
    valid=("i4", LOG_FRAMES),
    **_TAIL,
)
# A road's points are points[first : first + count].
ROAD = record(kind="i4", id="i4", first="i4", count="i4", **_TAIL)

Objects = Annotated[np.ndarray, Array(OBJECT, readonly=True)]
Roads = Annotated[np.ndarray, Array(ROAD, readonly=True)]
Points = Annotated[np.ndarray, Array(np.float32, 2, readonly=True)]  # (points, 3)


@kernel("thinning")
def thin_line(
    line: Annotated[np.ndarray, Array(np.float64, 2)], max_area: float, max_squared_span: float, use_z: int
) -> int:
    """Thin a (points, 3) polyline in place, as PufferDrive does. Returns how many points survive."""
