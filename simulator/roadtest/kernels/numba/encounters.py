"""What passes between a subject and each other road user."""

import math

import numpy as np

from roadtest.kernels.judging import (
    ARTEFACT,
    FRONT,
    LEAST_SIZE,
    OTHER_LEVEL,
    REAR,
    SIDE,
    STOPPED_EGO,
    STOPPED_OTHER,
)
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN
from roadtest.kernels.numba.box_pairs import (
    Pair,
    clearance,
    front_jumped_over,
    front_touches,
    other_extent,
    overlap,
    overlap_times,
)
from roadtest.kernels.numba.jit import Record, inline, jit

SHRUNK = 0.7
REAR_AXLE = 0.8  # half-lengths behind the centre
TTC_SPEED = 0.005  # a slower subject has no time to collision
PARKED_SPEED, PARKED_METRES, PASSING_SPEED = 0.5, 1.0, 1.0
LEADER_COS, PARALLEL_COS, SLIGHT_OVERLAP = 0.2588190, 0.9848078, 0.5  # 75 and 10 degrees; metres


@inline
def _half(size: float) -> float:
    return 0.5 * max(np.float64(size), LEAST_SIZE)


@inline
def _radius(body: Record) -> float:
    return math.sqrt(_half(body.length) * _half(body.length) + _half(body.width) * _half(body.width))


@inline
def _is_there(other: Record, path: np.ndarray, pose: Record) -> bool:
    if not 0 <= pose.step < len(path) or path[pose.step].valid == 0:
        return False
    return not abs(path[pose.step].z - _half(other.height) - pose.ground) > OTHER_LEVEL


@inline
def _in_frame(pose: Record, x: float, y: float) -> tuple[float, float]:
    return x * pose.cos + y * pose.sin, y * pose.cos - x * pose.sin


@inline
def _place(pose: Record, state: Record) -> tuple[float, float]:
    return _in_frame(pose, state.x - pose.x, state.y - pose.y)


@inline
def _pair(pose: Record, body: Record, other: Record, state: Record) -> Pair:
    (x, y), turn = _place(pose, state), state.heading - pose.heading
    own_length, own_width = _half(body.length), _half(body.width)
    return Pair(
        x, y, math.cos(turn), math.sin(turn), own_length, own_width, _half(other.length), _half(other.width)
    )


@inline
def _speed(state: Record) -> float:
    vx, vy = np.float64(state.vx), np.float64(state.vy)
    return math.sqrt(vx * vx + vy * vy)


@inline
def _bearing_cos(x: float, y: float, half_length: float) -> float:
    x += REAR_AXLE * half_length
    return x / math.sqrt(x * x + y * y) if x != 0 or y != 0 else 1.0


@jit
def _is_parked(path: np.ndarray) -> bool:
    first = -1
    for step in range(len(path)):
        if path[step].valid != 0:
            first = step if first < 0 else first
            dx, dy = path[step].x - path[first].x, path[step].y - path[first].y
            if _speed(path[step]) > PARKED_SPEED or dx * dx + dy * dy >= PARKED_METRES * PARKED_METRES:
                return False
    return True


@jit
def _collision_type(pose: Record, pair: Pair, state: Record, limits: Record) -> int:
    if abs(pose.speed) <= limits.stopped_speed:
        return STOPPED_EGO
    if _speed(state) <= limits.stopped_speed:
        return STOPPED_OTHER
    vx, vy = _in_frame(pose, state.vx, state.vy)
    if front_jumped_over(pair, vx - pose.speed, vy):
        return FRONT
    if _bearing_cos(pair.x, pair.y, pair.half_length) < limits.behind_cos:
        return REAR
    return FRONT if front_touches(pair) else SIDE


@inline
def _is_at_fault(pose: Record, kind: int) -> bool:
    return kind in (STOPPED_OTHER, FRONT) or (kind == SIDE and pose.straddling != 0)


