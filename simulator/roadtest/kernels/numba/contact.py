"""The contact flag that a policy sees, and the lane that it is in."""

import math

import numpy as np

from roadtest.kernels.maps import FAR
from roadtest.kernels.numba.dynamics import OTHER_LEVEL
from roadtest.kernels.numba.geometry import (
    LANE_RANGE,
    MOST_SEGMENTS,
    OF_EDGE,
    PI,
    box_crosses,
    boxes_overlap,
    cell_of,
    direction_at,
    norm,
    offset_from,
    set_velocity,
    strip,
    wrap,
)
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.tracks import COLLISION, NO_CONTACT, OFFROAD
from roadtest.kernels.world import REMOVE, STOP, World

CONTACT_RANGE = np.float32(15)
LANES_REMEMBERED = 64


@inline
def _crosses_edge_v2(world: World, scene: Record, actor: Record) -> bool:
    column, row = cell_of(scene, actor.x, actor.y)
    if column < 0:
        return False
    x, y, reach, budget = (
        actor.x,
        actor.y,
        f32(0.5) * norm(actor.length, actor.width) + f32(0.01),
        MOST_SEGMENTS,
    )
    for r in range(row - 2, row + 3):
        first, end = strip(world.cells, scene, column, r, 2)
        end = min(end, first + budget)
        budget -= end - first
        for s in range(first, end):
            segment = world.segments[np.uint64(s)]
            side = (y - segment.mid_y) * segment.dir_x - (x - segment.mid_x) * segment.dir_y
            # One branch that is rarely taken costs less than two that cannot be predicted.
            if abs(side) + (OF_EDGE - segment.kind) * reach < reach and box_crosses(actor, segment):
                return True
    return False


@jit
def _lane_pose(vertices: np.ndarray, actor: Record) -> tuple[float, float]:
    """The offset to the right of a whole lane (infinite if too far), and the heading relative to it."""
    nearest, least, side = 0, f32(np.inf), f32(0)
    for k in range(len(vertices) - 1):
        a, b = vertices[k], vertices[k + 1]
        dx, dy = offset_from(actor.x, actor.y, a.x, a.y, b.x, b.y)
        if dx * dx + dy * dy < least:
            nearest, least, side = k, dx * dx + dy * dy, dx * (b.y - a.y) - dy * (b.x - a.x)
    offset = math.copysign(math.sqrt(least), side)
    if abs(offset) > f32(3) * actor.width:
        return f32(np.inf), f32(0)
    direction, total = f32(0), f32(0)
    for k in range(max(nearest - 1, 0), min(nearest + 2, len(vertices) - 1)):
        weight = f32(2) if k == nearest else f32(1)
        total += weight
        direction += wrap(direction_at(vertices, k) - direction) * weight / total
    return offset, wrap(actor.heading - direction)


@jit
def _scan_roads_v3(world: World, scene: Record, actor: Record, agent: Record) -> bool:
    """Set the agent's lane, and say whether it crosses an edge."""
    column, row = cell_of(scene, actor.x, actor.y)
    current, best_cost, crossed = agent.lane, f32(np.inf), False
    agent.lane, agent.lane_offset, agent.lane_cos = -1, LANE_RANGE, 0
    tried = stack(LANES_REMEMBERED, np.int32)  # trying a lane twice would only cost time
    for k in range(LANES_REMEMBERED):
        tried[k] = -1
    for r in range(row - 2, row + 3):
        if column < 0 or crossed:
            break
        first, end = strip(world.cells, scene, column, r, 2)
        for segment in world.segments[first:end]:
            if segment.kind == OF_EDGE:
                crossed = abs(segment.z0 - actor.z) <= OTHER_LEVEL and box_crosses(actor, segment)
                if crossed:
                    break
                continue
            if tried[segment.lane % LANES_REMEMBERED] == segment.lane:
                continue
            tried[segment.lane % LANES_REMEMBERED] = segment.lane
            run = world.lanes[scene.first_lane + segment.lane]
            start = scene.first_vertex + run.first
            offset, angle = _lane_pose(world.vertices[start : start + run.count], actor)
            cost = f32(0.6) * abs(offset) / LANE_RANGE + f32(0.4) * abs(angle) / PI
            if current >= 0 and segment.lane != current:
                cost += f32(0.05)
            if cost < best_cost:
                best_cost = cost
                agent.lane, agent.lane_offset, agent.lane_cos = segment.lane, offset, math.cos(angle)
    return crossed


@inline
def _other_party(actors: np.ndarray, index: int, use_z: bool) -> int:
    actor = actors[index]
    if actor.untouchable or actor.x == FAR:
        return -1
    for k in range(len(actors)):
        other = actors[k]
        dx, dy = other.x - actor.x, other.y - actor.y
        if dx * dx + dy * dy > CONTACT_RANGE * CONTACT_RANGE or k == index or other.untouchable:
            continue
        if use_z and abs(other.z - actor.z) > f32(0.5) * (other.height + actor.height):
            continue
        if boxes_overlap(actor, other):
            return k
    return -1


@jit
def find_contact(world: World, scene: Record, index: int) -> int:
    """Set an agent's contact and lane values. Returns the other party of a collision, or -1."""
    actors = world.actors[scene.first_actor : scene.first_actor + scene.actors]
    actor, agent, version = actors[index], world.agents[scene.first_agent + index], world.rules[0].version
    if version == 2:
        crossed = _crosses_edge_v2(world, scene, actor)
    else:
        crossed = _scan_roads_v3(world, scene, actor, agent)
    other = _other_party(actors, index, version == 3)
    agent.contact = COLLISION if other >= 0 else OFFROAD if crossed else NO_CONTACT
    return other


@inline
def _remove(world: World, scene: Record, index: int) -> None:
    actor = world.actors[scene.first_actor + index]
    actor.x, actor.y = FAR, FAR
    if index < scene.agents:
        world.agents[scene.first_agent + index].removed = True
    elif actor.left_log < 0:
        actor.left_log = scene.clock + 1


@inline
def suffer_contact(world: World, scene: Record, index: int, other: int) -> None:
    rules, agent = world.rules[0], world.agents[scene.first_agent + index]
    if agent.contact == NO_CONTACT:
        return
    behaviour = rules.collision_behavior if agent.contact == COLLISION else rules.offroad_behavior
    if behaviour == STOP:
        agent.stopped = True
        set_velocity(world.actors[agent.actor], f32(0), f32(0))
    elif behaviour == REMOVE:
        _remove(world, scene, index)
        if other >= 0:
            _remove(world, scene, other)
