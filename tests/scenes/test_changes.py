"""Changes to a scene's log."""

import numpy as np
import pytest

from builders import mover, scene_of, straight_road
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.scenes.changes import CannotApply, braked, find_leader, retimed, shifted_start
from roadtest.scenes.repair import repaired


def pair(**other):
    return scene_of([mover(speed=10), mover(**other)], straight_road((0, 3.5)))


def assert_drivable(scene, index, most_acceleration):
    """Its velocities are those of its positions, and change no faster than this."""
    track = scene.objects[index]
    place, velocity = (track.x + 1j * track.y)[track.present], (track.vx + 1j * track.vy)[track.present]
    assert abs(np.diff(place) / 0.1 - (velocity[1:] + velocity[:-1]) / 2).max() < 0.25
    assert abs(np.diff(velocity) / 0.1).max() < most_acceleration + 0.01
    assert repaired(scene) is scene


def test_the_leader_is_the_nearest_moving_vehicle_on_the_humans_path():
    others = [{"x": 40}, {"x": 20}, {"x": 10, "y": 3.5}, {"x": -10}]
    assert find_leader(scene_of([mover(speed=10), *(mover(speed=10, **at) for at in others)]), 0, 0) == (
        2,
        10,
    )


@pytest.mark.parametrize(
    "other",
    [
        {"x": 20, "y": 3.5, "speed": 10},
        {"x": 80, "speed": 10},
        {"x": 100},
        {"x": 20, "speed": 10, "kind": PEDESTRIAN},
        {"x": 200, "speed": 10, "heading": np.pi},
    ],
)
def test_others_are_no_leader(other):
    with pytest.raises(CannotApply, match="no moving leader"):
        find_leader(pair(**other), 0, 0)


def test_braking_ends_in_a_standstill_at_the_braking_distance():
    scene = pair(x=20, speed=10, valid=slice(60))
    changed = braked(scene, 1, 10, 4)
    track = changed.objects[1]
    assert track.x[[10, 35, 90]] == pytest.approx([30, 42.5, 42.5])
    assert track.present.all()
    assert_drivable(changed, 1, 4)
    assert scene.objects.x[1, 35] == pytest.approx(55)


def test_after_braking_for_a_time_it_regains_its_speed():
    changed = braked(pair(x=20, speed=10), 1, 10, 4, seconds=2)
    assert changed.objects.vx[1, [10, 30, 50, 70, 90]] == pytest.approx([10, 2, 6, 10, 10])
    assert_drivable(changed, 1, 4)


@pytest.mark.parametrize("speed", [1.5, 10])
@pytest.mark.parametrize("seconds", [-3, -0.15, 0.15, 1, 3])
def test_a_retimed_object_keeps_to_its_path_and_neither_jumps_nor_vanishes(seconds, speed):
    scene = pair(x=20, y=3.5, speed=speed)
    changed = retimed(scene, 1, seconds, 0)
    track, logged = changed.objects[1], scene.objects[1]
    kept, moved = (0, -1) if seconds > 0 else (-1, 0)
    assert track.x[kept] == pytest.approx(logged.x[kept])
    assert track.x[moved] == pytest.approx(logged.x[moved] - seconds * speed)
    assert track.present.all()
    assert (track.y == 3.5).all()
    assert_drivable(changed, 1, 2)


def test_one_who_comes_into_view_earlier_does_so_at_the_same_place():
    scene = pair(x=20, y=3.5, speed=10, valid=slice(30, None))
    track = retimed(scene, 1, -1, 0).objects[1]
    assert (track.present.argmax(), track.x[20]) == (20, scene.objects.x[1, 30])


@pytest.mark.parametrize("metres", [-0.5, 1.5])
def test_a_shifted_start_rejoins_the_humans_path(metres):
    changed = shifted_start(pair(x=20, speed=10), 0, 0, metres)
    track = changed.objects[0]
    assert (track.y[0], track.heading[0], track.vx[0]) == (metres, 0, 10)
    assert track.y[25:] == pytest.approx(0)
    assert_drivable(changed, 0, 1.5)


def test_a_change_of_size_zero_is_none():
    scene = pair(x=20, speed=10)
    assert braked(scene, 1, 10, 0) is retimed(scene, 1, 0, 0) is shifted_start(scene, 0, 0, 0) is scene
