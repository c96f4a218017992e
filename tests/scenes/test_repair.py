"""What is repaired in a log, and what is left alone."""

import numpy as np
import pytest
from pytest import approx

import faults
from builders import TIME, mover, scene_from, scene_of, straight_road
from judging.hand_driven import path
from roadtest import Scene, evaluate
from roadtest.kernels import using_backend
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.scenes.demo import DEMO_CLASSES, demo_scene
from roadtest.scenes.repair import repaired

FAR_AWAY = mover(y=50, speed=5)


def after_repair(body, *others, roads=None):
    return repaired(scene_of([FAR_AWAY, body, *others], roads)).objects[1]


def is_left_alone(body, *others, roads=None):
    scene = scene_of([FAR_AWAY, body, *others], roads)
    return repaired(scene) is scene


def hidden(body, first, last):
    body = body.copy()
    body["valid"][first : last + 1] = 0
    for name in ("x", "y", "vx", "vy", "heading"):
        body[name][first : last + 1] = -10000
    return body


def test_a_clean_log_comes_back_itself():
    for name in DEMO_CLASSES:
        scene = scene_from(demo_scene(name, 1))
        objects = scene.objects.copy()  # the demo's far objects drop out of sight and return
        objects["valid"][np.cumsum(np.diff(objects.present, prepend=0) == 1, axis=1) > 1] = 0
        scene = faults.with_objects(scene, objects)
        assert repaired(scene) is scene


def test_each_kind_of_repair_is_noted_and_the_given_scene_is_not_touched():
    flipped, speedless = mover(30, speed=10), mover(60, speed=10)
    flipped["heading"], speedless["vx"] = np.pi, 0
    scene = scene_of(
        [mover(speed=10), hidden(mover(y=9), 5, 6), hidden(mover(y=19), 5, 6), flipped, speedless]
    )
    before = scene.objects.log.tobytes()
    gaps, velocities, headings = repaired(scene).notes
    assert "gaps in their tracks (2)" in gaps and "(1) take their motion" in velocities
    assert "(1) were turned round" in headings
    assert scene.objects.log.tobytes() == before and scene.notes == ()


@pytest.mark.parametrize(
    ("truth", "first", "last"),
    [
        (mover(), 3, 87),
        (mover(speed=30), 1, 30),
        (mover(speed=1.2, heading=2, kind=PEDESTRIAN, length=0.5, width=0.5), 60, 89),
        (path(30 * TIME - 1.5 * TIME**2), 40, 60),
        (path(20 * np.sin(TIME / 3), 20 - 20 * np.cos(TIME / 3)), 30, 45),
    ],
    ids=["standing", "fast", "walking", "braking", "turning"],
)
def test_a_bridge_follows_the_true_path(truth, first, last):
    bridged = after_repair(hidden(truth, first, last))
    assert bridged.present.all()
    for name in ("x", "y", "vx", "vy", "heading"):
        assert bridged[name] == approx(truth[name], abs=0.02)


def test_a_track_seen_twice_a_second_is_filled_in():
    bridged = after_repair(mover(speed=8, valid=slice(0, None, 5)))
    assert bridged.present.all() and bridged.x == approx(8 * TIME, abs=1e-4)


@pytest.mark.parametrize(
    "body",
    [
        mover(speed=5, valid=slice(20, 50)),
        hidden(mover(speed=5), 20, 50),
        hidden(path(np.where(TIME < 3, 0, 12), heading=0), 25, 35),
        hidden(path(5 * TIME, np.where(TIME < 3, 0, 3.6), heading=0), 27, 33),
        hidden(path(np.where(TIME < 5, 8 * TIME, 8 * TIME - 32.8), heading=0), 30, 69),
        hidden(path(0, heading=np.where(TIME < 3, 0, 1.5)), 25, 35),
    ],
    ids=["left", "long gone", "elsewhere", "another lane", "passes the place again", "another car"],
)
def test_nobody_is_invented(body):
    assert is_left_alone(body)


def test_a_place_that_somebody_drove_through_was_empty():
    parked = hidden(mover(40), 30, 50)
    assert is_left_alone(parked, mover(speed=10))
    assert after_repair(parked, mover(y=2.1, speed=10)).present.all()
    bridge = mover(speed=10)
    bridge["z"] = 6
    assert after_repair(parked, bridge).present.all()


def test_a_standing_car_is_bridged_for_ten_seconds_at_most():
    scene = scene_of([mover(), mover(y=9)])
    objects = scene.objects.with_frames(300)
    objects.log[0, 191:], objects.log[1, 192:] = objects.log[0, 0], objects.log[1, 0]
    assert repaired(faults.with_objects(scene, objects)).objects.present.all(axis=1).tolist() == [True, False]


def test_a_box_does_not_spin_in_a_gap_that_ends_flipped():
    body = hidden(mover(speed=2), 70, 79)
    body["heading"][80:] = np.pi
    assert after_repair(body).heading == approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "logged",
    [
        lambda true: 0 * true,
        lambda true: 3.6 * true,
        lambda true: -true,
        lambda true: true + np.random.default_rng(0).normal(0, 0.35, len(true)),
        lambda true: np.where(TIME > 8.95, 0, true),
        lambda true: np.where(np.isclose(TIME, 4), 30, true),
        lambda true: np.where(TIME > 7, 0, true),
    ],
    ids=["missing", "km/h", "negated", "noisy", "last is zero", "spike", "drops out"],
)
def test_motion_is_taken_from_positions(logged):
    truth = path(4 * TIME + 0.25 * TIME**2)
    body = truth.copy()
    body["vx"] = logged(truth["vx"])
    assert after_repair(body).vx == approx(truth["vx"], abs=0.03)


