"""A protocol, a policy's interface and the settings, resolved into the rules of a simulation."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from msgspec import field

from roadtest.checking import checked
from roadtest.engine.conditions import PLAIN, Condition
from roadtest.engine.dialects import COEFFICIENTS, DIALECTS, Dialect, Interface
from roadtest.engine.protocols import PROTOCOLS, PUFFERDRIVE, AnyProtocolName, Protocol, ProtocolName
from roadtest.engine.settings import Env, Rewards, Traffic, given
from roadtest.errors import SettingsError
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES
from roadtest.scenes.limits import MOST_FRAMES

_IN_THE_WEIGHTS = ("dynamics_model", "action_type", "reward_conditioning")
# Figures are comparable only between policies that agree on these.
_TASK = ("goal_radius", "min_goal_speed", "max_goal_speed", "control_mode", "init_steps", "episode_length")
_BEHAVIOURS = ("goal_behavior", "collision_behavior", "offroad_behavior")


@dataclass(frozen=True, kw_only=True)
class Values:
    """The env keys as a simulation takes them, under drive-3.0's names where the dialects differ."""

    control_mode: str
    init_mode: str
    init_steps: int
    episode_length: int
    dt: float
    termination_mode: int
    stopped_reset_threshold: float
    goal_behavior: int
    collision_behavior: int
    offroad_behavior: int
    goal_radius: float
    min_goal_speed: float
    max_goal_speed: float
    min_goal_distance: float
    max_goal_distance: float
    reward_goal: float
    reward_goal_post_respawn: float
    reward_vehicle_collision: float
    reward_offroad_collision: float
    observed_partners: int
    observed_road_segments: int
    observation_window_size: float
    partner_obs_radius: float
    partner_obs_norm: float
    road_obs_norm: float
    # drive-3.0 only.
    turn_off_normalization: bool = True
    min_avg_speed_to_consider_goal_attempt: float = 0.0
    polyline_reduction_threshold: float = 0.0
    polyline_max_segment_length: float = 0.0


class Rules(msgspec.Struct, frozen=True, dict=True):
    """A file of rollouts records these fields."""

    protocol_name: AnyProtocolName = field(default="full", name="protocol")
    interface: Interface = field(default_factory=Interface)
    env: Env = field(default_factory=Env)
    rewards: Rewards = field(default_factory=Rewards)
    traffic: Traffic = "replay"
    condition: Condition = PLAIN
    condition_seed: int = 0

    def __post_init__(self) -> None:
        check_settings(self.protocol, self.env, self.traffic)
        check_condition(self.condition, self.protocol, self.env)
        if self.dialect.name not in self.protocol.dialects:
            raise SettingsError(
                f"A {self.dialect.name} policy cannot run under {self.protocol_name}; use {PUFFERDRIVE.name}."
            )
        for key in _IN_THE_WEIGHTS:
            asked, actual = getattr(self.env, key), getattr(self.interface, key)
            if key in self.dialect.defaults and asked not in (None, actual):
                raise SettingsError(f"Setting env.{key} is {asked}, but the policy's is {actual}.")

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.protocol_name]

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.interface.dialect]

    @cached_property
    def values(self) -> Values:
        return _resolve(self.protocol, self.interface, self.env, self.rewards)

    def why_unread(self, key: str) -> str | None:
        """The circumstance under which `env.<name>` or `rewards.<name>` changes nothing, if it does not."""
        (section, _, name), dialect = key.partition("."), self.dialect
        if not (name in dialect.defaults if section == "env" else dialect.has_coefficients):
            successor = dialect.successors.get(name)
            return f"on {dialect.name}, which reads {successor}" if successor else f"on {dialect.name}"
        scaling = name.startswith("reward_bound_") or name == "turn_off_normalization"
        if not self.interface.reward_conditioning:
            conditioned = scaling or (section == "rewards" and name != "goal_radius")
            return "without reward conditioning" if conditioned else None
        if name in ("reward_vehicle_collision", "reward_offroad_collision"):
            return f"with reward conditioning, which reads {dialect.successors[name]}"
        if name.startswith("reward_bound_") and self.values.turn_off_normalization:
            return "unless env.turn_off_normalization is 0"
        return None

    @property
    def observation_size(self) -> int:
        rows = self.values.observed_partners + self.values.observed_road_segments
        return self.interface.ego_size + rows * self.interface.row_size

    @property
    def view_cells(self) -> int:
        """The width of the observed window, in cells."""
        return math.ceil(self.values.observation_window_size / 5) + 1

    def observed_coefficients(self) -> list[float]:
        """The pinned coefficients, raw or scaled to [-1, 1] by the bounds of training."""
        pinned = {name: getattr(self.rewards, name) for name in COEFFICIENTS}
        if self.values.turn_off_normalization:
            return list(pinned.values())
        bounds, scaled = {**self.dialect.defaults, **given(self.env)}, []
        for name, value in pinned.items():
            low, high = bounds[f"reward_bound_{name}_min"], bounds[f"reward_bound_{name}_max"]
            scaled.append(0.0 if high - low < 1e-9 else 2 * min(max((value - low) / (high - low), 0), 1) - 1)
        return scaled


