"""Reading and measuring a map that nobody has checked yet."""

from typing import Any

import numpy as np

from roadtest.kernels.maps import (
    CYCLIST,
    ROAD_SPAN,
    TOP_HEADING,
    TOP_POSITION,
    TOP_SIZE,
    TOP_UNUSED,
    TOP_VELOCITY,
    VEHICLE,
)
from roadtest.kernels.numba.jit import f32, inline, jit


@jit
def unpack_objects(words: np.ndarray, reals: np.ndarray, bodies: np.ndarray, log: np.ndarray) -> int:
    frames = log.shape[1]
    for index in range(len(bodies)):
        body, at = bodies[index], index * (8 * frames + 11)
        body.kind, body.id = words[at + 1], words[at + 2]
        if not VEHICLE <= body.kind <= CYCLIST or words[at + 3] != frames:
            return index
        for t in range(frames):
            state, x = log[index, t], at + 4 + t
            state.x, state.y, state.z = reals[x], reals[x + frames], reals[x + 2 * frames]
            state.vx, state.vy, state.vz = reals[x + 3 * frames], reals[x + 4 * frames], reals[x + 5 * frames]
            state.heading, state.valid = reals[x + 6 * frames], words[x + 7 * frames]
        tail = at + 4 + 8 * frames
        body.width, body.length, body.height = reals[tail], reals[tail + 1], reals[tail + 2]
        body.goal_x, body.goal_y, body.goal_z = reals[tail + 3], reals[tail + 4], reals[tail + 5]
        body.expert = words[tail + 6]
    return len(bodies)


@jit
def unpack_roads(
    words: np.ndarray, reals: np.ndarray, legacy: int, roads: np.ndarray, points: np.ndarray
) -> int:
    head, at, first = 2 if legacy else 4, 0, 0
    for index in range(len(roads)):
        if at + head > len(words):
            return index
        count: Any = np.int64(words[at + head - 1])  # 3 * count must not overflow
        tail = at + head + 3 * count
        if count < 0 or first + count > len(points) or tail + 7 > len(words):
            return index
        road = roads[index]
        road.kind, road.id = words[at if legacy else at + 1], 0 if legacy else words[at + 2]
        road.first, road.count = first, count
        for p in range(count):
            for axis in range(3):
                points[first + p, axis] = reals[at + head + axis * count + p]
        road.width, road.length, road.height = reals[tail], reals[tail + 1], reals[tail + 2]
        road.goal_x, road.goal_y, road.goal_z = reals[tail + 3], reals[tail + 4], reals[tail + 5]
        road.expert = words[tail + 6]
        at, first = tail + 7, first + count
    return len(roads)


@jit
def has_heading_beyond(log: np.ndarray, limit: float) -> int:
    beyond = False
    for index in range(len(log)):
        for state in log[index]:
            beyond |= (state.valid != 0) & (abs(state.heading) > limit)
    return beyond


@inline
def _magnitude(value: float) -> float:
    return f32(abs(value)) if value == value else f32(np.inf)


@inline
def _largest(a: float, b: float, c: float) -> float:
    return max(_magnitude(a), _magnitude(b), _magnitude(c))


@jit
def measure_scene(
    bodies: np.ndarray, log: np.ndarray, roads: np.ndarray, points: np.ndarray, measures: np.ndarray
) -> None:
    position = velocity = heading = size = unused = f32(0)
    for index in range(len(bodies)):
        body = bodies[index]
        size = max(size, _largest(body.width, body.length, body.height))
        position = max(position, _largest(body.goal_x, body.goal_y, body.goal_z))
        for state in log[index]:
            place, pace = _largest(state.x, state.y, state.z), _largest(state.vx, state.vy, state.vz)
            angle = _magnitude(state.heading)
            if state.valid != 0:
                position, velocity, heading = max(position, place), max(velocity, pace), max(heading, angle)
            else:
                unused = max(unused, max(place, pace, angle))
    for road in roads:
        unused = max(unused, _largest(road.width, road.length, road.height))
        unused = max(unused, _largest(road.goal_x, road.goal_y, road.goal_z))
    x_min, y_min, x_max, y_max = np.inf, np.inf, -np.inf, -np.inf
    for p in range(len(points)):
        position = max(position, _largest(points[p, 0], points[p, 1], points[p, 2]))
        x_min, x_max = min(x_min, points[p, 0]), max(x_max, points[p, 0])
        y_min, y_max = min(y_min, points[p, 1]), max(y_max, points[p, 1])
    measures[TOP_POSITION], measures[TOP_VELOCITY], measures[TOP_HEADING] = position, velocity, heading
    measures[TOP_SIZE], measures[TOP_UNUSED] = size, unused
    measures[ROAD_SPAN] = max(0.0, x_max - x_min, y_max - y_min)
