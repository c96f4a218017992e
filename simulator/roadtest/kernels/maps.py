"""The records of a scene, and the kernels that read and thin maps."""

from typing import Annotated

import numpy as np

from roadtest.kernels.declare import Array, DoubleRows, FloatRows, Floats, Ints, kernel, record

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


# What `measure_scene` reports. The first five are largest magnitudes, where a NaN counts as infinite.
TOP_POSITION, TOP_VELOCITY, TOP_HEADING, TOP_SIZE, TOP_UNUSED, ROAD_SPAN, MEASURES = range(7)


@kernel("thinning")
def thin_lines(
    points: DoubleRows, counts: Ints, chosen: Ints, max_area: float, max_squared_span: float, use_z: int
) -> int:
    """Thin the chosen ones of consecutive polylines as PufferDrive does. Returns the new sum of `counts`."""


@kernel("maps")
def unpack_roads(
    words: Annotated[np.ndarray, Array(np.int32, readonly=True)],
    reals: Annotated[np.ndarray, Array(np.float32, readonly=True)],
    legacy: int,
    roads: Annotated[np.ndarray, Array(ROAD)],
    points: FloatRows,
) -> int:
    """Read a map's road records, given as both int32 and float32. Returns how many of them fit."""


@kernel("maps")
def measure_scene(objects: Objects, roads: Roads, points: Points, measures: Floats) -> None:
    """Fill `measures`. TOP_UNUSED covers frames that are not valid, and the sizes and goals of roads."""
