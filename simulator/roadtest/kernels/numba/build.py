"""From a scene's records to the world's arrays."""

import math

import numpy as np

from roadtest.kernels.maps import EDGE, FAR, LANE, VEHICLE
from roadtest.kernels.numba.geometry import cell_of, norm
from roadtest.kernels.numba.jit import Record, f32, inline, jit
from roadtest.kernels.world import CELL_METRES, MOST_CELLS, WIDEST_REACH, World

Point = tuple[float, float, float]
PARKED_SPEED, PARKED_PATH = np.float32(0.5), np.float32(1)


@inline
def _running_mean(mean: Point, x: float, y: float, z: float, count: int) -> Point:
    # PufferDrive's recurrence. Its rounding decides which cell a segment falls in.
    k = f32(count)
    dx, dy, dz = f32(x) - mean[0], f32(y) - mean[1], f32(z) - mean[2]
    return mean[0] + dx / k, mean[1] + dy / k, mean[2] + dz / k


@inline
def _near_roads(mean: float, lowest: float) -> float:
    """A stray object must not draw the centre so far off that float32 gets coarse on the roads."""
    if lowest == np.inf:
        return np.float64(mean)
    return min(max(np.float64(mean), lowest - WIDEST_REACH), lowest + WIDEST_REACH)


@inline
def _centred(scene: Record, x: float, y: float, z: float) -> Point:
    if x == FAR:
        return f32(x), f32(y), f32(z)
    return f32(x - scene.centre[0]), f32(y - scene.centre[1]), f32(z - scene.centre[2])


@inline
def _point(scene: Record, points: np.ndarray, index: int) -> Point:
    return _centred(scene, points[index, 0], points[index, 1], points[index, 2])


@jit
def size_scene(log: np.ndarray, roads: np.ndarray, points: np.ndarray, use_z: int, scene: np.ndarray) -> None:
    out = scene[0]
    mean, count, west, south = (f32(0), f32(0), f32(0)), 0, np.inf, np.inf
    for index in range(len(log)):
        for state in log[index]:
            if state.valid != 0:
                count += 1
                mean = _running_mean(mean, state.x, state.y, state.z, count)
    for road in roads:
        if road.kind >= LANE:
            for p in range(road.first, road.first + road.count):
                count += 1
                mean = _running_mean(mean, points[p, 0], points[p, 1], points[p, 2], count)
                if points[p, 0] != FAR:
                    west, south = min(west, points[p, 0]), min(south, points[p, 1])
    out.centre[0], out.centre[1] = _near_roads(mean[0], west), _near_roads(mean[1], south)
    out.centre[2] = mean[2] if use_z else f32(0)

    x_min, y_min, x_max, y_max = f32(np.inf), f32(np.inf), f32(-np.inf), f32(-np.inf)
    for road in roads:
        if not LANE <= road.kind <= EDGE:
            continue
        out.segments += max(road.count - 1, 0)
        if road.kind == LANE:
            out.lanes += 1
            out.vertices += road.count
        for p in range(road.first, road.first + road.count):
            x, y, _ = _point(out, points, p)
            if x != FAR and y != FAR:
                x_min, y_min, x_max, y_max = min(x_min, x), min(y_min, y), max(x_max, x), max(y_max, y)
    if x_max > x_min and y_max > y_min:
        out.x_min, out.y_min = x_min, y_min
        out.columns = math.ceil(min((x_max - x_min) / CELL_METRES, f32(2 * MOST_CELLS)))
        out.rows = math.ceil(min((y_max - y_min) / CELL_METRES, f32(2 * MOST_CELLS)))
    out.roads = len(roads)
    out.start_lane = 0 if len(roads) > 0 and roads[0].kind == LANE else -1


