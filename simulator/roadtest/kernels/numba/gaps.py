"""Bridging the gaps in a track, where the object plainly went on existing."""

import math
from typing import NamedTuple

import numpy as np

from roadtest.kernels.judging import OTHER_LEVEL
from roadtest.kernels.maps import VEHICLE
from roadtest.kernels.numba.box_pairs import Pair, overlap
from roadtest.kernels.numba.jit import Record, inline, jit
from roadtest.kernels.numba.logs import (
    FLIPPED,
    RATE,
    distance,
    mean_velocity,
    next_valid,
    size,
    turn_between,
)

BRIEF, LONGEST_MOVING, LONGEST_STANDING = 10, 30, 100  # frames that are missing
SAME_PLACE, CRAWL = 0.5, 1.0  # metres; m/s
MISS, MISS_A_SECOND = 1.5, 1.0  # metres from where steady acceleration would have taken it
BASELINE = 3  # frames over which a speed is taken; a single step has too much jitter
SPEED_NOISE, HARDEST_ACCELERATION = 4.0, 8.0
HEADING_NOISE, TIGHTEST_RADIUS = 0.3, 3.0


class Adjacent(NamedTuple):
    """The motion next to a gap, going by positions: a logged velocity may be wrong."""

    frames: int  # between the two positions that tell it; 0 if there is no second one
    vx: float
    vy: float


@inline
def _adjacent(track: np.ndarray, frame: int, direction: int) -> Adjacent:
    other = next_valid(track, frame, direction)
    frames = abs(other - frame)
    if other < 0 or frames - 1 > LONGEST_MOVING:
        return Adjacent(0, 0.0, 0.0)
    for further in range(frames + 1, BASELINE + 1):
        at = frame + direction * further
        if 0 <= at < len(track) and track[at].valid != 0:
            frames = further
    vx, vy = mean_velocity(track, frame, frame + direction * frames)
    return Adjacent(frames, vx, vy)


@inline
def _stood(track: np.ndarray, first: int, last: int, before: Adjacent, after: Adjacent) -> bool:
    missing = last - first - 1
    if missing > LONGEST_STANDING or distance(track[first], track[last]) > SAME_PLACE:
        return False
    return missing <= BRIEF or max(size(before.vx, before.vy), size(after.vx, after.vy)) < CRAWL


@inline
def _drove_on(track: np.ndarray, first: int, last: int, before: Adjacent, after: Adjacent) -> bool:
    frames = last - first
    if frames - 1 > LONGEST_MOVING or before.frames + after.frames == 0:
        return False
    before, after = before if before.frames else after, after if after.frames else before
    seconds, (vx, vy) = frames / RATE, mean_velocity(track, first, last)
    gain_x, gain_y = after.vx - before.vx, after.vy - before.vy
    share = (before.frames + frames) / (before.frames + 2 * frames + after.frames)
    miss = size(before.vx + share * gain_x - vx, before.vy + share * gain_y - vy) * seconds
    possible = size(gain_x, gain_y) <= SPEED_NOISE + HARDEST_ACCELERATION * seconds
    return possible and miss <= MISS + MISS_A_SECOND * seconds


@inline
def _turn(start: Record, end: Record) -> float:
    """A box does not spin round between two ends of which one has its heading flipped."""
    turn = turn_between(start, end)
    return turn - math.copysign(math.pi, turn) if abs(turn) > FLIPPED else turn


@inline
def _between(start: float, end: float, share: float) -> float:
    return np.float64(start) + share * (np.float64(end) - np.float64(start))


@jit
def _fill_straight(track: np.ndarray, first: int, last: int) -> None:
    start, end = track[first], track[last]
    for frame in range(first + 1, last):
        state, share = track[frame], (frame - first) / (last - first)
        state.x, state.y = _between(start.x, end.x, share), _between(start.y, end.y, share)
        state.vx, state.vy = _between(start.vx, end.vx, share), _between(start.vy, end.vy, share)
        state.z, state.vz = _between(start.z, end.z, share), _between(start.vz, end.vz, share)
        state.heading, state.valid = start.heading + share * _turn(start, end), 1


