"""A street with right-hand traffic, its bends, and at most one junction.

Places are given as (station, offset): metres along the centre line, and metres to its left. The recording
car starts at station 0. The street is straight around its junction, so these also serve for side streets.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadtest.scenes.demo.motion import Route, ease, rounded

LEFT, RIGHT = 1, -1
START = -70.0  # the first station
SIDE_LENGTH, SIDE_LANE, SIDE_KERB = 60.0, 1.8, 4.2  # a side street: its length, and offsets from its middle
KERB_LEG, TURN_LEG = 7.0, 10.0
CROSSWALK_SETBACK = 5.0  # from the main street's kerb to the middle of a side street's crosswalk

# A road's `type` and `map_element_id`, as in Waymo's maps.
Kind = tuple[str, int]
LANE, EDGE = ("lane", 2), ("road_edge", 15)
BROKEN_WHITE, SOLID_WHITE, YELLOW = ("road_line", 6), ("road_line", 7), ("road_line", 12)
STOP_SIGN, CROSSWALK = ("stop_sign", 17), ("crosswalk", 18)


@dataclass(frozen=True)
class Street:
    end: float  # the last station
    lanes: int  # in the recording car's direction; lane 0 is by the kerb
    oncoming: int
    lane_width: float
    parking: bool  # there is a strip for it along each kerb
    curvatures: tuple[float, float]  # before and after `inflection`; positive to the left
    inflection: float
    junction: float  # its station
    sides: tuple[int, ...]  # where side streets leave; none if there is no junction
    crosswalk: float | None  # the station of one across this street

    def lane(self, lane: int) -> float:
        return (lane + 0.5 - self.lanes) * self.lane_width

    def kerb(self, side: int) -> float:
        lanes = self.oncoming if side == LEFT else self.lanes
        return side * (lanes * self.lane_width + (2.4 if self.parking else 0.6))

    @cached_property
    def stations(self) -> np.ndarray:
        return np.arange(START, self.end, 0.25)

    def along(self, offset: float | np.ndarray) -> Route:
        """A route in the recording car's direction, at one offset or at one for each of `stations`."""
        return Route(np.stack(np.broadcast_arrays(self.stations, offset), axis=1), START)

    def against(self, offset: float) -> Route:
        return Route(np.array([(self.end, offset), (START, offset)]), START)

    def turn(self, side: int) -> Route:
        """From the nearest lane into a side street."""
        offset, station = self.lane(self.lanes - 1 if side == LEFT else 0), self.junction + side * SIDE_LANE
        far = self.kerb(side) + side * SIDE_LENGTH
        return Route(rounded((START, offset), (station, offset), (station, far), TURN_LEG), START)

    def approach(self, side: int) -> Route:
        """Down a side street towards the junction. Distance 0 is level with the main street's kerb."""
        station, kerb = self.junction - side * SIDE_LANE, self.kerb(side)
        return Route(np.array([(station, kerb + side * SIDE_LENGTH), (station, kerb)]), -SIDE_LENGTH)

    def place(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) stations and offsets as points of the plane, x + iy."""
        stations, centre, heading = self._centre_line
        station, offset = points[..., 0], points[..., 1]
        left = 1j * np.exp(1j * np.interp(station, stations, heading))
        return np.interp(station, stations, centre) + offset * left

    @cached_property
    def _centre_line(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        step = 0.5
        stations = np.arange(START - 300, self.end + 300, step)
        first, second = self.curvatures
        curvature = first + (second - first) * ease((stations - self.inflection) / 30 + 0.5)
        curvature *= ease((90 - abs(stations - self.inflection)) / 30)  # so that it never curls up
        if self.sides:
            curvature *= ease((abs(stations - self.junction) - 15) / 20)
        heading = np.cumsum(curvature) * step
        direction = np.exp(1j * heading)
        return stations, (np.cumsum(direction) - direction / 2) * step, heading

    def roads(self) -> Iterator[tuple[Kind, np.ndarray]]:
        """The map's elements, as stations and offsets. Edges have the road on their left."""
        for kind, points in (*self._lanes(), *self._markings(), *self._edges()):
            yield kind, Route(np.array(points, float)).every(1.0)
        if self.crosswalk is not None:
            yield CROSSWALK, _rectangle(self.crosswalk + np.array([-1.6, 1.6]), self._kerbs())
        for side in self.sides:
            middle = self.kerb(side) + side * CROSSWALK_SETBACK
            across = self.junction + np.array([-SIDE_KERB, SIDE_KERB])
            yield CROSSWALK, _rectangle(across, middle + np.array([-1.5, 1.5]))
            yield STOP_SIGN, np.array([(self.junction - side * (SIDE_KERB + 0.8), middle + side * 2.5)])

    def lights(self) -> list[np.ndarray]:
        """What the traffic lights show at each frame. They govern the first of `roads`, one each."""
        return []

    def _kerbs(self) -> np.ndarray:
        return np.array([self.kerb(RIGHT), self.kerb(LEFT)])

    def _lanes(self) -> Iterator[tuple[Kind, np.ndarray]]:
        for lane in range(self.lanes + self.oncoming):
            ends = np.array([(START, self.lane(lane)), (self.end, self.lane(lane))])
            yield LANE, ends if lane < self.lanes else ends[::-1]
        for side in self.sides:
            yield LANE, self.turn(side).points[1:]
            # Out of the side street, by a right turn.
            far, (station, _) = self.approach(side).points
            offset = self.lane(0 if side == RIGHT else self.lanes + self.oncoming - 1)
            yield LANE, rounded(far, (station, offset), (station - side * (TURN_LEG + 1), offset), TURN_LEG)

    def _markings(self) -> Iterator[tuple[Kind, np.ndarray]]:
        gap = SIDE_KERB + KERB_LEG
        spans = [(START, self.junction - gap), (self.junction + gap, self.end)]
        lines = {k: BROKEN_WHITE if k else YELLOW for k in range(1 - self.lanes, self.oncoming)}
        if not self.oncoming:
            lines[0] = SOLID_WHITE
        for first, last in spans if self.sides else [(START, self.end)]:
            for k, kind in lines.items():
                yield kind, np.array([(first, k * self.lane_width), (last, k * self.lane_width)])
        for side in self.sides:
            offsets = self.kerb(side) + side * np.array([CROSSWALK_SETBACK + 2.5, SIDE_LENGTH])
            yield YELLOW, np.array([(self.junction, offset) for offset in offsets])

    def _edges(self) -> Iterator[tuple[Kind, np.ndarray]]:
        for side in RIGHT, LEFT:
            kerb = self.kerb(side)
            pieces = [np.array([(START, kerb), (self.end, kerb)])]
            if side in self.sides:
                far = kerb + side * SIDE_LENGTH
                before, after = self.junction - SIDE_KERB, self.junction + SIDE_KERB
                pieces = [
                    rounded((START, kerb), (before, kerb), (before, far), KERB_LEG),
                    rounded((after, far), (after, kerb), (self.end, kerb), KERB_LEG),
                ]
            for piece in pieces:
                yield EDGE, piece if side == RIGHT else piece[::-1]


def _rectangle(stations: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    return np.stack([stations[[0, 1, 1, 0]], offsets[[0, 0, 1, 1]]], axis=1)
