"""Foreign steps from a submission to Waymo's Sim Agents challenge."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.driving.external.names import SUBMISSION_START
from roadtest.driving.external.steps import foreign_steps
from roadtest.driving.external.tables import SceneSteps
from roadtest.errors import TrajectoryError
from roadtest.judging.spans import Spans

_POSE = ("x", "y", "heading")


def submission_steps(path: Path) -> Iterator[SceneSteps]:
    """Each of a scenario's joint rollouts is an episode."""
    from google.protobuf.message import DecodeError

    from roadtest.scenes.formats.waymo_schema import parse

    try:
        for encoded in parse("Submission", path.read_bytes()).scenarios:
            scenario = parse("Rollouts", encoded)
            name = scenario.id.decode(errors="backslashreplace")
            for episode, joint in enumerate(scenario.joints):
                yield name, _joint_steps(name, episode, joint.trajectories)
    except DecodeError:
        raise TrajectoryError("it is damaged, or not a Sim Agents submission") from None


def _joint_steps(scene: str, episode: int, trajectories: Any) -> np.ndarray:
    for trajectory in trajectories:
        if not len(trajectory.x) == len(trajectory.y) == len(trajectory.heading):
            raise TrajectoryError(f"in {scene}, x, y and heading of object {trajectory.id} differ in length")
    spans = Spans(np.array([len(trajectory.x) for trajectory in trajectories], np.int64))
    poses = {
        name: np.concatenate([np.zeros(0), *(getattr(trajectory, name) for trajectory in trajectories)])
        for name in _POSE
    }
    ids = spans.spread(np.array([trajectory.id for trajectory in trajectories], np.int64))
    return foreign_steps(SUBMISSION_START + 1 + spans.position, **poses, object_id=ids, episode=episode)
