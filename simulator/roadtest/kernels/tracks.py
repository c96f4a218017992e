"""The records of a driven trajectory, which the simulator writes and the metrics read."""

from typing import Annotated

import numpy as np

from roadtest.kernels.declare import Array, record

NO_CONTACT, COLLISION, OFFROAD = 0, 1, 2

# One road user at one log frame, in the scene's own coordinates. Frames at which it is absent have no row.
STEP = record(
    x="f8",
    y="f8",
    z="f4",
    heading="f4",
    vx="f4",
    vy="f4",
    speed="f4",  # negative when reversing
    step="i4",  # the log frame
    reward="f4",  # earned by the move that led here; 0 in the first row
    value="f4",  # the critic's, here; NaN if there is none
    action="i4",  # chosen here; -1 if none or continuous
    longitudinal="f4",  # the action chosen here, as acceleration or jerk; NaN if none
    lateral="f4",  # and as steering angle or lateral jerk
    contact="i1",  # the flag that the policy sees, under its dialect's rules
    at_goal="i1",  # it arrived in this step
    ghost="i1",  # it has respawned (PufferDrive protocols only)
)

# One road user in one episode. Its rows are steps[first : first + count].
TRACK = record(
    scene="i4",  # index into the batch's scenes
    episode="i4",
    agent="i4",  # index into the scene's objects
    first="i4",
    count="i4",
    scored="i4",  # 0 for traffic that left its log
)

Steps = Annotated[np.ndarray, Array(STEP, readonly=True)]
Tracks = Annotated[np.ndarray, Array(TRACK, readonly=True)]
