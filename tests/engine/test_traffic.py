"""Reactive traffic and the idm baseline."""

import math

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

from builders import TIME, mover, scene_of, straight_road
from roadtest import Decision, Drive, Scene, evaluate, load_policy
from roadtest.driving.loop import run_episodes
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.errors import SettingsError
from roadtest.kernels import using_backend
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN

ROAD = straight_road((0, 4), start=-400)


class Braking:
    """Brakes at 4 m/s² and stays where it stops, until `go` steps have passed."""

    state_size = 1

    def __init__(self, go=99):
        self.go = go

    def act(self, observations, state):
        push = np.where(state[:, 0] < self.go, -250 * observations[:, 2], 1)
        return Decision(actions=np.stack([push, 0 * push], axis=1), state=state + 1)


def tracks(scene, policy, traffic="reactive"):
    """The rows of the ego, and of everyone who left their log."""
    policy = load_policy(policy)
    rules = Rules(interface=policy.interface, traffic=traffic)
    ((rollouts, *_),) = run_episodes([scene], policy, rules, Options(), pytest.fail)
    return {t["agent"]: rollouts.steps[t["first"] :][: t["count"]] for t in rollouts.tracks}


def pulling_away(acceleration=3.0):
    """An ego that stands at the start, and whose log then makes way."""
    car = mover(goal=(290, 0))
    car["x"], car["vx"] = acceleration * TIME**2 / 2, acceleration * TIME
    return car


def collided(scene, policy, traffic):
    return evaluate(scene, policy, traffic=traffic)["collided"].item()


@pytest.mark.parametrize(("speed", "start"), [(8, -20), (33, -190), (40, -280)])
def test_a_car_stops_for_a_standing_ego(backend, speed, start):
    scene = scene_of([pulling_away(), mover(start, speed=speed)], ROAD)
    assert not collided(scene, "log_replay", "replay")
    assert collided(scene, Braking(), "replay") and not collided(scene, Braking(), "reactive")
    follower = tracks(scene, Braking())[1]
    assert follower["x"].max() < -5 and np.diff(follower["speed"]).min() >= -0.6001
    assert np.diff(follower["x"]) == approx(follower["speed"][1:] * 0.1, abs=1e-3)


def test_at_motorway_speed_it_comes_to_rest_with_little_room(backend):
    # 30 m/s needs 75 m at the hardest braking. Its log passes once the ego's has turned off.
    ego = mover(goal=(0, 90))
    ego["y"] = 10 * TIME
    follower = tracks(scene_of([ego, mover(-88, speed=30)], ROAD), Braking())[1]
    assert follower["speed"][-1] < 0.2 and -6 < follower["x"][-1] < -4.5


def test_a_queue_forms(backend):
    scene = scene_of([pulling_away(), *(mover(-25 * k, speed=10) for k in (1, 2, 3))], ROAD)
    driven = tracks(scene, Braking())
    assert np.diff([driven[k]["x"] for k in range(4)], axis=0).max() < -5
    assert driven[3]["x"][:2] == approx([-75, -74], abs=1e-3)


def test_traffic_moves_on_when_the_ego_does_but_never_ahead_of_its_log(backend):
    scene = scene_of([pulling_away(), mover(-15, speed=5)], ROAD)
    follower = tracks(scene, Braking(go=40))[1]
    assert follower["speed"][40] < 2 < 4 < follower["speed"][-1]
    assert (follower["x"] <= scene.objects["x"][1] + 1e-3).all()


def test_a_reacting_car_keeps_to_its_curved_path(backend):
    def on_circle(arc, speed):
        car, angle = mover(goal=(0, 99)), arc / 30
        car["x"], car["y"] = 30 * np.sin(angle), 30 - 30 * np.cos(angle)
        car["heading"], car["vx"], car["vy"] = angle, speed * np.cos(angle), speed * np.sin(angle)
        return car

    scene = scene_of([on_circle(TIME**2, 2 * TIME), on_circle(9 * TIME - 45, 9)], ROAD)
    follower = tracks(scene, Braking())[1]
    assert np.hypot(follower["x"], follower["y"] - 30) == approx(30, abs=0.01)
    assert follower["heading"] == approx(np.arctan2(follower["x"], 30 - follower["y"]), abs=0.01)
    assert collided(scene, Braking(), "replay") and not collided(scene, Braking(), "reactive")


