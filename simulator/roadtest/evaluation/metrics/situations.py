"""The metrics of particular classes: following, changing lanes, and passing obstacles and people."""

import numpy as np

from roadtest.evaluation.metrics.spans import Columns, finite, only, ratio
from roadtest.evaluation.metrics.survey import Survey
from roadtest.evaluation.thresholds import Thresholds

HEADWAY_SPEED = 1.0  # m/s; below it a headway says nothing
HARDEST_BRAKING = 10.0  # m/s², about what tyres allow; the formula has no bound as the gap closes


def following(survey: Survey) -> Columns:
    gap, speed = survey.poses["leader_gap"], survey.poses["speed"]
    headway = np.where(speed > HEADWAY_SPEED, gap / np.maximum(speed, HEADWAY_SPEED), np.inf)
    closing = np.maximum(speed - survey.poses["leader_speed"], 0)  # NaN without a leader
    return {
        "min_headway": finite(survey.spans.least(headway)),
        "peak_braking_needed": finite(np.minimum(survey.spans.most(closing**2 / (2 * gap)), HARDEST_BRAKING)),
    }


def lane_change(survey: Survey, thresholds: Thresholds) -> Columns:
    spans, poses, human = survey.spans, survey.poses, survey.subjects["human"]
    offset, jump, tolerance = poses["lane_offset"], poses["lane_jump"], thresholds.lane_change_tolerance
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
    return {
        "lane_change_completed": only(np.abs(missed) <= tolerance, changed[human]),
        "lane_change_gap": finite(survey.subjects["lane_change_gap"]),
    }


def passing(survey: Survey) -> Columns:
    found = survey.subjects
    # An episode can end, at the goal, just short of the last obstacle.
    passed = np.where(survey.arrived, found["obstacles"] - found["obstacles_hit"], found["obstacles_passed"])
    return {
        "min_obstacle_clearance": finite(found["obstacle_clearance"]),
        "obstacles_passed": ratio(passed.astype(float), found["obstacles"].astype(float)),
        "min_vru_clearance": finite(found["vru_clearance"]),
        "max_speed_near_vru": finite(found["speed_near_vru"]),
    }
