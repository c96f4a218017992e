"""The `metrics:` settings. Changing one rescores the stored trajectories; docs/metrics.md explains each."""

from typing import Annotated

import msgspec
from msgspec import Meta

OBSTACLE_CLEARANCE = 1.2  # also the class's, so that its scenes have obstacles to pass

Amount = Annotated[float, Meta(ge=0, le=1000)]
Positive = Annotated[float, Meta(gt=0, le=1000)]
Share = Annotated[float, Meta(ge=0, le=1)]
Degrees = Annotated[float, Meta(ge=0, le=180)]


class Thresholds(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Metres, seconds and radians, unless the name says degrees."""

    gamma: Share = 0.98

    stopped_speed: Amount = 0.05
    ahead_degrees: Degrees = 30.0
    behind_degrees: Degrees = 150.0
    lane_half_width: Positive = 2.05
    offroad_tolerance: Amount = 0.3

    ttc_bound: Amount = 0.95
    ttc_horizon: Annotated[float, Meta(gt=0.1, le=60)] = 3.0

    max_acceleration: Positive = 2.40
    max_braking: Positive = 4.05
    max_lateral_acceleration: Positive = 4.89
    max_longitudinal_jerk: Positive = 4.13
    max_jerk: Positive = 8.37
    max_yaw_rate: Positive = 0.95
    max_yaw_acceleration: Positive = 1.93

    progress_floor: Positive = 2.0
    min_progress: Share = 0.2
    wrong_way_minor: Positive = 2.0
    wrong_way_major: Positive = 6.0

    leader_range: Positive = 100.0
    lane_change_tolerance: Positive = 0.9
    standing_speed: Amount = 0.3
    flowing_speed: Amount = 2.0
    clearance_range: Positive = 10.0
    obstacle_clearance: Amount = OBSTACLE_CLEARANCE
    vru_near: Amount = 3.0

    def __post_init__(self) -> None:
        for low, high in [
            ("ahead_degrees", "behind_degrees"),
            ("ttc_bound", "ttc_horizon"),
            ("wrong_way_minor", "wrong_way_major"),
            ("obstacle_clearance", "clearance_range"),
            ("vru_near", "clearance_range"),
        ]:
            if getattr(self, low) > getattr(self, high):
                raise ValueError(f"{low} cannot exceed {high}")
