"""Choosing each failed episode's cause, from its first incident or, without one, from how it ended.

Points and velocities are complex numbers here, so that dividing by a direction turns them into its frame.
"""

import cmath
import math
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import only
from roadtest.judging.subjects import MOTION
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN
from roadtest.scenes.boxes import Boxes, clearance
from roadtest.scenes.content import FRAME_SECONDS

STANDING = 0.5  # m/s
PARKED_METRES = 1.0  # a parked vehicle's log stays this near its start
IN_PATH = 2.0  # metres from the human's path, within which a vehicle is in its way
SAME_WAY, ONCOMING = math.radians(45), math.radians(135)
NOSE_TO_TAIL = 0.85  # of the distance between the centres of two vehicles that touch end to end
TURN, TURN_REACH = math.radians(20), 20.0  # a turn is this much, within this many metres either way
OFF_ROUTE = 8.0  # metres: more than two lanes
PAST_GOAL = 2.0  # metres
LAST_FRAMES = 10  # that tell how an episode ended


class Incidents(NamedTuple):
    """What the verdicts say of each scored track. Frames and objects are -1 for none."""

    failed: np.ndarray
    crash_frame: np.ndarray  # of the first collision that fails it
    crashed_into: np.ndarray  # may be -1 for a crash, too: the other is then looked for
    offroad_frame: np.ndarray
    blames: bool  # whether only collisions that are its own fault fail it


class Diagnosis(NamedTuple):
    cause: np.ndarray
    impact_speed: np.ndarray  # relative to the other, in the first collision that fails it


def diagnose(rollouts: Rollouts, incidents: Incidents) -> Diagnosis:
    causes, impacts = np.full(len(incidents.failed), None, object), np.full(len(incidents.failed), np.nan)
    traffic = _Traffic(rollouts)
    for index in np.flatnonzero(incidents.failed).tolist():
        episode = _Episode(rollouts, rollouts.scored[index])
        crash_frame, offroad_frame = int(incidents.crash_frame[index]), int(incidents.offroad_frame[index])
        crash = None
        if crash_frame >= 0:
            crash = _crash(episode, traffic, crash_frame, int(incidents.crashed_into[index]))
        if crash:
            impacts[index] = abs(crash.closing)
        if offroad_frame >= 0 and not 0 <= crash_frame <= offroad_frame:
            causes[index] = _why_off_road(episode, episode.at(offroad_frame))
        elif crash_frame >= 0:
            causes[index] = _why_crashed(episode, crash, incidents.blames) if crash else "other_collision"
        else:
            causes[index] = _why_no_goal(episode)
    return Diagnosis(only(causes, incidents.failed), only(impacts, np.isfinite(impacts)))


class _Motion(NamedTuple):
    place: complex
    facing: complex  # of length 1
    velocity: complex

    @classmethod
    def of(cls, state: np.void) -> "_Motion":
        x, y, heading, vx, vy = [float(state[name]) for name in MOTION]
        return cls(complex(x, y), cmath.rect(1, heading), complex(vx, vy))

    @property
    def speed(self) -> float:
        """Negative when reversing."""
        return (self.velocity / self.facing).real


class _Route(NamedTuple):
    """The human's path, from where the episode starts to the goal."""

    places: np.ndarray
    headings: np.ndarray

    def locate(self, place: complex) -> tuple[int, complex]:
        """The nearest point, and the offset from it: metres ahead, and to the left."""
        nearest = int(np.abs(self.places - place).argmin())
        return nearest, complex(place - self.places[nearest]) / self.facing(nearest)

    def facing(self, point: int) -> complex:
        return cmath.rect(1, self.headings[point])

    def is_at_end(self, point: int) -> bool:
        return abs(self.places[point] - self.places[-1]) < PARKED_METRES

    def turn_around(self, point: int) -> float:
        """Radians to the left."""
        near = self.headings[np.abs(self.places - self.places[point]) < TURN_REACH]
        return float(((np.diff(near) + math.pi) % math.tau - math.pi).sum())


class _Episode:
    def __init__(self, rollouts: Rollouts, track: np.void) -> None:
        self.scene, self.number, self.agent = int(track["scene"]), int(track["episode"]), int(track["agent"])
        self.objects = rollouts.scenes[self.scene].objects
        self.steps = rollouts.steps[track["first"] :][: track["count"]]

    def at(self, frame: int) -> _Motion:
        return _Motion.of(self.steps[self.steps["step"].searchsorted(frame)])

    @cached_property
    def route(self) -> _Route:
        log, body = self.objects.log[self.agent, self.steps["step"][0] :], self.objects.bodies[self.agent]
        logged = log["valid"] != 0
        logged[0] = True  # as the judge has it
        places, goal = _places(log)[logged], complex(body["goal_x"], body["goal_y"])
        end = np.abs(places - goal).argmin() + 1
        # A goal that the human never came to is joined by a straight line.
        gap = complex(goal - places[end - 1])
        rest = np.linspace(goal - gap, goal, round(abs(gap)) + 1 if abs(gap) > PAST_GOAL else 1)[1:]
        headings = np.append(log["heading"][logged][:end], np.full(len(rest), cmath.phase(gap)))
        return _Route(np.append(places[:end], rest), headings)


