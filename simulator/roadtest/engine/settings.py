"""PufferDrive's [env] keys, and each dialect's defaults for them."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from roadtest.engine.dialects import COEFFICIENTS, DRIVE_2, DRIVE_3

Protocol = Literal["full", "pufferdrive", "pufferdrive-release"]
Traffic = Literal["replay", "reactive"]

Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Switch = Annotated[int, Meta(ge=0, le=1)] | bool
Behaviour = Annotated[int, Meta(ge=0, le=2)]

_Bounds: Any = msgspec.defstruct(
    "RewardBounds",
    [(f"reward_bound_{name}_{end}", Number | None, None) for name in COEFFICIENTS for end in ("min", "max")],
    frozen=True,
    kw_only=True,
)
Rewards: Any = msgspec.defstruct(
    "Rewards",
    [
        (name, Positive if name == "goal_radius" else Number, asked)
        for name, (asked, _, _) in COEFFICIENTS.items()
    ],
    frozen=True,
    kw_only=True,
    forbid_unknown_fields=True,
)


class Env(_Bounds, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):  # type: ignore[call-arg]
    """None leaves a key to the policy's weights or to its dialect's default."""

    control_mode: (
        Literal["control_sdc_only", "control_vehicles", "control_agents", "control_wosac"] | None
    ) = None
    init_mode: Literal["create_all_valid", "create_only_controlled"] | None = None
    init_steps: Annotated[int, Meta(ge=0, le=89)] | None = None
    episode_length: Annotated[int, Meta(ge=2, le=10_000)] | None = None
    dt: Annotated[float, Meta(gt=0, le=1)] | None = None
    dynamics_model: Literal["classic", "jerk"] | None = None
    action_type: Literal["discrete", "continuous"] | None = None
    termination_mode: Annotated[int, Meta(ge=0, le=1)] | None = None
    goal_behavior: Behaviour | None = None
    collision_behavior: Behaviour | None = None
    offroad_behavior: Behaviour | None = None
    reward_goal: Number | None = None
    reward_goal_post_respawn: Number | None = None
    reward_vehicle_collision: Number | None = None
    reward_offroad_collision: Number | None = None
    goal_radius: Positive | None = None
    goal_speed: Positive | None = None
    goal_target_distance: Positive | None = None
    min_goal_speed: Number | None = None
    max_goal_speed: Number | None = None
    min_goal_distance: Number | None = None
    max_goal_distance: Positive | None = None
    min_avg_speed_to_consider_goal_attempt: Number | None = None
    stopped_reset_threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    observation_window_size: Annotated[float, Meta(gt=0, le=1000)] | None = None
    polyline_reduction_threshold: Annotated[float, Meta(ge=0, le=1e6)] | None = None
    polyline_max_segment_length: Positive | None = None
    partner_obs_radius: Annotated[float, Meta(gt=0, le=1000)] | None = None
    partner_obs_norm: Positive | None = None
    road_obs_norm: Positive | None = None
    reward_conditioning: Switch | None = None
    turn_off_normalization: Switch | None = None
    # Constants in PufferDrive, which some of its branches changed.
    observed_partners: Annotated[int, Meta(ge=1, le=128)] | None = None
    observed_road_segments: Annotated[int, Meta(ge=1, le=2048)] | None = None


# `full` decides for itself what a goal or a crash does.
SUPERSEDED_BY_FULL = (
    "goal_behavior",
    "collision_behavior",
    "offroad_behavior",
    "termination_mode",
    "stopped_reset_threshold",
    "reward_goal_post_respawn",
    "goal_target_distance",
    "min_goal_distance",
    "max_goal_distance",
    "min_avg_speed_to_consider_goal_attempt",
)

_SHARED = {
    "control_mode": "control_sdc_only",
    "init_mode": "create_all_valid",
    "init_steps": 0,
    "episode_length": 91,
    "dt": 0.1,
    "dynamics_model": None,
    "action_type": None,
    "termination_mode": 1,
    "reward_goal": 1.0,
    "reward_goal_post_respawn": 0.25,
    "reward_vehicle_collision": -0.5,
    "reward_offroad_collision": -0.5,
    "observed_partners": None,
    "observed_road_segments": None,
}
# Every key that a dialect reads.
DEFAULTS: dict[str, dict[str, Any]] = {
    DRIVE_2: _SHARED
    | {"goal_behavior": 0, "collision_behavior": 0, "offroad_behavior": 0}
    | {"goal_radius": 2.0, "goal_speed": 100.0, "goal_target_distance": 30.0},
    DRIVE_3: _SHARED
    | {"goal_behavior": 1, "collision_behavior": 1, "offroad_behavior": 1, "stopped_reset_threshold": 0.5}
    | {"min_goal_speed": -0.01, "max_goal_speed": 10.0, "min_goal_distance": 0.5, "max_goal_distance": 60.0}
    | {"min_avg_speed_to_consider_goal_attempt": 2.0, "observation_window_size": 100.0}
    | {"polyline_reduction_threshold": 1.0, "polyline_max_segment_length": 10.0}
    | {"partner_obs_radius": 100.0, "partner_obs_norm": 0.02, "road_obs_norm": 0.02}
    | {"reward_conditioning": None, "turn_off_normalization": 1}
    | {f"reward_bound_{name}_min": low for name, (_, low, _) in COEFFICIENTS.items()}
    | {f"reward_bound_{name}_max": high for name, (_, _, high) in COEFFICIENTS.items()},
}


def given(env: Env) -> dict[str, Any]:
    """The keys that were set."""
    return {key: value for key, value in msgspec.structs.asdict(env).items() if value is not None}
