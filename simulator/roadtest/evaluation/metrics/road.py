"""Staying on the road, and on the right side of it."""

import numpy as np

from roadtest.evaluation.metrics.spans import Columns, only, words
from roadtest.evaluation.metrics.survey import Survey
from roadtest.evaluation.thresholds import Thresholds
from roadtest.kernels.judging import DIRECTED_EDGES, NO_EDGES
from roadtest.kernels.maps import PEDESTRIAN

WINDOW_FRAMES = 10


def offroad(survey: Survey) -> Columns:
    spans, poses = survey.spans, survey.poses
    applies = (survey.edges != NO_EDGES) & (survey.kind != PEDESTRIAN)
    # Edges that put the human outside, without its having crossed one, do not enclose its road.
    left, crossed = (spans.first_row(poses[name] != 0) for name in ("centre_outside", "crosses_edge"))
    misplaced = (left >= 0) & ((crossed < 0) | (left <= crossed))
    by_side = (survey.edges == DIRECTED_EDGES) & ~misplaced[survey.subjects["human"]]
    row = spans.first_row(
        np.where(spans.spread(by_side), poses["corner_outside"], poses["crosses_edge"]) != 0
    )
    return {
        "offroad": only(row >= 0, applies),
        "offroad_step": only(poses["step"][row], applies & (row >= 0)),
        "offroad_method": words(("crossing", "side"), np.where(applies, by_side, -1)),
    }


def wrong_way(survey: Survey, thresholds: Thresholds) -> Columns:
    spans, step = survey.spans, survey.poses["step"]
    rows = np.flatnonzero(survey.poses["wrong_way"])
    against = np.where(survey.poses["wrong_way"] != 0, survey.moved, 0)
    in_window = np.zeros(len(step))
    for back in range(WINDOW_FRAMES):
        ends = rows[spans.position[rows] >= back]
        ends = ends[step[ends] - step[ends - back] < WINDOW_FRAMES]
        in_window[ends] += against[ends - back]
    distance, applies = spans.most(in_window), survey.has_lanes & (survey.kind != PEDESTRIAN)
    minor, major = distance >= thresholds.wrong_way_minor, distance >= thresholds.wrong_way_major
    return {
        "wrong_way": only(minor, applies),
        "wrong_way_distance": only(distance, applies),
        "driving_direction": only(1 - 0.5 * minor - 0.5 * major, applies),
    }
