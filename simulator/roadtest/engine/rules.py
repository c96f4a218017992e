"""A protocol, a policy's interface and the settings, resolved into one record of choices."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from roadtest.checking import checked
from roadtest.engine.dialects import COEFFICIENTS, DRIVE_2, DRIVE_3, Interface
from roadtest.engine.settings import DEFAULTS, SUPERSEDED_BY_FULL, Env, Protocol, Rewards, Traffic, given
from roadtest.errors import SettingsError

# drive-2.0 has constants where drive-3.0 has these settings.
_FIXED_IN_2 = {
    "partner_obs_radius": 50.0,
    "partner_obs_norm": 0.02,
    "road_obs_norm": 0.02,
    "observation_window_size": 100.0,
    "stopped_reset_threshold": 0.0,
    "min_goal_speed": 0.0,
}
_SUCCESSORS = {
    "goal_radius": "rewards.goal_radius",
    "goal_speed": "env.max_goal_speed",
    "goal_target_distance": "env.min_goal_distance and env.max_goal_distance",
    "reward_vehicle_collision": "rewards.collision",
    "reward_offroad_collision": "rewards.offroad",
}

# Figures are comparable only between policies that agree on these.
_TASK = ("goal_radius", "min_goal_speed", "max_goal_speed", "control_mode", "init_steps", "episode_length")
_PUFFERDRIVE_TASK = ("goal_behavior", "collision_behavior", "offroad_behavior")


@dataclass(frozen=True)
class Rules:
    protocol: Protocol = "full"
    interface: Interface = field(default_factory=Interface)
    env: Env = field(default_factory=Env)
    rewards: Rewards = field(default_factory=Rewards)
    traffic: Traffic = "replay"

    def __post_init__(self) -> None:
        check_settings(self.protocol, self.env, self.traffic)
        if self.protocol == "pufferdrive-release" and self.interface.dialect == DRIVE_3:
            raise SettingsError("A drive-3.0 policy cannot run under pufferdrive-release; use pufferdrive.")
        for key in ("dynamics_model", "action_type", "reward_conditioning"):
            asked, actual = getattr(self.env, key), getattr(self.interface, key)
            if key in DEFAULTS[self.interface.dialect] and asked not in (None, actual):
                raise SettingsError(f"Setting env.{key} is {asked}, but the policy's is {actual}.")

    @property
    def full(self) -> bool:
        return self.protocol == "full"

    @cached_property
    def values(self) -> dict[str, Any]:
        """Every key that the dialect reads, with its value, under drive-3.0's names where the two differ."""
        defaults = DEFAULTS[self.interface.dialect]
        values = defaults | {key: value for key, value in given(self.env).items() if key in defaults}
        partners, roads = self.interface.usual_rows
        values["observed_partners"] = values["observed_partners"] or partners
        values["observed_road_segments"] = values["observed_road_segments"] or roads
        if self.interface.dialect == DRIVE_2:
            distance = values["goal_target_distance"]
            values |= _FIXED_IN_2 | {"max_goal_speed": values["goal_speed"]}
            return values | {"min_goal_distance": distance, "max_goal_distance": distance}
        values["goal_radius"] = self.rewards.goal_radius
        if self.interface.reward_conditioning:
            values["reward_vehicle_collision"] = self.rewards.collision
            values["reward_offroad_collision"] = self.rewards.offroad
        return values

    def why_unread(self, key: str) -> str | None:
        """The circumstance under which `env.<name>` or `rewards.<name>` changes nothing, if it does not."""
        (section, _, name), interface = key.partition("."), self.interface
        if interface.dialect == DRIVE_2:
            return None if section == "env" and name in DEFAULTS[DRIVE_2] else f"on {DRIVE_2}"
        if section == "env" and name not in DEFAULTS[DRIVE_3]:
            return f"on {DRIVE_3}, which reads {_SUCCESSORS[name]}"
        scaling = name.startswith("reward_bound_") or name == "turn_off_normalization"
        if not interface.reward_conditioning:
            conditioned = scaling or (section == "rewards" and name != "goal_radius")
            return "without reward conditioning" if conditioned else None
        if name in ("reward_vehicle_collision", "reward_offroad_collision"):
            return f"with reward conditioning, which reads {_SUCCESSORS[name]}"
        if name.startswith("reward_bound_") and self.values["turn_off_normalization"]:
            return "unless env.turn_off_normalization is 0"
        return None

    @property
    def observation_size(self) -> int:
        rows = self.values["observed_partners"] + self.values["observed_road_segments"]
        return self.interface.ego_size + rows * self.interface.row_size

    @property
    def view_cells(self) -> int:
        """The width of the observed window, in cells."""
        return math.ceil(self.values["observation_window_size"] / 5) + 1

    def observed_coefficients(self) -> list[float]:
        """The pinned coefficients, raw or scaled to [-1, 1] by the bounds of training."""
        pinned = {name: getattr(self.rewards, name) for name in COEFFICIENTS}
        if self.values.get("turn_off_normalization", True):
            return list(pinned.values())
        scaled = []
        for name, value in pinned.items():
            low, high = self.values[f"reward_bound_{name}_min"], self.values[f"reward_bound_{name}_max"]
            scaled.append(0.0 if high - low < 1e-9 else 2 * min(max((value - low) / (high - low), 0), 1) - 1)
        return scaled


def check_settings(protocol: Protocol, env: Env, traffic: Traffic) -> None:
    """Refuse settings that contradict each other, whatever the policy."""
    if protocol == "full":
        for key in SUPERSEDED_BY_FULL:
            if getattr(env, key) is not None:
                raise SettingsError(
                    f"Setting env.{key} does not apply under the full protocol, where an episode ends at the "
                    "goal or the end of the log: remove it, or use protocol pufferdrive."
                )
    elif traffic == "reactive":
        raise SettingsError("Setting traffic: reactive needs the full protocol, as PufferDrive only replays.")
    if (env.init_steps or 0) + 2 > (env.episode_length or 91):
        raise SettingsError("Setting env.episode_length leaves no step after env.init_steps.")


def task_of(protocol: Protocol, dialect: Any, env: Env, rewards: Rewards) -> str:
    """Who drives, and what counts as arriving, such as `goal_radius 2.0, min_goal_speed 0.0, ...`."""
    keys = _TASK if protocol == "full" else _TASK + _PUFFERDRIVE_TASK
    env = replace(env, dynamics_model=None, action_type=None, reward_conditioning=None)
    values = Rules("pufferdrive", Interface(dialect), env, rewards).values
    return ", ".join(f"{key} {values[key]}" for key in keys)


def library_rules(
    protocol: Any,
    interface: Interface,
    env: Mapping[str, Any],
    rewards: Mapping[str, float] | None,
    traffic: Any,
) -> Rules:
    """From a caller's plain arguments. With one policy in hand, a key that it would not read is an error."""
    rules = Rules(
        checked(protocol, Protocol, "protocol"),
        interface,
        checked(env, Env, "env"),
        checked(rewards or {}, Rewards, "rewards"),
        checked(traffic, Traffic, "traffic"),
    )
    for key in [
        *(f"env.{name}" for name in given(rules.env)),
        *(f"rewards.{name}" for name in rewards or ()),
    ]:
        if circumstance := rules.why_unread(key):
            raise SettingsError(f"Setting {key} has no effect {circumstance}.")
    return rules
