"""Waiting behind a leader that was made to brake, and so bars the way to the goal."""

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.scenes.changed import ChangedScene
from roadtest.scenes.objects import Objects

# Metres between bumpers at rest: the least that a driver would leave, and the most at which it is waiting.
LEAST_GAP, LONGEST_GAP = 3.0, 10.0
HEADWAY = 2.0  # seconds, which add to both while the cars are moving
SIDE_GAP = 0.5  # metres that a driver needs to pass
OFF_ROUTE = 2.0  # metres beside the human's path, beyond which a car is no longer in its lane


def waited(measured: Measurements) -> np.ndarray:
    """It ended the episode behind the leader, and could not have reached the goal without passing it."""
    return held_up(measured)[measured.spans.last] & ~measured.arrived


@shared
def held_up(measured: Measurements) -> np.ndarray:
    """For each pose: it is close behind the braking leader, which leaves no room at the goal."""
    flags = np.zeros(len(measured.poses), bool)
    for subject, index in enumerate(measured.scene[: measured.scored].tolist()):
        scene = measured.scenes[index]
        if isinstance(scene, ChangedScene) and scene.braking is not None:
            own, human = _rows(measured, subject), _rows(measured, measured.human[subject])
            ego, leader = scene.objects[int(measured.records["agent"][subject])], scene.objects[scene.braking]
            flags[own] = _follows(measured.poses[own], measured.poses[human], ego, leader)
    return flags


def _rows(measured: Measurements, subject: int) -> slice:
    return slice(measured.spans.first[subject], measured.spans.last[subject] + 1)


def _follows(poses: np.ndarray, route: np.ndarray, ego: Objects, leader: Objects) -> np.ndarray:
    """For each of the ego's poses. Distances are along the human's route, and across it."""
    states = leader.log[poses["step"]]
    places, path = states["x"] + 1j * states["y"], route["x"] + 1j * route["y"]
    nearest = abs(places[:, None] - path).argmin(axis=1)
    offset = (places - path[nearest]) / np.exp(1j * route["heading"][nearest])
    turn = states["heading"] - route["heading"][nearest]  # it may have stopped while turning off
    breadth = ego.width + leader.width * abs(np.cos(turn)) + leader.length * abs(np.sin(turn))
    in_the_way = (states["valid"] != 0) & (abs(offset.imag) < breadth / 2 + SIDE_GAP)

    touching = (ego.length + leader.length) / 2
    furthest = route["arc"][nearest] + offset.real - touching  # that the ego could get
    bars_the_goal = furthest - LEAST_GAP - HEADWAY * np.hypot(states["vx"], states["vy"]) < route["arc"][-1]
    gap = furthest - poses["arc"]
    close = (gap > -touching) & (gap <= LONGEST_GAP + HEADWAY * abs(poses["speed"]))
    return in_the_way & bars_the_goal & close & (abs(poses["route_offset"]) < OFF_ROUTE)