def test_a_car_that_jitters_stands_and_one_that_creeps_does_not():
    jittering = path(np.random.default_rng(0).normal(0, 0.08, len(TIME)), heading=0)
    assert abs(jittering["vx"]).max() > 0.5 and not after_repair(jittering).vx.any()
    assert is_left_alone(path(0.5 * np.maximum(TIME - 8, 0) ** 2, heading=0))


@pytest.mark.parametrize(
    "error",
    [
        np.random.default_rng(0).normal(0, 0.05, len(TIME)),
        0.3 * np.sin(TIME),
        0.9 * np.exp(-6 * TIME),
        np.where(TIME > 4, 6, 0),
    ],
    ids=["jitter", "drift", "slow start", "jump"],
)
def test_a_good_velocity_is_not_given_up_for_worse_positions(error):
    body = mover(speed=10)
    body["x"] += error
    assert is_left_alone(body)


@pytest.mark.parametrize("shift", [0, 1])
def test_a_velocity_may_be_that_of_the_step_before_or_after(shift):
    body = mover(speed=10)
    x = 10 * np.append(TIME, 9.1) + np.random.default_rng(0).normal(0, 0.08, len(TIME) + 1)
    body["x"], body["vx"] = x[shift:][: len(TIME)], np.diff(x) * 10
    assert after_repair(body).vx[1:-1] == approx(body["vx"][1:-1])


@pytest.mark.parametrize(
    ("speed", "facing", "roads", "turned"),
    [
        (4, np.pi, straight_road(), True),
        (2, np.pi, straight_road(), False),
        (-7, 0, straight_road(), False),
        (-12, 0, straight_road(), True),
        (4, np.pi, [], False),
        (7, np.pi, [], True),
    ],
)
def test_a_car_that_moves_tail_first_is_turned_round_unless_it_may_be_reversing(speed, facing, roads, turned):
    heading = after_repair(path(120 + speed * TIME, heading=facing), roads=roads).heading
    assert np.cos(heading - facing) == approx(-1 if turned else 1)


@pytest.mark.parametrize("speed", [0, -1.5, 1.5, 10])
@pytest.mark.parametrize("frames", [slice(0, 1), slice(30, 50), slice(60, None)])
def test_a_heading_that_jumps_round_is_put_back(speed, frames):
    body = path(speed * TIME, heading=0.0)
    body["heading"][frames] = -np.pi
    assert after_repair(body).heading == approx(0, abs=1e-6)


def test_turns_manoeuvres_and_pedestrians_keep_their_headings():
    assert is_left_alone(path(6 * np.sin(TIME / 2), 6 - 6 * np.cos(TIME / 2)))  # its heading wraps at pi
    assert is_left_alone(path(4 * np.sin(TIME / 2), heading=0))
    assert is_left_alone(path(0.5 * TIME, heading=np.where(TIME > 4, np.pi, 0), kind=PEDESTRIAN))


@pytest.mark.parametrize("name", DEMO_CLASSES)
def test_any_log_is_repaired_once_and_for_all_and_alike_by_both_backends(name):
    clean, rng = scene_from(demo_scene(name, 1)), np.random.default_rng(0)
    for _ in range(20):
        scene = faults.wrecked(clean, rng)
        once, logged = repaired(scene), scene.objects.present
        assert once.notes and repaired(once) is once
        assert once.objects.present[logged].all()
        assert (once.objects.log[["x", "y"]][logged] == scene.objects.log[["x", "y"]][logged]).all()
        order = rng.permutation(len(scene.objects))
        with using_backend("c"):
            assert (repaired(faults.reordered(scene, order)).objects.log == once.objects.log[order]).all()


@pytest.fixture(scope="module")
def real(data):
    files = [*(data / "scenarios/womd").glob("*.json"), *(data / "scenarios/more").glob("*.bin")]
    assert len(files) == 135
    return [Scene.load(file).thinned() for file in sorted(files)]


@pytest.mark.parametrize("mode", ["control_sdc_only", "control_agents"])
def test_no_human_gains_a_collision_on_real_scenes(real, mode):
    raw, fixed = (
        evaluate(real, "log_replay", env={"control_mode": mode}, repair_logs=repair)
        for repair in (False, True)
    )
    assert raw[["scene", "agent"]].equals(fixed[["scene", "agent"]]) and len(raw) > 100
    for column in ("collided", "at_fault_collision", "not_at_fault_collision", "vru_collision"):
        assert not (fixed[f"human_{column}"] & ~raw[f"human_{column}"]).any()


def test_real_gaps_are_bridged_and_the_recording_car_keeps_its_path(real):
    def gaps(scenes):
        return sum(
            ((np.diff(s.objects.present, prepend=0) == 1).sum(axis=1) - 1).clip(0).sum() for s in scenes
        )

    fixed = [repaired(scene) for scene in real]
    assert gaps(real) > 3000 and gaps(fixed) < 0.05 * gaps(real)
    for before, after in zip(real, fixed, strict=True):
        assert repaired(after) is after
        car, same = before.objects[before.sdc], after.objects[after.sdc]
        assert (car.heading == same.heading).all() and car.vx == approx(same.vx, abs=0.1)
