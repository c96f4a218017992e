"""The simulator's state, and the kernels that build, step and observe it.

A world is a batch of scenes on flat arrays. A scene owns a run of `actors`, of which the first are its
`agents`. Coordinates are centred on the scene, and arithmetic is float32.
"""

from typing import Annotated, NamedTuple

import numpy as np

from roadtest.kernels.declare import Array, FloatRows, Ints, kernel, record
from roadtest.kernels.maps import Bodies, Log, Points, Roads
from roadtest.kernels.tracks import STEP

CELL_METRES = np.float32(5)
MOST_PARTNERS = 128
MOST_CELLS = 2**24  # in one scene's grid: 20 km by 20 km

# FAR marks an absent actor, so no road may lie further than this below the centre of its scene.
WIDEST_REACH = 9000.0

# How an actor moves.
BY_ACTIONS, BY_LOG, BY_IDM, FROZEN, CAREFULLY = range(5)
REACTION_FRAMES = 8  # of the careful driver
# What arriving does. The first three are PufferDrive's `goal_behavior`.
RESPAWN, NEW_GOAL, STOP_AT_GOAL, LEAVE = range(4)
# What contact does: PufferDrive's `collision_behavior` and `offroad_behavior`.
CARRY_ON, STOP, REMOVE = range(3)

RULES = record(
    version="i4",  # of the dialect: 2 or 3
    jerk="i4",
    as_recorded="i4",  # the log is replayed as it was: actors start at speed and return after a gap
    replay_velocity="i4",
    reactive="i4",
    uses_idm="i4",  # reactive traffic, or an agent that moves BY_IDM
    dt="f4",
    init_steps="i4",
    termination_mode="i4",
    stopped_reset_threshold="f4",
    goal_behavior="i4",
    collision_behavior="i4",
    offroad_behavior="i4",
    goal_radius="f4",
    min_goal_speed="f4",
    max_goal_speed="f4",
    min_goal_distance="f4",
    max_goal_distance="f4",
    reward_collision="f4",
    reward_offroad="f4",
    reward_goal="f4",
    reward_goal_post_respawn="f4",
    # What is observed.
    ego_size="i4",
    partners="i4",
    nearest_partners="i4",
    partner_obs_radius="f4",
    partner_obs_norm="f4",
    road_obs_norm="f4",
    # Reward conditioning, drive-3.0 only.
    conditioning="i4",
    observed_coefficients=("f4", 16),
    comfort="f4",
    lane_align="f4",
    lane_center="f4",
    velocity="f4",
    center_bias="f4",
    vel_align="f4",
    overspeed="f4",
    timestep="f4",
    reverse="f4",
)

SCENE = record(
    random="u8",  # the state of its own random stream
    first_frame="i8",  # actor a at log frame t is frames[first_frame + t * actors + a]
    frames="i4",  # of its log
    first_actor="i4",
    actors="i4",
    first_agent="i4",
    agents="i4",
    first_cell="i4",
    columns="i4",
    rows="i4",
    first_segment="i4",
    segments="i4",
    first_lane="i4",
    lanes="i4",
    first_vertex="i4",
    vertices="i4",
    roads="i4",
    start_lane="i4",  # drive-3.0 takes road 0 for the current lane at the start
    centre=("f8", 3),  # in the scene's own coordinates
    x_min="f4",
    y_min="f4",
    clock="i4",
    last_step="i4",
    done="i4",
)

ACTOR = record(
    # The first seven are in the order of a drive-2.0 partner row, which is made from them as one vector.
    x="f4",  # FAR when it is not in the world
    y="f4",
    width="f4",  # as the policy sees it
    length="f4",
    cos="f4",
    sin="f4",
    speed="f4",  # negative when reversing
    z="f4",
    height="f4",
    heading="f4",
    vx="f4",
    vy="f4",
    unseen="i1",
    untouchable="i1",
    motion="i1",
    start_motion="i1",
    object="i4",  # index in the scene's objects
    left_log="i4",  # the first frame at which background was off its log, or -1
    # For following its logged path by IDM.
    may_react="i1",
    strayed="i1",  # others must brake for it
    cursor="i4",  # the last valid frame that it has passed
    arc="f4",
    acceleration="f4",
    peak_speed="f4",
    true_length="f4",
    true_width="f4",
)

