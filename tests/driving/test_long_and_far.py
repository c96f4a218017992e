"""Logs longer than a map's 91 frames, and scenes far from the origin or many kilometres wide."""

import dataclasses

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from builders import line, map_of, mover, scene_from, scene_of
from drivers import Sensitive
from long_logs import TEN_MINUTES, UTM, highway, overtaking
from roadtest import Drive, evaluate, load_policy
from roadtest.classes.table import classify
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.maps import FAR, LANE


def rollouts_of(scene, policy, **rules):
    (recording,) = run_episodes([scene], load_policy(policy), Rules(**rules), Options(), pytest.fail)
    return recording.rollouts


def places(states):
    return states["x"] + 1j * states["y"]


@pytest.mark.parametrize("baseline", ["log_replay", "constant_velocity"])
def test_a_log_of_199_frames_is_driven_to_its_goal(backend, baseline):
    (row,) = evaluate(scene_from(overtaking(199)), baseline).itertuples()
    assert row.goal_reached and row.steps in (196, 197)  # frame 196 is on the goal's rim
    assert row.human_arrival_time == pytest.approx(19.7) and row.progress == 1


def test_episode_length_still_cuts_a_long_log_short():
    (row,) = evaluate(scene_from(overtaking(199)), "log_replay", env={"episode_length": 120}).itertuples()
    assert (row.steps, row.goal_reached, row.human_goal_reached) == (119, False, False)


@pytest.mark.parametrize("protocol", ["pufferdrive", "pufferdrive-release"])
@pytest.mark.parametrize("env", [{}, {"episode_length": 150}])
def test_pufferdrives_protocols_see_only_the_91_frames_of_a_map(protocol, env):
    document = overtaking(199)
    long = scene_from(document)
    for body in document["objects"]:
        for name in ("position", "velocity", "heading", "valid"):
            del body[name][91:]
    cut = scene_from(document)
    assert map_of(long) == map_of(cut) and long.content_hash() != cut.content_hash()
    for policy in ("log_replay", Sensitive()):
        rows, expected = (evaluate(scene, policy, protocol=protocol, env=env) for scene in (long, cut))
        assert_frame_equal(rows, expected, check_exact=True)
    assert evaluate(long, "constant_velocity", protocol=protocol)["steps"].item() == 90


def test_a_short_scene_is_scored_alike_beside_a_long_one():
    short, long = scene_from(overtaking(), "short"), scene_from(overtaking(400), "long")
    together = evaluate([long, short], Sensitive()).iloc[1:].reset_index(drop=True)
    assert_frame_equal(together, evaluate(short, Sensitive()), check_exact=True, check_dtype=False)


@pytest.mark.parametrize("policy", ["constant_velocity", "log_replay", "idm"])
def test_a_scene_in_utm_coordinates_is_driven_and_judged_as_at_the_origin(backend, policy):
    near, far = (scene_from(overtaking(origin=origin)) for origin in (0, UTM))
    rollouts, expected = (rollouts_of(scene, policy) for scene in (far, near))
    assert abs(places(rollouts.steps) - UTM - places(expected.steps)).max() < 0.01
    (row,), (twin,) = (episode_rows(both, Rules(), Thresholds()).to_pylist() for both in (rollouts, expected))
    assert row == pytest.approx(twin, abs=0.01)
    assert classify(far) == classify(near)


def test_coasting_in_utm_coordinates_hits_the_stopped_car(backend):
    (row,) = evaluate(scene_from(overtaking(origin=UTM)), "constant_velocity").itertuples()
    assert (row.collision_step, row.collision_type, row.at_fault_collision) == (36, "stopped_other", True)


def test_drive_gives_poses_in_the_files_coordinates():
    drive = Drive(scene_from(overtaking(origin=UTM)))
    assert complex(*drive.poses()[0, :2]) == pytest.approx(UTM, abs=0.01, rel=0)


@pytest.mark.parametrize("origin", [UTM, -UTM])
def test_objects_left_at_zero_do_not_blur_a_far_scene(backend, origin):
    document = overtaking(origin=origin)
    document["objects"] += [document["objects"][1] | {"position": []}] * 5
    scene = scene_from(document)
    steps = rollouts_of(scene, "log_replay").steps
    assert abs(places(steps) - places(scene.objects.log[0, : len(steps)])).max() < 0.01


def test_ten_minutes_are_replayed_to_a_centimetre_and_judged_whole(backend):
    scene = highway(TEN_MINUTES, UTM)
    rollouts, log = rollouts_of(scene, "log_replay", traffic="reactive"), scene.objects.log[0]
    assert abs(np.diff(places(log))).sum() > 18_000
    assert abs(places(rollouts.steps) - places(log)).max() < 0.01
    (row,) = episode_rows(rollouts, Rules(), Thresholds()).to_pylist()
    assert (row["steps"], row["success"], row["driving_score"], row["arrival_time"]) == (6000, True, 1, 600)
    assert row["min_obstacle_clearance"] == pytest.approx(3.1 - 2, abs=0.01)


def test_what_happens_in_the_last_minute_counts():
    scene = highway(TEN_MINUTES, UTM)
    objects = scene.objects.copy()
    objects.log[3] = objects.log[0, 5900]  # now it stands in the lane, near the end
    objects.vx[3] = objects.vy[3] = 0
    (row,) = evaluate(dataclasses.replace(scene, objects=objects), "log_replay").itertuples()
    assert (row.collided_with, row.collision_step) == (3, 5899)


def test_a_car_10_km_west_of_its_scenes_mean_is_not_taken_for_absent(backend):
    """The simulator centres a scene on its mean, and marks what is absent with an x of -10000."""
    ends = np.arange(2000) % 2 * 10.0  # so many points that the cars hardly move the mean
    roads = [(LANE, line((0, 0), (1000, 0))), (LANE, np.column_stack([13_000 + ends, ends]))]
    scene = scene_of([mover(speed=5), mover()], roads)
    for _ in range(10):
        mean, values = np.float32(0), np.r_[scene.objects.x.ravel(), scene.points[:, 0]].astype(np.float32)
        for count, value in enumerate(values, start=1):
            mean += (value - mean) / np.float32(count)
        standing = float(mean + FAR)
        if standing == scene.objects.x[1, 0]:
            break
        scene = scene_of([mover(standing - 20, speed=5), mover(standing)], roads)
    else:
        pytest.fail("The standing car could not be put exactly there.")

    assert Drive(scene).reset().observations[0, 7] == pytest.approx(20 * 0.02, abs=1e-4)
    (row,) = evaluate(scene, "constant_velocity").itertuples()
    assert row.collided and row.safety_cost > 0
    assert not evaluate(scene, "idm")["collided"].item()
