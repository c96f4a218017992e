"""Waiting behind a leader that was made to brake, and so bars the way to the goal."""

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.scenes.changed import ChangedScene

# Metres between bumpers at rest: the least that a driver would leave, and the most at which it is waiting.
LEAST_GAP, LONGEST_GAP = 3.0, 10.0
HEADWAY = 2.0  # seconds, which add to both while the cars are moving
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
            lengths = scene.objects.length[[measured.records["agent"][subject], scene.braking]]
            leader = scene.objects.log[scene.braking, measured.poses["step"][own]]
            flags[own] = _follows(measured.poses[own], measured.poses[human], leader, lengths.mean())
    return flags


def _rows(measured: Measurements, subject: int) -> slice:
    return slice(measured.spans.first[subject], measured.spans.last[subject] + 1)


def _follows(poses: np.ndarray, route: np.ndarray, leader: np.ndarray, touching: float) -> np.ndarray:
    """`leader` has a state for each pose. Bumpers meet when the centres are `touching` apart."""
    places, path = leader["x"] + 1j * leader["y"], route["x"] + 1j * route["y"]
    nearest = abs(places[:, None] - path).argmin(axis=1)
    offset = (places - path[nearest]) / np.exp(1j * route["heading"][nearest])
    furthest = route["arc"][nearest] + offset.real - touching  # along the route, that the ego could get
    in_the_way = (leader["valid"] != 0) & (abs(offset.imag) < OFF_ROUTE)
    room = LEAST_GAP + HEADWAY * np.hypot(leader["vx"], leader["vy"])
    gap = furthest - poses["arc"]
    close = (gap > -touching) & (gap <= LONGEST_GAP + HEADWAY * abs(poses["speed"]))
    return (
        in_the_way & (furthest - room < route["arc"][-1]) & close & (abs(poses["route_offset"]) < OFF_ROUTE)
    )
