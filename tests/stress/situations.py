"""Scenes that `constant_velocity` just passes."""

import numpy as np

from builders import mover, scene_of, straight_road
from roadtest import load_policy
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.judging.thresholds import Thresholds
from roadtest.stress import trials
from roadtest.stress.search import smallest_break

WIDE = straight_road(half_width=6)


def following(*others):
    return scene_of([mover(speed=10), mover(x=19, speed=10), *others], WIDE, name="following")


def crossing(*others, late=2.0, **car):
    """A car from the right reaches the ego's lane `late` seconds after the ego has got there, at 5 s."""
    other = mover(x=50, y=-8 * (5 + late), speed=8, heading=np.pi / 2, **car)
    return scene_of([mover(speed=10), other, *others], WIDE, name="crossing")


def near_kerb():
    """The road narrows, and leaves half a metre on the left."""
    (lane, right, (edge, left)) = straight_road(half_width=3)
    left[:, 1] = np.where(left[:, 0] > 50, 1.5, 3)
    return scene_of([mover(speed=10)], [lane, right, (edge, left)], name="kerb")


def driven_by(policy="constant_velocity", seed=0):
    return trials.Tester(load_policy(policy).prepared(Rules(), 1), Rules(), Options(seed=seed), Thresholds())


def search(scene, tester=None, budget=100):
    tester = tester or driven_by()
    (plain,) = tester.drive({0: scene}).values()
    assert plain.passed
    return smallest_break(tester, plain, budget, repairs=True)
