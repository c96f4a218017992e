"""The 34 real scenes that can be driven. Every case named here was drawn and looked at."""

import pytest

from judging import slow_metrics
from roadtest import Scene, evaluate, load_policy
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.judging.thresholds import Thresholds


@pytest.fixture(scope="module")
def scenes(data):
    return [Scene.load(file).thinned() for file in sorted((data / "scenarios/womd").glob("*.json"))]


def test_the_recording_cars_drive_cleanly(scenes, backend):
    rows = evaluate(scenes, "log_replay")
    assert len(rows) == 34 and rows["success"].all() and (rows["offroad_method"] == "side").all()
    assert not rows[["collided", "offroad", "wrong_way", "human_fails"]].any(axis=None)


def test_so_do_nearly_all_other_recorded_vehicles(scenes):
    rows = evaluate(scenes, "log_replay", env={"control_mode": "control_vehicles"})
    assert len(rows) == 358 and not rows["at_fault_collision"].any()
    # One car pulls in over the kerb. A bus that starts over a central reservation is not blamed.
    offroad = rows.query("offroad == True")
    assert dict(zip(offroad["scene"], offroad["agent"], strict=True)) == {
        "90_tfrecord-00126-of-00150_187": 23
    }


def test_the_published_checkpoints_collisions_are_those_of_the_slow_twin(scenes, data):
    policy = load_policy(data / "reference/checkpoints/pufferdrive_weights.pt")
    (recording,) = run_episodes(scenes, policy, Rules(), Options(), lambda *_: None)
    rollouts = recording.rollouts
    rows = episode_rows(rollouts, Rules(), Thresholds()).to_pylist()
    for track, row in zip(rollouts.tracks, rows, strict=True):
        scene, steps = rollouts.scenes[track["scene"]], rollouts.steps[track["first"] :][: track["count"]]
        assert (row["collision_step"], row["collided_with"]) == slow_metrics.first_collision(steps, scene)
        assert row["offroad_step"] == slow_metrics.offroad_step(steps, scene.objects[scene.sdc], scene)
        assert row["at_fault_collision"] == row["collided"]
    # It drives much faster than the traffic, which it runs into. Shrunk boxes hide some of that.
    assert 0 < sum(row["collided_shrunk"] for row in rows) < sum(row["collided"] for row in rows)
