"""The faults of real logs change no class and no verdict. tests/cases has a small scene for each."""

import functools
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal
from pytest import approx

import faults
from builders import scene_from
from judging.hand_driven import judged, rollouts_of
from roadtest import Drive, Scene, evaluate
from roadtest.classes.table import classify
from roadtest.errors import SettingsError
from roadtest.scenes.demo import DEMO_CLASSES, demo_scene
from roadtest.scenes.repair import repaired

BASELINES = ["log_replay", "constant_velocity"]


def case(name):
    return Path(__file__).parents[1] / "cases" / f"{name}.json"


def rows(name, policy="constant_velocity", **options):
    return evaluate(case(name), policy, **options).drop(columns="scene")


def row(name, policy="constant_velocity", **options):
    return rows(name, policy, **options).iloc[0]


@pytest.mark.parametrize(
    "name", ["stopped-car", "stopped-car-flickers", "stopped-car-hidden", "stopped-car-utm"]
)
def test_a_stopped_car_is_hit(name):
    hit = row(name)
    assert (hit.collision_step, hit.collision_type, hit.at_fault_collision) == (36, "stopped_other", True)
    assert not hit.success and hit.driving_score == 0 and row(name, "log_replay").success


@pytest.mark.parametrize(
    ("dirty", "clean"),
    [
        ("stopped-car-flickers", "stopped-car"),
        ("stopped-car-hidden", "stopped-car"),
        ("stopped-car-utm", "stopped-car"),
        ("parked-car-noisy-velocity", "parked-car"),
        ("leader-heading-flipped", "leader"),
    ],
)
@pytest.mark.parametrize("policy", BASELINES)
def test_a_dirty_log_gives_the_clean_ones_row_and_classes(dirty, clean, policy):
    assert_frame_equal(rows(dirty, policy), rows(clean, policy), atol=1e-3)
    assert classify(Scene.load(case(dirty))) == classify(Scene.load(case(clean)))


def test_far_from_the_origin_a_drive_keeps_the_files_coordinates():
    near, far = Drive(case("stopped-car")), Drive(case("stopped-car-utm"))
    near.reset(), far.reset()
    for _ in range(80):
        near.step([46]), far.step([46])
        assert far.poses()[0, :2] - [664_400, 3_997_300] == approx(near.poses()[0, :2], abs=0.01)


@pytest.mark.parametrize(
    ("clean", "dirty", "behaviour", "metric", "value"),
    [
        ("parked-car", "parked-car-noisy-velocity", "obstacles", "min_obstacle_clearance", 0.9),
        ("leader", "leader-heading-flipped", "lead_vehicle_interaction", "min_headway", 1.34),
    ],
)
def test_the_class_and_its_metric_are_lost_only_without_repairs(clean, dirty, behaviour, metric, value):
    for name in clean, dirty:
        assert list(classify(Scene.load(case(name)))) == [behaviour]
        assert row(name)[metric] == approx(value, abs=1e-3)
    assert classify(Scene.load(case(dirty)), repair_logs=False) == {}
    assert np.isnan(row(dirty, repair_logs=False)[metric])


@pytest.mark.parametrize("policy", BASELINES)
def test_a_long_log_is_driven_to_its_end(policy):
    arrival = row("log-199-frames", policy)
    assert arrival.success and arrival.steps == approx(197, abs=1)


def test_a_log_that_is_too_short_says_so(caplog):
    assert Scene.load(case("log-11-frames")).notes == (
        "the log lasts under 3 s, which is too short to tell anything",
    )
    evaluate(case("leader"), "log_replay")
    assert not caplog.text
    evaluate([case("leader"), case("log-11-frames")], "log_replay")
    assert "too short to tell anything: 1, such as log-11-frames" in caplog.text


@pytest.mark.parametrize("policy", BASELINES)
def test_a_start_over_the_kerb_is_nobodys_fault(policy):
    start = row("starts-over-the-kerb", policy)
    assert start.success and not start.offroad and start.driving_score == 1 and not start.human_fails


