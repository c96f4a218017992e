"""One script for each demo class. Each settles the human's drive, then builds a scene around it."""

from collections.abc import Callable
from dataclasses import replace
from typing import SupportsInt

import numpy as np
from numpy.random import Generator

from roadtest.scenes.demo.crossroads import (
    ALL_RED,
    FROM_LEFT,
    FROM_RIGHT,
    ONCOMING,
    OWN,
    STOP_LINE,
    STRAIGHT,
    Crossroads,
)
from roadtest.scenes.demo.motion import TIME, Pace, Route, ease
from roadtest.scenes.demo.street import CROSSWALK_SETBACK, LEFT, RIGHT, SIDE_LANE, START, Street
from roadtest.scenes.demo.traffic import Traffic, car, cyclist, pedestrian, van, vehicle

CORNER_CUT = 3.8  # a turn is this much shorter than the two straight lines that it joins
WAITING = -3.5  # where the centre of the first car at a red light stands, from the stop line


def lead_vehicle(rng: Generator) -> Traffic:
    """The car ahead brakes, pulls away, or slows to turn off, and the human follows it."""
    story = rng.choice(["brakes", "pulls away", "turns"], p=[0.5, 0.25, 0.25])
    if story == "brakes":
        pace = Pace(rng.uniform(8, 15)).then(rng.choice([0, rng.uniform(1, 5)]), after=rng.uniform(1, 2.5))
        pace.then(rng.uniform(6, 9), after=rng.uniform(0.5, 3))
    elif story == "pulls away":
        pace = Pace(rng.uniform(0.5, 4)).then(rng.uniform(8, 12), after=rng.uniform(-1, 1.5))
    else:
        pace = Pace(rng.uniform(7, 9)).then(rng.uniform(3.8, 4.5), after=rng.uniform(1.5, 2.5))
    street = _street(rng, pace, lanes=rng.integers(1, 3), oncoming=rng.integers(1, 3), bend=0.003)
    lane = int(rng.integers(street.lanes))
    route = street.along(street.lane(lane))
    if story == "turns":
        side = rng.choice([LEFT, RIGHT])
        street = _with_junction(rng, street, float(pace.distance(pace.settled)) + 8, side)
        lane, route = (street.lanes - 1 if side == LEFT else 0), street.turn(side)
        pace.then(7, after=2.5)
    traffic = Traffic(rng, street, car(rng), route, pace)
    traffic.queue(route, pace, 0, int(rng.integers(1, 3)))
    traffic.queue(route, pace, 0, -int(rng.integers(2)), headway=(1.8, 2.6))
    _fill_other_lanes(traffic, {lane}, rng.uniform(8, 13))
    traffic.add_bystanders(rng.uniform(8, 13))
    return traffic


def lane_change(rng: Generator) -> Traffic:
    """The human moves into a gap in the next lane, most often to get past a slow vehicle."""
    speed = rng.uniform(8, 17)
    pace = Pace(speed).then(speed + rng.uniform(-1.5, 3), after=rng.uniform(0.5, 3))
    motorway = speed > 14
    lanes, oncoming = (rng.integers(3, 5), 0) if motorway else (rng.integers(2, 4), rng.integers(1, 3))
    street = _street(rng, pace, lanes=lanes, oncoming=oncoming)
    old = int(rng.integers(street.lanes))
    new = int(rng.choice([lane for lane in (old - 1, old + 1) if 0 <= lane < street.lanes]))
    begins, lasts = rng.uniform(0.8, 3), rng.uniform(4, 5.2)
    first, last = pace.distance([begins, begins + lasts])
    shift = (street.lane(new) - street.lane(old)) * ease((street.stations - first) / (last - first))
    traffic = Traffic(rng, street, car(rng), street.along(street.lane(old) + shift), pace)
    if rng.uniform() < 0.8:
        slow, halfway = Pace(speed * rng.uniform(0.55, 0.75)), begins + lasts / 2
        start = float(pace.distance(halfway) - slow.distance(halfway)) + rng.uniform(15, 22)
        traffic.add(vehicle(rng), street.along(street.lane(old)), slow, start)
        traffic.queue(street.along(street.lane(old)), slow, start, int(rng.integers(3)))
    for count in int(rng.integers(3)), -int(rng.integers(1, 3)):
        traffic.queue(street.along(street.lane(new)), pace, 0, count, headway=(1.4, 2.6))
    _fill_other_lanes(traffic, {old, new}, speed)
    traffic.add_bystanders(speed, pedestrians=0 if motorway else 3)
    return traffic


