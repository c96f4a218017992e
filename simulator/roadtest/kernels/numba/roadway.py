"""Where a box is among the lanes and edges."""

import math

import numpy as np

from roadtest.kernels.judging import DIRECTED_EDGES, LEAST_SIZE, NO_EDGES, OTHER_LEVEL, UNDIRECTED_EDGES
from roadtest.kernels.maps import EDGE, LANE
from roadtest.kernels.numba.jit import Record, inline, jit

LEVEL_SLACK = 2.0  # metres of height that a slope or a thinned line can explain
LEVEL_STRETCH = 3.0  # beyond that, height counts this many times in a distance
SHORTLIST_METRES = 8.0  # the pieces near a subject are listed again when it has moved this far
LONGEST_RUN = 32  # pieces
VOTERS, VOTER_RANGE = 24, 8.0
ALIGNED_COS, PARALLEL_COS = 0.8660254, 0.9848078  # 30 and 10 degrees
LIMIT_RANGE, LIMIT_COS = 2.0, 0.7071068  # a lane's speed limit holds within this, and 45 degrees
LEAST_JUMP, MOST_JUMP, JUMP_SPEED = 2.5, 4.5, 2.0  # what a change of lanes looks like


@jit
def _cut(
    roads: np.ndarray, points: np.ndarray, speed_limits: np.ndarray, kind: int, pieces: np.ndarray
) -> int:
    """Fill `pieces` with the roads of one kind. Returns how many there are."""
    count, flat = 0, True
    for number, road in enumerate(roads):
        if road.kind != kind:
            continue
        speed_limit = speed_limits[number] if len(speed_limits) else np.float32(0)
        run = count
        for p in range(road.first, road.first + road.count - 1):
            x, y, z = points[p, 0], points[p, 1], points[p, 2]
            dx, dy, dz = points[p + 1, 0] - x, points[p + 1, 1] - y, points[p + 1, 2] - z
            length = math.sqrt(dx * dx + dy * dy)
            if length > 0:
                piece, scale = pieces[count], 1 / length
                piece.x, piece.y, piece.z, piece.length = x, y, z, length
                piece.cos, piece.sin, piece.slope = dx * scale, dy * scale, dz * scale
                piece.speed_limit = speed_limit
                piece.run_length, piece.run_count = 0, 0
                run = count if count - run == LONGEST_RUN else run
                pieces[run].run_length += length
                pieces[run].run_count += 1
                count, flat = count + 1, flat and z == 0 and dz == 0
    for index in range(count if flat else 0):  # a map without heights is on everyone's level
        pieces[index].z = math.nan
    return count


@inline
def _left_of(piece: Record, x: float, y: float) -> float:
    return (y - piece.y) * piece.cos - (x - piece.x) * piece.sin


@inline
def _along(piece: Record, x: float, y: float) -> float:
    return (x - piece.x) * piece.cos + (y - piece.y) * piece.sin


@inline
def _remoteness(piece: Record, x: float, y: float, z: float) -> float:
    """The squared distance, made longer if the piece is on another level."""
    left, along = _left_of(piece, x, y), _along(piece, x, y)
    within = min(max(along, 0.0), piece.length)
    rise = abs(piece.z + within * piece.slope - z) - LEVEL_SLACK
    rise = LEVEL_STRETCH * rise if rise > 0 else 0.0
    # Two pieces tie at the vertex that they share. The one seen more side-on tells the side rightly.
    return 0.999999 * left * left + (along - within) * (along - within) + rise * rise


@inline
def _nearest(pieces: np.ndarray, x: float, y: float, z: float) -> tuple[int, float]:
    best, least = 0, math.inf
    for index in range(len(pieces)):
        remoteness = _remoteness(pieces[index], x, y, z)
        if remoteness < least:
            best, least = index, remoteness
    return best, least


@jit
def _shortlist(pieces: np.ndarray, x: float, y: float, z: float, reach: float, near: np.ndarray) -> int:
    count, run = 0, 0
    while run < len(pieces):
        first = pieces[run]
        dx, dy, bound = first.x - x, first.y - y, 1.001 * (reach + first.run_length)  # room for rounding
        if dx * dx + dy * dy <= bound * bound:
            for index in range(run, run + first.run_count):
                if _remoteness(pieces[index], x, y, z) <= reach * reach:
                    near[count] = pieces[index]
                    count += 1
        run += first.run_count
    return count


