"""What a policy sees: itself, its partners and the road, in its own frame.

drive-3.0 has one more column in each row, for height: `z` is 1 for it, and 0 for drive-2.0.
"""

import math
from typing import Any

import numpy as np

from roadtest.kernels.numba import vectors as v
from roadtest.kernels.numba.geometry import PI, clamp, norm
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.numba.neighbours import PARTNER_ROOM, choose_partners, update_view
from roadtest.kernels.numba.vectors import LANES
from roadtest.kernels.world import World

PER_SPEED, PER_WIDTH, PER_LENGTH, PER_SEGMENT = f32(1 / 100), f32(1 / 15), f32(1 / 30), f32(1 / 100)
PER_GOAL = f32(0.005)
PARTNER_SIZES = PER_WIDTH, PER_LENGTH, f32(0), PER_SPEED
ROAD_SIZES = PER_SEGMENT, f32(0), f32(0.001), f32(1)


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
def _rows_v2(
    records: np.ndarray, chosen: np.ndarray, actor: Record, scale: float, sizes: Any, out: np.ndarray
) -> None:
    """Partner and road rows alike are a position, two sizes, a direction and one more value.

    `sizes` has the factors of the two sizes, what is added to the second, and the factor of the last value.
    """
    cos, sin, zero = actor.cos, actor.sin, f32(0)
    origin = v.pack((-actor.x, -actor.y, zero, zero, zero, zero, zero, zero))
    straight = v.pack((cos * scale, cos * scale, sizes[0], sizes[1], cos, cos, sizes[3], zero))
    crossed = v.pack((sin * scale, -sin * scale, zero, zero, sin, -sin, zero, zero))
    constant = v.pack((zero, zero, zero, sizes[2], zero, zero, zero, zero))
    count, last = len(chosen), stack(LANES, np.float32)
    for k in range(count):
        fields = v.add(v.load_fields(records[np.uint32(chosen[k])]), origin)
        row = v.add(v.add(v.multiply(fields, straight), v.multiply(v.swap_pairs(fields), crossed)), constant)
        if k < count - 1:
            v.store(out, 7 * k, row)  # the next row overwrites the eighth lane
        else:
            v.store(last, 0, row)
            for column in range(7):
                out[7 * k + column] = last[column]


@inline
def _partner_rows_v3(
    actors: np.ndarray, chosen: np.ndarray, actor: Record, scale: float, out: np.ndarray
) -> None:
    x, y, cos, sin = actor.x, actor.y, actor.cos, actor.sin
    for k in range(len(chosen)):
        other, at = actors[np.uint32(chosen[k])], 8 * k
        dx, dy, ux, uy = other.x - x, other.y - y, other.vx - actor.vx, other.vy - actor.vy
        out[at], out[at + 1] = (dx * cos + dy * sin) * scale, (dy * cos - dx * sin) * scale
        out[at + 2] = (other.z - actor.z) * scale
        out[at + 3], out[at + 4] = other.width * PER_WIDTH, other.length * PER_LENGTH
        out[at + 5], out[at + 6] = other.cos * cos + other.sin * sin, other.sin * cos - other.cos * sin
        out[at + 7] = math.copysign(norm(ux, uy), ux * other.cos + uy * other.sin) * PER_SPEED


@inline
def _road_rows_v3(
    segments: np.ndarray, view: np.ndarray, actor: Record, scale: float, out: np.ndarray
) -> None:
    x, y, z, cos, sin = actor.x, actor.y, actor.z, actor.cos, actor.sin
    for k in range(len(view)):
        segment, at = segments[np.uint32(view[k])], 8 * k
        dx, dy, ux, uy = segment.mid_x - x, segment.mid_y - y, segment.dir_x, segment.dir_y
        out[at], out[at + 1] = (dx * cos + dy * sin) * scale, (dy * cos - dx * sin) * scale
        out[at + 2], out[at + 3] = (segment.mid_z - z) * scale, segment.half_length * PER_SEGMENT
        out[at + 4], out[at + 5], out[at + 6] = 0.001, ux * cos + uy * sin, uy * cos - ux * sin
        out[at + 7] = segment.kind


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


@jit
def observe(world: World, agents: np.ndarray, observations: np.ndarray) -> None:
    rules, chosen = world.rules[0], stack(PARTNER_ROOM, np.int32)
    z = int(rules.version == 3)
    roads_at = rules.ego_size + rules.partners * (7 + z)
    for k in range(len(agents)):
        index, agent, out = agents[k], world.agents[agents[k]], observations[k]
        scene, actor = world.scenes[agent.scene], world.actors[agent.actor]
        actors = world.actors[scene.first_actor : scene.first_actor + scene.actors]
        found = choose_partners(rules, actors, index - scene.first_agent, chosen)
        update_view(world, scene, agent, world.views[index])
        partners, view = chosen[: min(found, rules.partners)], world.views[index, : agent.view_count]
        partner_rows, road_rows = out[rules.ego_size : roads_at], out[roads_at:]

        _observe_ego(rules, actor, agent, out)
        if z:
            _partner_rows_v3(actors, partners, actor, rules.partner_obs_norm, partner_rows)
            _road_rows_v3(world.segments, view, actor, rules.road_obs_norm, road_rows)
        else:
            _rows_v2(actors, partners, actor, rules.partner_obs_norm, PARTNER_SIZES, partner_rows)
            _rows_v2(world.segments, view, actor, rules.road_obs_norm, ROAD_SIZES, road_rows)
        _clear(partner_rows[len(partners) * (7 + z) :])
        _clear(road_rows[len(view) * (7 + z) :])
        if z and not scene.done and agent.observations <= agent.steps:  # once a step, however often asked
            _tally_view(world, agent, view, f32(len(partners)) / f32(found) if found else f32(1))
