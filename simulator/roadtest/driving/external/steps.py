"""The poses that another simulator, a planner or a car reports."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from roadtest.engine.participants import NotDrivable
from roadtest.kernels.declare import record
from roadtest.scenes.scene import Scene

UNNAMED = np.iinfo(np.int64).min

# One agent at one frame. With neither `agent` nor `object_id`, it is the recording car.
FOREIGN_STEP = record(
    agent="i8",  # index into the scene's objects, or UNNAMED
    object_id="i8",  # the object's id in the scene's file, or UNNAMED
    x="f8",  # of the box's centre, in the scene's own coordinates
    y="f8",
    heading="f8",
    episode="i4",
    step="i4",  # the log frame
    reward="f4",  # earned by the move that led here; NaN if unknown
    value="f4",
)
OPTIONAL = {"agent": UNNAMED, "object_id": UNNAMED, "episode": 0, "reward": np.nan, "value": np.nan}


class BadTrajectory(NotDrivable):
    """A scene that could have been scored, but for its steps. The gate knows such reasons by their start."""

    START = "in the trajectories, "

    def __init__(self, scene: Scene, cause: str) -> None:
        super().__init__(scene, self.START + cause)


class Course(NamedTuple):
    """One agent's steps in one episode, in order."""

    episode: int
    agent: int
    steps: np.ndarray  # FOREIGN_STEP


def foreign_steps(
    step: ArrayLike, x: ArrayLike, y: ArrayLike, heading: ArrayLike, **optional: ArrayLike
) -> np.ndarray:
    """FOREIGN_STEP records from columns, which may include those of OPTIONAL."""
    steps = np.zeros(np.size(step), FOREIGN_STEP)
    for name, values in ({"step": step, "x": x, "y": y, "heading": heading} | OPTIONAL | optional).items():
        steps[name] = values
    return steps
