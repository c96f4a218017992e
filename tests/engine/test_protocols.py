"""The rules of the full protocol, each beside what PufferDrive does instead."""

import numpy as np
import pytest
from pytest import approx

from builders import mover, scene_of, straight_road
from roadtest import Drive, evaluate
from roadtest.engine.protocols import FULL
from roadtest.errors import SettingsError
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN

pytestmark = pytest.mark.usefixtures("backend")

COAST = 45
PROTOCOLS = ("full", "pufferdrive", "pufferdrive-release")


def partners(now, agent=0):
    """The rows in use, in metres and metres a second."""
    rows = now.observations[agent, 7 : 7 + 31 * 7].reshape(31, 7)
    return rows[rows.any(axis=1)] * [50, 50, 15, 30, 1, 1, 100]


def coast(scene, steps, **options):
    drive = Drive(scene, **options)
    return [drive.reset()] + [drive.step([COAST] * drive.agent_counts[0]) for _ in range(steps)]


def reason(objects, sdc=0, protocol="full", **env):
    rows = evaluate(scene_of(objects, sdc=sdc), "constant_velocity", protocol=protocol, env=env)
    return rows.attrs["excluded"].get("scene")


def test_the_recording_car_is_driven_wherever_it_stands_in_the_file():
    objects = [mover(5 * k, 30) for k in range(200)] + [mover(speed=5)]
    objects[-1]["expert"] = 1
    assert Drive(scene_of(objects, sdc=200)).agent_object.tolist() == [200]
    assert "after the first 32" in reason(objects, 200, "pufferdrive")


@pytest.mark.parametrize(
    ("car", "sdc", "env", "expected"),
    [
        (mover(speed=5), -1, {}, "the scene names no recording car"),
        (mover(speed=5, valid=slice(1, None)), 0, {}, "the recording car is not valid at frame 0"),
        (mover(speed=5, valid=slice(1, None)), 0, {"init_steps": 1}, None),
        (mover(goal=(1.99, 0)), 0, {}, "the recording car starts on its goal (under 2 m away)"),
        (mover(goal=(2, 0)), 0, {}, None),
        (mover(speed=1), 0, {"init_steps": 80}, "the recording car starts on its goal (under 2 m away)"),
        (mover(valid=slice(1), goal=(9, 0)), 0, {}, "the log ends at the starting frame"),
        (mover(speed=5, length=0), 0, {}, "an object to be driven has no length"),
        (mover(), 0, {"control_mode": "control_agents"}, "no object can be controlled under control_agents"),
    ],
)
def test_what_is_excluded(car, sdc, env, expected):
    assert reason([car], sdc, **env) == expected


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("control_vehicles", [0, 6]), ("control_agents", [0, 1, 2, 6]), ("control_wosac", [0, 1, 2, 3, 6])],
)
def test_who_is_controlled_in_self_play(mode, expected):
    objects = [mover(y=10, speed=3, kind=kind) for kind in (1, PEDESTRIAN, CYCLIST, 1)]
    objects[3]["expert"] = 1
    objects += [mover(y=20), mover(y=30, speed=3, valid=slice(9, None)), mover(speed=3)]
    assert Drive(scene_of(objects, sdc=6), control_mode=mode).agent_object.tolist() == expected


@pytest.mark.parametrize(("dialect", "cap"), [("drive-2.0", 32), ("drive-3.0", 128)])
def test_there_is_no_cap(dialect, cap):
    scene = scene_of([mover(6 * k, speed=3) for k in range(300)])
    drives = [
        Drive(scene, dialect=dialect, protocol=p, control_mode="control_vehicles") for p in PROTOCOLS[:2]
    ]
    assert [drive.agent_counts[0] for drive in drives] == [300, cap]


def test_the_last_of_many_objects_can_be_hit():
    scene = scene_of([mover(speed=5), *(mover(6 * k, 60) for k in range(300)), mover(20)])
    full, theirs = (evaluate(scene, "constant_velocity", protocol=p) for p in PROTOCOLS[:2])
    assert (full["collided_with"].item(), theirs["collided"].item()) == (301, False)


def test_an_object_is_there_whenever_its_log_is_valid():
    objects = [mover(speed=1), mover(y=10, valid=np.r_[0:2, 4:6]), mover(y=20, valid=slice(3, None))]

    def seen(protocol):
        return [
            partners(now)[:, 1].round().tolist()
            for now in coast(scene_of(objects), 6, protocol=protocol, repair_logs=False)
        ]

    assert seen("full") == [[10], [10], [], [20], [10, 20], [10, 20], [20]]
    assert seen("pufferdrive") == [[10], [10], [], [], [], [], []]


