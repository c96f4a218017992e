"""From a scene's foreign steps, in any order, to one course for each agent and episode."""

import numpy as np

from roadtest.driving.external.steps import UNNAMED, BadTrajectory, Course
from roadtest.engine.participants import NotDrivable
from roadtest.kernels.maps import FAR
from roadtest.scenes.limits import FARTHEST
from roadtest.scenes.scene import Scene


def split_courses(scene: Scene, steps: np.ndarray) -> list[Course]:
    """By episode and agent. A step without a pose is missing, and one that is given twice counts once."""
    x, y = steps["x"], steps["y"]
    # Simulators park whoever is absent at FAR.
    posed = (np.hypot(x, y) < 2 * FARTHEST) & np.isfinite(steps["heading"]) & ((x != FAR) | (y != FAR))
    if not posed.any():
        raise BadTrajectory(scene, "none of its rows has a value for x, y and heading")
    steps = steps if posed.all() else steps.compress(posed)
    agents, episodes = _agents(scene, steps), steps["episode"]
    # The usual case needs no sorting.
    if (
        (agents[1:] == agents[0]) & (episodes[1:] == episodes[0]) & (steps["step"][1:] > steps["step"][:-1])
    ).all():
        return [Course(int(episodes[0]), int(agents[0]), steps)]
    order = np.lexsort((steps["step"], agents, episodes))
    steps, agents = steps.take(order), agents[order]
    starts = np.ones(len(steps), bool)
    starts[1:] = (agents[1:] != agents[:-1]) | (steps["episode"][1:] != steps["episode"][:-1])
    repeats = np.flatnonzero(~starts[1:] & (steps["step"][1:] == steps["step"][:-1])) + 1
    if len(repeats):
        _refuse_other_poses(scene, steps[repeats], steps[repeats - 1])
        steps, agents, starts = (np.delete(values, repeats) for values in (steps, agents, starts))
    firsts = np.flatnonzero(starts).tolist()
    return [
        Course(int(steps["episode"][first]), int(agents[first]), steps[first:end])
        for first, end in zip(firsts, [*firsts[1:], len(steps)], strict=True)
    ]


def _refuse_other_poses(scene: Scene, steps: np.ndarray, before: np.ndarray) -> None:
    pose = ["x", "y", "heading"]
    if (differs := steps[pose] != before[pose]).any():
        raise BadTrajectory(
            scene,
            f"step {steps['step'][differs.argmax()]} is repeated with another pose. "
            "Several agents need an `agent` column, and several attempts an `episode` column",
        )


def _agents(scene: Scene, steps: np.ndarray) -> np.ndarray:
    """Each step's index into the scene's objects."""
    agents, ids, known = steps["agent"].copy(), steps["object_id"], scene.objects.id
    if (by_id := (agents == UNNAMED) & (ids != UNNAMED)).any():
        distinct, places = np.unique(ids[by_id], return_inverse=True)
        owners = distinct[:, None] == known
        if (unclear := owners.sum(axis=1) != 1).any():
            which = unclear.argmax()
            raise BadTrajectory(scene, f"{owners[which].sum()} of its objects have the id {distinct[which]}")
        agents[by_id] = owners.argmax(axis=1)[places]
    if (unnamed := agents == UNNAMED).any():
        if scene.sdc < 0:
            raise NotDrivable(scene, "the scene names no recording car")
        agents[unnamed] = scene.sdc
    if (unknown := (agents < 0) | (agents >= len(known))).any():
        agent = agents[unknown.argmax()]
        advice = ". If that is an id, name the column `object_id`" if agent in known else ""
        raise BadTrajectory(scene, f"agent {agent} is no index into its {len(known)} objects{advice}")
    return agents