def test_only_vehicles_with_the_ego_in_their_way_react(backend):
    others = [
        mover(-20, 4, speed=9),
        mover(60, 4, speed=9, heading=math.pi),
        mover(20, speed=15),
        mover(-6),
        mover(-5, 1, speed=1.5, kind=PEDESTRIAN, length=0.5, width=0.5),
        mover(-15, -1, speed=5, kind=CYCLIST, length=2, width=0.7),
        mover(0, -30, speed=6, heading=math.pi / 2),
    ]
    assert sorted(tracks(scene_of([pulling_away(), *others], ROAD), Braking())) == [0, 7]


def test_with_the_ego_on_its_log_even_a_tailgater_keeps_to_its_own(backend):
    scene = scene_of([mover(speed=20), mover(-5, speed=20), mover(-10, speed=20)], ROAD)
    assert sorted(tracks(scene, "log_replay")) == sorted(tracks(scene, "constant_velocity")) == [0]
    assert sorted(tracks(scene, Braking())) == [0, 1, 2]


def test_reactive_traffic_needs_the_full_protocol():
    with pytest.raises(SettingsError, match="needs the full protocol"):
        Drive(scene_of([mover(speed=5)]), protocol="pufferdrive", traffic="reactive")


def test_the_idm_baseline_follows_the_formula(backend):
    ego = mover(speed=10)
    ego["vx"][-1] = 20  # its wanted speed is the highest in its log
    speeds = tracks(scene_of([ego, mover(34, speed=6)], ROAD), "idm", "replay")[0]["speed"]
    wanted_gap = 1 + 10 * 1.5 + 10 * 4 / (2 * math.sqrt(2))
    assert speeds[1] == approx(10 + 0.1 * (1 - 0.5**4 - (wanted_gap / 30) ** 2), abs=1e-5)
    free = tracks(scene_of([ego], ROAD), "idm", "replay")[0]["speed"]
    assert free[1] == approx(10 + 0.1 * (1 - 0.5**4)) and 15 < free.max() < 20


@pytest.mark.parametrize("obstacle", [mover(40), mover(40, kind=PEDESTRIAN, length=0.5, width=0.5)])
def test_the_idm_baseline_stops_for_what_is_on_its_path(backend, obstacle):
    scene = scene_of([mover(speed=10), obstacle], ROAD)
    assert collided(scene, "constant_velocity", "replay") and not collided(scene, "idm", "replay")
    assert evaluate(scene_of([mover(speed=10), mover(40, 4)], ROAD), "idm")["success"].item()


@pytest.fixture(scope="module")
def real(data):
    scenes = [Scene.load(path) for path in sorted((data / "scenarios/womd").glob("*.json"))]
    drivable = Drive(scenes, skip_undrivable=True).names
    assert len(drivable) == 34
    return [scene for scene in scenes if scene.name in drivable]


def test_real_traffic_reproduces_the_log_behind_the_human(backend, real):
    assert all(list(tracks(scene, "log_replay")) == [scene.sdc] for scene in real)
    replayed, reactive = (evaluate(real, "log_replay", traffic=traffic) for traffic in ("replay", "reactive"))
    assert_frame_equal(replayed, reactive, check_exact=True)


def test_no_real_vehicle_runs_into_an_ego_that_stops(backend, real):
    def hit_by_vehicles(traffic):
        rows = evaluate(real, Braking(), traffic=traffic)
        hits = zip(real, rows["collided_with"], rows["not_at_fault_collision"], strict=True)
        return [s.name for s, k, blameless in hits if blameless and s.objects["kind"][int(k)] == 1]

    assert len(hit_by_vehicles("replay")) > 15 and hit_by_vehicles("reactive") == []


def test_both_backends_drive_real_scenes_alike_by_idm(real):
    driven = []
    for backend in ("numba", "c"):
        with using_backend(backend):
            driven.append([tracks(scene, "idm") for scene in real])
    assert sum(map(len, driven[0])) > 2 * len(real)
    for first, second in zip(*driven, strict=True):
        assert first.keys() == second.keys()
        for agent, rows in first.items():
            assert all(rows[name] == approx(second[agent][name], abs=1e-3) for name in ("x", "y", "speed"))
    assert not evaluate(real, "idm", traffic="reactive")["at_fault_collision"].any()