@jit
def _collide(subject: Record, pose: Record, other: Record, state: Record, index: int, kind: int) -> None:
    if subject.collision_step < 0 or pose.step < subject.collision_step:
        subject.collision_step, subject.collided_with, subject.collision_type = pose.step, index, kind
    if kind == ARTEFACT:
        subject.artefact = 1
        return
    if _is_at_fault(pose, kind):
        pose.ttc = 0.0
        if subject.at_fault_step < 0 or pose.step < subject.at_fault_step:
            subject.at_fault_step = pose.step
    else:
        subject.not_at_fault = 1
    subject.vru_collision |= other.kind == PEDESTRIAN or other.kind == CYCLIST
    dx, dy = state.vx - pose.vx, state.vy - pose.vy
    severity = 0.5 * math.sqrt(dx * dx + dy * dy)
    if not severity <= subject.severity:
        subject.severity = severity


@inline
def _foresee(pose: Record, body: Record, other: Record, state: Record, radii: float, limits: Record) -> None:
    """Time to collision, in whole frames."""
    (x, y), (vx, vy) = _place(pose, state), _in_frame(pose, state.vx, state.vy)
    vx, horizon = vx - pose.speed, min(limits.ttc_horizon, pose.ttc)
    far_x, far_y = x + vx * horizon, y + vy * horizon
    if min(x, far_x) > radii or max(x, far_x) < -radii or min(y, far_y) > radii or max(y, far_y) < -radii:
        return
    if _bearing_cos(x, y, _half(body.length)) < (limits.behind_cos if pose.straddling else limits.ahead_cos):
        return
    start, end = overlap_times(_pair(pose, body, other, state), vx, vy)
    time = max(np.ceil(10 * start - 1e-4), 1.0) / 10  # a hair's breadth of rounding does not cost a frame
    if time <= end and time < horizon:
        pose.ttc = time


@jit
def _try_as_leader(pose: Record, pair: Pair, state: Record, parked: bool, limits: Record) -> None:
    along, across = other_extent(pair)
    gap, shared = pair.x - along - pair.half_length, pair.half_width + across - abs(pair.y)
    if not (0 < gap < min(pose.leader_gap, limits.leader_range) and shared > 0):
        return
    # In a street lined with parked cars, any slight turn points at one.
    squarely = abs(pair.y) < pair.half_width or not parked
    if squarely and pair.cos > (LEADER_COS if shared > SLIGHT_OVERLAP else PARALLEL_COS):
        pose.leader_gap = gap
        pose.leader_speed = _in_frame(pose, state.vx, state.vy)[0]


@jit
def _mind_new_lane(subject: Record, pose: Record, pair: Pair, state: Record, limits: Record) -> None:
    dx, dy = state.x - pose.x, state.y - pose.y
    along = dx * pose.lane_cos + dy * pose.lane_sin
    across = dy * pose.lane_cos - dx * pose.lane_sin + pose.lane_offset
    gap = max(abs(along) - pair.half_length - pair.other_half_length, 0.0)
    speed = abs(pose.speed) if along > 0 else _speed(state)
    in_lane = abs(across) < limits.lane_half_width and pair.cos > LEADER_COS
    if in_lane and gap < limits.leader_range and speed > limits.standing_speed:
        subject.lane_change_gap = min(subject.lane_change_gap, gap / speed)


@jit
def _pass_vru(subject: Record, pose: Record, pair: Pair, limits: Record) -> None:
    gap, speed = clearance(pair), abs(pose.speed)
    if speed > limits.standing_speed and gap <= limits.clearance_range:
        subject.vru_clearance = min(subject.vru_clearance, gap)
    if gap <= limits.vru_near and not speed <= subject.speed_near_vru:
        subject.speed_near_vru = speed


@jit
def _squeezes_past(poses: np.ndarray, body: Record, other: Record, path: np.ndarray, limits: Record) -> bool:
    reach = _radius(body) + _radius(other) + limits.obstacle_clearance
    for pose in poses:
        if _is_there(other, path, pose) and abs(pose.speed) > PASSING_SPEED:
            state = path[pose.step]
            x, y = _place(pose, state)
            level = abs(x) <= _half(body.length) and abs(y) < reach
            if level and clearance(_pair(pose, body, other, state)) <= limits.obstacle_clearance:
                return True
    return False


