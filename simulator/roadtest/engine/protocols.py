"""The protocols: who is on the road, and how an episode is judged. docs/protocols.md compares them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from roadtest.engine.dialects import DIALECTS, DRIVE_2
from roadtest.kernels.world import CARRY_ON, LEAVE
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES

ProtocolName = Literal["full", "pufferdrive", "pufferdrive-release"]  # those that we drive under
AnyProtocolName = Literal[ProtocolName, "external"]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    name: AnyProtocolName
    # Everyone is in the world whenever the log has them. Otherwise PufferDrive's caps and freezing apply.
    as_recorded: bool
    # The figures are the simulator's own, as PufferDrive works them out. Otherwise they are the judge's.
    native_metrics: bool
    repairs_logs: bool  # unless the user turns that off
    frames: int | None  # of a log that are used, and of an episode by default; None: all
    replays_velocity: bool  # a replayed object is seen at its logged speed, and not as standing
    freezes_for_recording_car: bool  # driving it alone freezes the objects before it, as self-play does
    samples_actions: bool  # by default
    dialects: tuple[str, ...] = tuple(DIALECTS)
    # The env keys that it decides for itself, with its values; None for those that then mean nothing.
    fixed: Mapping[str, int | None] = field(default_factory=dict)


FULL = Protocol(
    name="full",
    as_recorded=True,
    native_metrics=False,
    repairs_logs=True,
    frames=None,
    replays_velocity=True,
    freezes_for_recording_car=False,
    samples_actions=False,
    fixed={
        "goal_behavior": LEAVE,
        "collision_behavior": CARRY_ON,
        "offroad_behavior": CARRY_ON,
        "termination_mode": 0,
        "stopped_reset_threshold": 0,
        "reward_goal_post_respawn": None,
        "goal_target_distance": None,
        "min_goal_distance": None,
        "max_goal_distance": None,
        "min_avg_speed_to_consider_goal_attempt": None,
    },
)
PUFFERDRIVE = Protocol(
    name="pufferdrive",
    as_recorded=False,
    native_metrics=True,
    repairs_logs=False,
    frames=MAP_FRAMES,
    replays_velocity=True,
    freezes_for_recording_car=False,
    samples_actions=True,
)
PUFFERDRIVE_RELEASE = Protocol(
    name="pufferdrive-release",
    as_recorded=False,
    native_metrics=True,
    repairs_logs=False,
    frames=MAP_FRAMES,
    replays_velocity=False,
    freezes_for_recording_car=True,
    samples_actions=True,
    dialects=(DRIVE_2,),
)
EXTERNAL = replace(FULL, name="external")  # driven elsewhere, and judged as `full` judges
PROTOCOLS: dict[str, Protocol] = {
    entry.name: entry for entry in (FULL, PUFFERDRIVE, PUFFERDRIVE_RELEASE, EXTERNAL)
}
