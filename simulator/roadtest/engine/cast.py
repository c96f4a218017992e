"""Who takes part in a scene, with which size and motion."""

from dataclasses import dataclass

import numpy as np

from roadtest.engine.dialects import DRIVE_2
from roadtest.engine.rules import Rules
from roadtest.errors import SceneError
from roadtest.kernels.maps import CYCLIST, VEHICLE
from roadtest.scenes.scene import Scene

SHRINK = np.float32(0.7)
NEAREST_GOAL = 2.0  # metres; PufferDrive's, and unrelated to `goal_radius`
MOST_ACTORS = {"drive-2.0": 32, "drive-3.0": 128}


class NotDrivable(SceneError):
    """A readable scene that has nothing to drive under these rules."""

    def __init__(self, scene: Scene, reason: str) -> None:
        super().__init__(f"{scene.name}: {reason}")
        self.reason = reason


@dataclass(frozen=True)
class Cast:
    objects: np.ndarray  # (actors,) indices in the scene's objects; the controlled come first
    agents: int
    shrunk: np.ndarray  # (actors,) bool
    frozen: np.ndarray  # (actors,) bool: stays where it starts


def cast(scene: Scene, rules: Rules) -> Cast:
    """Raises NotDrivable, with the reason, if nobody would be controlled."""
    values, objects = rules.values, scene.objects
    version_2, solo = rules.interface.dialect == DRIVE_2, values["control_mode"] == "control_sdc_only"
    present = objects["valid"][:, values["init_steps"]] != 0
    if solo and scene.sdc < 0:
        raise NotDrivable(scene, "the scene names no recording car")
    wanted = _wanted(scene, rules)
    if rules.full:
        if scene.last_frame <= values["init_steps"] and (wanted & present).any():
            raise NotDrivable(scene, "the log ends at the starting frame")
        exists, controlled = np.ones(len(objects), bool), wanted & present
    else:
        exists = _created(scene, rules, present)
        controlled = wanted & exists
    if not controlled.any():
        raise NotDrivable(scene, _why_nobody(scene, rules, present))

    agents = np.flatnonzero(controlled)
    if not (objects["length"][agents] > 1e-3).all():  # both vehicle models divide by it
        raise NotDrivable(scene, "an object to be driven has no length")
    background = np.flatnonzero(exists & ~controlled)[: 0 if _only_controlled(rules) else None]
    # PufferDrive shrinks and freezes whoever it meets before its last controlled agent.
    if version_2:
        order, last = np.concatenate([agents, background]), agents[-1]
        shrunk = (order <= last) | rules.full
    else:
        others = agents[agents != scene.sdc]
        order = np.concatenate([agents[agents == scene.sdc], others, background])
        last = others.max(initial=-1)
        shrunk = ((order <= last) | (rules.full and not solo)) & (order != scene.sdc)
    frozen = (order < last) & ~controlled[order] & (objects["expert"][order] == 0)
    replays_all = rules.full or (solo and rules.protocol == "pufferdrive")
    return Cast(order, len(agents), shrunk, frozen & (not replays_all))


def _only_controlled(rules: Rules) -> bool:
    return rules.values["init_mode"] == "create_only_controlled"


def _far_from_goal(scene: Scene, frame: int) -> np.ndarray:
    objects = scene.objects
    distance = np.hypot(
        objects["goal_x"] - objects["x"][:, frame], objects["goal_y"] - objects["y"][:, frame]
    )
    return distance >= NEAREST_GOAL


def _wanted(scene: Scene, rules: Rules) -> np.ndarray:
    """The objects that meet the control mode's condition."""
    mode, objects = rules.values["control_mode"], scene.objects
    is_sdc = np.arange(len(objects)) == scene.sdc
    if mode == "control_sdc_only":
        wanted = is_sdc
    elif mode == "control_wosac":
        wanted = np.ones(len(objects), bool)
    else:
        kinds = VEHICLE if mode == "control_vehicles" else CYCLIST
        wanted = (objects["kind"] <= kinds) & (objects["expert"] == 0)
        if not rules.full:
            wanted &= _far_from_goal(scene, 0)
    if rules.interface.dialect != DRIVE_2:
        wanted = wanted | is_sdc
    return wanted & _far_from_goal(scene, rules.values["init_steps"]) if rules.full else wanted


def _created(scene: Scene, rules: Rules, present: np.ndarray) -> np.ndarray:
    """The objects that fit under PufferDrive's cap."""
    candidates, room = present.copy(), MOST_ACTORS[rules.interface.dialect]
    if _only_controlled(rules) and rules.values["control_mode"] == "control_vehicles":
        candidates &= scene.objects["kind"] == VEHICLE
    if rules.interface.dialect == DRIVE_2 or scene.sdc < 0:
        return candidates & (np.cumsum(candidates) <= room)
    candidates[scene.sdc] = False
    created = candidates & (np.cumsum(candidates) < room)
    created[scene.sdc] = present[scene.sdc]  # PufferDrive would drive it from nowhere
    return created


def _why_nobody(scene: Scene, rules: Rules, present: np.ndarray) -> str:
    mode = rules.values["control_mode"]
    if mode != "control_sdc_only":
        return f"no object can be controlled under {mode}"
    if not present[scene.sdc]:
        return f"the recording car is not valid at frame {rules.values['init_steps']}"
    if rules.full:
        return f"the recording car starts on its goal (under {NEAREST_GOAL:g} m away)"
    return "the recording car comes after the first 32 valid objects, so PufferDrive drops it"