@inline
def _has_left(pose: Record, anchor: Record) -> bool:
    dx, dy = pose.x - anchor.x, pose.y - anchor.y
    moved = dx * dx + dy * dy > SHORTLIST_METRES * SHORTLIST_METRES
    return moved or math.isnan(pose.ground) != math.isnan(anchor.ground)


@inline
def _touches(piece: Record, pose: Record, half_length: float, half_width: float) -> bool:
    cos = abs(piece.cos * pose.cos + piece.sin * pose.sin)
    sin = abs(piece.cos * pose.sin - piece.sin * pose.cos)
    if abs(_left_of(piece, pose.x, pose.y)) > half_length * sin + half_width * cos:
        return False
    half = 0.5 * piece.length
    dx, dy = piece.x + half * piece.cos - pose.x, piece.y + half * piece.sin - pose.y
    if abs(dx * pose.cos + dy * pose.sin) > half_length + half * cos:
        return False
    if abs(dy * pose.cos - dx * pose.sin) > half_width + half * sin:
        return False
    return not abs(piece.z + _along(piece, pose.x, pose.y) * piece.slope - pose.ground) > OTHER_LEVEL


@jit
def _corner_outside(edges: np.ndarray, pose: Record, length: float, width: float, tolerance: float) -> bool:
    for corner in range(4):
        forward, left = length * ((corner & 1) - 0.5), width * ((corner >> 1) - 0.5)
        x, y = pose.x + forward * pose.cos - left * pose.sin, pose.y + forward * pose.sin + left * pose.cos
        edge = edges[_nearest(edges, x, y, pose.ground)[0]]
        if _left_of(edge, x, y) < 0 and _remoteness(edge, x, y, math.nan) > tolerance * tolerance:
            return True
    return False


@jit
def _read_edges(
    poses: np.ndarray, length: float, width: float, edges: np.ndarray, scratch: np.ndarray, tolerance: float
) -> None:
    anchor, count, diagonal = poses[0], 0, math.sqrt(length * length + width * width)
    inner_length, inner_width = max(0.5 * length - tolerance, 0.0), max(0.5 * width - tolerance, 0.0)
    for pose in poses:
        if count == 0 or _has_left(pose, anchor):
            # Any edge bounds the distance to the nearest; the last shortlist gives a tight bound cheaply.
            least = _nearest(scratch[:count] if count else edges, pose.x, pose.y, pose.ground)[1]
            reach = math.sqrt(least) + 2 * SHORTLIST_METRES + diagonal
            anchor, count = pose, _shortlist(edges, pose.x, pose.y, pose.ground, reach, scratch)
            if count == 0:
                continue
        near = scratch[:count]
        best, least = _nearest(near, pose.x, pose.y, pose.ground)
        pose.centre_outside = _left_of(near[best], pose.x, pose.y) < 0
        touched = False
        for index in range(count if least < diagonal * diagonal else 0):
            if _touches(near[index], pose, 0.5 * length, 0.5 * width):
                touched = True
                pose.crosses_edge |= _touches(near[index], pose, inner_length, inner_width)
        # A box inside a lane and clear of every edge is on the road, whichever way a stray edge points.
        if touched or (pose.centre_outside and pose.straddling):
            pose.corner_outside = _corner_outside(near, pose, length, width, tolerance)


