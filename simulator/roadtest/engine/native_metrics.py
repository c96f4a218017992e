"""PufferDrive's own metrics, from the simulator's tallies: each agent's contribution to its means."""

import numpy as np

from roadtest.engine.dialects import DRIVE_2, DRIVE_3
from roadtest.engine.simulator import Simulator
from roadtest.kernels.maps import FAR
from roadtest.kernels.world import NEW_GOAL, RESPAWN, align

Metrics = dict[str, np.ndarray]


def native_metrics(simulator: Simulator) -> Metrics:
    """One float64 value for each agent of the world, as its episode stands."""
    agents = simulator.world.agents
    metrics = {
        "collision_rate": agents["collisions"] > 0,
        "offroad_rate": agents["offroads"] > 0,
        "collisions_per_agent": agents["collisions"],
        "offroad_per_agent": agents["offroads"],
        "goals_reached_this_episode": agents["goals_reached"],
        "goals_sampled_this_episode": agents["new_goals"] + 1,
        "lane_alignment_rate": lane_aligned(simulator),
        "speed_at_goal": agents["speed_at_goal"],
        "episode_length": agents["steps"],
        "episode_return": agents["episode_return"],
    }
    metrics |= _OF_DIALECT[simulator.rules.dialect.name](simulator)
    return {name: values.astype(np.float64) for name, values in metrics.items()}


def lane_aligned(simulator: Simulator) -> np.ndarray:
    """Whether each agent followed a lane where it was last judged, which is before any respawn."""
    world = simulator.world
    if simulator.rules.dialect.name == DRIVE_3:
        return np.abs(world.agents["lane_cos"]) > np.float32(0.965)
    judged, centre = world.actors.take(world.agents["actor"]), world.scenes["centre"][simulator.agent_scene]
    judged["x"] = np.where(world.moments["step"] < 0, FAR, world.moments["x"] - centre[:, 0])
    judged["y"], judged["heading"] = world.moments["y"] - centre[:, 1], world.moments["heading"]
    aligned = np.empty(len(judged), np.int32)
    align(world, judged, aligned)
    return aligned != 0


def _drive_2(simulator: Simulator) -> Metrics:
    agents = simulator.world.agents
    issued = agents["new_goals"] + 1
    share = agents["goals_reached"].astype(np.float32) / issued.astype(np.float32)
    needed = np.select([issued == 2, issued >= 5], [0.5, 0.9], 0.8).astype(np.float32)
    respawning = simulator.rules.values.goal_behavior == RESPAWN
    clean = agents["tainted" if respawning else "collisions"] == 0
    return {
        "score": (share > needed) & clean,
        "dnf_rate": (agents["collisions"] + agents["offroads"] == 0) & (share < 1),
        "goal_attempts": issued,
        "completion_rate": agents["goals_reached"] / issued,
    }


def _drive_3(simulator: Simulator) -> Metrics:
    world, values = simulator.world, simulator.rules.values
    agents, clock = world.agents, world.scenes["clock"][simulator.agent_scene]
    reached, attempts, clean = agents["goals_reached"], np.ones(len(agents)), agents["tainted"] == 0
    if values.goal_behavior == NEW_GOAL:
        # The unfinished last leg is an attempt, and half a success if the agent kept moving.
        actors, seconds = world.actors[agents["actor"]], (clock - agents["leg_clock"]) * values.dt
        position = np.stack([actors["x"], actors["y"], actors["z"]], axis=1)
        covered = np.minimum(agents["leg_length"], np.linalg.norm(position - agents["leg_start"], axis=1))
        long_enough = seconds >= 1
        credited = clean & long_enough & (covered > values.min_avg_speed_to_consider_goal_attempt * seconds)
        attempts, reached = reached + (~clean | long_enough), reached + credited
        score = (agents["points"] + 0.5 * credited) / np.maximum(attempts, 1)
    else:
        score = (agents["retired"] != 0) & clean
    infractions, distance = agents["collisions"] + agents["offroads"], agents["speed_sum"] * values.dt
    clock = np.maximum(clock, 1)
    return {
        "score": score,
        "dnf_rate": (infractions == 0) & (reached < attempts),
        "goal_attempts": attempts,
        "completion_rate": reached / np.maximum(attempts, 1),
        "goals_reached_this_episode": reached,
        "lane_center_rate": agents["centred_steps"] / clock,
        "comfort_violation_count": agents["discomfort_sum"] / clock,
        "velocity_progress_sum": agents["progress_sum"] / clock,
        "avg_speed_per_agent": agents["speed_sum"] / clock,
        "distance_without_collision": agents["clean_distance"],
        "distance": distance,
        "avg_distance_per_infraction": distance / np.maximum(infractions, 1),
        "max_observation_distance": agents["reach_sum"] / clock,
        "observation_coverage": 100 * agents["road_coverage_sum"] / clock,
        "partner_obs_coverage": 100 * agents["partner_coverage_sum"] / clock,
    }


_OF_DIALECT = {DRIVE_2: _drive_2, DRIVE_3: _drive_3}