class _Traffic:
    """Where everyone was: on their track if they have one in the episode, and otherwise on their log."""

    def __init__(self, rollouts: Rollouts) -> None:
        self.rollouts = rollouts

    @cached_property
    def _tracks(self) -> dict[tuple[int, int], dict[int, slice]]:
        tracks: dict[tuple[int, int], dict[int, slice]] = defaultdict(dict)
        for scene, episode, agent, first, count, _ in self.rollouts.tracks.tolist():
            tracks[scene, episode][agent] = slice(first, first + count)
        return tracks

    def state(self, episode: _Episode, other: int, frame: int) -> np.void | None:
        if rows := self._tracks[episode.scene, episode.number].get(other):
            steps = self.rollouts.steps[rows]
            row = steps["step"].searchsorted(frame)
            return steps[row] if row < len(steps) and steps["step"][row] == frame else None
        log = episode.objects.log[other]
        return log[frame] if 0 <= frame < len(log) and log["valid"][frame] else None

    def gaps(self, episode: _Episode, frame: int) -> np.ndarray:
        """From the ego's box to each other object's; NaN where either is absent."""
        bodies, logged = episode.objects.bodies, episode.objects.log[:, frame]
        poses = np.where(logged["valid"] != 0, [logged["x"], logged["y"], logged["heading"]], np.nan)
        for agent in self._tracks[episode.scene, episode.number]:
            state = self.state(episode, agent, frame)
            poses[:, agent] = np.nan if state is None else (state["x"], state["y"], state["heading"])
        boxes = Boxes(poses[0], poses[1], poses[2], bodies["length"], bodies["width"])
        gaps = np.where(np.isnan(poses[0]), np.nan, clearance(boxes.at(episode.agent), boxes))
        gaps[episode.agent] = np.nan
        return gaps


class _Crash(NamedTuple):
    into: int
    ego: _Motion
    other: _Motion

    @property
    def closing(self) -> complex:
        return self.ego.velocity - self.other.velocity


def _crash(episode: _Episode, traffic: _Traffic, frame: int, into: int) -> _Crash | None:
    if into < 0:  # the nearest of those that were there, and untouched, a frame ago
        gaps = np.where(traffic.gaps(episode, frame - 1) > 0, traffic.gaps(episode, frame), np.nan)
        if np.isnan(gaps).all():
            return None
        into = int(np.nanargmin(gaps))
    state = traffic.state(episode, into, frame)
    if state is None:
        return None
    crash, bodies = _Crash(into, episode.at(frame), _Motion.of(state)), episode.objects.bodies
    # PufferDrive's protocols freeze some objects, which are then far from their logs.
    reach = sum(math.hypot(bodies["length"][i], bodies["width"][i]) / 2 for i in (episode.agent, into))
    return crash if abs(crash.other.place - crash.ego.place) <= reach + PARKED_METRES else None


def _why_crashed(episode: _Episode, crash: _Crash, blames: bool) -> str:
    bodies, ego, other = episode.objects.bodies, crash.ego, crash.other
    # How far ahead the other was just before they touched, where 1 is end to end.
    before = (other.place - ego.place + crash.closing * FRAME_SECONDS) / ego.facing
    ahead = before.real / max(bodies["length"][episode.agent] + bodies["length"][crash.into], 0.1) * 2
    from_behind = ahead < -NOSE_TO_TAIL and ego.speed > 0
    if not blames and abs(other.velocity) > STANDING and (abs(ego.speed) < STANDING or from_behind):
        return "was_hit"
    if bodies["kind"][crash.into] in (PEDESTRIAN, CYCLIST):
        return "hit_pedestrian_or_cyclist"
    if ego.speed < 0 and ahead < 0:
        return "reversed_into_car"
    angle = abs(cmath.phase(other.facing / ego.facing))
    in_path = angle < SAME_WAY and abs(episode.route.locate(other.place)[1].imag) < IN_PATH
    if not in_path and abs(other.velocity) < STANDING and _never_moves(episode.objects.log[crash.into]):
        return "hit_parked_car"
    if angle >= SAME_WAY:
        return "hit_oncoming_traffic" if angle > ONCOMING else "hit_crossing_traffic"
    # Clipping the corner of a car in the next lane is not following it.
    squarely = abs(((ego.place - other.place) / other.facing).imag) < bodies["width"][crash.into] / 2
    return "ran_into_leader" if ahead > NOSE_TO_TAIL and (in_path or squarely) else "sideswiped"


def _never_moves(log: np.ndarray) -> bool:
    places = _places(log)[log["valid"] != 0]
    return bool(len(places)) and abs(places[-1] - places[0]) < PARKED_METRES


def _why_off_road(episode: _Episode, ego: _Motion) -> str:
    if ego.speed < 0:
        return "reversed_off_road"
    route = episode.route
    point, offset = route.locate(ego.place)
    if route.is_at_end(point) and offset.real > PAST_GOAL:
        return "passed_goal"
    if abs(offset.imag) > 2 * OFF_ROUTE:  # it missed a turn, and was on another road
        return "left_route"
    turn = route.turn_around(point)
    if abs(turn) < TURN:
        return "veered_off_road"
    return "cut_corner" if turn * offset.imag > 0 else "ran_wide"


def _why_no_goal(episode: _Episode) -> str:
    route, places = episode.route, _places(episode.steps)
    from_goal = (places - route.places[-1]) / route.facing(-1)
    level = (from_goal.real[:-1] < 0) & (from_goal.real[1:] >= 0) & (np.abs(from_goal[1:]) < OFF_ROUTE)
    if level.any():
        return "passed_goal"
    point, offset = route.locate(places[-1])
    if abs(offset.imag) > OFF_ROUTE:
        return "left_route"
    last = places[-LAST_FRAMES - 1 :]
    velocity = (last[-1] - last[0]) / (max(len(last) - 1, 1) * FRAME_SECONDS) / route.facing(point)
    if abs(velocity) < STANDING:
        return "stalled"
    if velocity.real < 0:
        return "went_backwards"
    return "left_route" if route.is_at_end(point) and offset.real > 0 else "too_slow"


def _places(states: np.ndarray) -> np.ndarray:
    return states["x"] + 1j * states["y"]
