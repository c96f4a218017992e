"""The careful driver: it keeps to the human's log, but brakes for what it saw a reaction time ago."""

import math

import numpy as np

from roadtest.kernels.maps import FAR
from roadtest.kernels.numba.dynamics import OTHER_LEVEL, logged, replay
from roadtest.kernels.numba.geometry import norm
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.numba.traffic import follow_path, to_meet_log
from roadtest.kernels.world import BY_IDM, BY_LOG, REACTION_FRAMES, World

FIRM_BRAKING = f32(3)  # it lets a hazard come nearer until it needs this much
EMERGENCY_BRAKING = f32(7.5)
CATCHING_UP = f32(2.5)  # m/s², once it is behind the human
HURRY = f32(3)  # m/s above the human's speed, likewise
ROOM_LEFT = f32(0.5)  # metres that it stops short
MOST_FORESIGHT = 64
PLAN_ROOM = 5 * MOST_FORESIGHT  # for each frame: x, y, cos, sin and arc
GLANCE = 3  # frames over which it judges whether another is braking
NEVER = f32(np.inf)


@inline
def _plan_places(world: World, scene: Record, index: int, places: np.ndarray) -> int:
    """Where it will be in each of the next frames, if nothing is in its way."""
    actor, dt = world.actors[scene.first_actor + index], world.rules[0].dt
    speed, t = abs(actor.speed), actor.cursor
    seconds = f32(1) + speed / (f32(2) * FIRM_BRAKING)
    count = min(int(seconds / dt) + REACTION_FRAMES, MOST_FORESIGHT)
    for k in range(count):
        ahead = f32(k + 1) * dt
        due = logged(world, scene, index, min(scene.clock + k + 1, scene.frames - 1))
        arc = min(actor.arc + ahead * (speed + f32(0.5) * CATCHING_UP * ahead), due.arc)
        while t < scene.frames and (
            logged(world, scene, index, t).valid == 0 or logged(world, scene, index, t).arc < arc
        ):
            t += 1
        if t == scene.frames or (k > 0 and arc == places[5 * k - 1] and scene.clock + k + 1 >= scene.frames):
            return k
        frame, place = logged(world, scene, index, t), places[5 * k : 5 * k + 5]
        cos, sin, short_by = math.cos(frame.heading), math.sin(frame.heading), frame.arc - arc
        place[0], place[1] = frame.x - short_by * cos, frame.y - short_by * sin
        place[2], place[3], place[4] = cos, sin, arc
    return count


@inline
def _boxes_meet(actor: Record, place: np.ndarray, other: Record, x: float, y: float) -> bool:
    dx, dy, own_cos, own_sin = x - place[0], y - place[1], place[2], place[3]
    cos, sin = abs(other.cos * own_cos + other.sin * own_sin), abs(other.sin * own_cos - other.cos * own_sin)
    length, width, other_length, other_width = (
        actor.true_length,
        actor.true_width,
        other.true_length,
        other.true_width,
    )
    return (
        f32(2) * abs(dx * own_cos + dy * own_sin) < length + other_length * cos + other_width * sin
        and f32(2) * abs(dy * own_cos - dx * own_sin) < width + other_length * sin + other_width * cos
        and f32(2) * abs(dx * other.cos + dy * other.sin) < other_length + length * cos + width * sin
        and f32(2) * abs(dy * other.cos - dx * other.sin) < other_width + length * sin + width * cos
    )


@inline
def _seen_braking(world: World, scene: Record, index: int) -> float:
    other = world.actors[scene.first_actor + index]
    if other.motion != BY_LOG:
        return max(-other.acceleration, f32(0)) if other.motion == BY_IDM else f32(0)
    if scene.clock < GLANCE or scene.clock >= scene.frames:
        return f32(0)
    before = logged(world, scene, index, scene.clock - GLANCE)
    lost = norm(before.vx, before.vy) - abs(other.speed)
    return max(lost / (f32(GLANCE) * world.rules[0].dt), f32(0)) if before.valid != 0 else f32(0)


