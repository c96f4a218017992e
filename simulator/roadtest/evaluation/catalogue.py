"""The columns of episodes.parquet that are summarised, and how to read each. docs/metrics.md defines them."""

from typing import Literal, NamedTuple

Better = Literal["higher", "lower"] | None


class Metric(NamedTuple):
    kind: Literal["rate", "mean"]  # a rate is the mean of a yes-or-no column
    better: Better
    unit: str
    label: str
    description: str
    quantiles: bool = False  # its median and worst 5% say more than its mean


def _rate(better: Better, label: str, description: str) -> Metric:
    return Metric("rate", better, "", label, description)


def _mean(better: Better, unit: str, label: str, description: str) -> Metric:
    return Metric("mean", better, unit, label, description)


def _spread(better: Better, unit: str, label: str, description: str) -> Metric:
    return Metric("mean", better, unit, label, description, quantiles=True)


METRICS: dict[str, Metric] = {
    "success": _rate("higher", "Success", "Reached the goal with no at-fault collision and no off-road."),
    "driving_score": _mean(
        "higher", "", "Driving score", "Safety, progress and comfort in one, from 0 to 1."
    ),
    "goal_reached": _rate("higher", "Goal reached", "Came within the goal radius in time."),
    "collided": _rate("lower", "Collided", "Overlapped another road user, whoever was at fault."),
    "at_fault_collision": _rate("lower", "At-fault collision", "Caused a collision."),
    "not_at_fault_collision": _rate(
        "lower", "Not-at-fault collision", "Was hit, through no fault of its own."
    ),
    "vru_collision": _rate("lower", "VRU collision", "Collided with a pedestrian or cyclist."),
    "artefact_overlap": _rate(
        None, "Artefact overlap", "Overlapped an object in the frame where it appeared."
    ),
    "collided_shrunk": _rate(
        "lower", "Collided at 70% size", "Overlapped with boxes as PufferDrive shrinks them."
    ),
    "collision_severity": _spread(
        "lower", "m/s", "Collision severity", "Change of speed in the worst collision."
    ),
    "offroad": _rate("lower", "Off-road", "A corner left the road by more than the tolerance."),
    "wrong_way": _rate("lower", "Wrong way", "Drove against an oncoming lane."),
    "wrong_way_distance": _mean(
        "lower", "m", "Wrong-way distance", "Most distance against a lane in one second."
    ),
    "progress": _mean("higher", "", "Progress", "Share of the human's route that was covered."),
    "making_progress": _rate("higher", "Making progress", "Covered at least the least share of the route."),
    "arrival_time": _mean(None, "s", "Arrival time", "Time taken to reach the goal."),
    "arrival_time_ratio": _mean(None, "", "Arrival time ratio", "Arrival time over the human's."),
    "peak_speed": _mean(None, "m/s", "Peak speed", "The highest speed."),
    "peak_speed_ratio": _mean(None, "", "Peak speed ratio", "Peak speed over the human's."),
    "min_ttc": _spread("higher", "s", "Least time to collision", "Where a collision was in sight."),
    "ttc_ok": _rate("higher", "Safe time to collision", "Time to collision stayed above its bound."),
    "comfortable": _rate("higher", "Comfortable", "Acceleration, jerk and yaw stayed within bounds."),
    "comfort_share": _mean("higher", "", "Comfortable steps", "Share of steps within all comfort bounds."),
    "mean_displacement": _mean(
        "lower", "m", "Mean displacement", "Mean distance from the human at the time."
    ),
    "final_displacement": _mean(
        "lower", "m", "Final displacement", "Last distance from the human at the time."
    ),
    "straight_line_free": _rate(
        None, "Straight line free", "Driving straight at the goal would have worked."
    ),
    "success_line_free": _rate("higher", "Success, line free", "Success where the straight line was free."),
    "success_line_blocked": _rate("higher", "Success, line blocked", "Success where it was blocked."),
    "human_fails": _rate(None, "Human fails", "The recorded drive is not a success by the same rules."),
    # Each class's own
    "min_headway": _spread("higher", "s", "Least headway", "Gap to the leader over own speed."),
    "peak_braking_needed": _spread(
        "lower", "m/s²", "Braking needed", "Hardest braking that the leader called for."
    ),
    "lane_change_completed": _rate(
        "higher", "Lane change completed", "Ended in the lane that the human moved to."
    ),
    "lane_change_gap": _spread(
        "higher", "s", "Lane change gap", "Least time gap to the new leader or follower."
    ),
    "low_ttc_share": _spread(
        "lower", "", "Steps at low TTC", "Share of steps with time to collision too low."
    ),
    "freezing_share": _spread("lower", "", "Freezing", "Share of the human's moving steps spent standing."),
    "min_obstacle_clearance": _spread(
        "higher", "m", "Obstacle clearance", "Least clearance to a parked vehicle."
    ),
    "obstacles_passed": _spread(
        "higher", "", "Obstacles passed", "Share of obstacles passed without contact."
    ),
    "min_vru_clearance": _spread(
        "higher", "m", "VRU clearance", "Least clearance to a pedestrian or cyclist."
    ),
    "max_speed_near_vru": _spread(
        "lower", "m/s", "Speed near a VRU", "Top speed close to a pedestrian or cyclist."
    ),
    # Under every protocol
    "episode_return": _mean("higher", "", "Return", "The sum of the rewards."),
    "discounted_return": _mean(
        "higher", "", "Discounted return", "The sum of the rewards, discounted by gamma."
    ),
    "safety_cost": _mean("lower", "steps", "Safety cost", "Steps with the policy's contact flag set."),
    "steps": _mean(None, "steps", "Episode length", "Steps from the start to the end of the episode."),
    "value_error": _mean(
        "lower", "", "Critic's error", "Mean distance of the value from the realised return."
    ),
    "value_bias": _mean(None, "", "Critic's bias", "Mean of the value less the realised return."),
}

