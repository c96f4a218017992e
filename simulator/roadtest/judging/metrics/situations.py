"""The metrics of particular classes: following, changing lanes, and passing obstacles and people."""

import numpy as np

from roadtest.judging.measurements import Measurements
from roadtest.judging.spans import finite, only, ratio

HEADWAY_SPEED = 1.0  # m/s; below it a headway says nothing
HARDEST_BRAKING = 10.0  # m/s², about what tyres allow; the formula has no bound as the gap closes


def min_headway(measured: Measurements) -> np.ndarray:
    gap, speed = measured.poses["leader_gap"], measured.poses["speed"]
    headway = np.where(speed > HEADWAY_SPEED, gap / np.maximum(speed, HEADWAY_SPEED), np.inf)
    return finite(measured.spans.least(headway))


def peak_braking_needed(measured: Measurements) -> np.ndarray:
    poses = measured.poses
    closing = np.maximum(poses["speed"] - poses["leader_speed"], 0)  # NaN without a leader
    return finite(np.minimum(measured.spans.most(closing**2 / (2 * poses["leader_gap"])), HARDEST_BRAKING))


def lane_change_completed(measured: Measurements) -> np.ndarray:
    spans, poses, human = measured.spans, measured.poses, measured.human
    offset, jump = poses["lane_offset"], poses["lane_jump"]
    tolerance = measured.thresholds.lane_change_tolerance
    crossings = np.cumsum(jump != 0)
    crossed = crossings - spans.spread(crossings[spans.first])
    total, centred = crossed[spans.last], np.abs(offset) < tolerance
    changed = (total > 0) & spans.any(centred & (crossed == spans.spread(total)))

    # Maps do not say which lane continues which, so the target lane is found by way of the human: at the
    # human's pose nearest to the end, it lies as far aside as the crossings that the human has yet to make.
    missed = np.full(len(human), np.inf)
    for subject in np.flatnonzero(changed[human]):
        end, last = poses[spans.last[subject]], spans.last[human[subject]]
        there = end["route_row"]
        missed[subject] = end["route_offset"] + offset[there] + jump[there + 1 : last + 1].sum()
    return only(np.abs(missed) <= tolerance, changed[human])


def lane_change_gap(measured: Measurements) -> np.ndarray:
    return finite(measured.records["lane_change_gap"])


def min_obstacle_clearance(measured: Measurements) -> np.ndarray:
    return finite(measured.records["obstacle_clearance"])


def obstacles_passed(measured: Measurements) -> np.ndarray:
    records = measured.records
    # An episode can end, at the goal, just short of the last obstacle.
    not_hit = records["obstacles"] - records["obstacles_hit"]
    passed = np.where(measured.arrived, not_hit, records["obstacles_passed"])
    return ratio(passed.astype(float), records["obstacles"].astype(float))


def min_vru_clearance(measured: Measurements) -> np.ndarray:
    return finite(measured.records["vru_clearance"])


def max_speed_near_vru(measured: Measurements) -> np.ndarray:
    return finite(measured.records["speed_near_vru"])
