"""Who takes part in a scene, with which size and motion."""

from dataclasses import dataclass

import numpy as np

from roadtest.engine.rules import Rules
from roadtest.errors import SceneError
from roadtest.kernels.maps import CYCLIST, VEHICLE
from roadtest.scenes.scene import Scene

SHRINK = np.float32(0.7)
NEAREST_GOAL = 2.0  # metres; PufferDrive's, and unrelated to `goal_radius`
SOLO = "control_sdc_only"


class NotDrivable(SceneError):
    """A readable scene that has nothing to drive under these rules."""

    def __init__(self, scene: Scene, reason: str) -> None:
        super().__init__(f"{scene.name}: {reason}")
        self.reason = reason


@dataclass(frozen=True)
class Participants:
    objects: np.ndarray  # (actors,) indices in the scene's objects; the controlled come first
    agents: int  # how many are controlled
    shrunk: np.ndarray  # (actors,) bool
    frozen: np.ndarray  # (actors,) bool: stays where it starts


def choose_participants(scene: Scene, rules: Rules) -> Participants:
    """Raises NotDrivable, with the reason, if nobody would be controlled."""
    objects, start, protocol = scene.objects, rules.values.init_steps, rules.protocol
    solo = rules.values.control_mode == SOLO
    if solo and scene.sdc < 0:
        raise NotDrivable(scene, "the scene names no recording car")
    if start >= objects.frames:
        raise NotDrivable(scene, _why_nobody(rules, recording_car_present=False))
    present = objects.log["valid"][:, start] != 0
    exists = np.ones(len(objects), bool) if protocol.as_recorded else _within_cap(scene, rules, present)
    controlled = _controllable(scene, rules) & present & exists
    (agents,) = controlled.nonzero()
    if not len(agents):
        raise NotDrivable(scene, _why_nobody(rules, solo and present[scene.sdc]))
    if protocol.as_recorded and scene.last_frame <= start:
        raise NotDrivable(scene, "the log ends at the starting frame")

    if not objects.length[agents].min() > 1e-3:  # both vehicle models divide by it
        raise NotDrivable(scene, "an object to be driven has no length")
    background = agents[:0] if only_controlled(rules) else (exists & ~controlled).nonzero()[0]
    # PufferDrive shrinks and freezes whoever it meets before its last controlled agent.
    if rules.dialect.recording_car_first:
        others = agents[agents != scene.sdc]
        order, last = (
            np.concatenate([agents[agents == scene.sdc], others, background]),
            others.max(initial=-1),
        )
        shrunk = ((order <= last) | (protocol.as_recorded and not solo)) & (order != scene.sdc)
    else:
        order, last = np.concatenate([agents, background]), agents[-1]
        shrunk = (order <= last) | protocol.as_recorded
    freezes = protocol.freezes_for_recording_car if solo else not protocol.as_recorded
    frozen = np.zeros(len(order), bool)
    if freezes:
        frozen = (order < last) & ~controlled[order] & (objects.expert[order] == 0)
    return Participants(order, len(agents), shrunk, frozen)


def only_controlled(rules: Rules) -> bool:
    """Whether everyone who is not driven is left out of the world."""
    return rules.values.init_mode == "create_only_controlled"


def _far_from_goal(scene: Scene, frame: int) -> np.ndarray:
    objects = scene.objects
    return (
        np.hypot(objects.goal_x - objects.x[:, frame], objects.goal_y - objects.y[:, frame]) >= NEAREST_GOAL
    )


def _controllable(scene: Scene, rules: Rules) -> np.ndarray:
    """The objects that meet the control mode's condition."""
    mode, objects, as_recorded = rules.values.control_mode, scene.objects, rules.protocol.as_recorded
    is_sdc = np.arange(len(objects)) == scene.sdc
    if mode == SOLO:
        wanted = is_sdc
    elif mode == "control_wosac":
        wanted = np.ones(len(objects), bool)
    else:
        wanted = (objects.kind <= (VEHICLE if mode == "control_vehicles" else CYCLIST)) & (
            objects.expert == 0
        )
        if not as_recorded:
            wanted &= _far_from_goal(scene, 0)
    if rules.dialect.recording_car_first:
        wanted = wanted | is_sdc
    return wanted & _far_from_goal(scene, rules.values.init_steps) if as_recorded else wanted


def _within_cap(scene: Scene, rules: Rules, present: np.ndarray) -> np.ndarray:
    """The objects that PufferDrive has room for."""
    candidates, room = present.copy(), rules.dialect.most_actors
    if only_controlled(rules) and rules.values.control_mode == "control_vehicles":
        candidates &= scene.objects.kind == VEHICLE
    if not rules.dialect.recording_car_first or scene.sdc < 0:
        return candidates & (candidates.cumsum() <= room)
    candidates[scene.sdc] = False
    created = candidates & (np.cumsum(candidates) < room)
    created[scene.sdc] = present[scene.sdc]  # PufferDrive would drive it from nowhere
    return created


def _why_nobody(rules: Rules, recording_car_present: bool) -> str:
    if (mode := rules.values.control_mode) != SOLO:
        return f"no object can be controlled under {mode}"
    if not recording_car_present:
        return f"the recording car is not valid at frame {rules.values.init_steps}"
    if rules.protocol.as_recorded:
        return f"the recording car starts on its goal (under {NEAREST_GOAL:g} m away)"
    room = rules.dialect.most_actors
    return f"the recording car comes after the first {room} valid objects, so PufferDrive drops it"
