"""Rewards, goals and the tallies behind PufferDrive's metrics."""

import math

import numpy as np

from roadtest.kernels.numba.geometry import PI, clamp, norm, set_velocity
from roadtest.kernels.numba.jit import Record, f32, inline, jit
from roadtest.kernels.tracks import COLLISION, NO_CONTACT
from roadtest.kernels.world import NEW_GOAL, RESPAWN, STOP_AT_GOAL, World


@inline
def earn(agent: Record, reward: float) -> None:
    agent.reward += reward
    agent.episode_return += reward


@inline
def charge_contact(rules: Record, actor: Record, agent: Record) -> None:
    if agent.contact == NO_CONTACT:
        return
    agent.tainted = True
    if agent.contact == COLLISION:
        agent.collisions += 1
        earn(agent, rules.reward_collision - (f32(0.1) * abs(actor.speed) if rules.conditioning else f32(0)))
    else:
        agent.offroads += 1
        earn(agent, rules.reward_offroad)


@inline
def _draw(scene: Record, count: int) -> int:
    """A whole number below `count`, from the scene's own SplitMix64 stream."""
    scene.random += np.uint64(0x9E3779B97F4A7C15)
    bits = (scene.random ^ (scene.random >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return int(np.int64((bits ^ (bits >> np.uint64(31))) % np.uint64(count)))


@jit
def _set_new_goal(world: World, scene: Record, actor: Record, agent: Record) -> None:
    """The lane vertex ahead that best fits the wanted distances. drive-3.0 tries lanes at random."""
    rules = world.rules[0]
    best, best_miss = -1, f32(np.inf)
    for attempt in range(scene.roads):
        lane = attempt if rules.version == 2 else _draw(scene, scene.roads)
        if lane >= scene.lanes:
            continue
        run = world.lanes[scene.first_lane + lane]
        for v in range(scene.first_vertex + run.first, scene.first_vertex + run.first + run.count):
            dx, dy = world.vertices[v].x - actor.x, world.vertices[v].y - actor.y
            distance = norm(dx, dy)
            miss = abs(distance - clamp(distance, rules.min_goal_distance, rules.max_goal_distance))
            if dx * actor.cos + dy * actor.sin > 0 and miss < best_miss:
                best, best_miss = v, miss
    goal = agent.goal
    if best >= 0:
        goal[0], goal[1], goal[2] = world.vertices[best].x, world.vertices[best].y, world.vertices[best].z
    elif scene.agents > 1:
        borrowed = world.agents[scene.first_agent + (actor.object + 1) % scene.agents].first_goal
        goal[0], goal[1], goal[2] = borrowed[0], borrowed[1], borrowed[2]
    else:
        goal[0], goal[1], goal[2] = actor.x, actor.y, actor.z
    agent.new_goals += 1


@inline
def start_leg(actor: Record, agent: Record, clock: int) -> None:
    agent.leg_start[0], agent.leg_start[1], agent.leg_start[2] = actor.x, actor.y, actor.z
    agent.leg_length, agent.leg_clock = 0, clock


@inline
def _is_at_goal(rules: Record, actor: Record, agent: Record) -> bool:
    distance, speed = norm(agent.goal[0] - actor.x, agent.goal[1] - actor.y), abs(actor.speed)
    if rules.version == 2:
        return distance < rules.goal_radius and speed <= rules.max_goal_speed
    slow_enough = rules.max_goal_speed < 0 or rules.min_goal_speed < speed < rules.max_goal_speed
    return slow_enough and norm(distance, agent.goal[2] - actor.z) < rules.goal_radius


@inline
def check_goal(world: World, scene: Record, actor: Record, agent: Record) -> None:
    rules = world.rules[0]
    if agent.retired or not _is_at_goal(rules, actor, agent):
        return
    agent.arrived, agent.speed_at_goal = True, abs(actor.speed)
    if rules.goal_behavior == RESPAWN and agent.respawns > 0:
        earn(agent, rules.reward_goal_post_respawn)
        agent.retired = True
        return
    agent.goals_reached += 1
    if rules.goal_behavior == NEW_GOAL:
        earn(agent, rules.reward_goal)
        _set_new_goal(world, scene, actor, agent)
        agent.points += not agent.tainted
        agent.tainted = False
        start_leg(actor, agent, scene.clock)
        return
    agent.reward = rules.reward_goal
    agent.episode_return = rules.reward_goal + (f32(0) if rules.version == 2 else agent.episode_return)
    if rules.goal_behavior == STOP_AT_GOAL:
        agent.stopped = True
        set_velocity(actor, f32(0), f32(0))


@jit
def shape_rewards(rules: Record, agent: Record, moving: float, signed: float) -> None:
    """drive-3.0's tallies and dense terms. The speeds are before and after an infraction stopped it."""
    offset, cos, dt, speed = agent.lane_offset, agent.lane_cos, rules.dt, abs(signed)
    progress = max(cos, f32(0)) if moving > f32(2.5) else f32(0)
    discomfort = int(abs(agent.a_long) > 3) + int(abs(agent.a_lat) > 3) + agent.jolted
    agent.centred_steps += abs(offset) < f32(0.5)
    agent.discomfort_sum += discomfort
    agent.progress_sum += progress
    agent.speed_sum += moving
    if agent.contact == NO_CONTACT:
        agent.clean_distance = agent.path_length if rules.jerk else agent.speed_sum * dt
    if not rules.conditioning:
        return
    heading_term = f32(0.0025) * (f32(1) - f32(2) * math.acos(cos) / PI)
    against = min(cos, f32(0)) + rules.vel_align * min(cos * speed, f32(0))
    earn(agent, rules.lane_align * dt * (against + heading_term))
    error = abs(offset - rules.center_bias)
    off_centre = (error if cos > f32(0.5) else f32(0)) - f32(0.05) * math.exp(f32(0.5) - error)
    earn(agent, rules.lane_center * dt * off_centre)
    earn(agent, rules.comfort * f32(discomfort))
    earn(agent, rules.velocity * dt * progress)
    if speed > f32(0.01) or norm(agent.a_long, agent.a_lat) > f32(0.01):
        earn(agent, rules.timestep * dt)
    if signed < f32(-0.01):
        earn(agent, rules.reverse * dt)
    if moving > 22:
        earn(agent, rules.overspeed)
