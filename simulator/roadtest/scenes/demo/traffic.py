"""The road users on a street: the recording car, those it deals with, and the bystanders."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.demo.motion import TIME, Pace, Route
from roadtest.scenes.demo.street import CROSSWALK_SETBACK, LEFT, RIGHT, START, Street

STANDING = Pace(0)
LEAST_ROOM = 0.45  # metres between two road users


class Body(NamedTuple):
    type: str
    length: float
    width: float
    height: float


def car(rng: np.random.Generator) -> Body:
    size = rng.uniform()
    return Body("vehicle", 4.1 + 1.1 * size, 1.8 + 0.3 * size, rng.uniform(1.45, 1.9))


def van(rng: np.random.Generator) -> Body:
    return Body("vehicle", rng.uniform(5.6, 7.5), rng.uniform(2.15, 2.4), rng.uniform(2.3, 3.1))


def vehicle(rng: np.random.Generator) -> Body:
    return van(rng) if rng.uniform() < 0.1 else car(rng)


def pedestrian(rng: np.random.Generator) -> Body:
    return Body("pedestrian", rng.uniform(0.7, 1.0), rng.uniform(0.7, 0.9), rng.uniform(1.5, 1.9))


def cyclist(rng: np.random.Generator) -> Body:
    return Body("cyclist", rng.uniform(1.65, 1.9), rng.uniform(0.7, 0.85), rng.uniform(1.65, 1.9))


@dataclass(frozen=True)
class User:
    """One road user, with one value for each frame. Points of the plane are x + iy."""

    body: Body
    position: np.ndarray
    velocity: np.ndarray
    heading: np.ndarray
    on_map: np.ndarray


class Traffic:
    """`users` starts with the recording car. Whoever would come too near an earlier user is left out."""

    def __init__(
        self, rng: np.random.Generator, street: Street, body: Body, route: Route, pace: Pace
    ) -> None:
        self.rng, self.street = rng, street
        self.users: list[User] = []
        self.add(body, route, pace, 0)

    def add(self, body: Body, route: Route, pace: Pace, start: float, delay: float = 0.0) -> None:
        """A user that is at `start` on its route when its pace, which runs `delay` seconds late, is at 0."""
        distance = start + pace.distance(TIME - delay)
        behind, position, ahead = self.street.place(route.at(distance + np.array([[-0.5], [0], [0.5]])))
        on_map = (distance >= route.start) & (distance <= route.distances[-1])
        direction = ahead - behind
        user = User(body, position, direction * pace.speed(TIME - delay), np.angle(direction), on_map)
        if on_map.any() and self._has_room(user):
            self.users.append(user)

    def _has_room(self, user: User) -> bool:
        users = [*self.users, user]
        position, on_map = np.array([u.position for u in users]), np.array([u.on_map for u in users])
        length, width = np.array([u.body[1:3] for u in users]).T
        reach = (length[:-1] + width[:-1] + length[-1] + width[-1]) / 2 + LEAST_ROOM
        near = (abs(position[:-1] - user.position) < reach[:, None]) & on_map[:-1] & user.on_map
        others, frames = np.nonzero(near)
        if not len(others):
            return True
        heading = np.array([u.heading for u in users])
        own, theirs = (
            Boxes(
                position.real[who, frames],
                position.imag[who, frames],
                heading[who, frames],
                length[who],
                width[who],
            )
            for who in (np.array(-1), others)
        )
        # Most are plainly ahead, behind or beside, which is much quicker to tell than the clearance.
        seen = theirs.seen_from(own)
        along, across = seen.reach()
        apart = np.maximum(abs(seen.x) - along - own.length / 2, abs(seen.y) - across - own.width / 2)
        return bool(apart.min() >= LEAST_ROOM or clearance(own, theirs).min() >= LEAST_ROOM)

    def queue(
        self, route: Route, pace: Pace, start: float, count: int, headway: tuple[float, float] = (1.1, 1.7)
    ) -> None:
        """`count` vehicles ahead of a car at `start`, or behind it if negative.

        Each repeats the motion of the one before it a little later and further back (Newell's model), so
        that braking travels down the queue as a wave and nobody collides.
        """
        delay, length, way = 0.0, 5.2, np.sign(count)
        for _ in range(abs(count)):
            body = vehicle(self.rng)
            start += way * ((length + body.length) / 2 + self.rng.uniform(2.5, 4))
            delay, length = delay - way * self.rng.uniform(*headway), body.length
            self.add(body, route, pace, start, delay)

    def stream(self, route: Route, speed: float, spacing: tuple[float, float]) -> None:
        """Vehicles at one speed all along a route, some of which have yet to enter it."""
        pace, start = Pace(speed), route.start - speed * TIME[-1]
        while (start := start + self.rng.uniform(*spacing)) < route.distances[-1]:
            self.add(vehicle(self.rng), route, pace, start)

    def park(self, body: Body, station: float, offset: float, facing: int = 1) -> None:
        askew = self.rng.normal(0, 0.012)
        points = np.array([(station, offset), (station + facing, offset + askew)])
        self.add(body, Route(points), STANDING, 0)

    def add_bystanders(self, speed: float, *, busy: bool = False, pedestrians: int = 4) -> None:
        """Oncoming traffic at about `speed`, parked cars, cars in side streets, people on the pavements."""
        rng, street = self.rng, self.street
        for lane in range(street.lanes, street.lanes + street.oncoming):
            spacing = (14, 32) if busy else (25, 110)
            self.stream(street.against(street.lane(lane)), speed * rng.uniform(0.8, 1.1), spacing)
        for side in (LEFT, RIGHT) if street.parking else ():
            self._fill_parking(side)
        for side in street.sides:
            if rng.uniform() < 0.8:
                pace = Pace(rng.uniform(4, 8)).then(0, after=rng.uniform(-4, 4))
                start = -CROSSWALK_SETBACK - 4.5 - float(pace.distance(pace.settled))
                self.add(car(rng), street.approach(side), pace, start)
                self.queue(street.approach(side), pace, start, -int(rng.integers(3)))
        for _ in range(rng.integers(pedestrians + 1)):
            side = rng.choice([LEFT, RIGHT])
            offset = street.kerb(side) + side * rng.uniform(2.8, 4.5)
            route = street.along(offset) if rng.uniform() < 0.5 else street.against(offset)
            self.add(pedestrian(rng), route, Pace(rng.uniform(0.9, 1.6)), rng.uniform(-30, street.end - 40))

    def _fill_parking(self, side: int) -> None:
        rng, street = self.rng, self.street
        taken, station = rng.uniform(0.25, 0.7), START
        keep_clear = [street.junction] if street.sides else []
        keep_clear += [] if street.crosswalk is None else [street.crosswalk]
        while (station := station + rng.uniform(6.2, 7.5)) < street.end - 5:
            if rng.uniform() < taken and all(abs(station - place) > 15 for place in keep_clear):
                body = car(rng)
                offset = street.kerb(side) - side * (body.width / 2 + rng.uniform(0.15, 0.3))
                self.park(body, station, offset, facing=-side if street.oncoming else 1)