_PUFFERDRIVE: dict[str, tuple[Literal["rate", "mean"], Better, str, str]] = {
    "score": ("mean", "higher", "", "Reached its goals cleanly."),
    "collision_rate": ("rate", "lower", "", "Had a step in collision."),
    "offroad_rate": ("rate", "lower", "", "Had a step across a road edge."),
    "completion_rate": ("mean", "higher", "", "Goals reached over goals attempted."),
    "dnf_rate": ("rate", "lower", "", "Had no contact, but left a goal unreached."),
    "collisions_per_agent": ("mean", "lower", "steps", "Steps in collision."),
    "offroad_per_agent": ("mean", "lower", "steps", "Steps across a road edge."),
    "goals_reached_this_episode": ("mean", "higher", "", "Goals reached."),
    "goals_sampled_this_episode": ("mean", None, "", "Goals given."),
    "goal_attempts": ("mean", None, "", "Goals that count as attempted."),
    "lane_alignment_rate": ("rate", "higher", "", "Pointed along its lane at the last step."),
    "speed_at_goal": ("mean", None, "m/s", "Speed at the last arrival."),
    "episode_length": ("mean", None, "steps", "Steps that it counted."),
    "episode_return": ("mean", "higher", "", "The return that it logged."),
    "lane_center_rate": ("mean", "higher", "", "Share of steps near the lane's centre."),
    "comfort_violation_count": ("mean", "lower", "", "Comfort bounds broken per step."),
    "velocity_progress_sum": ("mean", "higher", "", "Alignment with the lane while moving, per step."),
    "avg_speed_per_agent": ("mean", None, "m/s", "Mean speed."),
    "distance": ("mean", None, "m", "Distance driven."),
    "distance_without_collision": (
        "mean",
        "higher",
        "m",
        "Distance driven by the last step free of contact.",
    ),
    "avg_distance_per_infraction": ("mean", "higher", "m", "Distance driven per step in contact."),
    "max_observation_distance": ("mean", None, "m", "Mean distance to the farthest road segment observed."),
    "observation_coverage": ("mean", None, "%", "Road segments in view that were observed."),
    "partner_obs_coverage": ("mean", None, "%", "Road users in range that were observed."),
}
METRICS |= {
    f"pd_{name}": Metric(kind, better, unit, f"PufferDrive {name}", description)
    for name, (kind, better, unit, description) in _PUFFERDRIVE.items()
}

CLASS_METRICS: dict[str, tuple[str, ...]] = {
    "lead_vehicle_interaction": ("min_headway", "peak_braking_needed"),
    "lane_change": ("lane_change_completed", "lane_change_gap"),
    "dense_traffic": ("low_ttc_share", "freezing_share"),
    "obstacles": ("min_obstacle_clearance", "obstacles_passed"),
    "vru_interaction": ("min_vru_clearance", "max_speed_near_vru"),
}
