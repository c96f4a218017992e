"""Velocities that positions contradict.

Positions have noise too, and Argoverse's are worse than its velocities. So a mere difference is not enough.
"""

import numpy as np

from roadtest.kernels.numba.jit import Record, inline, jit
from roadtest.kernels.numba.logs import RATE, distance, mean_velocity, next_valid, size

STILL = 0.05  # m/s
STANDING_RANGE, TO_AND_FRO = 1.0, 3.0  # metres from its first place; its path over that distance
SPIKE, NOISE = 1.0, 0.05  # m/s
JUMP, FASTEST = 1.0, 10.0  # metres by which a step differs from the one beside it; metres in a step
WINDOW, DRIFT, DRIFT_SHARE = 10, 0.5, 0.25  # frames; metres, and a share of the distance


@inline
def _differs(state: Record, velocity: tuple[float, float]) -> float:
    return size(state.vx - velocity[0], state.vy - velocity[1])


@inline
def _logged(state: Record) -> tuple[float, float]:
    return np.float64(state.vx), np.float64(state.vy)


@inline
def _set(state: Record, velocity: tuple[float, float]) -> bool:
    """Returns whether that changed anything."""
    vx, vy = state.vx, state.vy
    state.vx, state.vy = velocity
    return state.vx != vx or state.vy != vy


@jit
def _stands(track: np.ndarray) -> bool:
    """It stays in one place, or jitters about it. One that creeps forward does not stand."""
    first = previous = next_valid(track, -1, 1)
    farthest, path, count = 0.0, 0.0, 0
    for frame in range(len(track)):
        if track[frame].valid != 0:
            farthest = max(farthest, distance(track[first], track[frame]))
            if farthest >= STANDING_RANGE:
                return False
            path, previous, count = path + distance(track[previous], track[frame]), frame, count + 1
    return count > 2 and path >= TO_AND_FRO * farthest


@jit
def _halt(track: np.ndarray) -> bool:
    moves = False
    for state in track:
        moves |= state.valid != 0 and _differs(state, (0.0, 0.0)) > STILL
    for state in track:
        if moves and state.valid != 0:
            state.vx, state.vy = 0, 0
    return moves


@jit
def _smooth_until(track: np.ndarray, first: int) -> int:
    """The last frame before a gap or a jump. A jump is the position's fault, and is no motion."""
    frame = first
    while frame + 1 < len(track) and track[frame + 1].valid != 0:
        start, end, beside = track[frame], track[frame + 1], frame - 1 if frame > first else frame + 1
        if distance(start, end) > FASTEST:
            break
        if beside + 1 < len(track) and track[beside + 1].valid != 0:
            dx, dy = track[beside + 1].x - track[beside].x, track[beside + 1].y - track[beside].y
            if size(end.x - start.x - dx, end.y - start.y - dy) > JUMP:
                break
        frame += 1
    return frame


@inline
def _from_positions(stretch: np.ndarray, frame: int) -> tuple[float, float]:
    return mean_velocity(stretch, max(frame - 1, 0), min(frame + 1, len(stretch) - 1))


@inline
def _is_spike(stretch: np.ndarray, frame: int) -> bool:
    """Neither a neighbour's velocity nor the step to that neighbour bears it out."""
    for other in (frame - 1, frame + 1):
        if 0 <= other < len(stretch) and (
            _differs(stretch[frame], _logged(stretch[other])) <= SPIKE
            or _differs(stretch[frame], mean_velocity(stretch, frame, other)) <= SPIKE
        ):
            return False
    return True


@jit
def _is_noisy(stretch: np.ndarray) -> bool:
    """In a third of its frames, the velocity is both further off and rougher than the positions explain."""
    noisy = 0
    for frame in range(1, len(stretch) - 1):
        before, after = mean_velocity(stretch, frame - 1, frame), mean_velocity(stretch, frame, frame + 1)
        state, slack = stretch[frame], NOISE + size(after[0] - before[0], after[1] - before[1])
        if _differs(state, _from_positions(stretch, frame)) > slack:
            noisy += _differs(state, _logged(stretch[frame + 1])) > slack
    return len(stretch) > WINDOW and 3 * noisy > len(stretch)


@jit
def _leads_elsewhere(stretch: np.ndarray) -> bool:
    """Over some second, the velocities add up to another journey: they are missing, or in other units."""
    frames, x, y = min(WINDOW, len(stretch) - 1), 0.0, 0.0
    for last in range(len(stretch)):
        end = stretch[last]
        x, y = x + end.vx, y + end.vy
        if last < frames:
            continue
        start = stretch[last - frames]
        miss_x, miss_y = x - RATE * (end.x - start.x), y - RATE * (end.y - start.y)
        # A velocity may be that of the step before its frame, or of the step after.
        miss = min(size(miss_x - start.vx, miss_y - start.vy), size(miss_x - end.vx, miss_y - end.vy))
        if miss > RATE * (DRIFT + DRIFT_SHARE * distance(start, end)):
            return True
        x, y = x - start.vx, y - start.vy
    return False


@jit
def _repair(stretch: np.ndarray) -> bool:
    changed, frame = False, 0
    while frame < len(stretch):
        if _is_spike(stretch, frame) and _set(stretch[frame], _from_positions(stretch, frame)):
            changed, frame = True, max(frame - 1, 0)  # the frame before may have leant on this one
        else:
            frame += 1
    if _is_noisy(stretch) or _leads_elsewhere(stretch):
        for frame in range(len(stretch)):
            changed |= _set(stretch[frame], _from_positions(stretch, frame))
    return changed


@jit
def repair_velocities(log: np.ndarray, changed: np.ndarray) -> None:
    for index in range(len(log)):
        track = log[index]
        if _stands(track):
            changed[index] |= _halt(track)
            continue
        first = next_valid(track, -1, 1)
        while first >= 0:
            last = _smooth_until(track, first)
            if last > first:
                changed[index] |= _repair(track[first : last + 1])
            first = next_valid(track, last, 1)
