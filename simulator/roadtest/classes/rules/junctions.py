"""The classes of what the car does at a junction."""

from typing import NamedTuple

import numpy as np

from roadtest.classes.ego_log import EgoLog, Evidence, frames
from roadtest.classes.lanes import CROSSING_ANGLE, LANE_WIDTH
from roadtest.classes.rules.controls import at_signals
from roadtest.classes.thresholds import ClassRules
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.signals import Light

LEFT, RIGHT = 1, -1
TURN_TAIL = np.radians(5)  # a turn begins and ends this near the headings before and after it
MERGING_ANGLE = np.radians(30)  # a vehicle that meets the car's path at less is only taking the same turn
SAME_PLACE = 2.0  # metres between two paths at which vehicles on them would touch
PROTECTING = (Light.ARROW_GO, Light.ARROW_CAUTION)


class Turn(NamedTuple):
    first: int  # places in the log's steps
    last: int
    degrees: float


def left_turn(log: EgoLog, rules: ClassRules) -> Evidence | None:
    turn = _turn(log, rules, LEFT)
    return log.span(*turn) if turn else None


def right_turn(log: EgoLog, rules: ClassRules) -> Evidence | None:
    turn = _turn(log, rules, RIGHT)
    return log.span(*turn) if turn else None


def straight_through_junction(log: EgoLog, rules: ClassRules) -> Evidence | None:
    crossings = log.lanes.crossings
    gaps = np.flatnonzero(np.diff(log.travelled[crossings]) > rules.junction_length)
    for junction in np.split(crossings, gaps + 1) if len(crossings) else ():
        entry, leaving = log.travelled[junction[[0, -1]]]
        margin = rules.junction_margin
        around = (log.travelled >= entry - margin) & (log.travelled <= leaving + margin)
        straight = np.degrees(np.ptp(np.unwrap(log.car.heading[around]))) <= rules.straight_degrees
        # A log that ends just inside a junction does not show which way the car went.
        if straight and np.ptp(log.travelled[around]) >= margin and log.travelled[-1] >= entry + LANE_WIDTH:
            return log.span(junction[0], junction[-1] + 1, log.speed[around].min())
    return None


def unprotected_turn(log: EgoLog, rules: ClassRules) -> Evidence | None:
    for side in LEFT, RIGHT:
        turn = _turn(log, rules, side)
        if turn and not _has_arrow(log, rules, side) and (conflict := _conflict(log, rules, turn)):
            return conflict
    return None


def _turn(log: EgoLog, rules: ClassRules, side: int) -> Turn | None:
    """The sharpest turn to one side that is not merely a bend in the road."""
    course, least = side * log.course, np.radians(rules.turn_degrees)
    if (course - np.minimum.accumulate(course)).max() < least:
        return None
    limits = np.searchsorted(log.travelled, log.travelled + rules.turn_length, side="right")
    ends = np.array([start + course[start:limit].argmax() for start, limit in enumerate(limits)])
    swing = course[ends] - course
    # Where there is no lane to follow, as in a driveway, there is no bend either.
    free = log.lanes.in_junction | ~(abs(log.lanes.offset) <= LANE_WIDTH)
    for start in np.argsort(-swing, kind="stable")[: (swing >= least).sum()]:
        turned = course[start : ends[start] + 1] - course[start]
        first = start + np.flatnonzero(turned <= TURN_TAIL)[-1]
        last = start + np.argmax(turned >= turned[-1] - TURN_TAIL)
        if free[first : last + 1].any():
            return Turn(int(first), int(last), float(np.degrees(turned[-1])))
    return None


def _has_arrow(log: EgoLog, rules: ClassRules, side: int) -> bool:
    """Whether an arrow for that side gives the car the way as it passes the stop line."""
    past, in_lane = at_signals(log)
    entering = in_lane & (past >= 0) & (past <= rules.traffic_light_distance)
    for signal in np.flatnonzero(entering.any(axis=1) & (side * log.scene.signals["turn"] > MERGING_ANGLE)):
        if log.scene.lights[signal, log.steps[entering[signal].argmax()]] in PROTECTING:
            return True
    return False


def _conflict(log: EgoLog, rules: ClassRules, turn: Turn) -> Evidence | None:
    """The vehicle from another direction that passes through the car's turn nearest to it in time."""
    during = np.arange(turn.first, turn.last + 1)
    path, heading = log.path[during], log.car.heading[during]
    others, moments = np.nonzero(log.moving & (log.others_speed >= rules.moving_speed))
    passing = log.others.at((others, moments))
    place = passing.x + 1j * passing.y
    near = abs(place - path.mean()) <= abs(path - path.mean()).max() + SAME_PLACE
    near &= np.cos(passing.heading - heading[0]) <= np.cos(CROSSING_ANGLE)  # not from the car's own road
    meets = abs(place[near, None] - path) <= SAME_PLACE
    meets &= np.cos(passing.heading[near, None] - heading) <= np.cos(MERGING_ANGLE)
    apart = np.where(meets, abs(log.steps[moments[near], None] - log.steps[during]), np.inf)
    if apart.min(initial=np.inf) > frames(rules.unprotected_seconds):
        return None
    other = others[near][apart.min(axis=1).argmin()]
    return log.span(turn.first, turn.last, apart.min() * FRAME_SECONDS, other)
