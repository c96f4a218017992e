"""The baseline `careful`."""

import numpy as np
import pytest

from builders import mover, scene_of, straight_road
from roadtest import evaluate, load_policy
from roadtest.driving.loop import run_episodes
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.kernels import using_backend
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.scenes.changes import braked


def steps_of(scene, policy="careful", backend="c"):
    with using_backend(backend):
        (recording,) = run_episodes([scene], load_policy(policy), Rules(), Options(), pytest.fail)
    return recording.rollouts.steps


def braking_leader(gap, deceleration=6):
    return braked(scene_of([mover(speed=15), mover(x=4 + gap, speed=15)]), 1, 10, deceleration)


def test_with_nothing_in_its_way_it_is_the_human():
    traffic = [mover(x=12, speed=15), mover(x=150, y=3.5, speed=15, heading=np.pi), mover(x=60, y=-2.3)]
    scene = scene_of([mover(speed=15), *traffic], straight_road((0, 3.5)))
    assert steps_of(scene).tobytes() == steps_of(scene, "log_replay").tobytes()


def test_it_stops_for_a_leader_that_the_log_would_hit():
    rows = {name: evaluate(braking_leader(20), name).iloc[0] for name in ("careful", "log_replay")}
    assert rows["log_replay"].at_fault_collision
    assert not rows["careful"].collided
    assert not rows["careful"].offroad


def test_it_takes_a_reaction_time_and_has_only_a_cars_brakes():
    scene = braking_leader(4, deceleration=9)
    speeds = steps_of(scene)["speed"]
    assert speeds[: 10 + 8 + 1] == pytest.approx(15)
    assert np.diff(speeds).min() == pytest.approx(-0.75, abs=1e-4)
    assert evaluate(scene, "careful").at_fault_collision.all()


def test_it_cannot_see_who_is_not_yet_there():
    def hits(first_frame):
        scene = scene_of([mover(speed=15), mover(x=75, kind=PEDESTRIAN, valid=slice(first_frame, None))])
        return evaluate(scene, "careful").at_fault_collision.all()

    assert hits(42)
    assert not hits(15)


def test_it_yields_to_a_pedestrian_and_then_makes_up_the_time():
    walker = mover(x=20, y=-4, speed=1.6, heading=np.pi / 2, kind=PEDESTRIAN, length=0.6, width=0.6)
    scene = scene_of([mover(speed=6), walker])
    assert evaluate(scene, "log_replay").at_fault_collision.all()
    assert evaluate(scene, "careful")[["success", "collided"]].to_numpy().tolist() == [[True, False]]
    assert 6 < steps_of(scene)["speed"].max() <= 9.01


@pytest.mark.parametrize("gap", [4, 20, 50])
def test_the_backends_agree(gap):
    scene = braking_leader(gap)
    assert steps_of(scene, backend="numba").tobytes() == steps_of(scene).tobytes()