@inline
def _load_log(world: World, scene: Record, bodies: np.ndarray, log: np.ndarray) -> None:
    for a in range(scene.actors):
        actor = world.actors[scene.first_actor + a]
        body, states = bodies[actor.object], log[actor.object]
        arc, peak, last = f32(0), f32(0), -1
        for t in range(scene.frames):
            frame, state = world.frames[scene.first_frame + t * scene.actors + a], states[t]
            frame.x, frame.y, frame.z = _centred(scene, state.x, state.y, state.z)
            frame.heading, frame.vx, frame.vy = state.heading, state.vx, state.vy
            frame.valid = state.valid
            if frame.valid != 0:
                if last >= 0:
                    arc += norm(f32(state.x - states[last].x), f32(state.y - states[last].y))
                peak, last = max(peak, frame.vx * frame.vx + frame.vy * frame.vy), t
            frame.arc = arc
        actor.peak_speed = math.sqrt(peak)
        actor.may_react = body.kind == VEHICLE and actor.peak_speed > PARKED_SPEED and arc > PARKED_PATH
        if a < scene.agents:
            goal = world.agents[scene.first_agent + a].first_goal
            goal[0], goal[1] = body.goal_x - scene.centre[0], body.goal_y - scene.centre[1]
            goal[2] = body.goal_z - scene.centre[2]


@inline
def _shape_segment(segment: Record, start: Point, end: Point, use_z: bool) -> None:
    segment.x0, segment.y0, segment.z0 = start
    segment.x1, segment.y1 = end[0], end[1]
    segment.mid_x, segment.mid_y = (start[0] + end[0]) * f32(0.5), (start[1] + end[1]) * f32(0.5)
    segment.mid_z = (start[2] + end[2]) * f32(0.5)
    dx, dy = end[0] - segment.mid_x, end[1] - segment.mid_y
    planar = norm(dx, dy)
    segment.half_length = norm(planar, end[2] - segment.mid_z) if use_z else planar
    segment.dir_x, segment.dir_y = (dx / planar, dy / planar) if planar > 0 else (f32(0), f32(0))


@inline
def _sweep_roads(world: World, scene: Record, roads: np.ndarray, points: np.ndarray, place: bool) -> None:
    """Count each cell's segments, or place them. Going backwards keeps file order within a cell."""
    lane, vertex = scene.lanes, scene.vertices
    for r in range(len(roads) - 1, -1, -1):
        road = roads[r]
        if not LANE <= road.kind <= EDGE:
            continue
        if road.kind == LANE:
            lane, vertex = lane - 1, vertex - road.count
        for k in range(road.count - 2, -1, -1):
            start, end = _point(scene, points, road.first + k), _point(scene, points, road.first + k + 1)
            column, row = cell_of(scene, (start[0] + end[0]) * f32(0.5), (start[1] + end[1]) * f32(0.5))
            if column < 0:
                continue
            cell = scene.first_cell + row * scene.columns + column
            world.cells[cell] += -1 if place else 1
            if place:
                segment = world.segments[world.cells[cell]]
                segment.kind, segment.lane, segment.vertex = road.kind - LANE, lane, vertex + k
                _shape_segment(segment, start, end, world.rules[0].version == 3)


@inline
def _load_lanes(world: World, scene: Record, roads: np.ndarray, points: np.ndarray) -> None:
    lane, count = scene.first_lane, 0
    for road in roads:
        if road.kind == LANE:
            world.lanes[lane].first, world.lanes[lane].count = count, road.count
            for k in range(road.count):
                vertex = world.vertices[scene.first_vertex + count + k]
                vertex.x, vertex.y, vertex.z = _point(scene, points, road.first + k)
            lane, count = lane + 1, count + road.count


@jit
def load_scene(
    world: World, index: int, bodies: np.ndarray, log: np.ndarray, roads: np.ndarray, points: np.ndarray
) -> None:
    scene = world.scenes[index]
    _load_log(world, scene, bodies, log)
    _load_lanes(world, scene, roads, points)
    for place in range(2):  # a counting sort of the segments by cell
        _sweep_roads(world, scene, roads, points, place == 1)
        if place == 0:
            end = scene.first_segment
            for cell in range(scene.first_cell, scene.first_cell + scene.columns * scene.rows + 1):
                end += world.cells[cell]
                world.cells[cell] = end