def test_the_island_after_it_is():
    over = row("starts-over-the-kerb-then-island")
    assert over.offroad and over.offroad_step == approx(30, abs=3) and over.driving_score == 0
    assert row("starts-over-the-kerb-then-island", "log_replay").success


def test_the_policy_sees_the_repaired_world_under_full_only():
    def sees_the_car_in_frame_40(**options):
        drive = Drive(case("stopped-car-hidden"), **options)
        drive.reset()
        return [drive.step([45]) for _ in range(40)][-1].observations[0, 7:14].any()

    assert sees_the_car_in_frame_40()
    assert not sees_the_car_in_frame_40(repair_logs=False)
    for protocol in ("pufferdrive", "pufferdrive-release"):
        assert not sees_the_car_in_frame_40(protocol=protocol)
        assert not row("stopped-car-hidden", protocol=protocol).collided


def test_logs_can_be_taken_as_they_are():
    assert row("stopped-car-flickers", repair_logs=False).collision_type == "artefact"
    assert not row("stopped-car-hidden", repair_logs=False).collided
    assert not Scene.load(case("stopped-car-hidden")).objects.present.all()
    with pytest.raises(SettingsError, match="repair_logs"):
        row("leader", repair_logs="sometimes")


VERDICTS = """success goal_reached collided collision_step collision_type at_fault_collision
not_at_fault_collision artefact_overlap offroad offroad_step wrong_way ttc_ok human_success driving_score"""


@functools.cache
def generated(name, number):
    return scene_from(demo_scene(name, number)).thinned()


def drives(scene):
    """The human's own drive, and three that go wrong: hasty, late and drifting aside."""
    human = scene.objects[[scene.sdc]]
    frames = np.arange(human.frames)
    hasty, late, aside = human.copy(), human.copy(), human.copy()
    for drive, pace in (hasty, 1.63), (late, 0.47):
        for name in ("x", "y", "heading", "vx", "vy"):
            logged = np.unwrap(human.heading[0]) if name == "heading" else human[name][0]
            drive[name] = np.interp(frames * pace, frames, logged) * (pace if name in ("vx", "vy") else 1)
    aside["x"] += 0.083 * frames * np.sin(human.heading)
    aside["y"] -= 0.083 * frames * np.cos(human.heading)
    return [drive[0] for drive in (human, hasty, late, aside)]


def outcome(scene, fixed):
    results = judged(rollouts_of(repaired(scene), *({scene.sdc: drive} for drive in fixed)))
    return list(classify(scene)), [[result[name] for name in VERDICTS.split()] for result in results]


CHANGES = {
    "shift": lambda scene, rng: faults.moved(scene, 0, complex(*rng.uniform(-4e6, 4e6, 2))),
    "rotation": lambda scene, rng: faults.moved(scene, rng.uniform(-np.pi, np.pi), 0),
    "order": lambda scene, rng: faults.reordered(scene, rng.permutation(len(scene.objects))),
    "gaps": faults.with_gaps,
    "velocity noise": faults.with_velocity_noise,
    "flips": faults.with_flips,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_should_not_matter_changes_no_class_and_no_verdict(change):
    rng, collisions, offroad = np.random.default_rng(0), 0, 0
    for scene in (generated(name, number) for name in DEMO_CLASSES for number in range(3)):
        changed = CHANGES[change](scene, rng)
        classes, verdicts = outcome(scene, drives(scene))
        same_classes, same_verdicts = outcome(
            changed, drives(changed if change in list(CHANGES)[:2] else scene)
        )
        assert same_classes == classes
        for same, verdict in zip(same_verdicts, verdicts, strict=True):
            assert same == approx(verdict, abs=1e-4)
            collisions, offroad = collisions + verdict[2], offroad + verdict[8]
    assert collisions > 5 and offroad > 5
