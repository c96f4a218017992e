"""Which behaviour classes a scene shows, judged from the recording car's log alone."""

from collections.abc import Callable
from itertools import pairwise

import msgspec
import numpy as np

from roadtest.kernels.maps import CYCLIST, PEDESTRIAN, VEHICLE
from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.class_rules import DENSE_TRAFFIC, LANE_CHANGE, LEAD_VEHICLE, OBSTACLES, VRU, ClassRules
from roadtest.scenes.classify_lanes import nearest_lanes
from roadtest.scenes.scene import FRAME_SECONDS, Scene

# A leader, as in Waymo's sim agents metrics: one that barely overlaps the car's strip must be well aligned.
LEADER_ANGLE, THIN_OVERLAP, THIN_OVERLAP_ANGLE = np.radians(75), 0.5, np.radians(10)


class Evidence(msgspec.Struct, frozen=True):
    """Why a scene is in a class."""

    first_step: int
    last_step: int
    other_id: int | None  # the `id` of the road user that decided it, if one did
    value: float  # the smallest gap or clearance, the lanes' spacing, or the most vehicles


def classify(scene: Scene, rules: ClassRules | None = None) -> dict[str, Evidence]:
    """The classes that a scene is in, in the order of `CLASSES`. There may be several, or none."""
    rules = rules or ClassRules()
    if not 0 <= scene.sdc < len(scene.objects):
        return {}
    log = _Log(scene, rules)
    if not len(log.steps) or log.travel < rules.min_travel:
        return {}
    return {name: evidence for name, rule in _RULES.items() if (evidence := rule(log, rules))}


class _Log:
    """The steps at which the recording car is valid. Arrays about the others are (others, steps)."""

    def __init__(self, scene: Scene, rules: ClassRules) -> None:
        self.scene = scene
        self.steps = np.flatnonzero(scene.objects["valid"][scene.sdc])
        car, others = scene.objects[[scene.sdc]], np.delete(scene.objects, scene.sdc)
        self.car, self.others = self._boxes(car).at(0), self._boxes(others)
        self.speed = np.hypot(car["vx"], car["vy"])[0, self.steps]
        self.travel = np.hypot(np.diff(self.car.x), np.diff(self.car.y)).sum()
        self.ids, self.valid = others["id"], others["valid"][:, self.steps] != 0

        vehicle, parked = others["kind"] == VEHICLE, _is_parked(others, rules)
        self.moving, self.parked = (self.valid & (vehicle & kind)[:, None] for kind in (~parked, parked))
        self.vulnerable = self.valid & np.isin(others["kind"], [PEDESTRIAN, CYCLIST])[:, None]

        self.seen = self.others.seen_from(self.car)
        self.distance = np.hypot(self.seen.x, self.seen.y)
        self.reach_ahead, reach_across = self.seen.reach()
        self.gap = self.seen.x - self.reach_ahead - self.car.length / 2  # negative unless wholly ahead
        self.beside_strip = abs(self.seen.y) - reach_across - self.car.width / 2  # negative inside it

    def _boxes(self, objects: np.ndarray) -> Boxes:
        poses = (objects[name][:, self.steps] for name in ("x", "y", "heading"))
        return Boxes(*np.broadcast_arrays(*poses, objects["length"][:, None], objects["width"][:, None]))

    def clearance(self, wanted: np.ndarray) -> np.ndarray:
        """Between the car and the others where `wanted`, and infinite elsewhere."""
        result, pairs = np.full(wanted.shape, np.inf), np.nonzero(wanted)
        result[pairs] = clearance(self.car.at(pairs[1]), self.others.at(pairs))
        return result

    def evidence(self, other: int, holds: np.ndarray, values: np.ndarray) -> Evidence:
        """About one other road user, over the steps at which a rule `holds`."""
        first, last = self.steps[holds][[0, -1]].tolist()
        return Evidence(first, last, int(self.ids[other]), round(float(values[other, holds].min()), 2))


