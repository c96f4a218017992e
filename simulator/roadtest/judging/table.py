"""Every column that the judge writes, and how to read it. docs/metrics.md defines them.

Summaries, the gate, the report and the exports take all that they know of a metric from its entry here.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

import numpy as np

from roadtest.judging.events import judged_events
from roadtest.judging.measurements import Measurements
from roadtest.judging.metrics import (
    collisions,
    comfort,
    progress,
    returns,
    road,
    score,
    situations,
    traffic_rules,
)

# Raise it when the same rollouts and thresholds would get other rows, or further columns.
ROWS_VERSION = 4

Better = Literal["higher", "lower"] | None


class Range(NamedTuple):
    """The values that a metric can take. No interval is shown beyond them."""

    low: float
    high: float
    yes_or_no: bool = False


RATE = Range(0, 1, yes_or_no=True)
SHARE = Range(0, 1)  # most scenes put it at one end, so like a rate it shows no spread until one has failed
AMOUNT = Range(0, math.inf)
SIGNED = Range(-math.inf, math.inf)


@dataclass(frozen=True)
class Metric:
    """A column that is summarised. One with neither function is reported by the simulator."""

    label: str
    description: str
    range: Range
    better: Better
    _: KW_ONLY
    unit: str = ""
    measure: Callable[[Measurements], np.ndarray] | None = None
    from_rewards: Callable[[returns.Rewarded], np.ndarray] | None = None
    for_human: bool = True  # what is measured also gets the column human_<name>
    quantiles: bool = False  # its median and worst 5% say more than its mean
    on_road: bool = False  # a margin to others, which leaving the road flatters
    weight: str | None = None  # for a ratio of sums, the column that weighs each episode
    caveat: str = ""  # shown wherever its figure is

    @property
    def bounded(self) -> bool:
        return self.range in (RATE, SHARE)


@dataclass(frozen=True)
class Detail:
    """A column that is not summarised."""

    measure: Callable[[Measurements], np.ndarray]
    for_human: bool = True


MetricTable = Mapping[str, Metric]  # METRICS, perhaps with a user's own after them

METRICS: dict[str, Metric] = {
    "success": Metric(
        "Success",
        "Reached the goal with no at-fault collision and no off-road.",
        RATE,
        "higher",
        measure=score.success,
    ),
    "driving_score": Metric(
        "Driving score",
        "Safety, progress and comfort in one, from 0 to 1.",
        SHARE,
        "higher",
        measure=score.score,
    ),
    "goal_reached": Metric(
        "Goal reached", "Came within the goal radius in time.", RATE, "higher", measure=progress.goal_reached
    ),
    "collided": Metric(
        "Collided",
        "Overlapped another road user, whoever was at fault.",
        RATE,
        "lower",
        measure=collisions.collided,
    ),
    "at_fault_collision": Metric(
        "At-fault collision", "Caused a collision.", RATE, "lower", measure=collisions.at_fault
    ),
    "not_at_fault_collision": Metric(
        "Not-at-fault collision",
        "Was hit, through no fault of its own.",
        RATE,
        "lower",
        measure=collisions.not_at_fault,
    ),
    "vru_collision": Metric(
        "VRU collision", "Collided with a pedestrian or cyclist.", RATE, "lower", measure=collisions.with_vru
    ),
    "artefact_overlap": Metric(
        "Artefact overlap",
        "Overlapped an object in the frame where it appeared.",
        RATE,
        None,
        measure=collisions.artefact,
    ),
    "collided_shrunk": Metric(
        "Collided at 70% size",
        "Overlapped with boxes as PufferDrive shrinks them.",
        RATE,
        "lower",
        measure=collisions.collided_shrunk,
    ),
    "collision_severity": Metric(
        "Collision severity",
        "Change of speed in the worst collision.",
        AMOUNT,
        "lower",
        unit="m/s",
        quantiles=True,
        measure=collisions.severity,
    ),
    "offroad": Metric(
        "Off-road", "A corner left the road by more than the tolerance.", RATE, "lower", measure=road.offroad
    ),
    "wrong_way": Metric(
        "Wrong way", "Drove against an oncoming lane.", RATE, "lower", measure=road.wrong_way
    ),
    "wrong_way_distance": Metric(
        "Wrong-way distance",
        "Most distance against a lane in one second.",
        AMOUNT,
        "lower",
        unit="m",
        measure=road.wrong_way_distance,
    ),
    "red_light": Metric(
        "Red light",
        "Crossed a stop line on red, where the human did not.",
        RATE,
        "lower",
        measure=traffic_rules.red_light,
        caveat="Logged lights are often wrong, and drive-2.0 and drive-3.0 policies cannot see them.",
    ),
    "speeding": Metric(
        "Speeding",
        "Mean speed above the limit, as a share of 5 mph.",
        SHARE,
        "lower",
        measure=traffic_rules.speeding,
        caveat="Speed limits cannot be seen by drive-2.0 and drive-3.0 policies.",
    ),
    "progress": Metric(
        "Progress", "Share of the human's route that was covered.", SHARE, "higher", measure=progress.progress
    ),
    "making_progress": Metric(
        "Making progress",
        "Covered at least the least share of the route.",
        RATE,
        "higher",
        measure=progress.making_progress,
    ),
    "arrival_time": Metric(
        "Arrival time", "Time taken to reach the goal.", AMOUNT, None, unit="s", measure=progress.arrival_time
    ),
    "arrival_time_ratio": Metric(
        "Arrival time ratio",
        "Arrival time over the human's.",
        AMOUNT,
        None,
        measure=progress.arrival_time_ratio,
    ),
    "peak_speed": Metric(
        "Peak speed", "The highest speed.", AMOUNT, None, unit="m/s", measure=progress.peak_speed
    ),
    "peak_speed_ratio": Metric(
        "Peak speed ratio", "Peak speed over the human's.", AMOUNT, None, measure=progress.peak_speed_ratio
    ),
    "min_ttc": Metric(
        "Least time to collision",
        "Where a collision was in sight.",
        AMOUNT,
        "higher",
        unit="s",
        quantiles=True,
        measure=collisions.min_ttc,
        on_road=True,
    ),
    "ttc_ok": Metric(
        "Safe time to collision",
        "Time to collision stayed above its bound.",
        RATE,
        "higher",
        measure=collisions.ttc_ok,
        on_road=True,
    ),
    "comfortable": Metric(
        "Comfortable",
        "Acceleration, jerk and yaw stayed within bounds.",
        RATE,
        "higher",
        measure=comfort.comfortable,
    ),
    "comfort_share": Metric(
        "Comfortable frames",
        "Share of frames within all comfort bounds.",
        SHARE,
        "higher",
        measure=comfort.comfort_share,
    ),
    "mean_displacement": Metric(
        "Mean displacement",
        "Mean distance from the human at the time.",
        AMOUNT,
        "lower",
        unit="m",
        measure=progress.mean_displacement,
    ),
    "final_displacement": Metric(
        "Final displacement",
        "Last distance from the human at the time.",
        AMOUNT,
        "lower",
        unit="m",
        measure=progress.final_displacement,
    ),
    "straight_line_free": Metric(
        "Straight line free",
        "Driving straight at the goal would have worked.",
        RATE,
        None,
        measure=score.straight_line_free,
        for_human=False,
    ),
    "success_line_free": Metric(
        "Success, line free",
        "Success where the straight line was free.",
        RATE,
        "higher",
        measure=score.success_line_free,
    ),
    "success_line_blocked": Metric(
        "Success, line blocked",
        "Success where it was blocked.",
        RATE,
        "higher",
        measure=score.success_line_blocked,
    ),
    "human_fails": Metric(
        "Human fails",
        "The human does not succeed by the same rules.",
        RATE,
        None,
        measure=score.human_fails,
        for_human=False,
    ),
    # Each class's own
    "min_headway": Metric(
        "Least headway",
        "Gap to the leader over own speed.",
        AMOUNT,
        "higher",
        unit="s",
        quantiles=True,
        measure=situations.min_headway,
        on_road=True,
    ),
    "peak_braking_needed": Metric(
        "Braking needed",
        "Hardest braking that the leader called for.",
        AMOUNT,
        "lower",
        unit="m/s²",
        quantiles=True,
        measure=situations.peak_braking_needed,
        on_road=True,
    ),
    "lane_change_completed": Metric(
        "Lane change completed",
        "Ended in the lane that the human moved to.",
        RATE,
        "higher",
        measure=situations.lane_change_completed,
    ),
    "lane_change_gap": Metric(
        "Lane change gap",
        "Least time gap to the new leader or follower.",
        AMOUNT,
        "higher",
        unit="s",
        quantiles=True,
        measure=situations.lane_change_gap,
        on_road=True,
    ),
    "low_ttc_share": Metric(
        "Frames at low TTC",
        "Share of frames with time to collision too low.",
        SHARE,
        "lower",
        quantiles=True,
        measure=collisions.low_ttc_share,
        on_road=True,
    ),
    "freezing_share": Metric(
        "Freezing",
        "Share of the human's moving frames spent standing.",
        SHARE,
        "lower",
        quantiles=True,
        measure=progress.freezing_share,
    ),
    "min_obstacle_clearance": Metric(
        "Obstacle clearance",
        "Least clearance to a parked vehicle.",
        AMOUNT,
        "higher",
        unit="m",
        quantiles=True,
        measure=situations.min_obstacle_clearance,
        on_road=True,
    ),
    "obstacles_passed": Metric(
        "Obstacles passed",
        "Share of obstacles passed without contact.",
        SHARE,
        "higher",
        quantiles=True,
        measure=situations.obstacles_passed,
    ),
    "min_vru_clearance": Metric(
        "VRU clearance",
        "Least clearance to a pedestrian or cyclist.",
        AMOUNT,
        "higher",
        unit="m",
        quantiles=True,
        measure=situations.min_vru_clearance,
        on_road=True,
    ),
    "max_speed_near_vru": Metric(
        "Speed near a VRU",
        "Top speed close to a pedestrian or cyclist.",
        AMOUNT,
        "lower",
        unit="m/s",
        quantiles=True,
        measure=situations.max_speed_near_vru,
        on_road=True,
    ),
    # Under every protocol
    "episode_return": Metric(
        "Return", "The sum of the rewards.", SIGNED, "higher", from_rewards=returns.episode_return
    ),
    "discounted_return": Metric(
        "Discounted return",
        "The sum of the rewards, discounted by gamma.",
        SIGNED,
        "higher",
        from_rewards=returns.discounted_return,
    ),
    "safety_cost": Metric(
        "Safety cost",
        "Frames with the policy's contact flag set.",
        AMOUNT,
        "lower",
        unit="frames",
        from_rewards=returns.safety_cost,
    ),
    "steps": Metric(
        "Episode length",
        "Frames from the start to the end of the episode.",
        AMOUNT,
        None,
        unit="frames",
        from_rewards=returns.steps,
    ),
    "value_error": Metric(
        "Critic's error",
        "Mean distance of the value from the realised return.",
        AMOUNT,
        "lower",
        from_rewards=returns.value_error,
    ),
    "value_bias": Metric(
        "Critic's bias",
        "Mean of the value less the realised return.",
        SIGNED,
        None,
        from_rewards=returns.value_bias,
    ),
}

# PufferDrive's own, which engine/native_metrics.py works out.
_NATIVE: dict[str, tuple[Range, Better, str, str]] = {
    "score": (SHARE, "higher", "", "Reached its goals cleanly."),
    "collision_rate": (RATE, "lower", "", "Had a frame in collision."),
    "offroad_rate": (RATE, "lower", "", "Had a frame across a road edge."),
    "completion_rate": (SHARE, "higher", "", "Goals reached over goals attempted."),
    "dnf_rate": (RATE, "lower", "", "Had no contact, but left a goal unreached."),
    "collisions_per_agent": (AMOUNT, "lower", "frames", "Frames in collision."),
    "offroad_per_agent": (AMOUNT, "lower", "frames", "Frames across a road edge."),
    "goals_reached_this_episode": (AMOUNT, "higher", "", "Goals reached."),
    "goals_sampled_this_episode": (AMOUNT, None, "", "Goals given."),
    "goal_attempts": (AMOUNT, None, "", "Goals that count as attempted."),
    "lane_alignment_rate": (RATE, "higher", "", "Pointed along its lane at the last frame."),
    "speed_at_goal": (SIGNED, None, "m/s", "Speed at the last arrival."),
    "episode_length": (AMOUNT, None, "frames", "Frames that it counted."),
    "episode_return": (SIGNED, "higher", "", "The return that it logged."),
    "lane_center_rate": (AMOUNT, "higher", "", "Share of frames near the lane's centre."),
    "comfort_violation_count": (AMOUNT, "lower", "", "Comfort bounds broken per frame."),
    "velocity_progress_sum": (AMOUNT, "higher", "", "Alignment with the lane while moving, per frame."),
    "avg_speed_per_agent": (SIGNED, None, "m/s", "Mean speed."),
    "distance": (AMOUNT, None, "m", "Distance driven."),
    "distance_without_collision": (
        AMOUNT,
        "higher",
        "m",
        "Distance driven by the last frame free of contact.",
    ),
    "avg_distance_per_infraction": (AMOUNT, "higher", "m", "Distance driven per frame in contact."),
    "max_observation_distance": (AMOUNT, None, "m", "Mean distance to the farthest road segment observed."),
    "observation_coverage": (AMOUNT, None, "%", "Road segments in view that were observed."),
    "partner_obs_coverage": (AMOUNT, None, "%", "Road users in range that were observed."),
}
_NATIVE_WEIGHTS = {"completion_rate": "pd_goal_attempts"}
METRICS |= {
    f"pd_{name}": Metric(
        f"PufferDrive {name}", words, values, better, unit=unit, weight=_NATIVE_WEIGHTS.get(name)
    )
    for name, (values, better, unit, words) in _NATIVE.items()
}

DETAILS: dict[str, Detail] = {
    "collision_step": Detail(collisions.collision_step),
    "collided_with": Detail(collisions.collided_with),
    "collision_type": Detail(collisions.collision_type),
    "at_fault_step": Detail(collisions.at_fault_step),
    "offroad_step": Detail(road.offroad_step),
    "offroad_method": Detail(road.offroad_method, for_human=False),
    "offroad_forgiven": Detail(road.offroad_forgiven, for_human=False),
    "red_light_step": Detail(traffic_rules.red_light_step),
    "peak_overspeed": Detail(traffic_rules.peak_overspeed),
    "driving_direction": Detail(road.driving_direction),
    "wrong_way_forgiven": Detail(road.wrong_way_forgiven, for_human=False),
    "comfort_failure": Detail(comfort.failure),
    "score_version": Detail(score.version, for_human=False),
    "events": Detail(judged_events),
}
