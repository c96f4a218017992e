"""The classes that `classify` finds. docs/classes.md defines them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from roadtest.classes.ego_log import EgoLog, Evidence
from roadtest.classes.rules import controls, junctions, lane_moves, road_users, speeds
from roadtest.classes.thresholds import ClassRules
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene

# Raise it when the same scene and thresholds would get other classes or evidence.
CLASSES_VERSION = 2
OTHER = "other"  # the scenes that are in no class


@dataclass(frozen=True)
class SceneClass:
    rule: Callable[[EgoLog, ClassRules], Evidence | None]
    description: str
    metrics: tuple[str, ...] = ()  # its own, which its plot shows beside the general ones


CLASSES = {
    "lead_vehicle_interaction": SceneClass(
        road_users.lead_vehicle, "Follows a vehicle in its lane.", ("min_headway", "peak_braking_needed")
    ),
    "lane_change": SceneClass(
        lane_moves.lane_change, "Moves into the next lane.", ("lane_change_completed", "lane_change_gap")
    ),
    "dense_traffic": SceneClass(
        road_users.dense_traffic, "Drives among many moving vehicles.", ("low_ttc_share", "freezing_share")
    ),
    "obstacles": SceneClass(
        road_users.obstacles,
        "Squeezes past a parked vehicle.",
        ("min_obstacle_clearance", "obstacles_passed"),
    ),
    "vru_interaction": SceneClass(
        road_users.vru, "Comes near a pedestrian or cyclist.", ("min_vru_clearance", "max_speed_near_vru")
    ),
    "left_turn": SceneClass(junctions.left_turn, "Turns left.", ("wrong_way", "progress")),
    "right_turn": SceneClass(junctions.right_turn, "Turns right.", ("wrong_way", "progress")),
    "straight_through_junction": SceneClass(
        junctions.straight_through_junction, "Goes straight across other lanes.", ("min_ttc", "progress")
    ),
    "unprotected_turn": SceneClass(
        junctions.unprotected_turn, "Turns across or into moving traffic.", ("min_ttc", "freezing_share")
    ),
    "traffic_light": SceneClass(
        controls.traffic_light, "Comes to a traffic light.", ("red_light", "min_ttc", "arrival_time_ratio")
    ),
    "stop_sign": SceneClass(controls.stop_sign, "Halts at a stop sign.", ("min_ttc", "arrival_time_ratio")),
    "cut_in": SceneClass(
        lane_moves.cut_in, "A vehicle moves in just ahead.", ("min_headway", "peak_braking_needed")
    ),
    "starting": SceneClass(speeds.starting, "Pulls away from rest.", ("freezing_share", "comfort_share")),
    "stopping": SceneClass(speeds.stopping, "Comes to rest.", ("peak_braking_needed", "comfort_share")),
    "high_speed": SceneClass(speeds.high_speed, "Drives fast.", ("peak_speed_ratio", "comfort_share")),
}


def classify(
    scene: Scene,
    rules: ClassRules | None = None,
    *,
    into: Collection[str] = tuple(CLASSES),
    repair_logs: bool = True,
) -> dict[str, Evidence]:
    """The classes among `into` that a scene is in, in the order of `CLASSES`: several, or none."""
    rules = rules or ClassRules()
    if scene.sdc < 0:
        return {}
    log = EgoLog((repaired(scene) if repair_logs else scene).thinned(), rules)
    if not len(log.steps) or log.travelled[-1] < rules.min_travel:
        return {}
    verdicts = {name: entry.rule(log, rules) for name, entry in CLASSES.items() if name in into}
    return {name: evidence for name, evidence in verdicts.items() if evidence}