def _is_parked(objects: np.ndarray, rules: ClassRules) -> np.ndarray:
    valid, rows = objects["valid"] != 0, np.arange(len(objects))
    top_speed = np.hypot(objects["vx"], objects["vy"]).max(axis=1, where=valid, initial=0)
    first, last = valid.argmax(axis=1), -1 - valid[:, ::-1].argmax(axis=1)
    moved = np.hypot(*(objects[axis][rows, last] - objects[axis][rows, first] for axis in "xy"))
    return (top_speed <= rules.parked_speed) & (moved < rules.parked_travel)


def _frames(seconds: float) -> int:
    return max(1, round(seconds / FRAME_SECONDS))


def _lead_vehicle(log: _Log, rules: ClassRules) -> Evidence | None:
    angle = np.where(log.beside_strip < -THIN_OVERLAP, LEADER_ANGLE, THIN_OVERLAP_ANGLE)
    leads = log.moving & (log.gap > 0) & (log.beside_strip < 0) & (np.cos(log.seen.heading) >= np.cos(angle))
    leads &= log.gap <= np.maximum(rules.lead_gap, rules.lead_headway * log.speed)
    leads &= log.gap == log.gap.min(axis=0, where=leads, initial=np.inf)
    columns = np.arange(len(log.steps))
    running = columns - np.maximum.accumulate(np.where(leads, -1, columns), axis=1)
    longest = running.max(initial=0)
    if longest < _frames(rules.lead_seconds):
        return None
    other, last = np.argwhere(running == longest)[0]
    return log.evidence(other, (columns > last - longest) & (columns <= last), log.gap)


def _lane_change(log: _Log, rules: ClassRules) -> Evidence | None:
    offset, direction = nearest_lanes(log.scene, log.car, reach=rules.lane_change_max_spacing)
    jump = abs(np.diff(offset))
    crosses = (offset[:-1] * offset[1:] < 0) & (log.speed[1:] > rules.lane_change_speed)
    crosses &= (jump >= rules.lane_change_min_spacing) & (jump <= rules.lane_change_max_spacing)
    crosses &= np.cos(np.diff(direction)) >= np.cos(np.radians(rules.lane_change_degrees))
    settled = abs(offset) < rules.lane_change_settled
    # Look at each stretch away from the lane centres. The log may cut off one end of it, but not both.
    for first, last in pairwise(np.union1d(np.flatnonzero(settled), [0, len(settled) - 1])):
        jumps = jump[first:last][crosses[first:last]]
        if len(jumps) % 2 and (settled[first] or settled[last]):  # an even number is a swerve and back
            return Evidence(int(log.steps[first]), int(log.steps[last]), None, round(float(jumps[0]), 2))
    return None


def _dense_traffic(log: _Log, rules: ClassRules) -> Evidence | None:
    around = (log.moving & (log.distance <= rules.dense_radius)).sum(axis=0)
    steps = log.steps[around >= rules.dense_vehicles].tolist()
    if len(steps) < _frames(rules.dense_seconds):
        return None
    return Evidence(steps[0], steps[-1], None, float(around.max()))


def _obstacles(log: _Log, rules: ClassRules) -> Evidence | None:
    level = abs(log.seen.x) <= log.reach_ahead + log.car.length / 2
    room = log.clearance(log.parked & level & (log.speed > rules.obstacle_speed))
    if room.min(initial=np.inf) > rules.obstacle_clearance:
        return None
    other = int(room.min(axis=1).argmin())
    return log.evidence(other, room[other] <= rules.obstacle_clearance, room)


def _vru(log: _Log, rules: ClassRules) -> Evidence | None:
    room = log.clearance(log.vulnerable)
    near = (room <= rules.vru_clearance) & (log.speed > rules.vru_speed)
    ahead = (log.gap > 0) & (log.gap <= np.maximum(rules.vru_gap, rules.vru_headway * log.speed))
    meets = near | (log.vulnerable & ahead & (log.beside_strip <= rules.vru_margin))
    frames = meets.sum(axis=1)
    if frames.max(initial=0) < _frames(rules.vru_seconds):
        return None
    other = int(frames.argmax())
    return log.evidence(other, meets[other], room)


_RULES: dict[str, Callable[[_Log, ClassRules], Evidence | None]] = {
    LEAD_VEHICLE: _lead_vehicle,
    LANE_CHANGE: _lane_change,
    DENSE_TRAFFIC: _dense_traffic,
    OBSTACLES: _obstacles,
    VRU: _vru,
}
