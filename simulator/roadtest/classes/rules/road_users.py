"""The classes of whom the car has to deal with."""

import numpy as np

from roadtest.classes.ego_log import EgoLog, Evidence, frames
from roadtest.classes.thresholds import ClassRules

# A leader, as in Waymo's sim agents metrics: one that barely overlaps the car's strip must be well aligned.
LEADER_ANGLE, THIN_OVERLAP, THIN_OVERLAP_ANGLE = np.radians(75), 0.5, np.radians(10)


def lead_vehicle(log: EgoLog, rules: ClassRules) -> Evidence | None:
    angle = np.where(log.beside_strip < -THIN_OVERLAP, LEADER_ANGLE, THIN_OVERLAP_ANGLE)
    leads = log.moving & (log.gap > 0) & (log.beside_strip < 0) & (np.cos(log.seen.heading) >= np.cos(angle))
    leads &= log.gap <= np.maximum(rules.lead_gap, rules.lead_headway * log.speed)
    leads &= log.gap == log.gap.min(axis=0, where=leads, initial=np.inf)
    columns = np.arange(len(log.steps))
    running = columns - np.maximum.accumulate(np.where(leads, -1, columns), axis=1)
    longest = running.max(initial=0)
    if longest < frames(rules.lead_seconds):
        return None
    other, last = np.argwhere(running == longest)[0]
    return log.evidence(other, (columns > last - longest) & (columns <= last), log.gap)


def dense_traffic(log: EgoLog, rules: ClassRules) -> Evidence | None:
    around = (log.moving & (log.distance <= rules.dense_radius)).sum(axis=0)
    steps = log.steps[around >= rules.dense_vehicles].tolist()
    if len(steps) < frames(rules.dense_seconds):
        return None
    return Evidence(steps[0], steps[-1], None, float(around.max()))


def obstacles(log: EgoLog, rules: ClassRules) -> Evidence | None:
    level = abs(log.seen.x) <= log.reach_ahead + log.car.length / 2
    room = log.clearance(log.parked & level & (log.speed > rules.obstacle_speed))
    if room.min(initial=np.inf) > rules.obstacle_clearance:
        return None
    other = int(room.min(axis=1).argmin())
    return log.evidence(other, room[other] <= rules.obstacle_clearance, room)


def vru(log: EgoLog, rules: ClassRules) -> Evidence | None:
    room = log.clearance(log.vulnerable)
    near = (room <= rules.vru_clearance) & (log.speed > rules.vru_speed)
    ahead = (log.gap > 0) & (log.gap <= np.maximum(rules.vru_gap, rules.vru_headway * log.speed))
    meets = near | (log.vulnerable & ahead & (log.beside_strip <= rules.vru_margin))
    lasting = meets.sum(axis=1)
    if lasting.max(initial=0) < frames(rules.vru_seconds):
        return None
    other = int(lasting.argmax())
    return log.evidence(other, meets[other], room)
