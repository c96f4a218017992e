"""A scene as a map in which PufferDrive drives the right agents, and what its world then lacks."""

import dataclasses
from typing import NamedTuple

import numpy as np

from roadtest.driving.bridge.checks import Sight
from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene

_NEAR = 2.0**14  # metres from the origin, within which the simulator's float32 resolves a millimetre


class Handover(NamedTuple):
    map: bytes
    agents: np.ndarray  # (agents,) the scene's objects that are the map's first, and the simulator's rows
    origin: tuple[float, float]  # of the map, in the scene
    unseen: np.ndarray  # (objects, frames) bool: in the scene's log, and not in the simulator's world


def hand_over(scene: Scene, agents: np.ndarray, start: int, sight: Sight) -> Handover:
    """The map begins at the frame `start`. Agents that there is no room for follow their logs.

    PufferDrive keeps the first objects, and freezes any that precede a driven one. So the agents come first,
    and then the others by how near they come.
    """
    agents = agents[np.argsort(agents != scene.sdc, kind="stable")][: sight.room]
    later = Objects(scene.objects.bodies, scene.objects.log[:, start:]).with_frames(
        pufferdrive_map.MAP_FRAMES
    )
    nearness = _closest_approach(later, agents[0])
    nearness[agents] = np.arange(-len(agents), 0)
    order = np.argsort(nearness, kind="stable")
    objects = Objects(later.bodies.take(order), later.log.take(order, axis=0))
    objects["expert"] = np.arange(len(objects)) >= len(agents)

    x, y = objects.x[0, 0], objects.y[0, 0]
    x, y = (round(x), round(y)) if max(abs(x), abs(y)) > _NEAR else (0, 0)
    # Some forks read the tracks to predict for each row, without looking whether there are any.
    content = dataclasses.replace(scene, objects=objects, sdc=0, tracks_to_predict=tuple(range(len(agents))))
    encoded = pufferdrive_map.encode(pufferdrive_map.moved(content, x, y) if x or y else content, 0)

    unseen = np.zeros(scene.objects.log.shape, bool)
    missed = objects.present & ~_shown(objects.present, sight)
    missed[: len(agents)] = False
    unseen[order, start : start + objects.frames] = missed[:, : scene.objects.frames - start]
    return Handover(encoded, agents, (x, y), unseen)


def _closest_approach(objects: Objects, agent: int) -> np.ndarray:
    """(objects,) squared distances to the agent's log, frame by frame."""
    squares = (objects.x - objects.x[agent]) ** 2 + (objects.y - objects.y[agent]) ** 2
    present = objects.present
    return np.where(present & present[agent], squares, np.inf).min(axis=1)


def _shown(present: np.ndarray, sight: Sight) -> np.ndarray:
    exists = np.ones(len(present), bool) if sight.shows_late else present[:, 0]
    shown = present & (exists & (exists.cumsum() <= sight.room))[:, None]
    if not sight.shows_after_gap:
        has_left = np.logical_or.accumulate(present[:, :-1] & ~present[:, 1:], axis=1)
        shown[:, 1:] &= ~has_left
    return shown


def touches_unseen(scene: Scene, unseen: np.ndarray, agent: int, steps: np.ndarray) -> bool:
    """Whether, in its STEP records, the agent overlaps something that the simulator's world lacked."""
    objects = scene.objects
    others, rows = np.nonzero(unseen[:, steps["step"]])
    frames = steps["step"][rows]
    dx, dy = objects.x[others, frames] - steps["x"][rows], objects.y[others, frames] - steps["y"][rows]
    reach = np.hypot(objects.length, objects.width) / 2
    near = dx**2 + dy**2 <= (reach[others] + reach[agent]) ** 2
    if not near.any():
        return False
    others, own = others[near], steps[rows[near]]
    states = objects.log[others, own["step"]]
    mine = Boxes(own["x"], own["y"], own["heading"], objects.length[agent], objects.width[agent])
    theirs = Boxes(states["x"], states["y"], states["heading"], objects.length[others], objects.width[others])
    return bool((clearance(mine, theirs) == 0).any())