@jit
def _meet(
    subject: Record,
    poses: np.ndarray,
    body: Record,
    other: Record,
    path: np.ndarray,
    index: int,
    parked: bool,
    limits: Record,
) -> tuple[int, int, bool]:
    """Returns the row at which the subject hit the other or -1, how, and whether it drew level with it."""
    vru, radii = other.kind == PEDESTRIAN or other.kind == CYCLIST, _radius(body) + _radius(other)
    strip, hit, level = _half(body.width) + _radius(other), False, False
    hit_row, kind = -1, -1
    for row in range(len(poses)):
        pose = poses[row]
        if not _is_there(other, path, pose):
            continue
        state = path[pose.step]
        x, y = _place(pose, state)
        squared = x * x + y * y
        if squared <= radii * radii:
            pair = _pair(pose, body, other, state)
            subject.collided_shrunk |= overlap(pair, SHRUNK)
            if not hit and overlap(pair, 1.0):
                appeared = row == 0 or poses[row - 1].step != pose.step - 1 or path[pose.step - 1].valid == 0
                kind = ARTEFACT if appeared else _collision_type(pose, pair, state, limits)
                _collide(subject, pose, other, state, index, kind)
                hit, hit_row = True, row
        if subject.probe:
            continue
        if not hit and abs(pose.speed) > TTC_SPEED:
            _foresee(pose, body, other, state, radii, limits)
        if vru:
            reach = radii + max(min(subject.vru_clearance, limits.clearance_range), limits.vru_near)
            if squared <= reach * reach:
                _pass_vru(subject, pose, _pair(pose, body, other, state), limits)
            continue
        if not hit and abs(y) < strip and 0 < x < radii + min(pose.leader_gap, limits.leader_range):
            _try_as_leader(pose, _pair(pose, body, other, state), state, parked, limits)
        if parked:
            level |= abs(x) <= _half(body.length) and abs(y) < radii + limits.clearance_range
            reach = radii + min(subject.obstacle_clearance, limits.clearance_range)
            if squared <= reach * reach:
                gap = clearance(_pair(pose, body, other, state))
                if gap <= limits.clearance_range:
                    subject.obstacle_clearance = min(subject.obstacle_clearance, gap)
        elif pose.lane_jump != 0:
            _mind_new_lane(subject, pose, _pair(pose, body, other, state), state, limits)
    return hit_row, kind, level


@inline
def _clear(subject: Record, poses: np.ndarray) -> None:
    subject.collision_step = subject.collided_with = subject.at_fault_step = subject.collision_type = -1
    subject.not_at_fault, subject.vru_collision, subject.artefact, subject.collided_shrunk = 0, 0, 0, 0
    subject.obstacles, subject.obstacles_hit, subject.obstacles_passed = 0, 0, 0
    subject.obstacle_clearance, subject.vru_clearance, subject.lane_change_gap = math.inf, math.inf, math.inf
    subject.severity, subject.speed_near_vru = math.nan, math.nan
    for pose in poses:
        pose.ttc, pose.leader_gap, pose.leader_speed = math.inf, math.inf, math.nan


@jit
def meet_traffic(
    subjects: np.ndarray,
    chosen: np.ndarray,
    poses: np.ndarray,
    bodies: np.ndarray,
    log: np.ndarray,
    world: np.ndarray,
    limits: np.ndarray,
    hits: np.ndarray,
) -> int:
    count = 0
    for s in chosen:
        _clear(subjects[s], poses[subjects[s].first : subjects[s].first + subjects[s].count])
    for index in range(len(world)):
        other = bodies[index]
        parked = other.kind != PEDESTRIAN and other.kind != CYCLIST and _is_parked(log[index])
        for s in chosen:
            subject = subjects[s]
            if subject.agent == index:
                continue
            body, human = bodies[subject.agent], subjects[subject.human]
            own = poses[subject.first : subject.first + subject.count]
            route = poses[human.first : human.first + human.count]
            row, kind, level = _meet(subject, own, body, other, world[index], index, parked, limits[0])
            hit = row >= 0
            if hit:
                entry = hits[count]
                entry.subject, entry.step, entry.other = s, own[row].step, index
                entry.collision_type, entry.at_fault = kind, _is_at_fault(own[row], kind)
                count += 1
            if parked and not subject.probe and _squeezes_past(route, body, other, log[index], limits[0]):
                subject.obstacles += 1
                subject.obstacles_hit += hit
                subject.obstacles_passed += level and not hit
    return count