def dense_traffic(rng: Generator) -> Traffic:
    """Every lane is full, and waves of braking run down each."""

    def stop_and_go() -> Pace:
        speeds = [rng.uniform(4.5, 7), rng.uniform(0.6, 2.5)][:: rng.choice([1, -1])]
        pace = Pace(speeds[0]).then(speeds[1], after=rng.uniform(-1, 2))
        return pace.then(speeds[0], after=rng.uniform(0.5, 2.5))

    pace = stop_and_go()
    street = _street(rng, pace, lanes=rng.integers(3, 5), oncoming=rng.integers(3))
    street = replace(street, sides=(), crosswalk=None, parking=False)
    own = int(rng.integers(street.lanes))
    traffic = Traffic(rng, street, car(rng), street.along(street.lane(own)), pace)
    for lane in range(street.lanes):
        route = street.along(street.lane(lane) + rng.uniform(-0.15, 0.15))
        lane_pace, start = (pace, 0.0) if lane == own else (stop_and_go(), rng.uniform(-6, 6))
        if lane != own:
            traffic.add(car(rng), route, lane_pace, start)
        for count in 5, -4:
            traffic.queue(route, lane_pace, start, count, headway=(0.9, 1.3))
    traffic.add_bystanders(rng.uniform(6, 10), busy=True, pedestrians=2)
    return traffic


def obstacles(rng: Generator) -> Traffic:
    """Vehicles stand half in the lane, and the human eases round them."""
    speed = rng.uniform(6, 10)
    pace = Pace(speed).then(speed * rng.uniform(0.65, 0.9), after=rng.uniform(0, 1))
    pace.then(speed, after=rng.uniform(1.5, 3))
    street = replace(_street(rng, pace, lanes=1, oncoming=1), parking=rng.uniform() < 0.7, crosswalk=None)
    first = float(pace.distance(rng.uniform(3.2, 4.4)))
    stations = first + 8.5 * np.arange(rng.integers(1, 3))
    if abs(street.junction - stations).min() < 18:
        street = replace(street, sides=())
    body = car(rng)
    flank = street.lane(0) - rng.uniform(-0.1, 0.8)  # the side of theirs that faces the traffic
    passing = flank + rng.uniform(0.7, 0.9) + body.width / 2
    traffic = Traffic(
        rng, street, body, _swerve(street, passing, first - 4, stations[-1] + 4, 2.3 * speed), pace
    )
    for station in stations:
        standing = van(rng) if rng.uniform() < 0.5 else car(rng)
        traffic.park(standing, station, flank - standing.width / 2)
    traffic.add_bystanders(speed)
    return traffic


def vru_interaction(rng: Generator) -> Traffic:
    return _overtaken_cyclist(rng) if rng.uniform() < 0.3 else _crossing_pedestrians(rng)


def _overtaken_cyclist(rng: Generator) -> Traffic:
    speed, riding, level = rng.uniform(8, 11), Pace(rng.uniform(3, 4.5)), rng.uniform(3.5, 5)
    pace = Pace(speed).then(speed + rng.uniform(-1, 1.5), after=rng.uniform(1, 3))
    street = replace(_street(rng, pace, lanes=1, oncoming=1), crosswalk=None)
    body, bicycle, offset = car(rng), cyclist(rng), street.lane(0) - rng.uniform(0.6, 1.1)
    passing = offset + (bicycle.width + body.width) / 2 + rng.uniform(1.1, 1.6)
    first, last = pace.distance([level - 1, level + 1])
    traffic = Traffic(rng, street, body, _swerve(street, passing, first, last, 2.4 * speed), pace)
    traffic.add(bicycle, street.along(offset), riding, float(pace.distance(level) - riding.distance(level)))
    traffic.add_bystanders(speed)
    return traffic


def _crossing_pedestrians(rng: Generator) -> Traffic:
    """People cross the street, or the side street that the human turns into, and the human gives way."""
    turns = rng.uniform() < 0.3
    pace = Pace(rng.uniform(5.5, 7) if turns else rng.uniform(6, 10))
    pace.then(rng.uniform(0.3, 1.6), after=rng.uniform(-0.5, 0.3))
    crossed = pace.settled - 0.6  # when the first of them is straight ahead
    pace.then(rng.uniform(5, 8), after=rng.uniform(0.6, 1.1))
    meeting = float(pace.distance(crossed + (1.5 if turns else 2.2))) + rng.uniform(4.8, 5.8)
    street = _street(rng, pace, lanes=1, oncoming=1)
    if turns:
        side = rng.choice([LEFT, RIGHT])
        depth = abs(street.kerb(side) - street.lane(0)) + CROSSWALK_SETBACK
        street = _with_junction(rng, street, meeting + CORNER_CUT - depth - side * SIDE_LANE, side)
        route = street.turn(side)
    else:
        street = replace(street, junction=meeting + 13, crosswalk=meeting)
        route = street.along(street.lane(0))
    traffic = Traffic(rng, street, car(rng), route, pace)
    across = np.array([1, 0] if turns else [0, 1]) * rng.choice([LEFT, RIGHT])
    for k in range(rng.integers(1, 4)):
        middle, walk = route.at(meeting + (0, 1.35, -1.35)[k]), Pace(rng.uniform(1.25, 1.6))
        path = Route(np.array([middle - 20 * across, middle + 20 * across]), -20)
        traffic.add(pedestrian(rng), path, walk, 0, delay=crossed - k * rng.uniform(0.1, 0.6))
    traffic.queue(route, pace, 0, -int(rng.integers(2)), headway=(1.8, 2.6))
    traffic.add_bystanders(rng.uniform(7, 10), pedestrians=7)
    return traffic


