"""Reactive traffic that has fallen behind its log, and reaches it again."""

import numpy as np
from pytest import approx

from builders import TIME, mover, scene_of
from engine.test_traffic import ROAD, Braking, tracks
from roadtest import Drive, Scene
from roadtest.scenes.repair import repaired


def test_a_car_that_was_held_up_brakes_for_the_red_light_at_which_its_log_waits(backend):
    crossing = mover(-10, -1.2, speed=1.5, heading=np.pi / 2, goal=(-10, 90))
    crossing["y"] = -1.2 + 20 * TIME  # the human is out of the way at once, and the ego only in 3 s
    car, braking = mover(-40), np.clip(TIME - 3, 0, 2.5)
    car["x"] = -40 + 10 * np.minimum(TIME, 3) + 10 * braking - 2 * braking**2
    car["vx"] = 10 - 4 * braking
    follower = tracks(scene_of([crossing, car], ROAD), "constant_velocity")[1]
    lag = car["x"][follower["step"]] - follower["x"]
    assert lag.max() > 3 and lag.min() > -1e-3 and lag[-1] == approx(0, abs=1e-3)
    assert abs(np.diff(follower["speed"])).max() <= 0.6
    assert np.diff(follower["x"]) == approx(follower["speed"][1:] * 0.1, abs=0.03)


def test_no_real_vehicle_jumps_in_speed_as_it_rejoins_its_log(backend, data):
    jumps, scenes = [], [Scene.load(file) for file in (data / "scenarios/more").glob("*.bin")]
    drivable = Drive(scenes, skip_undrivable=True).names
    for scene in (repaired(scene) for scene in scenes if scene.name in drivable):
        for agent, rows in tracks(scene, Braking(go=10)).items():
            logged = scene.objects.log[agent, rows["step"]]
            on_log = (rows["vx"] == logged["vx"]) & (rows["vy"] == logged["vy"])
            rejoins = ~on_log[:-1] & on_log[1:] & (np.diff(rows["step"]) == 1)
            jumps += abs(np.diff(rows["speed"]))[rejoins].tolist()
    assert len(jumps) > 10 and max(jumps) <= 0.6001