def _resolve(protocol: Protocol, interface: Interface, env: Env, rewards: Rewards) -> Values:
    dialect = DIALECTS[interface.dialect]
    values = {**dialect.constants, **dialect.defaults, "episode_length": protocol.frames or MOST_FRAMES}
    values |= {key: value for key, value in given(env).items() if key in dialect.defaults}
    values |= {key: value for key, value in protocol.fixed.items() if value is not None}
    if "goal_speed" in values:
        values["max_goal_speed"] = values["goal_speed"]
        values["min_goal_distance"] = values["max_goal_distance"] = values["goal_target_distance"]
    if dialect.has_coefficients:
        values["goal_radius"] = rewards.goal_radius
    if interface.reward_conditioning:
        values["reward_vehicle_collision"] = rewards.collision
        values["reward_offroad_collision"] = rewards.offroad
    return Values(**{key.name: values[key.name] for key in dataclasses.fields(Values) if key.name in values})


def check_settings(protocol: Protocol, env: Env, traffic: Traffic) -> None:
    """Refuse settings that contradict each other, whatever the policy."""
    for key in protocol.fixed:
        if getattr(env, key) is not None:
            raise SettingsError(
                f"Setting env.{key} does not apply under the {protocol.name} protocol, where an episode ends "
                f"at the goal or the end of the log: remove it, or use protocol {PUFFERDRIVE.name}."
            )
    if traffic == "reactive" and not protocol.as_recorded:
        raise SettingsError("Setting traffic: reactive needs the full protocol, as PufferDrive only replays.")
    if (env.init_steps or 0) + 2 > (env.episode_length or protocol.frames or MOST_FRAMES):
        raise SettingsError("Setting env.episode_length leaves no frame after env.init_steps.")


def check_condition(condition: Condition, protocol: Protocol, env: Env, where: str = "condition") -> None:
    """A change to the world is made for one ego, among others that keep to their logs."""
    for key in condition.world_keys:
        if not protocol.as_recorded:
            raise SettingsError(f"Setting {where}.{key} needs the full protocol, and not {protocol.name}.")
        for name, needed in (("control_mode", "control_sdc_only"), ("init_mode", "create_all_valid")):
            if (value := getattr(env, name)) not in (None, needed):
                raise SettingsError(f"Setting {where}.{key} needs env.{name} {needed}, and not {value}.")


def describe_task(
    protocol: Protocol, dialect: Any, env: Env, rewards: Rewards, longest_log: int, told: Mapping[str, str]
) -> str:
    """Who drives, and what counts as arriving, such as `goal_radius 2.0, min_goal_speed 0.0, ...`.

    `told` has the values that no setting decided.
    """
    values = _resolve(protocol, Interface(dialect), env, rewards)
    if not (env.episode_length or protocol.frames):
        values = dataclasses.replace(values, episode_length=max(longest_log, MAP_FRAMES))
    keys = [key for key in _TASK + _BEHAVIOURS if key not in protocol.fixed]
    return ", ".join(f"{key} {told.get(key, getattr(values, key))}" for key in keys)


def library_rules(
    protocol: Any,
    interface: Interface,
    env: Mapping[str, Any],
    rewards: Mapping[str, float] | None,
    traffic: Any,
    condition: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Rules:
    """From a caller's plain arguments. With one policy in hand, a key that it would not read is an error."""
    rules = Rules(
        checked(protocol, ProtocolName, "protocol"),
        interface,
        checked(env, Env, "env"),
        checked(rewards or {}, Rewards, "rewards"),
        checked(traffic, Traffic, "traffic"),
        checked({} if condition is None else condition, Condition, "condition"),
        seed,
    )
    keys = [f"env.{name}" for name in given(rules.env)] + [f"rewards.{name}" for name in rewards or ()]
    for key in keys:
        if circumstance := rules.why_unread(key):
            raise SettingsError(f"Setting {key} has no effect {circumstance}.")
    return rules
