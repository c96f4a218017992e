"""The changes worth trying in a scene, each with how near it would come if the policy drove as before."""

import numpy as np

from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.changes import SETTLING_FRAMES, leader_at
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.stress.changes import LEVELS, LIMITS, Change, Kind
from roadtest.stress.plausible import boxes_of, with_paths
from roadtest.stress.trials import Trial

NEARBY = 12.0  # metres from the policy's path, at any time, within which a road user may matter
MOVING = 1.0  # metres that it must cover
BRAKING_EVERY = 10  # frames
MOST_BRAKINGS = 6


def candidates(plain: Trial) -> dict[Change, float]:
    """With the least room, in metres, between the changed object and the policy's plain trajectory."""
    start, rooms = int(plain.steps["step"][0]), dict[Change, float]()
    for side in ("start_left", "start_right"):
        rooms |= {Change(side, plain.scene.sdc, start, level): 0.0 for level in range(1, LEVELS + 1)}
    for leader, frame in _leaders(plain):
        rooms |= {Change("lead_brakes", leader, frame, level): 0.0 for level in range(1, LEVELS + 1)}
    for agent in _nearby(plain):
        for kind in ("earlier", "later"):
            for level, room in enumerate(_rooms(plain, agent, kind), 1):
                rooms[Change(kind, agent, start, level)] = room
    return rooms


def _leaders(plain: Trial) -> list[tuple[int, int]]:
    """Who is ahead of the policy, which need not be where the human was, and when."""
    scene, steps = plain.scene, plain.steps["step"]
    driven = with_paths(scene, {scene.sdc: plain.steps})
    every = max(BRAKING_EVERY, len(steps) // MOST_BRAKINGS)
    frames = range(steps[0] + SETTLING_FRAMES // 2, steps[-1] - SETTLING_FRAMES // 2, every)
    return [
        (leader, frame) for frame in frames if (leader := leader_at(driven, scene.sdc, frame)) is not None
    ]


def _nearby(plain: Trial) -> list[int]:
    objects, steps, nearby = plain.scene.objects, plain.steps, []
    path, places = (steps["x"] + 1j * steps["y"])[::3, None], objects.x + 1j * objects.y
    for agent in range(len(objects)):
        own = places[agent, objects.present[agent]][::3]
        moves = agent != plain.scene.sdc and len(own) and abs(own - own[0]).max() > MOVING
        if moves and abs(path - own).min() < NEARBY:
            nearby.append(agent)
    return nearby


def _rooms(plain: Trial, agent: int, kind: Kind) -> list[float]:
    """For each level. A plain shift in time is near enough to the change itself."""
    objects, steps = plain.scene.objects, plain.steps
    known = np.flatnonzero(objects.present[agent])
    shifts = np.arange(1, LEVELS + 1) * LIMITS[kind] / LEVELS / FRAME_SECONDS * (1 if kind == "later" else -1)
    frames = known[np.minimum(np.searchsorted(known, steps["step"] - shifts[:, None]), len(known) - 1)]
    ego = objects[plain.scene.sdc]
    own = Boxes(steps["x"], steps["y"], steps["heading"], ego.length, ego.width)
    return clearance(own, boxes_of(objects, agent, frames)).min(axis=1).tolist()
