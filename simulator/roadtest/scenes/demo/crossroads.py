"""A crossroads with traffic lights, and one lane each way in all four arms."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from roadtest.scenes.demo.motion import TIME, Route, rounded
from roadtest.scenes.demo.street import (
    LANE,
    LEFT,
    RIGHT,
    SIDE_KERB,
    SIDE_LANE,
    SIDE_LENGTH,
    START,
    STOP_SIGN,
    TURN_LEG,
    Kind,
    Street,
)
from roadtest.scenes.signals import Light

# An arm is named by the direction of the traffic that comes down it, as station + i offset.
OWN, ONCOMING, FROM_LEFT, FROM_RIGHT = ARMS = 1 + 0j, -1 + 0j, -1j, 1j
STRAIGHT = 0
STOP_LINE = 12.0  # metres from the middle
AMBER, ALL_RED = 3.0, 1.5  # seconds


@dataclass(frozen=True)
class Crossroads(Street):
    green: float  # when this street's lights turn green; until shortly before, the side streets' are

    @staticmethod
    def at(junction: float, curvature: float, green: float) -> "Crossroads":
        return Crossroads(
            end=junction + 90,
            lanes=1,
            oncoming=1,
            lane_width=2 * SIDE_LANE,
            parking=False,
            curvatures=(curvature, -curvature),
            inflection=junction,
            junction=junction,
            sides=(LEFT, RIGHT),
            crosswalk=None,
            green=green,
        )

    def through(self, arm: complex, turn: int) -> Route:
        """Down one arm and out by another. Distance 0 is at the stop line."""
        length = self._length(arm)
        return Route(self._line(arm, turn, length, self._length(-arm * 1j**turn)), STOP_LINE - length)

    def roads(self) -> Iterator[tuple[Kind, np.ndarray]]:
        return (road for road in super().roads() if road[0] != STOP_SIGN)

    def lights(self) -> list[np.ndarray]:
        red = self.green - ALL_RED
        main = np.where(self.green > TIME, Light.STOP, Light.GO)
        side = np.select([red - AMBER > TIME, red > TIME], [Light.GO, Light.CAUTION], Light.STOP)
        return [main if arm.real else side for arm in ARMS for _ in (LEFT, STRAIGHT, RIGHT)]

    def _lanes(self) -> Iterator[tuple[Kind, np.ndarray]]:
        for arm in ARMS:
            for turn in LEFT, STRAIGHT, RIGHT:
                yield LANE, self._line(arm, turn, STOP_LINE, STOP_LINE)
        for arm in ARMS:
            far = self._length(arm)
            yield LANE, self._placed(arm, np.array([-far, -STOP_LINE]) - 1j * SIDE_LANE)
            yield LANE, self._placed(arm, np.array([-STOP_LINE, -far]) + 1j * SIDE_LANE)

    def _length(self, arm: complex) -> float:
        if arm.real:
            return self.junction - START if arm == OWN else self.end - self.junction
        return SIDE_KERB + SIDE_LENGTH

    def _line(self, arm: complex, turn: int, before: float, after: float) -> np.ndarray:
        ends_and_corner = np.array(
            [-before - 1j * SIDE_LANE, (turn - 1j) * SIDE_LANE, after - 1j * SIDE_LANE]
        )
        ends_and_corner[2] *= 1j**turn
        start, corner, end = self._placed(arm, ends_and_corner)
        return rounded(start, corner, end, TURN_LEG) if turn else np.array([start, end])

    def _placed(self, arm: complex, points: np.ndarray) -> np.ndarray:
        """Stations and offsets of points that are given from the middle, as seen down an arm."""
        placed = self.junction + arm * points
        return np.stack([placed.real, placed.imag], axis=1)