@jit
def _bend(track: np.ndarray, first: int, last: int, before: Adjacent, after: Adjacent) -> None:
    """From the straight line to the cubic that also passes through the positions on either side."""
    frames, (vx, vy) = last - first, mean_velocity(track, first, last)
    early, late = before.frames + frames, frames + after.frames
    # Newton's second divided differences: half the acceleration at each end.
    early_x, early_y = (vx - before.vx) / early, (vy - before.vy) / early
    late_x, late_y = (after.vx - vx) / late, (after.vy - vy) / late
    if before.frames == 0:
        early_x, early_y = late_x, late_y
    if after.frames == 0:
        late_x, late_y = early_x, early_y
    rise_x, rise_y = (late_x - early_x) / (early + after.frames), (late_y - early_y) / (early + after.frames)
    for step in range(1, frames):
        state, arch, slope = track[first + step], step * (step - frames), 2 * step - frames
        bend_x, bend_y = early_x + rise_x * (before.frames + step), early_y + rise_y * (before.frames + step)
        state.x, state.y = state.x + arch * bend_x / RATE, state.y + arch * bend_y / RATE
        state.vx, state.vy = vx + slope * bend_x + arch * rise_x, vy + slope * bend_y + arch * rise_y


@inline
def _meet(body: Record, state: Record, other: Record, there: Record) -> bool:
    if there.valid == 0:
        return False
    dx, dy = there.x - state.x, there.y - state.y
    length, width = 0.5 * body.length, 0.5 * body.width
    other_length, other_width = 0.5 * other.length, 0.5 * other.width
    reach = length + width + other_length + other_width
    if dx * dx + dy * dy > reach * reach or abs(there.z - state.z) > OTHER_LEVEL:
        return False
    heading, turn = np.float64(state.heading), turn_between(state, there)
    x, y = dx * math.cos(heading) + dy * math.sin(heading), dy * math.cos(heading) - dx * math.sin(heading)
    return overlap(Pair(x, y, math.cos(turn), math.sin(turn), length, width, other_length, other_width), 1.0)


@jit
def _is_taken(
    bodies: np.ndarray, log: np.ndarray, index: int, track: np.ndarray, first: int, last: int
) -> bool:
    """Whether somebody else was logged in the filled place, which shows that the object had left it."""
    body = bodies[index]
    for number in range(len(log)):
        other, path = bodies[number], log[number]
        if number == index:
            continue
        for frame in range(first + 1, last):
            if _meet(body, track[frame], other, path[frame]):
                if _meet(body, track[first], other, path[first]):
                    break  # they overlapped before the gap
                return True
    return False


@jit
def _bridge(
    bodies: np.ndarray, log: np.ndarray, index: int, filled: np.ndarray, first: int, last: int
) -> bool:
    track = log[index]
    start, end = track[first], track[last]
    before, after = _adjacent(track, first, -1), _adjacent(track, last, 1)
    sharpest = HEADING_NOISE + distance(start, end) / TIGHTEST_RADIUS
    if bodies[index].kind == VEHICLE and abs(_turn(start, end)) > sharpest:
        return False
    stood = _stood(track, first, last, before, after)
    if not (stood or _drove_on(track, first, last, before, after)):
        return False
    _fill_straight(filled, first, last)
    if not stood:
        _bend(filled, first, last, before, after)
    if not _is_taken(bodies, log, index, filled, first, last):
        return True
    for frame in range(first + 1, last):
        filled[frame] = track[frame]
    return False


@jit
def bridge_gaps(bodies: np.ndarray, log: np.ndarray, filled: np.ndarray, changed: np.ndarray) -> int:
    bridged, left_open = False, False
    for index in range(len(log)):
        first = next_valid(log[index], -1, 1)
        while first >= 0:
            last = next_valid(log[index], first, 1)
            if last > first + 1:
                if _bridge(bodies, log, index, filled[index], first, last):
                    bridged, changed[index] = True, 1
                else:
                    left_open = True
            first = last
    return int(bridged and left_open)
