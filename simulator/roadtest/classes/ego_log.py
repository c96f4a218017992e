"""A scene as the recording car met it, which is all that a class's rule looks at."""

from functools import cached_property

import msgspec
import numpy as np

from roadtest.classes.lanes import LanesMet, Segments
from roadtest.classes.thresholds import ClassRules
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN, VEHICLE
from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene


class Evidence(msgspec.Struct, frozen=True):
    """Why a scene is in a class."""

    first_step: int
    last_step: int
    other_id: int | None  # the `id` of the road user that decided it, if one did
    value: float  # the figure that decided it, such as the smallest gap


class EgoLog:
    """The steps at which the recording car is valid. Arrays about the others are (others, steps)."""

    def __init__(self, scene: Scene, rules: ClassRules) -> None:
        self.scene, self._rules = scene, rules
        self.steps = np.flatnonzero(scene.objects[scene.sdc].present)
        car, others = scene.objects[[scene.sdc]], scene.objects[np.arange(len(scene.objects)) != scene.sdc]
        self.car, self.others = self._boxes(car).at(0), self._boxes(others)
        self.speed = np.hypot(car.vx, car.vy)[0, self.steps]
        self.path = self.car.x + 1j * self.car.y
        self.travelled = np.cumsum(abs(np.diff(self.path, prepend=self.path[:1])))
        self.others_speed = np.hypot(others.vx, others.vy)[:, self.steps]
        self.ids, self.valid = others.id, others.present[:, self.steps]

        vehicle, parked = others.kind == VEHICLE, _is_parked(others, rules)
        self.moving, self.parked = (self.valid & (vehicle & kind)[:, None] for kind in (~parked, parked))
        self.vulnerable = self.valid & np.isin(others.kind, [PEDESTRIAN, CYCLIST])[:, None]

        self.seen = self.others.seen_from(self.car)
        self.distance = np.hypot(self.seen.x, self.seen.y)
        self.reach_ahead, reach_across = self.seen.reach()
        self.gap = self.seen.x - self.reach_ahead - self.car.length / 2  # negative unless wholly ahead
        self.beside_strip = abs(self.seen.y) - reach_across - self.car.width / 2  # negative inside it

    @cached_property
    def course(self) -> np.ndarray:
        """How far the car has turned to the left, in radians, while driving forwards."""
        forwards = (np.diff(self.path) * np.exp(-1j * self.car.heading[1:])).real > 0
        turned = np.angle(np.exp(1j * np.diff(self.car.heading)))
        return np.concatenate([[0], np.cumsum(turned * forwards)])

    @cached_property
    def segments(self) -> Segments:
        return Segments.of(self.scene)

    @cached_property
    def lanes(self) -> LanesMet:
        return LanesMet(self.segments, self.path, self.car.heading, self._rules.lane_change_max_spacing)

    def _boxes(self, objects: Objects) -> Boxes:
        poses = (objects[name][:, self.steps] for name in ("x", "y", "heading"))
        return Boxes(*np.broadcast_arrays(*poses, objects.length[:, None], objects.width[:, None]))

    def clearance(self, wanted: np.ndarray) -> np.ndarray:
        """Between the car and the others where `wanted`, and infinite elsewhere."""
        result, pairs = np.full(wanted.shape, np.inf), np.nonzero(wanted)
        result[pairs] = clearance(self.car.at(pairs[1]), self.others.at(pairs))
        return result

    def evidence(self, other: int, holds: np.ndarray, values: np.ndarray) -> Evidence:
        """About one other road user, over the steps at which a rule `holds`."""
        first, last = self.steps[holds][[0, -1]].tolist()
        return Evidence(first, last, int(self.ids[other]), round(float(values[other, holds].min()), 2))

    def span(self, first: int, last: int, value: float, other: int | None = None) -> Evidence:
        """Evidence from one of `steps` to another."""
        other_id = None if other is None else int(self.ids[other])
        return Evidence(int(self.steps[first]), int(self.steps[last]), other_id, round(float(value), 2))


def frames(seconds: float) -> int:
    return max(1, round(seconds / FRAME_SECONDS))


def first_change(before: np.ndarray, after: np.ndarray) -> tuple[int, int] | None:
    """The last step of one state, and the first of another that follows it."""
    arrived = after & np.logical_or.accumulate(before)
    if not arrived.any():
        return None
    last = int(arrived.argmax())
    return int(np.flatnonzero(before[: last + 1])[-1]), last


def _is_parked(objects: Objects, rules: ClassRules) -> np.ndarray:
    valid, rows = objects.present, np.arange(len(objects))
    top_speed = np.hypot(objects.vx, objects.vy).max(axis=1, where=valid, initial=0)
    first, last = valid.argmax(axis=1), -1 - valid[:, ::-1].argmax(axis=1)
    moved = np.hypot(*(objects[axis][rows, last] - objects[axis][rows, first] for axis in "xy"))
    return (top_speed <= rules.parked_speed) & (moved < rules.parked_travel)