@pytest.mark.parametrize(
    ("protocol", "speeds", "x"),
    [("full", [-4, -4], -0.5), ("pufferdrive", [0, -4], -0.5), ("pufferdrive-release", [0, 0], -0.1)],
)
def test_others_move_at_their_logged_velocity(protocol, speeds, x):
    steps = coast(scene_of([mover(y=10, speed=-4), mover(speed=1)], sdc=1), 1, protocol=protocol)
    assert [partners(now)[0, 6] for now in steps] == approx(speeds)
    assert partners(steps[1])[0, 0] == approx(x, abs=1e-4)


@pytest.mark.parametrize("count", [40, 400])
def test_the_policy_sees_the_nearest_31_within_50_m_at_70_percent(count):
    distances = np.random.default_rng(0).permutation(np.linspace(5, 49, count))
    scene = scene_of([mover(speed=5), mover(y=50.1), *(mover(y=y) for y in distances)])
    (now,) = coast(scene, 0)
    assert partners(now)[:, 1] == approx(np.sort(distances)[:31], abs=1e-4)
    assert partners(now)[:, 2:4] == approx(np.tile([1.4, 2.8], (31, 1)))
    assert now.observations[0, 3:5] == approx([1.4 / 15, 2.8 / 30])
    (theirs,) = coast(scene, 0, protocol="pufferdrive")
    assert partners(theirs)[:, 1] == approx(distances[:30], abs=1e-4)


@pytest.mark.parametrize(
    ("y", "collided", "felt"), [(2.1, False, False), (1.7, True, False), (1.3, True, True)]
)
def test_collisions_are_judged_at_true_size_and_felt_at_70_percent(y, collided, felt):
    scene = scene_of([mover(speed=5), mover(20, y)])
    (row,) = evaluate(scene, "constant_velocity").itertuples()
    assert (row.collided, row.collided_shrunk, row.episode_return < 0.9) == (collided, felt, felt)
    assert any(now.contact[0] for now in coast(scene, 80)) == felt


def test_a_crash_neither_ends_the_episode_nor_is_forgiven():
    scene = scene_of([mover(speed=5, goal=(41.8, 0)), mover(20)])
    (full,), (theirs,) = (
        evaluate(scene, "constant_velocity", protocol=p).itertuples() for p in PROTOCOLS[:2]
    )
    assert (full.steps, full.goal_reached, full.collided, full.success) == (80, True, True, False)
    assert (theirs.collided, theirs.pd_score) == (True, 1)


def test_an_agent_leaves_the_world_at_its_goal():
    scene = scene_of([mover(speed=10, goal=(4.5, 0)), mover(-6, speed=10)])
    steps = coast(scene, 20, control_mode="control_vehicles")
    assert [now.rewards[0] for now in steps[:6]] == approx([0, 0, 0, 1, 0, 0], abs=1e-6)
    assert [now.terminated.tolist() for now in steps[2:5]] == [[False, False], [True, False], [True, False]]
    assert [len(partners(now, 1)) for now in steps[1:5]] == [1, 1, 0, 0]
    assert not any(now.contact.any() or now.done[0] for now in steps)
    rows = evaluate(scene, "constant_velocity", env={"control_mode": "control_vehicles"})
    assert (rows["steps"][0], rows["collided"].tolist()) == (3, [False, False])


@pytest.mark.parametrize(
    ("frames", "env", "steps"),
    [
        (91, {}, 90),
        (11, {}, 10),
        (91, {"init_steps": 10}, 80),
        (91, {"episode_length": 300}, 90),
        (91, {"episode_length": 21}, 20),
    ],
)
def test_an_episode_ends_with_the_log(frames, env, steps):
    scene = scene_of([mover(speed=1, valid=slice(frames), goal=(99, 0))])
    assert [now.truncated[0] for now in coast(scene, steps, **env)] == [False] * steps + [True]


@pytest.mark.parametrize("key", FULL.fixed)
def test_settings_that_it_supersedes_are_refused(key):
    scene = scene_of([mover(speed=5)])
    dialect = "drive-2.0" if key == "goal_target_distance" else "drive-3.0"
    with pytest.raises(SettingsError, match=f"env.{key} does not apply under the full protocol"):
        Drive(scene, dialect=dialect, **{key: 1})
    assert Drive(scene, dialect=dialect, protocol="pufferdrive", **{key: 1}).agent_counts == [1]


def test_drive_3_keeps_its_view_but_not_its_stops_or_new_goals():
    scene = scene_of([mover(speed=5, goal=(30.2, 0)), mover(10)], straight_road())
    drive = Drive(scene, dialect="drive-3.0")
    steps = [drive.step([7]) for _ in range(45)]
    assert [steps[0].observations[0, k] * 30 for k in (5, 36)] == approx([4, 4])
    assert sum(now.contact[0] for now in steps) > 10
    assert [now.terminated[0] for now in steps] == [False] * 44 + [True]  # 8 m from the goal
