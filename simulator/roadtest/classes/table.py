"""The classes that `classify` finds. docs/classes.md defines them."""

from collections.abc import Callable
from dataclasses import dataclass

from roadtest.classes import rules
from roadtest.classes.ego_log import EgoLog, Evidence
from roadtest.classes.thresholds import ClassRules
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene

# Raise it when the same scene and thresholds would get other classes or evidence.
CLASSES_VERSION = 1
OTHER = "other"  # the scenes that are in no class


@dataclass(frozen=True)
class SceneClass:
    rule: Callable[[EgoLog, ClassRules], Evidence | None]
    description: str
    metrics: tuple[str, ...] = ()  # its own, which its plot shows beside the general ones


CLASSES = {
    "lead_vehicle_interaction": SceneClass(
        rules.lead_vehicle, "Follows a vehicle in its lane.", ("min_headway", "peak_braking_needed")
    ),
    "lane_change": SceneClass(
        rules.lane_change, "Moves into the next lane.", ("lane_change_completed", "lane_change_gap")
    ),
    "dense_traffic": SceneClass(
        rules.dense_traffic, "Drives among many moving vehicles.", ("low_ttc_share", "freezing_share")
    ),
    "obstacles": SceneClass(
        rules.obstacles, "Squeezes past a parked vehicle.", ("min_obstacle_clearance", "obstacles_passed")
    ),
    "vru_interaction": SceneClass(
        rules.vru, "Comes near a pedestrian or cyclist.", ("min_vru_clearance", "max_speed_near_vru")
    ),
}


def classify(
    scene: Scene, rules: ClassRules | None = None, *, repair_logs: bool = True
) -> dict[str, Evidence]:
    """The classes that a scene is in, in the order of `CLASSES`. There may be several, or none."""
    rules = rules or ClassRules()
    if scene.sdc < 0:
        return {}
    log = EgoLog((repaired(scene) if repair_logs else scene).thinned(), rules)
    if not len(log.steps) or log.travel < rules.min_travel:
        return {}
    return {name: evidence for name, entry in CLASSES.items() if (evidence := entry.rule(log, rules))}
