"""The classes of the signs and lights that the car meets."""

import numpy as np

from roadtest.classes.ego_log import EgoLog, Evidence
from roadtest.classes.lanes import LANE_WIDTH
from roadtest.classes.thresholds import ClassRules
from roadtest.kernels.maps import STOP_SIGN

FACING_ANGLE = np.radians(45)  # a sign or light is for the traffic that heads within this of its lane


def traffic_light(log: EgoLog, rules: ClassRules) -> Evidence | None:
    past, in_lane = at_signals(log)
    meets = in_lane & (past >= -rules.traffic_light_distance) & (past <= log.car.length)
    steps = np.flatnonzero(meets.any(axis=0))
    return log.span(steps[0], steps[-1], abs(past[meets]).min()) if len(steps) else None


def at_signals(log: EgoLog) -> tuple[np.ndarray, np.ndarray]:
    """(signals, steps): how far the car is past each stop line, and whether it is in line with that lane."""
    signals = log.scene.signals[:, None]
    seen = (log.path - (signals["x"] + 1j * signals["y"])) * np.exp(-1j * signals["heading"])
    facing = np.cos(log.car.heading - signals["heading"]) >= np.cos(FACING_ANGLE)
    return seen.real, facing & (abs(seen.imag) <= LANE_WIDTH) & (signals["bike"] == 0)


def stop_sign(log: EgoLog, rules: ClassRules) -> Evidence | None:
    roads, points = log.scene.roads, log.scene.points
    signs = points[roads["first"][(roads["kind"] == STOP_SIGN) & (roads["count"] > 0)], :2] @ [1, 1j]
    seen = (signs[:, None] - log.path) * np.exp(-1j * log.car.heading)  # (signs, steps): ahead + i left
    reach = rules.stop_sign_distance
    halts = (abs(seen) <= reach) & (log.speed <= rules.stop_sign_speed)
    for sign in np.flatnonzero(halts.any(axis=1)):
        # A map does not say whom a sign is for. It stands beside their lane, so that is the nearest.
        lanes = log.segments.at(log.segments.near(signs[[sign]], reach))
        if not len(lanes.start):
            continue
        direction = lanes.direction[lanes.locate(signs[sign])[1].argmin()]
        facing = np.cos(log.car.heading - np.angle(direction)) >= np.cos(FACING_ANGLE)
        if len(steps := np.flatnonzero(halts[sign] & facing)):
            return log.span(steps[0], steps[-1], log.speed[steps].min())
    return None
