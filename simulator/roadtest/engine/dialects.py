"""The dialects: what a policy observes, how it acts, and the simulator that it was trained in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from roadtest.scenes.thinning import CONVERTERS, Thinning

DialectName = Literal["drive-2.0", "drive-3.0"]
DRIVE_2: DialectName = "drive-2.0"
DRIVE_3: DialectName = "drive-3.0"

# drive-3.0's reward coefficients, in the order in which they are observed: the value that PufferDrive's
# behaviours evaluation asks for, then the bounds of training.
COEFFICIENTS = {
    "goal_radius": (8.0, 2.0, 12.0),
    "collision": (-3.0, -3.0, -0.1),
    "offroad": (-3.0, -3.0, -0.1),
    "comfort": (-0.1, -0.1, 0.0),
    "lane_align": (0.0025, 0.00025, 0.025),
    "lane_center": (-0.00075, -0.0075, -0.00025),
    "velocity": (0.005, 0.0, 0.005),
    "traffic_light": (-1.0, -1.0, 0.0),
    "center_bias": (0.0, -0.5, 0.5),
    "vel_align": (1.0, 0.0, 1.0),
    "overspeed": (-1.0, -1.0, -0.9),
    "timestep": (-0.00005, -0.00005, 0.0),
    "reverse": (-0.0075, -0.0075, -0.00025),
    "throttle": (1.0, 0.8, 1.25),
    "steer": (1.0, 0.8, 1.25),
    "acc": (1.0, 0.666, 1.5),
}


@dataclass(frozen=True, kw_only=True)
class Dialect:
    name: DialectName
    version: int  # by which the kernels tell its observations, contact and rewards
    ego_size: int  # values about the agent itself, with classic dynamics and no conditioning
    row_size: int  # values about a partner or a road segment
    has_heights: bool
    dynamics_model: str  # where no policy says which
    has_coefficients: bool  # it takes `rewards`, which a network may be conditioned on
    thinning: Thinning  # by its converter
    thins_on_loading: bool  # it drops road lines as it loads a map, and thins lanes a second time
    most_actors: int  # under PufferDrive's protocols
    recording_car_first: bool  # it is always driven, and is created before the others
    nearest_partners: bool  # otherwise those within range are observed in file order
    hides_respawned: bool  # from the other agents
    idle_steps: int  # at the end of `episode_length`, spent on ending the episode
    defaults: Mapping[str, Any]  # every env key that it reads
    constants: Mapping[str, Any]  # its values for keys that only other dialects read
    successors: Mapping[str, str]  # the settings that it reads in place of an older dialect's


_SHARED_DEFAULTS = {
    "control_mode": "control_sdc_only",
    "init_mode": "create_all_valid",
    "init_steps": 0,
    "episode_length": None,  # the protocol's
    "dt": 0.1,
    "dynamics_model": None,  # the policy's
    "action_type": None,
    "termination_mode": 1,
    "reward_goal": 1.0,
    "reward_goal_post_respawn": 0.25,
    "reward_vehicle_collision": -0.5,
    "reward_offroad_collision": -0.5,
}
DIALECTS: dict[str, Dialect] = {
    DRIVE_2: Dialect(
        name=DRIVE_2,
        version=2,
        ego_size=7,
        row_size=7,
        has_heights=False,
        dynamics_model="classic",
        has_coefficients=False,
        thinning=CONVERTERS[DRIVE_2],
        thins_on_loading=False,
        most_actors=32,
        recording_car_first=False,
        nearest_partners=False,
        hides_respawned=True,
        idle_steps=1,
        defaults=_SHARED_DEFAULTS
        | {"observed_partners": 31, "observed_road_segments": 128}
        | {"goal_behavior": 0, "collision_behavior": 0, "offroad_behavior": 0}
        | {"goal_radius": 2.0, "goal_speed": 100.0, "goal_target_distance": 30.0},
        constants={
            "partner_obs_radius": 50.0,
            "partner_obs_norm": 0.02,
            "road_obs_norm": 0.02,
            "observation_window_size": 100.0,
            "stopped_reset_threshold": 0.0,
            "min_goal_speed": 0.0,
        },
        successors={},
    ),
    DRIVE_3: Dialect(
        name=DRIVE_3,
        version=3,
        ego_size=13,
        row_size=8,
        has_heights=True,
        dynamics_model="jerk",
        has_coefficients=True,
        thinning=CONVERTERS[DRIVE_3],
        thins_on_loading=True,
        most_actors=128,
        recording_car_first=True,
        nearest_partners=True,
        hides_respawned=False,
        idle_steps=0,
        defaults=_SHARED_DEFAULTS
        | {"observed_partners": 32, "observed_road_segments": 256}
        | {"goal_behavior": 1, "collision_behavior": 1, "offroad_behavior": 1, "stopped_reset_threshold": 0.5}
        | {
            "min_goal_speed": -0.01,
            "max_goal_speed": 10.0,
            "min_goal_distance": 0.5,
            "max_goal_distance": 60.0,
        }
        | {"min_avg_speed_to_consider_goal_attempt": 2.0, "observation_window_size": 100.0}
        | {"polyline_reduction_threshold": 1.0, "polyline_max_segment_length": 10.0}
        | {"partner_obs_radius": 100.0, "partner_obs_norm": 0.02, "road_obs_norm": 0.02}
        | {"reward_conditioning": None, "turn_off_normalization": 1}
        | {f"reward_bound_{name}_min": low for name, (_, low, _) in COEFFICIENTS.items()}
        | {f"reward_bound_{name}_max": high for name, (_, _, high) in COEFFICIENTS.items()},
        constants={},
        successors={
            "goal_radius": "rewards.goal_radius",
            "goal_speed": "env.max_goal_speed",
            "goal_target_distance": "env.min_goal_distance and env.max_goal_distance",
            "reward_vehicle_collision": "rewards.collision",
            "reward_offroad_collision": "rewards.offroad",
        },
    ),
}


@dataclass(frozen=True)
class Interface:
    """The part of the simulator's settings that a policy fixes. A checkpoint's shapes reveal it."""

    dialect: DialectName = DRIVE_2
    dynamics_model: str = "classic"
    action_type: str = "discrete"
    reward_conditioning: bool = False

    @property
    def ego_size(self) -> int:
        base = DIALECTS[self.dialect].ego_size
        return base + 3 * (self.dynamics_model == "jerk") + len(COEFFICIENTS) * self.reward_conditioning

    @property
    def row_size(self) -> int:
        return DIALECTS[self.dialect].row_size

    @property
    def usual_rows(self) -> tuple[int, int]:
        """Partner rows and road rows, unless settings say otherwise."""
        defaults = DIALECTS[self.dialect].defaults
        return defaults["observed_partners"], defaults["observed_road_segments"]

    @property
    def action_count(self) -> int:
        """Discrete actions."""
        return 91 if self.dynamics_model == "classic" else 12

    @property
    def outputs(self) -> int:
        """Rows of a network's actor: logits, or two means and two scales."""
        return self.action_count if self.action_type == "discrete" else 4


INTERFACES = [
    Interface(dialect.name, dynamics, actions, conditioning)
    for dialect in DIALECTS.values()
    for conditioning in ([False, True] if dialect.has_coefficients else [False])
    for dynamics in ("classic", "jerk")
    for actions in ("discrete", "continuous")
]
