"""How actors move: by the two vehicle models, or along their logs."""

import math

import numpy as np

from roadtest.kernels.maps import FAR
from roadtest.kernels.numba.geometry import cell_of, clamp, set_velocity, strip, turn_to, wrap
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.world import World

OTHER_LEVEL = np.float32(4)  # a road this far above or below is a bridge or a tunnel
HEIGHT_SAMPLES = 30
HEIGHT_ROOM = HEIGHT_SAMPLES + 1


@inline
def logged(world: World, scene: Record, actor: int, t: int) -> Record:
    return world.frames[scene.first_frame + t * scene.actors + actor]


@inline
def place(actor: Record, frame: Record, with_velocity: bool) -> None:
    actor.x, actor.y, actor.z = frame.x, frame.y, frame.z
    turn_to(actor, frame.heading)
    if with_velocity:
        set_velocity(actor, frame.vx, frame.vy)


@inline
def replay(world: World, scene: Record, index: int, with_velocity: bool) -> None:
    actor = world.actors[scene.first_actor + index]
    if actor.x == FAR and not world.rules[0].as_recorded:
        return
    if scene.clock < scene.frames and logged(world, scene, index, scene.clock).valid != 0:
        place(actor, logged(world, scene, index, scene.clock), with_velocity)
    elif actor.x != FAR:
        actor.x, actor.y, actor.heading, actor.cos, actor.sin = FAR, FAR, f32(0), f32(1), f32(0)
        set_velocity(actor, actor.vx, actor.vy)


@inline
def move_classic(actor: Record, acceleration: float, steering: float, dt: float) -> None:
    speed = clamp(actor.speed + acceleration * dt, f32(-100), f32(100))
    tangent = math.tan(steering)
    slip = f32(math.tanh(0.5 * tangent))  # tanh, not atan, and in float64: checkpoints were trained on it
    vx, vy = speed * math.cos(actor.heading + slip), speed * math.sin(actor.heading + slip)
    actor.x += vx * dt
    actor.y += vy * dt
    turn_to(actor, actor.heading + speed * math.cos(slip) * tangent / actor.length * dt)
    set_velocity(actor, vx, vy)


@inline
def _stop_at_zero(old: float, new: float, low: float, high: float) -> float:
    return f32(0) if old * new < 0 else clamp(new, low, high)


@jit
def move_jerk(actor: Record, agent: Record, rules: Record, along: float, across: float) -> None:
    dt, tiny, wheelbase = rules.dt, f32(1e-5), f32(0.6) * actor.length
    a_long = _stop_at_zero(agent.a_long, agent.a_long + along * dt, f32(-5), f32(2.5))
    wanted_lat = _stop_at_zero(agent.a_lat, agent.a_lat + across * dt, f32(-4), f32(4))
    speed = _stop_at_zero(
        actor.speed, actor.speed + f32(0.5) * (a_long + agent.a_long) * dt, f32(-2), f32(20)
    )

    wanted = wanted_lat / max(speed * speed, tiny)
    if rules.version == 2:
        wanted = math.copysign(max(abs(wanted), tiny), wanted)
    change = clamp(math.atan(wanted * wheelbase) - agent.steering, f32(-0.6) * dt, f32(0.6) * dt)
    agent.steering = clamp(agent.steering + change, f32(-0.55), f32(0.55))
    curvature = math.tan(agent.steering) / wheelbase
    a_lat = speed * speed * curvature

    distance = f32(0.5) * (speed + actor.speed) * dt
    turn = distance * curvature
    forward, left = distance, f32(0)
    if abs(curvature) >= tiny and abs(turn) >= tiny:
        forward, left = math.sin(turn) / curvature, (f32(1) - math.cos(turn)) / curvature
    actor.x += forward * actor.cos - left * actor.sin
    actor.y += forward * actor.sin + left * actor.cos
    turn_to(actor, wrap(actor.heading + turn))
    set_velocity(actor, speed * actor.cos, speed * actor.sin)

    agent.jolted = max(abs(a_long - agent.a_long), abs(a_lat - agent.a_lat)) / dt > 5
    agent.a_long, agent.a_lat = a_long, a_lat
    agent.leg_length += abs(distance)
    agent.path_length += abs(distance)


@jit
def follow_height(cells: np.ndarray, segments: np.ndarray, scene: Record, actor: Record) -> None:
    """drive-3.0: take the mean height of the nearby segments that are closest in height."""
    column, row = cell_of(scene, actor.x, actor.y)
    if column < 0:
        return
    rises, count = stack(HEIGHT_ROOM, np.float32), 0
    for r in range(row - 1, row + 2):
        first, end = strip(cells, scene, column, r, 1)
        for segment in segments[first:end]:
            rise, slot = segment.z0 - actor.z, count
            if abs(rise) < OTHER_LEVEL:
                while slot > 0 and abs(rises[slot - 1]) > abs(rise):
                    rises[slot] = rises[slot - 1]
                    slot -= 1
                rises[slot], count = rise, min(count + 1, HEIGHT_SAMPLES)
    total = f32(0)
    for k in range(count):
        total += rises[k]
    actor.z += total / f32(max(count, 1))