@jit
def _read_lanes(
    poses: np.ndarray, length: float, width: float, lanes: np.ndarray, scratch: np.ndarray, half_lane: float
) -> None:
    anchor, count, reach = poses[0], 0, max(half_lane, MOST_JUMP)
    for row in range(len(poses)):
        pose, before = poses[row], poses[max(row - 1, 0)]
        if row == 0 or _has_left(pose, anchor):
            anchor = pose
            count = _shortlist(lanes, pose.x, pose.y, pose.ground, reach + SHORTLIST_METRES, scratch)
        in_own, in_oncoming, least = False, False, MOST_JUMP * MOST_JUMP
        for lane in scratch[:count]:
            remoteness = _remoteness(lane, pose.x, pose.y, pose.ground)
            if remoteness > reach * reach:
                continue
            cos, sin = lane.cos * pose.cos + lane.sin * pose.sin, lane.cos * pose.sin - lane.sin * pose.cos
            if math.sqrt(remoteness) + 0.5 * (length * abs(sin) + width * abs(cos)) <= half_lane:
                in_own, in_oncoming = in_own or cos > 0, in_oncoming or cos <= 0
            if (
                lane.speed_limit > pose.speed_limit
                and cos >= LIMIT_COS
                and remoteness <= LIMIT_RANGE * LIMIT_RANGE
            ):
                pose.speed_limit = lane.speed_limit
            if cos > ALIGNED_COS and remoteness < least:
                least, pose.lane_offset = remoteness, _left_of(lane, pose.x, pose.y)
                pose.lane_cos, pose.lane_sin = lane.cos, lane.sin
        pose.straddling, pose.wrong_way = not (in_own or in_oncoming), in_oncoming and not in_own
        jump = pose.lane_offset - before.lane_offset
        flipped = LEAST_JUMP <= abs(jump) <= MOST_JUMP and pose.lane_offset * before.lane_offset < 0
        parallel = pose.lane_cos * before.lane_cos + pose.lane_sin * before.lane_sin > PARALLEL_COS
        if flipped and parallel and abs(pose.speed) > JUMP_SPEED:
            pose.lane_jump = jump


@jit
def _have_lanes_on_left(edges: np.ndarray, lanes: np.ndarray, scratch: np.ndarray) -> bool:
    """Evenly spread pieces of edge vote, by the side that their nearest lane is on."""
    voters, left, right = min(len(edges), VOTERS) if len(lanes) else 0, 0, 0
    for voter in range(voters):
        edge = edges[voter * len(edges) // voters]
        half = 0.5 * edge.length
        x, y, z = edge.x + half * edge.cos, edge.y + half * edge.sin, edge.z + half * edge.slope
        near = scratch[: _shortlist(lanes, x, y, z, VOTER_RANGE, scratch)]
        best, least = _nearest(near, x, y, z)
        if least < VOTER_RANGE * VOTER_RANGE:
            lane = near[best]
            along = min(max(_along(lane, x, y), 0.0), lane.length)
            on_left = _left_of(edge, lane.x + along * lane.cos, lane.y + along * lane.sin) > 0
            left, right = left + on_left, right + (not on_left)
    return left > 3 * right


@jit
def read_road(
    subjects: np.ndarray,
    chosen: np.ndarray,
    poses: np.ndarray,
    bodies: np.ndarray,
    roads: np.ndarray,
    points: np.ndarray,
    speed_limits: np.ndarray,
    limits: np.ndarray,
    scratch: np.ndarray,
) -> int:
    edges = scratch[: _cut(roads, points, speed_limits, EDGE, scratch)]
    lanes = scratch[len(edges) : len(edges) + _cut(roads, points, speed_limits, LANE, scratch[len(edges) :])]
    spare = scratch[len(edges) + len(lanes) :]
    for index in chosen:
        subject = subjects[index]
        own, body = poses[subject.first : subject.first + subject.count], bodies[subject.agent]
        length, width = max(np.float64(body.length), LEAST_SIZE), max(np.float64(body.width), LEAST_SIZE)
        for pose in own:
            pose.lane_offset, pose.lane_cos, pose.lane_sin, pose.lane_jump = math.nan, 0.0, 0.0, 0.0
            pose.centre_outside, pose.corner_outside, pose.crosses_edge, pose.speed_limit = 0, 0, 0, 0
        _read_lanes(own, length, width, lanes, spare, limits[0].lane_half_width)
        _read_edges(own, length, width, edges, spare, limits[0].offroad_tolerance)
    if len(edges) == 0:
        return NO_EDGES
    return DIRECTED_EDGES if _have_lanes_on_left(edges, lanes, spare) else UNDIRECTED_EDGES