AGENT = record(
    scene="i4",
    actor="i4",
    first_goal=("f4", 3),
    goal=("f4", 3),
    view_cell="i4",  # the cell for which `views` holds its road segments
    view_count="i4",
    view_total="i4",  # drive-3.0: the segments in the window, with or without a row
    first_stop_line="i4",
    stop_lines="i4",
    # The rest is zero at reset.
    a_long="f4",
    a_lat="f4",
    steering="f4",
    jolted="i1",  # either realised jerk was uncomfortable
    contact="i1",
    stopped="i1",
    removed="i1",
    tainted="i1",
    retired="i1",
    arrived="i1",  # in this step
    finished="i1",  # it has left the world at its goal
    reward="f4",
    episode_return="f4",  # as PufferDrive counts it
    speed_at_goal="f4",
    steps="i4",
    respawns="i4",
    collisions="i4",
    first_hit="i4",  # the object of its first collision
    offroads="i4",
    goals_reached="i4",
    new_goals="i4",
    hazards=("f4", REACTION_FRAMES),  # a ring of the arcs at which the careful driver saw that it must stop
    # drive-3.0 only.
    lane="i4",
    lane_offset="f4",
    lane_cos="f4",
    points="i4",
    centred_steps="i4",
    discomfort_sum="i4",
    progress_sum="f4",
    speed_sum="f4",
    path_length="f4",  # under the jerk model; under the classic one it is speed_sum * dt
    clean_distance="f4",
    leg_length="f4",
    leg_start=("f4", 3),
    leg_clock="i4",
    observations="i4",
    reach_sum="f4",
    road_coverage_sum="f4",
    partner_coverage_sum="f4",
)

FRAME = record(x="f4", y="f4", z="f4", heading="f4", vx="f4", vy="f4", arc="f4", valid="i4")

SEGMENT = record(
    # What an observer is shown, in the order of a drive-2.0 road row (where mid_z gives way to a constant).
    mid_x="f4",
    mid_y="f4",
    half_length="f4",
    mid_z="f4",
    dir_x="f4",
    dir_y="f4",
    kind="f4",  # less LANE
    # What contact needs.
    x0="f4",
    y0="f4",
    z0="f4",
    x1="f4",
    y1="f4",
    lane="i4",  # among the scene's lanes
    vertex="i4",  # its start among the scene's lane vertices
)

# A signal's line on an agent's logged path, for the frames from `start` to before `end`.
STOP_LINE = record(arc="f4", most_braking="f4", start="i4", end="i4")

RUN = record(first="i4", count="i4")
VERTEX = record(x="f4", y="f4", z="f4")


class World(NamedTuple):
    # These change as it steps.
    scenes: Annotated[np.ndarray, Array(SCENE)]
    actors: Annotated[np.ndarray, Array(ACTOR)]
    agents: Annotated[np.ndarray, Array(AGENT)]
    moments: Annotated[np.ndarray, Array(STEP)]  # each agent as it was judged, before any respawn
    views: Annotated[np.ndarray, Array(np.int32, 2)]  # (agents, road rows) indices into `segments`
    rules: Annotated[np.ndarray, Array(RULES)]  # one record, which is fixed once it has started
    # These are fixed once it is built.
    frames: Annotated[np.ndarray, Array(FRAME)]
    cells: Ints  # row-major; cell c holds segments[cells[c] : cells[c + 1]]
    segments: Annotated[np.ndarray, Array(SEGMENT)]
    lanes: Annotated[np.ndarray, Array(RUN)]  # runs of the scene's vertices
    vertices: Annotated[np.ndarray, Array(VERTEX)]
    spiral: Annotated[np.ndarray, Array(np.int32, 2)]  # (column, row) offsets, in viewing order
    stop_lines: Annotated[np.ndarray, Array(STOP_LINE)]  # set when it starts, for the agents that move BY_IDM


@kernel("build")
def size_scene(
    log: Log, roads: Roads, points: Points, use_z: int, scene: Annotated[np.ndarray, Array(SCENE)]
) -> None:
    """Fill in the centre, the grid's size and the counts of `scene[0]`."""


@kernel("build")
def load_scene(world: World, index: int, bodies: Bodies, log: Log, roads: Roads, points: Points) -> None:
    """Write a sized scene's log, goals, grid and lanes into the room that was made for them."""


@kernel("step")
def reset(world: World, scenes: Ints) -> None:
    """Start a new episode in these scenes."""


@kernel("step")
def step(world: World, scenes: Ints, controls: FloatRows) -> None:
    """Advance these scenes. `controls` has a (longitudinal, lateral) row for every agent of the world."""


@kernel("alignment")
def align(world: World, judged: Annotated[np.ndarray, Array(ACTOR)], aligned: Ints) -> None:
    """drive-2.0: whether each agent, posed as in `judged`, follows a lane. Only its last step ever counts."""


@kernel("observe")
def observe(world: World, agents: Ints, observations: FloatRows) -> None:
    """Write one observation for each of these agents."""
