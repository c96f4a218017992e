"""Staying on the road, and on the right side of it."""

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.judging.spans import only, words
from roadtest.kernels.judging import DIRECTED_EDGES, NO_EDGES
from roadtest.kernels.maps import PEDESTRIAN

WINDOW_FRAMES = 10


def offroad(measured: Measurements) -> np.ndarray:
    return only(_first_row_offroad(measured) >= 0, _has_edges(measured))


def offroad_step(measured: Measurements) -> np.ndarray:
    row = _first_row_offroad(measured)
    return only(measured.poses["step"][row], _has_edges(measured) & (row >= 0))


def offroad_method(measured: Measurements) -> np.ndarray:
    return words(("crossing", "side"), np.where(_has_edges(measured), _judged_by_side(measured), -1))


def _has_edges(measured: Measurements) -> np.ndarray:
    return (measured.edges != NO_EDGES) & (measured.kind != PEDESTRIAN)


@shared
def _judged_by_side(measured: Measurements) -> np.ndarray:
    """Edges that put the human outside, without its having crossed one, do not enclose its road."""
    left = measured.spans.first_row(measured.poses["centre_outside"] != 0)
    crossed = measured.spans.first_row(measured.poses["crosses_edge"] != 0)
    misplaced = (left >= 0) & ((crossed < 0) | (left <= crossed))
    return (measured.edges == DIRECTED_EDGES) & ~misplaced[measured.human]


@shared
def _first_row_offroad(measured: Measurements) -> np.ndarray:
    by_side, poses = measured.spans.spread(_judged_by_side(measured)), measured.poses
    return measured.spans.first_row(np.where(by_side, poses["corner_outside"], poses["crosses_edge"]) != 0)


@shared
def wrong_way_distance(measured: Measurements) -> np.ndarray:
    spans, poses, step = measured.spans, measured.poses, measured.poses["step"]
    rows = np.flatnonzero(poses["wrong_way"])
    moving = rows[(spans.position[rows] > 0) & (step[rows] - step[rows - 1] == 1)]
    dx, dy = poses["x"][moving] - poses["x"][moving - 1], poses["y"][moving] - poses["y"][moving - 1]
    against, in_window = np.zeros(len(step)), np.zeros(len(step))
    against[moving] = np.sqrt(dx * dx + dy * dy)
    for back in range(WINDOW_FRAMES):
        ends = rows[spans.position[rows] >= back]
        ends = ends[step[ends] - step[ends - back] < WINDOW_FRAMES]
        in_window[ends] += against[ends - back]
    return only(spans.most(in_window), measured.has_lanes & (measured.kind != PEDESTRIAN))


def wrong_way(measured: Measurements) -> np.ndarray:
    return wrong_way_distance(measured) >= measured.thresholds.wrong_way_minor


def driving_direction(measured: Measurements) -> np.ndarray:
    major = wrong_way_distance(measured) >= measured.thresholds.wrong_way_major
    return 1 - 0.5 * wrong_way(measured) - 0.5 * major
