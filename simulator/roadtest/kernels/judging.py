"""The records and kernels that measure stored trajectories against roads and traffic.

Run them in this order: each reads what the ones before it wrote. A measurement that is not there is
infinite if it is a least value, and otherwise NaN.
"""

from typing import Annotated

import numpy as np

from roadtest.kernels.declare import Array, Ints, kernel, record
from roadtest.kernels.maps import Bodies, Log, Points, Reals, Roads

LEAST_SIZE = 0.1  # metres; some logged objects have a size of zero or less
KNOWN_HEIGHT_RANGE = 10.0  # metres from a logged position, within which its height is taken as the ground's
OTHER_LEVEL = 3.5  # metres of height between two things that pass over and under each other

# A measured road user at one frame.
POSE = record(
    x="f8",
    y="f8",
    heading="f8",
    cos="f8",
    sin="f8",
    vx="f8",
    vy="f8",
    speed="f8",  # negative when reversing
    step="i4",
    # From follow_routes:
    route_row="i4",  # the nearest pose of the human
    arc="f8",  # along the human's path; negative behind its start
    route_offset="f8",  # to the left of that path
    ground="f8",  # its height; NaN if unknown, and then nothing is on another level
    # From read_road:
    lane_offset="f8",  # to the left of the nearest lane that points its way
    lane_cos="f8",  # that lane's direction
    lane_sin="f8",
    lane_jump="f8",  # the change in lane_offset if it has just crossed into another lane, otherwise 0
    # From meet_traffic:
    ttc="f8",
    leader_gap="f8",
    leader_speed="f8",
    # From read_road:
    speed_limit="f4",  # the highest of the lanes that it is in and follows; 0 for none
    centre_outside="i1",  # beyond the nearest edge, going by the edge's direction
    corner_outside="i1",  # the same, by more than the tolerance
    crosses_edge="i1",  # an edge cuts into the box by more than the tolerance
    straddling="i1",
    wrong_way="i1",
)

# A measured road user in one episode. Its poses are poses[first : first + count].
SUBJECT = record(
    agent="i4",
    first="i4",
    count="i4",
    human="i4",  # the subject that is its recorded drive
    probe="i4",  # of the traffic, only its collisions are wanted
    # From meet_traffic. These four are frames or objects, and -1 for none:
    collision_step="i4",
    collided_with="i4",
    at_fault_step="i4",
    collision_type="i4",  # of the first collision: one of the constants below
    not_at_fault="i4",
    vru_collision="i4",
    artefact="i4",
    collided_shrunk="i4",
    obstacles="i4",  # parked vehicles that the human squeezes past
    obstacles_hit="i4",
    obstacles_passed="i4",  # drawn level with, and not hit
    severity="f8",
    obstacle_clearance="f8",
    vru_clearance="f8",
    speed_near_vru="f8",
    lane_change_gap="f8",
)
ARTEFACT, STOPPED_EGO, STOPPED_OTHER, REAR, FRONT, SIDE = range(6)

# A subject's first overlap with one object.
HIT = record(subject="i4", step="i4", other="i4", collision_type="i4", at_fault="i4")

# The thresholds that kernels need, under the names of the settings; angles as cosines.
LIMITS = record(
    stopped_speed="f8",
    ahead_cos="f8",
    behind_cos="f8",
    lane_half_width="f8",
    offroad_tolerance="f8",
    ttc_horizon="f8",
    leader_range="f8",
    standing_speed="f8",
    clearance_range="f8",
    obstacle_clearance="f8",
    vru_near="f8",
)

# A straight piece of a lane or an edge: its start, direction, length and slope. A road's pieces form runs,
# which a search passes over whole if they are far away. The first of each has the run's length and count.
PIECE = record(
    x="f8",
    y="f8",
    z="f8",
    cos="f8",
    sin="f8",
    length="f8",
    slope="f8",
    run_length="f4",
    run_count="i4",
    speed_limit="f4",
)

Poses = Annotated[np.ndarray, Array(POSE)]
Subjects = Annotated[np.ndarray, Array(SUBJECT)]
Hits = Annotated[np.ndarray, Array(HIT)]
Limits = Annotated[np.ndarray, Array(LIMITS, readonly=True)]
Pieces = Annotated[np.ndarray, Array(PIECE)]

NO_EDGES, UNDIRECTED_EDGES, DIRECTED_EDGES = range(3)


@kernel("routes")
def follow_routes(subjects: Subjects, poses: Poses) -> None:
    """Place every pose along the path of its subject's human, whose `ground` must be set."""


@kernel("roadway")
def read_road(
    subjects: Subjects,
    chosen: Ints,
    poses: Poses,
    bodies: Bodies,
    roads: Roads,
    points: Points,
    speed_limits: Reals,
    limits: Limits,
    scratch: Pieces,
) -> int:
    """Place one scene's subjects among its lanes and edges. `scratch` holds two pieces for each point.

    `speed_limits` has one for each road, or is empty.
    Returns NO_EDGES, or whether the lanes bear out that edges have the road on their left.
    """


@kernel("encounters")
def meet_traffic(
    subjects: Subjects,
    chosen: Ints,
    poses: Poses,
    bodies: Bodies,
    log: Log,
    world: Log,
    limits: Limits,
    hits: Hits,
) -> int:
    """Measure subjects against `world`: their scene's `log`, with the paths that were really driven.

    `hits` has room for each chosen subject with each object. Returns how many were written.
    """
