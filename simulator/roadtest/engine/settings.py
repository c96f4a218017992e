"""PufferDrive's [env] keys, as a user sets them."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from roadtest.engine.dialects import COEFFICIENTS
from roadtest.scenes.limits import MOST_FRAMES

Traffic = Literal["replay", "reactive"]

Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
Positive = Annotated[float, Meta(gt=0, le=1e6)]
Switch = Annotated[int, Meta(ge=0, le=1)] | bool
EpisodeLength = Annotated[int, Meta(ge=2, le=MOST_FRAMES)]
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
    init_steps: Annotated[int, Meta(ge=0, le=MOST_FRAMES - 2)] | None = None
    episode_length: EpisodeLength | None = None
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


def given(env: Env) -> dict[str, Any]:
    """The keys that were set."""
    return {key: value for key, value in msgspec.structs.asdict(env).items() if value is not None}
