"""What a policy sees: itself, its partners and the road, in its own frame.

drive-3.0 has one more column in each row, for height, which shifts the columns after it.
"""

import math

import numpy as np

from roadtest.kernels.maps import LANE
from roadtest.kernels.numba.geometry import PI, cell_of, clamp, norm
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.world import MOST_PARTNERS, World

PER_SPEED, PER_WIDTH, PER_LENGTH, PER_SEGMENT = f32(1 / 100), f32(1 / 15), f32(1 / 30), f32(1 / 100)
PER_GOAL = f32(0.005)
PARTNER_ROOM = MOST_PARTNERS + 1  # the last slot takes whoever falls off the end


@inline
def _clear(values: np.ndarray) -> None:
    for k in range(len(values)):
        values[k] = 0


@inline
def _observe_ego(rules: Record, actor: Record, agent: Record, out: np.ndarray) -> None:
    dx, dy = agent.goal[0] - actor.x, agent.goal[1] - actor.y
    out[0] = (dx * actor.cos + dy * actor.sin) * PER_GOAL
    out[1] = (dy * actor.cos - dx * actor.sin) * PER_GOAL
    k = 2
    if rules.version == 3:
        out[2], k = (agent.goal[2] - actor.z) * PER_GOAL, 3
    out[k] = actor.speed * PER_SPEED
    out[k + 1], out[k + 2] = actor.width * PER_WIDTH, actor.length * PER_LENGTH
    out[k + 3] = agent.contact != 0
    k += 4
    if rules.jerk:
        out[k], out[k + 2] = agent.steering / PI, agent.a_lat / f32(4)
        out[k + 1] = agent.a_long / (f32(15) if agent.a_long < 0 else f32(4))
        k += 3
    out[k] = agent.respawns > 0
    if rules.version == 3:
        out[k + 1] = max(rules.min_goal_speed, f32(0)) * PER_SPEED
        out[k + 2] = max(rules.max_goal_speed, f32(0)) * PER_SPEED
        out[k + 3] = 0.2  # a speed limit of 20 m/s
        out[k + 4], out[k + 5] = clamp(agent.lane_offset / f32(4), f32(-1), f32(1)), agent.lane_cos
        for c in range(16 * rules.conditioning):
            out[k + 6 + c] = rules.observed_coefficients[c]


@inline
def _choose_partners(rules: Record, actors: np.ndarray, index: int, chosen: np.ndarray, z: int) -> int:
    """Fill `chosen`, in actor order or nearest first. Returns how many were in range."""
    actor, limit, found = actors[index], rules.partner_obs_radius * rules.partner_obs_radius, 0
    distances = stack(PARTNER_ROOM, np.float32)
    if actor.unseen and not rules.full:  # a ghost
        return 0
    for k in range(len(actors)):
        other = actors[k]
        dx, dy, dz = other.x - actor.x, other.y - actor.y, other.z - actor.z
        squared = dx * dx + dy * dy + dz * dz if z else dx * dx + dy * dy
        if squared <= limit and k != index and not other.unseen:
            slot = min(found, rules.partners)
            while rules.nearest_partners and slot > 0 and distances[slot - 1] > squared:
                distances[slot], chosen[slot] = distances[slot - 1], chosen[slot - 1]
                slot -= 1
            distances[slot], chosen[slot], found = squared, k, found + 1
    return found


@inline
def _observe_partners(rules: Record, actors: np.ndarray, index: int, out: np.ndarray, z: int) -> float:
    """Returns the share of the partners in range that got a row."""
    chosen = stack(PARTNER_ROOM, np.uint32)
    found = _choose_partners(rules, actors, index, chosen, z)
    actor, count, scale = actors[index], min(found, rules.partners), rules.partner_obs_norm
    x, y, cos, sin = actor.x, actor.y, actor.cos, actor.sin
    for k in range(count):
        other, at = actors[chosen[k]], k * (7 + z)
        dx, dy, speed = other.x - x, other.y - y, other.speed
        out[at], out[at + 1] = (dx * cos + dy * sin) * scale, (dy * cos - dx * sin) * scale
        if z:
            out[at + 2] = (other.z - actor.z) * scale
            ux, uy = other.vx - actor.vx, other.vy - actor.vy
            speed = math.copysign(norm(ux, uy), ux * other.cos + uy * other.sin)
        out[at + z + 2], out[at + z + 3] = other.width * PER_WIDTH, other.length * PER_LENGTH
        out[at + z + 4] = other.cos * cos + other.sin * sin
        out[at + z + 5] = other.sin * cos - other.cos * sin
        out[at + z + 6] = speed * PER_SPEED
    _clear(out[count * (7 + z) :])
    return f32(count) / f32(found) if found else f32(1)


