"""Vehicles that keep to their logged paths, at a speed set by the Intelligent Driver Model."""

import math

import numpy as np

from roadtest.kernels.maps import FAR
from roadtest.kernels.numba.dynamics import OTHER_LEVEL, logged, place
from roadtest.kernels.numba.geometry import clamp, norm, set_velocity, turn_to
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.world import BY_IDM, BY_LOG, World

# nuPlan's values for traffic, in metres and seconds; the hardest braking is ours.
STANDING_GAP, HEADWAY, MOST_ACCELERATION, EASY_BRAKING = f32(1), f32(1.5), f32(1), f32(2)
HARDEST_BRAKING = f32(6)
STRAYED = f32(0.5)  # an agent this far from its logged position is no longer the one that the traffic met
PATH_POINTS = 512  # a metre or more apart, which is enough to stop from 40 m/s
FORESIGHT = 30  # frames of its log that a vehicle which is behind looks ahead
OVERLAP = f32(0.02)  # it aims this far past its log, or it would close in for ever


@inline
def _trace_path(world: World, scene: Record, index: int, reach: float, xs: np.ndarray, ys: np.ndarray) -> int:
    """The path ahead, as points at least a metre apart: a standing car's log only jitters."""
    actor = world.actors[scene.first_actor + index]
    xs[0], ys[0], count, heading = actor.x, actor.y, 1, actor.heading
    for t in range(actor.cursor + 1, scene.frames):
        frame = logged(world, scene, index, t)
        if frame.valid != 0 and norm(frame.x - xs[count - 1], frame.y - ys[count - 1]) >= 1:
            xs[count], ys[count], count, heading = frame.x, frame.y, count + 1, frame.heading
            if frame.arc - actor.arc > reach or count == PATH_POINTS:
                return count
    beyond = f32(0.5) * actor.true_length + f32(1) + STANDING_GAP  # the bonnet goes further than the centre
    xs[count] = xs[count - 1] + beyond * math.cos(heading)
    ys[count] = ys[count - 1] + beyond * math.sin(heading)
    return count + 1


@inline
def _gap_to(actor: Record, other: Record, xs: np.ndarray, ys: np.ndarray) -> tuple[float, float]:
    """How far along the path the other's box blocks it (or infinity), and its speed along the path there."""
    travelled = f32(0)
    for k in range(len(xs) - 1):
        length = norm(xs[k + 1] - xs[k], ys[k + 1] - ys[k])
        ux, uy = (xs[k + 1] - xs[k]) / length, (ys[k + 1] - ys[k]) / length
        dx, dy = other.x - xs[k], other.y - ys[k]
        along, across = dx * ux + dy * uy, dy * ux - dx * uy
        cos, sin = abs(other.cos * ux + other.sin * uy), abs(other.sin * ux - other.cos * uy)
        half_along = f32(0.5) * (other.true_length * cos + other.true_width * sin)
        half_across = f32(0.5) * (other.true_length * sin + other.true_width * cos + actor.true_width)
        if abs(across) < half_across and -half_along < along < length + half_along and travelled + along > 0:
            gap = travelled + along - half_along - f32(0.5) * actor.true_length
            return gap, other.vx * ux + other.vy * uy
        travelled += length
    return f32(np.inf), f32(0)


@jit
def _leader(world: World, scene: Record, index: int, only_strays: bool) -> tuple[float, float]:
    """The gap to the nearest box on the actor's path, and that box's speed."""
    actors = world.actors[scene.first_actor : scene.first_actor + scene.actors]
    actor, speed = actors[index], abs(actors[index].speed)
    reach = f32(10) + actor.true_length + speed * HEADWAY + speed * speed / (f32(2) * EASY_BRAKING)
    xs = stack(PATH_POINTS, np.float32)
    ys = stack(PATH_POINTS, np.float32)
    count, nearest = 0, (f32(np.inf), f32(0))
    for k in range(len(actors)):
        other = actors[k]
        if k == index or other.untouchable or (only_strays and not other.strayed):
            continue
        distance = norm(other.x - actor.x, other.y - actor.y)
        if distance > reach + other.true_length:
            continue
        if k >= scene.agents and abs(other.z - actor.z) > OTHER_LEVEL + f32(0.1) * distance:
            continue
        if count == 0:
            count = _trace_path(world, scene, index, reach, xs, ys)
        found = _gap_to(actor, other, xs[:count], ys[:count])
        if found[0] < nearest[0]:
            nearest = found
    return nearest


@inline
def _gap_to_light(world: World, scene: Record, index: int) -> float:
    """From an agent's front to the nearest line at which it must stop and still can; or infinity."""
    agent, actor = world.agents[scene.first_agent + index], world.actors[scene.first_actor + index]
    nearest = f32(np.inf)
    for k in range(agent.first_stop_line, agent.first_stop_line + agent.stop_lines):
        line = world.stop_lines[k]
        room = line.arc - actor.arc
        if (
            line.start <= scene.clock < line.end
            and actor.speed * actor.speed < f32(2) * line.most_braking * room
        ):
            nearest = min(nearest, room - f32(0.5) * actor.true_length)
    return nearest


