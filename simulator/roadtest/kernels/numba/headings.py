"""Headings that are off by half a turn, told apart from those of a car that reverses."""

import math

import numpy as np

from roadtest.kernels.maps import LANE, PEDESTRIAN
from roadtest.kernels.numba.jit import Record, inline, jit
from roadtest.kernels.numba.logs import FLIPPED, RATE, distance, next_valid, size, turn_between

LEAST_WEIGHT, MOST_WEIGHT = 0.01, 0.1  # a frame's vote is its step: a box is surer of its front in motion
LEAST_BACKING, FAST_FRAMES = 2.5, 5  # metres; frames in a row
# The fastest that a car is taken to reverse, in m/s, by the way that it faces.
AGAINST_LANE, WITHOUT_LANE, ALONG_LANE = 3.0, 5.0, 10.0
VOTERS, MAJORITY, LANE_RANGE, OPPOSED_COS = 5, 3, 2.0, -0.8660254  # 150 degrees


@inline
def _turn_round(state: Record) -> None:
    state.heading -= math.copysign(math.pi, np.float64(state.heading))


@inline
def _steady_until(track: np.ndarray, frame: int) -> int:
    """A gap, or a box that jumps sideways-on, hides which end is which afterwards."""
    while frame + 1 < len(track) and track[frame + 1].valid != 0:
        if math.pi - FLIPPED <= abs(turn_between(track[frame], track[frame + 1])) <= FLIPPED:
            break
        frame += 1
    return frame


@jit
def _undo_flips(stretch: np.ndarray) -> bool:
    """Where the heading jumps round, the way that it faces for most of the time wins."""
    flips, votes = 0, LEAST_WEIGHT
    for frame in range(1, len(stretch)):
        flips += abs(turn_between(stretch[frame - 1], stretch[frame])) > FLIPPED
        weight = min(max(distance(stretch[frame - 1], stretch[frame]), LEAST_WEIGHT), MOST_WEIGHT)
        votes += -weight if flips % 2 else weight
    if flips == 0:
        return False
    if votes < 0:
        _turn_round(stretch[0])
    for frame in range(1, len(stretch)):
        if abs(turn_between(stretch[frame - 1], stretch[frame])) > FLIPPED:
            _turn_round(stretch[frame])
    return True


@inline
def _advance(stretch: np.ndarray, frame: int) -> float:
    """How far the step to this frame went in the direction of its heading."""
    start, end = stretch[frame - 1], stretch[frame]
    dx, dy, heading = end.x - start.x, end.y - start.y, np.float64(end.heading)
    return dx * math.cos(heading) + dy * math.sin(heading) if dx != 0 or dy != 0 else 0.0


@jit
def _lane_vote(state: Record, roads: np.ndarray, points: np.ndarray) -> int:
    """1 if it faces the way of a lane that it is in, -1 if all such lanes oppose it, and otherwise 0."""
    cos, sin, vote = math.cos(np.float64(state.heading)), math.sin(np.float64(state.heading)), 0
    for road in roads:
        for p in range(road.first, road.first + road.count - 1 if road.kind == LANE else 0):
            dx, dy = points[p + 1, 0] - points[p, 0], points[p + 1, 1] - points[p, 1]
            x, y, squared = state.x - points[p, 0], state.y - points[p, 1], dx * dx + dy * dy
            if squared == 0:
                continue
            share = min(max((x * dx + y * dy) / squared, 0.0), 1.0)
            if size(x - share * dx, y - share * dy) <= LANE_RANGE:
                facing = (dx * cos + dy * sin) / math.sqrt(squared)
                if facing > 0:
                    return 1
                vote = -1 if facing < OPPOSED_COS else vote
    return vote


@jit
def _faces_backwards(stretch: np.ndarray, roads: np.ndarray, points: np.ndarray) -> bool:
    """It moves tail first, and faster than cars reverse."""
    backing, votes, fast = 0.0, 0, 0
    for frame in range(1, len(stretch)):
        backing -= _advance(stretch, frame)
    if backing < LEAST_BACKING:
        return False
    for voter in range(VOTERS):
        votes += _lane_vote(stretch[voter * (len(stretch) - 1) // (VOTERS - 1)], roads, points)
    limit = ALONG_LANE if votes >= MAJORITY else AGAINST_LANE if votes <= -MAJORITY else WITHOUT_LANE
    for frame in range(1, len(stretch)):
        fast = fast + 1 if -RATE * _advance(stretch, frame) > limit else 0
        if fast == FAST_FRAMES:
            return True
    return False


@jit
def repair_headings(
    bodies: np.ndarray, roads: np.ndarray, points: np.ndarray, log: np.ndarray, changed: np.ndarray
) -> None:
    for index in range(len(log)):
        if bodies[index].kind == PEDESTRIAN:  # they turn on the spot, and walk backwards
            continue
        first = next_valid(log[index], -1, 1)
        while first >= 0:
            last = _steady_until(log[index], first)
            stretch = log[index][first : last + 1]
            changed[index] |= _undo_flips(stretch)
            if _faces_backwards(stretch, roads, points):
                changed[index] = 1
                for state in stretch:
                    _turn_round(state)
            first = next_valid(log[index], last, 1)
