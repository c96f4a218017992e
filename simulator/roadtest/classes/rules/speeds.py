"""The classes that the car's speed alone decides."""

import numpy as np

from roadtest.classes.ego_log import EgoLog, Evidence, first_change, frames
from roadtest.classes.thresholds import ClassRules


def starting(log: EgoLog, rules: ClassRules) -> Evidence | None:
    change = first_change(log.speed <= rules.standing_speed, log.speed >= rules.moving_speed)
    return log.span(*change, log.speed[change[1] :].max()) if change else None


def stopping(log: EgoLog, rules: ClassRules) -> Evidence | None:
    change = first_change(log.speed >= rules.moving_speed, log.speed <= rules.standing_speed)
    return log.span(*change, log.speed[: change[1]].max()) if change else None


def high_speed(log: EgoLog, rules: ClassRules) -> Evidence | None:
    fast = np.flatnonzero(log.speed >= rules.high_speed)
    if len(fast) < frames(rules.high_speed_seconds):
        return None
    return log.span(fast[0], fast[-1], log.speed.max())