def traffic_light(rng: Generator) -> Traffic:
    """The human waits at a red light while others cross, or turns on green, behind oncoming cars."""
    turn = int(rng.choice([LEFT, STRAIGHT, RIGHT]))
    waits = turn == STRAIGHT or (turn == RIGHT and rng.uniform() < 0.5)
    if waits:
        pace, green = Pace(rng.uniform(3, 4.5)).then(0, after=-0.6), rng.uniform(2.2, 2.8)
        stop_line = float(pace.distance(pace.settled)) - WAITING
        pace.then(5 if turn else rng.uniform(6, 8), after=green + 0.4 - pace.settled)
    else:
        pace, green = Pace(rng.uniform(6, 8.5)).then(rng.uniform(3.8, 4.6), after=rng.uniform(-0.5, 0.3)), -20
        stop_line = float(pace.distance(rng.uniform(1.8, 2.8)))
        pace.then(6.5, after=4)
    street = Crossroads.at(stop_line + STOP_LINE, rng.uniform(-0.008, 0.008), green)
    route = replace(street.through(OWN, turn), start=START)
    traffic = Traffic(rng, street, car(rng), route, pace)

    oncoming = street.through(ONCOMING, STRAIGHT)
    if waits:
        flow, start = Pace(0).then(rng.uniform(7, 9), after=green + 0.6), WAITING
    else:  # the last of them has just cleared the junction when the human is in its middle
        flow, middle = Pace(rng.uniform(7, 10)), np.interp(street.junction, pace.distance(TIME), TIME)
        start = STOP_LINE - float(flow.distance(middle - rng.uniform(1.6, 2.4)))
    traffic.add(car(rng), oncoming, flow, start)
    traffic.queue(oncoming, flow, start, int(rng.integers(1, 3)) * (-1 if waits else 1))
    traffic.queue(route, pace, 0, -int(rng.integers(2)), headway=(1.8, 2.6))
    for arm in FROM_LEFT, FROM_RIGHT:
        across = street.through(arm, STRAIGHT)
        if waits:  # the last to cross, on amber
            flow = Pace(rng.uniform(9, 11))
            traffic.add(car(rng), across, flow, 0, delay=green - ALL_RED - rng.uniform(0.3, 1.2))
        halting = Pace(rng.uniform(5, 8)).then(0, after=rng.uniform(1, 3) if waits else rng.uniform(-5, 1))
        start = WAITING - float(halting.distance(halting.settled))
        traffic.add(car(rng), across, halting, start)
        traffic.queue(across, halting, start, -int(rng.integers(3)))
    return traffic


def _street(
    rng: Generator, pace: Pace, *, lanes: SupportsInt, oncoming: SupportsInt, bend: float = 0.012
) -> Street:
    """A street that is long enough for `pace`, with no curvature above `bend` or too tight for its speed."""
    reach, top_speed = float(pace.distance(TIME[-1])), pace.speed(TIME).max()
    curvatures = rng.choice([-1, 0, 1], 2) * rng.uniform(0.4, 1, 2) * min(bend, 1.4 / top_speed**2)
    junction, sides = rng.uniform(10, reach + 20), [(), (), (LEFT,), (RIGHT,), (LEFT, RIGHT)][rng.integers(5)]
    sides = sides if oncoming else ()
    return Street(
        end=reach + 75,
        lanes=int(lanes),
        oncoming=int(oncoming),
        lane_width=rng.uniform(3.4, 3.8),
        parking=bool(oncoming and int(lanes) < 3 and rng.uniform() < 0.4),
        curvatures=tuple(curvatures),
        inflection=rng.uniform(0.2, 0.8) * reach,
        junction=junction,
        sides=sides,
        crosswalk=junction - 13 if sides and rng.uniform() < 0.5 else None,
    )


def _with_junction(rng: Generator, street: Street, station: float, side: int) -> Street:
    sides = (LEFT, RIGHT) if rng.uniform() < 0.6 else (side,)
    return replace(street, junction=station, sides=sides, crosswalk=None)


def _swerve(street: Street, offset: float, first: float, last: float, ramp: float) -> Route:
    """Lane 0, left for `offset` from station `first` to `last`, over `ramp` metres either side."""
    out = ease((street.stations - first) / ramp + 1) - ease((street.stations - last) / ramp)
    return street.along(street.lane(0) + (offset - street.lane(0)) * out)


def _fill_other_lanes(traffic: Traffic, taken: set[int], speed: float) -> None:
    street = traffic.street
    for lane in sorted(set(range(street.lanes)) - taken):
        traffic.stream(street.along(street.lane(lane)), speed * traffic.rng.uniform(0.85, 1.15), (22, 80))


SITUATIONS: dict[str, Callable[[Generator], Traffic]] = {
    "lead_vehicle_interaction": lead_vehicle,
    "lane_change": lane_change,
    "dense_traffic": dense_traffic,
    "obstacles": obstacles,
    "vru_interaction": vru_interaction,
    "traffic_light": traffic_light,
}
