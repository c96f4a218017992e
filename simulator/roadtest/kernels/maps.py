"""The records of a scene, and the kernels that read and thin maps."""

from typing import Annotated

import numpy as np

from roadtest.kernels.declare import Array, DoubleRows, Floats, Ints, kernel, record

FAR = np.float32(-10000)  # "no data" in Waymo's files, and "not in the world" in PufferDrive

VEHICLE, PEDESTRIAN, CYCLIST = 1, 2, 3
LANE, LINE, EDGE, STOP_SIGN, CROSSWALK, SPEED_BUMP, DRIVEWAY = range(4, 11)

_SIZE = dict.fromkeys(["width", "length", "height"], "f4")
_GOAL = ["goal_x", "goal_y", "goal_z"]

# What stays the same about a road user. An `expert` follows its log in self-play.
BODY = record(goal_x="f8", goal_y="f8", goal_z="f4", kind="i4", id="i4", **_SIZE, expert="i4")
# A road user at one frame. The rest means something only where `valid` is not zero.
STATE = record(x="f8", y="f8", z="f4", vx="f4", vy="f4", vz="f4", heading="f4", valid="i4")
# A road's points are points[first : first + count]. Its size and goal are only carried into maps.
ROAD = record(kind="i4", id="i4", first="i4", count="i4", **_SIZE, **dict.fromkeys(_GOAL, "f4"), expert="i4")

Bodies = Annotated[np.ndarray, Array(BODY, readonly=True)]
Log = Annotated[np.ndarray, Array(STATE, 2, readonly=True)]  # (objects, frames)
Roads = Annotated[np.ndarray, Array(ROAD, readonly=True)]
Points = Annotated[np.ndarray, Array(np.float64, 2, readonly=True)]  # (points, 3)
Words = Annotated[np.ndarray, Array(np.int32, readonly=True)]
Reals = Annotated[np.ndarray, Array(np.float32, readonly=True)]

# What `measure_scene` reports. The first five are largest magnitudes, where a NaN counts as infinite.
TOP_POSITION, TOP_VELOCITY, TOP_HEADING, TOP_SIZE, TOP_UNUSED, ROAD_SPAN, MEASURES = range(7)


@kernel("thinning")
def thin_lines(
    points: DoubleRows, counts: Ints, chosen: Ints, max_area: float, max_squared_span: float, use_z: int
) -> int:
    """Thin the chosen ones of consecutive polylines as PufferDrive does. Returns the new sum of `counts`."""


@kernel("maps")
def unpack_objects(
    words: Words,
    reals: Reals,
    bodies: Annotated[np.ndarray, Array(BODY)],
    log: Annotated[np.ndarray, Array(STATE, 2)],
) -> int:
    """Read a map's object records, given as both int32 and float32. Returns how many of them are sound."""


@kernel("maps")
def unpack_roads(
    words: Words, reals: Reals, legacy: int, roads: Annotated[np.ndarray, Array(ROAD)], points: DoubleRows
) -> int:
    """The same for its road records. Returns how many of them fit."""


@kernel("maps")
def has_heading_beyond(log: Log, limit: float) -> int:
    """Whether a valid frame has one, either way."""


@kernel("maps")
def measure_scene(bodies: Bodies, log: Log, roads: Roads, points: Points, measures: Floats) -> None:
    """Fill `measures`. TOP_UNUSED covers frames that are not valid, and the sizes and goals of roads."""