@inline
def _update_view(world: World, scene: Record, agent: Record, view: np.ndarray, z: int) -> None:
    """List the first segments of the spiral around a cell. The list holds until the agent changes cell."""
    column, row = cell_of(scene, world.actors[agent.actor].x, world.actors[agent.actor].y)
    cell = row * scene.columns + column if column >= 0 else -1
    if cell == agent.view_cell:
        return
    count, total, columns, rows, first_cell = 0, 0, scene.columns, scene.rows, scene.first_cell
    for k in range(len(world.spiral) if cell >= 0 else 0):
        c, r = column + world.spiral[k, 0], row + world.spiral[k, 1]
        if 0 <= c < columns and 0 <= r < rows:
            at = first_cell + r * columns + c
            first, end = world.cells[np.uint64(at)], world.cells[np.uint64(at + 1)]
            total += end - first
            for s in range(first, min(end, first + len(view) - count)):
                view[np.uint64(count)] = s
                count += 1
            if count == len(view) and not z:
                break
    agent.view_cell, agent.view_count, agent.view_total = cell, count, total


@inline
def _observe_roads(
    segments: np.ndarray, view: np.ndarray, actor: Record, scale: float, out: np.ndarray, z: int
) -> None:
    x, y, cos, sin = actor.x, actor.y, actor.cos, actor.sin
    far_cos, far_sin = cos * scale, sin * scale
    for k in range(len(view)):
        segment, at = segments[np.uint32(view[k])], k * (7 + z)
        dx, dy, ux, uy = segment.mid_x - x, segment.mid_y - y, segment.dir_x, segment.dir_y
        out[at], out[at + 1] = dx * far_cos + dy * far_sin, dy * far_cos - dx * far_sin
        if z:
            out[at + 2] = (segment.mid_z - actor.z) * scale
        out[at + z + 2], out[at + z + 3] = segment.half_length * PER_SEGMENT, 0.001
        out[at + z + 4], out[at + z + 5] = ux * cos + uy * sin, uy * cos - ux * sin
        out[at + z + 6] = segment.kind - LANE
    _clear(out[len(view) * (7 + z) :])


@jit
def _tally_view(world: World, agent: Record, view: np.ndarray, partner_share: float) -> None:
    """drive-3.0 reports how much of its surroundings an agent was shown."""
    actor, reach = world.actors[agent.actor], f32(0)
    for s in view:
        segment = world.segments[s]
        dx, dy, dz = segment.mid_x - actor.x, segment.mid_y - actor.y, segment.mid_z - actor.z
        reach = max(reach, dx * dx + dy * dy + dz * dz)
    agent.observations += 1
    agent.reach_sum += math.sqrt(reach)
    agent.road_coverage_sum += f32(len(view)) / f32(agent.view_total) if agent.view_total else f32(1)
    agent.partner_coverage_sum += partner_share


@inline
def _observe_one(world: World, index: int, out: np.ndarray, z: int) -> None:
    rules, agent = world.rules[0], world.agents[index]
    scene, actor = world.scenes[agent.scene], world.actors[agent.actor]
    actors = world.actors[scene.first_actor : scene.first_actor + scene.actors]
    roads_at = rules.ego_size + rules.partners * (7 + z)
    _observe_ego(rules, actor, agent, out)
    share = _observe_partners(rules, actors, index - scene.first_agent, out[rules.ego_size : roads_at], z)
    _update_view(world, scene, agent, world.views[index], z)
    view = world.views[index, : agent.view_count]
    _observe_roads(world.segments, view, actor, rules.road_obs_norm, out[roads_at:], z)
    if z and not scene.done and agent.observations <= agent.steps:  # once a step, however often it is asked
        _tally_view(world, agent, view, share)


@jit
def observe(world: World, agents: np.ndarray, observations: np.ndarray) -> None:
    for k in range(len(agents)):
        if world.rules[0].version == 2:  # a constant `z` lets the compiler drop its branches
            _observe_one(world, agents[k], observations[k], 0)
        else:
            _observe_one(world, agents[k], observations[k], 1)
