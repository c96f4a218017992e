"""Whether a changed scene could have happened, and making it whole around a careful ego."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.changes import with_logs
from roadtest.scenes.content import snapped
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene

OUT_OF_REACH = 100_000.0  # metres


def new_overlaps(before: Scene, after: Scene, agents: Iterable[int]) -> list[tuple[int, int]]:
    """Each object, but for the ego, that one of `agents` now drives through; and the frame."""
    overlaps = []
    for agent in agents:
        others = _overlaps(after.objects, agent)
        others.pop(after.sdc, None)
        logged = _overlaps(before.objects, agent) if others else {}
        overlaps += [(other, frame) for other, frame in others.items() if other not in logged]
    return overlaps


def is_behind_human(scene: Scene, other: int, frame: int) -> bool:
    """Such a vehicle is yet to be slowed down: it follows the ego, whose speed the change does not set."""
    human, state = scene.objects.log[[scene.sdc, other], frame]
    offset = complex(state["x"] - human["x"], state["y"] - human["y"]) / np.exp(1j * human["heading"])
    return bool(offset.real < 0 and np.cos(state["heading"] - human["heading"]) > 0.5)


def with_paths(scene: Scene, paths: dict[int, np.ndarray]) -> Scene:
    """With these STEP rows as their objects' logs, from their first frames on."""
    logs = {}
    for agent, steps in paths.items():
        log = logs[agent] = scene.objects.log[agent].copy()
        log["valid"][steps["step"][0] :], log["valid"][steps["step"]] = 0, 1
        for name in ("x", "y", "z", "heading", "vx", "vy"):
            log[name][steps["step"]] = snapped(steps[name])
    return with_logs(scene, logs)


def without_goal(scene: Scene) -> Scene:
    """So that an episode lasts as long as the log."""
    return with_bodies(scene, scene.sdc, goal_x=scene.objects.goal_x[scene.sdc] + OUT_OF_REACH)


def with_goal_in_reach(scene: Scene, radius: float) -> Scene:
    """A goal is where the log ends. If the ego's log no longer gets there, it moves back along the path."""
    ego = scene.objects[scene.sdc]
    states = ego.log[ego.present]
    if np.hypot(states["x"] - ego.goal_x, states["y"] - ego.goal_y).min() < radius:
        return scene
    return with_bodies(scene, scene.sdc, **{f"goal_{axis}": states[axis][-1] for axis in "xyz"})


def for_map(scene: Scene, radius: float) -> Scene:
    """With the frames that a map has room for, and a goal within them."""
    return with_goal_in_reach(scene.cut_to(MAP_FRAMES), radius)


def with_bodies(scene: Scene, agent: int, **values: float) -> Scene:
    bodies = scene.objects.bodies.copy()
    for name, value in values.items():
        bodies[name][agent] = snapped(np.array(value))
    return dataclasses.replace(scene, objects=Objects(bodies, scene.objects.log))


def boxes_of(objects: Objects, agents: np.ndarray | int, frames: np.ndarray) -> Boxes:
    states = objects.log[agents, frames]
    return Boxes(states["x"], states["y"], states["heading"], objects.length[agents], objects.width[agents])


def _overlaps(objects: Objects, agent: int) -> dict[int, int]:
    """Everyone whom this one touches, with the first frame."""
    present, radii = objects.present, np.hypot(objects.length, objects.width) / 2
    reach = (radii + radii[agent])[:, None]
    near = present & present[agent] & (abs(objects.x - objects.x[agent]) < reach)
    near &= abs(objects.y - objects.y[agent]) < reach
    near[agent] = False
    others, frames = near.nonzero()
    if not len(others):
        return {}
    touching = clearance(boxes_of(objects, agent, frames), boxes_of(objects, others, frames)) == 0
    return dict(zip(others[touching][::-1].tolist(), frames[touching][::-1].tolist(), strict=True))