@inline
def _crowding(speed: float, gap: float, lead_speed: float) -> float:
    closing = speed * (speed - lead_speed) / (f32(2) * math.sqrt(MOST_ACCELERATION * EASY_BRAKING))
    return (STANDING_GAP + max(speed * HEADWAY + closing, f32(0))) / max(gap, f32(0.1))


@inline
def to_meet_log(world: World, scene: Record, index: int, most: float) -> float:
    """The highest steady acceleration that keeps it behind its log, and so meets that at the log's speed."""
    actor, dt = world.actors[scene.first_actor + index], world.rules[0].dt
    for steps in range(1, min(FORESIGHT + 1, scene.frames - scene.clock)):
        frame, seconds = logged(world, scene, index, scene.clock + steps), f32(steps) * dt
        if frame.valid != 0:
            room = frame.arc + OVERLAP - actor.arc - abs(actor.speed) * seconds
            most = min(most, f32(2) * room / (seconds * (seconds + dt)))
    return most


@jit
def plan_speeds(world: World, scene: Record) -> None:
    """Choose every IDM acceleration from the world as it stands, before anything moves."""
    t = min(scene.clock, scene.frames - 1)
    for index in range(scene.actors):
        actor, frame = world.actors[scene.first_actor + index], logged(world, scene, index, t)
        if index < scene.agents:
            actor.strayed = actor.x != FAR and (
                frame.valid == 0 or norm(actor.x - frame.x, actor.y - frame.y) > STRAYED
            )
        else:
            actor.strayed = actor.motion == BY_IDM
    for index in range(scene.actors):
        actor, frame = world.actors[scene.first_actor + index], logged(world, scene, index, t)
        watching = world.rules[0].reactive and index >= scene.agents and actor.may_react
        if actor.x == FAR or not (watching or actor.motion == BY_IDM):
            continue
        if actor.motion == BY_LOG:
            actor.cursor, actor.arc = t, frame.arc
            if _leader(world, scene, index, True)[0] == np.inf:
                continue
            actor.motion = BY_IDM
            if actor.left_log < 0:
                actor.left_log = scene.clock + 1
        gap, lead_speed = _leader(world, scene, index, False)
        speed = abs(actor.speed)
        crowding = _crowding(speed, gap, lead_speed)
        if index < scene.agents:
            crowding = max(crowding, _crowding(speed, _gap_to_light(world, scene, index), f32(0)))
        haste = speed / max(actor.peak_speed, f32(0.1))
        wanted = MOST_ACCELERATION * (f32(1) - haste * haste * haste * haste - crowding * crowding)
        if watching and actor.arc < frame.arc:
            wanted = min(wanted, to_meet_log(world, scene, index, MOST_ACCELERATION))
        actor.acceleration = clamp(wanted, -HARDEST_BRAKING, MOST_ACCELERATION)


@inline
def _join_log(actor: Record, due: Record, clock: int, dt: float) -> None:
    """It replays again once the log's speed is within its reach. Until then it only keeps level."""
    before, reach = actor.speed, HARDEST_BRAKING * dt
    place(actor, due, True)
    if abs(actor.speed - before) <= reach:
        actor.motion = BY_LOG
        return
    speed = clamp(actor.speed, before - reach, before + reach)
    set_velocity(actor, speed * actor.cos, speed * actor.sin)
    actor.cursor, actor.arc = clock, due.arc


@jit
def follow_path(world: World, scene: Record, index: int) -> None:
    actor, dt, is_traffic = world.actors[scene.first_actor + index], world.rules[0].dt, index >= scene.agents
    if actor.x == FAR:
        return
    speed = max(abs(actor.speed) + actor.acceleration * dt, f32(0))
    actor.arc += speed * dt
    if is_traffic and scene.clock < scene.frames:
        # Traffic never gets ahead of its log, which knows of red lights and right of way.
        due = logged(world, scene, index, scene.clock)
        if due.valid != 0 and actor.arc >= due.arc:
            _join_log(actor, due, scene.clock, dt)
            return
    for t in range(actor.cursor + 1, scene.frames):
        start, end = logged(world, scene, index, actor.cursor), logged(world, scene, index, t)
        if end.valid == 0:
            continue
        if end.arc <= actor.arc:
            actor.cursor = t
            continue
        share, turn = (actor.arc - start.arc) / (end.arc - start.arc), end.heading - start.heading
        actor.x, actor.y = start.x + share * (end.x - start.x), start.y + share * (end.y - start.y)
        actor.z = start.z + share * (end.z - start.z)
        turn_to(actor, start.heading + share * math.atan2(math.sin(turn), math.cos(turn)))
        if end.vx * actor.cos + end.vy * actor.sin < f32(-0.5):
            speed = -speed
        set_velocity(actor, speed * actor.cos, speed * actor.sin)
        return
    place(actor, logged(world, scene, index, actor.cursor), False)  # the path has run out
    set_velocity(actor, f32(0), f32(0))
    if is_traffic:
        actor.x, actor.y, actor.motion = FAR, FAR, BY_LOG
