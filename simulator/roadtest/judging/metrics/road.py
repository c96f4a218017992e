"""Staying on the road, and on the right side of it."""

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.judging.spans import only, words
from roadtest.kernels.judging import DIRECTED_EDGES, NO_EDGES
from roadtest.kernels.maps import PEDESTRIAN

WINDOW_FRAMES = 10
SAME_PLACE = 5.0  # metres between two offences that are the same one
PULLING_OUT = 20.0  # metres in which a car that starts with a side over the edge has to come off it


def offroad(measured: Measurements) -> np.ndarray:
    return only(_first_row_offroad(measured) >= 0, _has_edges(measured))


def offroad_step(measured: Measurements) -> np.ndarray:
    row = _first_row_offroad(measured)
    return only(measured.poses["step"][row], _has_edges(measured) & (row >= 0))


def offroad_poses(measured: Measurements) -> np.ndarray:
    """For each pose, whether it counts as off the road."""
    return _off_road(measured) & measured.spans.spread(_has_edges(measured))


def offroad_method(measured: Measurements) -> np.ndarray:
    return words(("crossing", "side"), np.where(_has_edges(measured), _judged_by_side(measured), -1))


@shared
def offroad_forgiven(measured: Measurements) -> np.ndarray:
    """Wherever it left the road the human did too, and its centre left only where the human's did."""
    off = _off_road(measured)
    wholly = off & _centre_outside(measured)
    own = (off & ~_near_human(measured, off, off)) | (wholly & ~_near_human(measured, wholly, wholly))
    return only(~measured.spans.any(own), np.ma.filled(offroad(measured), False))


def _has_edges(measured: Measurements) -> np.ndarray:
    return (measured.edges != NO_EDGES) & (measured.kind != PEDESTRIAN)


@shared
def _judged_by_side(measured: Measurements) -> np.ndarray:
    """Edges that put the human outside, without its having crossed one, do not enclose its road."""
    spans, poses = measured.spans, measured.poses
    outside, crosses = poses["centre_outside"] != 0, poses["crosses_edge"] != 0
    # One that starts outside and drives in over an edge bears them out.
    entering = _leading(measured, outside | crosses)
    entering &= spans.spread(spans.any(entering & crosses) & ~entering[spans.last])
    left, crossed = spans.first_row(outside & ~entering), spans.first_row(crosses & ~entering)
    misplaced = (left >= 0) & ((crossed < 0) | (left <= crossed))
    return (measured.edges == DIRECTED_EDGES) & ~misplaced[measured.human]


@shared
def _centre_outside(measured: Measurements) -> np.ndarray:
    return measured.spans.spread(_judged_by_side(measured)) & (measured.poses["centre_outside"] != 0)


@shared
def _off_road(measured: Measurements) -> np.ndarray:
    """For each pose. Nobody is blamed for where they start, or for the way from there on to the road."""
    by_side, poses = measured.spans.spread(_judged_by_side(measured)), measured.poses
    off = np.where(by_side, poses["corner_outside"], poses["crosses_edge"]) != 0
    starting = _leading(measured, off | _centre_outside(measured))
    if not starting.any():
        return off
    way_in, overhanging = starting | (measured.spans.position == 0), by_side & ~_centre_outside(measured)
    excused = _near_human(measured, starting, way_in)
    excused |= _near_human(measured, starting & overhanging, way_in, PULLING_OUT)
    return off & ~excused


@shared
def _first_row_offroad(measured: Measurements) -> np.ndarray:
    return measured.spans.first_row(_off_road(measured))


def _leading(measured: Measurements, flags: np.ndarray) -> np.ndarray:
    """The flagged poses that come before their subject's first unflagged one."""
    if not flags[measured.spans.first].any():
        return np.zeros_like(flags)
    end = measured.spans.spread(measured.spans.first_row(~flags))
    return (end < 0) | (np.arange(len(flags)) < end)


def _near_human(
    measured: Measurements, own: np.ndarray, humans: np.ndarray, reach: float = SAME_PLACE
) -> np.ndarray:
    """The `own` poses that are within reach of one of the `humans` poses of their subject's human."""
    spans, x, y = measured.spans, measured.poses["x"], measured.poses["y"]

    def flagged(flags: np.ndarray, subject: int) -> np.ndarray:
        return spans.first[subject] + np.flatnonzero(flags[spans.first[subject] : spans.last[subject] + 1])

    near = np.zeros_like(own)
    for subject in np.flatnonzero(spans.any(own) & spans.any(humans)[measured.human]).tolist():
        rows, places = flagged(own, subject), flagged(humans, measured.human[subject])
        for part in np.array_split(rows, len(rows) // 256 + 1):  # a long log must not fill the memory
            distance = np.hypot(x[part, None] - x[places], y[part, None] - y[places])
            near[part] = (distance <= reach).any(axis=1)
    return near


@shared
def _wrong_way_in_window(measured: Measurements) -> np.ndarray:
    """For each pose, the metres driven the wrong way in the second that ends there."""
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
    return in_window


@shared
def wrong_way_distance(measured: Measurements) -> np.ndarray:
    applies = measured.has_lanes & (measured.kind != PEDESTRIAN)
    return only(measured.spans.most(_wrong_way_in_window(measured)), applies)


def wrong_way(measured: Measurements) -> np.ndarray:
    return wrong_way_distance(measured) >= measured.thresholds.wrong_way_minor


def driving_direction(measured: Measurements) -> np.ndarray:
    major = wrong_way_distance(measured) >= measured.thresholds.wrong_way_major
    return 1 - 0.5 * wrong_way(measured) - 0.5 * major


@shared
def wrong_way_forgiven(measured: Measurements) -> np.ndarray:
    """The human scores 0 for its direction, and was in the oncoming lane wherever the subject offended."""
    offending = _wrong_way_in_window(measured) >= measured.thresholds.wrong_way_minor
    own = offending & ~_near_human(measured, offending, measured.poses["wrong_way"] != 0)
    human_fails = np.ma.filled(driving_direction(measured), 1)[measured.human] == 0
    return only(human_fails & ~measured.spans.any(own), np.ma.filled(wrong_way(measured), False))
