"""The classes in which somebody moves from one lane into another."""

from itertools import pairwise

import numpy as np

from roadtest.classes.ego_log import EgoLog, Evidence, first_change
from roadtest.classes.lanes import STRETCH
from roadtest.classes.thresholds import ClassRules

CUT_IN_ANGLE = np.radians(35)  # a vehicle that points further from the car's path is crossing it
CONE = 0.25  # on a bend, one that is ahead may be this share of its gap beside the car's strip


def lane_change(log: EgoLog, rules: ClassRules) -> Evidence | None:
    offset, direction = log.lanes.offset, log.lanes.direction
    jump = abs(np.diff(offset))
    crosses = (offset[:-1] * offset[1:] < 0) & (log.speed[1:] > rules.lane_change_speed)
    crosses &= (jump >= rules.lane_change_min_spacing) & (jump <= rules.lane_change_max_spacing)
    crosses &= np.cos(np.diff(direction)) >= np.cos(np.radians(rules.lane_change_degrees))
    settled = abs(offset) < rules.lane_change_settled
    # Look at each stretch away from the lane centres. The log may cut off one end of it, but not both.
    for first, last in pairwise(np.union1d(np.flatnonzero(settled), [0, len(settled) - 1])):
        jumps = jump[first:last][crosses[first:last]]
        if len(jumps) % 2 and (settled[first] or settled[last]):  # an even number is a swerve and back
            return log.span(first, last, jumps[0])
    return None


def cut_in(log: EgoLog, rules: ClassRules) -> Evidence | None:
    within = np.maximum(rules.cut_in_gap, rules.cut_in_headway * log.speed)
    ahead = log.moving & (log.gap > 0) & (log.gap <= within) & (log.beside_strip < log.gap * CONE)
    for other in np.flatnonzero(ahead.any(axis=1)).tolist():
        moments = np.flatnonzero(log.valid[other])
        vehicle = log.others.at((other, moments))
        # Measured from where the car drove, not from where it points, so that a bend makes no difference.
        place = vehicle.x + 1j * vehicle.y
        level = _level_with(log.path, place, moments)
        seen = (place - log.path[level]) * np.exp(-1j * log.lanes.direction[level])  # ahead + i left
        aside = np.where(abs(seen.real) <= rules.cut_in_gap, abs(seen.imag), np.nan)
        change = first_change(aside >= rules.cut_in_from, aside <= rules.cut_in_to)
        if change is None:
            continue
        move = slice(change[0], change[1] + 1)
        enters = ahead[other, moments[move]] & (aside[move] < (vehicle.width[0] + log.car.width[0]) / 2)
        aligned = np.cos(vehicle.heading[move] - log.car.heading[level[move]]) >= np.cos(CUT_IN_ANGLE)
        if enters.any() and aligned.all() and _keeps_its_lane(log, rules, level[move]):
            gap = log.gap[other, moments[move][enters]].min()
            return log.span(moments[change[0]], moments[change[1]], gap, other)
    return None


def _level_with(path: np.ndarray, places: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The step at which the car is nearest to each place, around its moment: a long drive may come back."""
    width = min(len(path), STRETCH)
    first = np.clip(moments - width // 2, 0, len(path) - width)
    return first + abs(places[:, None] - path[first[:, None] + np.arange(width)]).argmin(axis=1)


def _keeps_its_lane(log: EgoLog, rules: ClassRules, steps: np.ndarray) -> bool:
    """Otherwise it is the car that moves in behind the other vehicle."""
    centred = abs(log.lanes.offset[steps]) < rules.lane_change_settled
    return bool(centred.all() and np.degrees(np.ptp(log.course[steps])) <= rules.straight_degrees)