@inline
def _clear_until(world: World, scene: Record, index: int, k: int, places: np.ndarray, count: int) -> float:
    """The last of the planned places that is clear of the other, if that goes straight on; or infinity."""
    actor, other = world.actors[scene.first_actor + index], world.actors[scene.first_actor + k]
    speed, braking, clear = max(abs(other.speed), f32(0.01)), _seen_braking(world, scene, k), actor.arc
    for n in range(count):
        seconds = min(f32(n + 1) * world.rules[0].dt, speed / max(braking, f32(0.001)))
        gone = seconds * (f32(1) - f32(0.5) * braking * seconds / speed)
        place = places[5 * n : 5 * n + 5]
        if _boxes_meet(actor, place, other, other.x + other.vx * gone, other.y + other.vy * gone):
            return clear
        clear = place[4]
    return NEVER


@jit
def _hazard(world: World, scene: Record, index: int) -> float:
    """The arc at which it should stop, for all that it sees now; or infinity."""
    actors = world.actors[scene.first_actor : scene.first_actor + scene.actors]
    actor, places = actors[index], stack(PLAN_ROOM, np.float32)
    count, nearest = _plan_places(world, scene, index, places), NEVER
    seconds = f32(count) * world.rules[0].dt
    for k in range(len(actors) if count > 0 else 0):
        other = actors[k]
        dx, dy = other.x - actor.x, other.y - actor.y
        distance, reach = norm(dx, dy), places[5 * count - 1] - actor.arc + abs(other.speed) * seconds
        if k == index or other.untouchable or distance > reach + actor.true_length + other.true_length:
            continue
        if dx * actor.cos + dy * actor.sin <= 0:  # braking does not help against those behind
            continue
        if k >= scene.agents and abs(other.z - actor.z) > OTHER_LEVEL + f32(0.1) * distance:
            continue
        nearest = min(nearest, _clear_until(world, scene, index, k, places, count))
    return nearest - ROOM_LEFT


@jit
def plan_carefully(world: World, scene: Record, index: int) -> None:
    """Choose its acceleration, before anything moves. Infinity means that it goes on as the human did."""
    agent, dt = world.agents[scene.first_agent + index], world.rules[0].dt
    actor, slot = world.actors[agent.actor], agent.steps % REACTION_FRAMES
    room = (NEVER if agent.steps < REACTION_FRAMES else agent.hazards[slot]) - actor.arc
    agent.hazards[slot] = NEVER if actor.x == FAR else _hazard(world, scene, index)

    speed = abs(actor.speed)
    needed = speed * speed / (f32(2) * max(room, f32(0.001)))
    due = logged(world, scene, index, min(scene.clock, scene.frames - 1))
    if needed > FIRM_BRAKING:
        actor.acceleration = -min(needed, EMERGENCY_BRAKING)
    elif actor.arc >= due.arc and abs(speed - norm(due.vx, due.vy)) <= EMERGENCY_BRAKING * dt:
        actor.acceleration = NEVER
    else:
        passed = logged(world, scene, index, actor.cursor)
        safe = math.sqrt(f32(2) * FIRM_BRAKING * max(room - speed * dt, f32(0)))
        fastest = min(safe, norm(passed.vx, passed.vy) + HURRY)
        wanted = min((fastest - speed) / dt, to_meet_log(world, scene, index, CATCHING_UP))
        actor.acceleration = max(wanted, -EMERGENCY_BRAKING)


@jit
def drive_carefully(world: World, scene: Record, index: int) -> None:
    actor = world.actors[scene.first_actor + index]
    if actor.acceleration == NEVER:
        replay(world, scene, index, True)
        actor.cursor = min(scene.clock, scene.frames - 1)
        actor.arc = logged(world, scene, index, actor.cursor).arc
    else:
        follow_path(world, scene, index)
