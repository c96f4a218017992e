"""Trying an installation on an empty street, before any figure rests on it."""

import bisect
from typing import NamedTuple

import numpy as np

from roadtest.checking import hint
from roadtest.driving.bridge.process import Child, ChildFailure, Driven, World
from roadtest.engine.participants import SOLO
from roadtest.errors import PolicyError
from roadtest.kernels.maps import EDGE, LANE, ROAD, VEHICLE
from roadtest.scenes.content import FRAME_SECONDS, Content
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.objects import Objects

TRIAL_TASK = {"control_mode": SOLO, "goal_behavior": 2, "goal_radius": 2.0, "goal_speed": 100.0}
MOST_ROOM = 512
_X, _Y, _SPEED, _STEPS = 500.0, 300.0, 10.0, 3
_ELSEWHERE = "Save the poses from its own evaluation, and list the files under `trajectories:`"


class Sight(NamedTuple):
    """Which of a map's objects are in the simulator's world."""

    room: int  # how many at most
    shows_late: bool  # those that are absent in the first frame
    shows_after_gap: bool  # those that come back


def check(child: Child) -> Sight:
    """Raises PolicyError, which says what to set."""
    try:
        return _check(child)
    except ChildFailure as failure:
        raise PolicyError(_advice(child, failure)) from None


def street(others: int = 0, absent: slice = slice(0), speed: float = _SPEED) -> World:
    """A car on a straight road. The last of the `others` is just ahead of it, and the rest out of sight."""
    objects = Objects.zeros(1 + others, pufferdrive_map.MAP_FRAMES)
    objects["kind"], objects["length"], objects["width"], objects["height"] = VEHICLE, 4.5, 2.0, 1.5
    objects["id"], objects["expert"], objects["valid"] = np.arange(len(objects)), 1, 1
    objects["x"], objects["y"], objects["goal_x"], objects["goal_y"] = _X - 400, _Y, _X + 90, _Y
    seconds = FRAME_SECONDS * np.arange(objects.frames)
    if others:
        objects.x[-1], objects["valid"][-1, absent] = _X + 10 + speed * seconds, 0
    objects.x[0], objects.vx[0], objects.expert[0] = _X + _SPEED * seconds, _SPEED, 0
    along = _X + np.linspace(-20, 120, 15)
    points = np.array([(x, _Y + side, 0) for side in (0, -6, 6) for x in along])
    roads = np.zeros(3, ROAD)
    roads["kind"], roads["first"], roads["count"] = [LANE, EDGE, EDGE], len(along) * np.arange(3), len(along)
    content = Content(objects=objects, roads=roads, points=points, sdc=0, tracks_to_predict=(0,))
    return World(pufferdrive_map.encode(content, 0), agents=1)


def _check(child: Child) -> Sight:
    def roll(world: World) -> Driven:
        return child.drive([world], _STEPS, TRIAL_TASK)

    def differ(first: World, second: World) -> bool:
        return not np.array_equal(roll(first).observations, roll(second).observations)

    alone, root = roll(street()), child.installation.root
    if not (off := np.hypot(alone.x[0, 0] - _X, alone.y[0, 0] - _Y)) < 0.01:
        raise PolicyError(f"the simulator in {root} starts a car {off:.1f} m from its log. {_ELSEWHERE}")
    seconds = np.hypot(alone.x[1, 0] - _X, alone.y[1, 0] - _Y) / _SPEED
    if not abs(seconds / FRAME_SECONDS - 1) < 0.1:
        raise PolicyError(
            f"the simulator in {root} moves a car in a frame as far as {seconds:.2g} s would, and logs have "
            "a frame every 0.1 s. If the policy can drive at that rate, set `env.dt: 0.1` in "
            "simulator.settings"
        )
    if differ(street(), street()):
        raise PolicyError(
            f"the simulator in {root} shows a car different things in two episodes with one seed. "
            "Switch its noise off in simulator.settings"
        )
    if not differ(street(1), street(1, absent=slice(None))):
        raise PolicyError(
            f"the simulator in {root} does not show a car the traffic ahead of it. {_ELSEWHERE}"
        )
    if not differ(street(1), street(1, speed=2 * _SPEED)):
        raise PolicyError(f"the simulator in {root} does not move traffic along its log. {_ELSEWHERE}")

    def is_hidden(others: int, absent: slice = slice(0)) -> bool:
        return not differ(street(others, absent), street(others, absent=slice(None)))

    room = bisect.bisect_left(range(MOST_ROOM), True, lo=1, key=is_hidden)
    return Sight(room, not is_hidden(1, slice(0, 1)), not is_hidden(1, slice(1, 2)))


def _advice(child: Child, failure: ChildFailure) -> str:
    python, root, sections, *_ = child.installation
    if failure.stage == "start":
        return f"{python} cannot be run ({failure}). Set simulator.python to the Python that you train with"
    if failure.stage == "import":
        return (
            f"{python} cannot import the simulator in {root} ({failure}). Set simulator.python to the Python "
            "that you train with, and simulator.root to a PufferDrive that has been built"
        )
    if failure.stage == "setting":
        others = [key for key in sections["env"] if key != str(failure)]
        return (
            f"the simulator in {root} takes no env.{failure}. Remove it from simulator.settings. "
            f"{hint(failure, others, 'env.')}"
        )
    return (
        f"the simulator in {root} failed on an empty street ({failure}). "
        "Give simulator.settings the options of your training command, with any paths in full"
    )
