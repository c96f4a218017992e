"""Stored rollouts read back as they were driven."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from builders import mover, scene_of
from networks import random_network, saved
from pipeline.project import one_class
from roadtest import RoadtestError, load_policy, load_transitions
from roadtest.driving import waves
from roadtest.driving.loop import run_episodes
from roadtest.driving.recording import Recording
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.judging.rollouts import Rollouts
from roadtest.kernels.tracks import STEP
from roadtest.results import rollout_files
from roadtest.results.drives import DriveWriter
from roadtest.results.layout import Layout
from roadtest.results.rollout_files import read_rollouts, stored_rules
from roadtest.results.store import ROLLOUTS, Store, piece

# Far from the origin, and only the later ones have a follower that must leave its log. A scene's key is k.
SCENES = {
    k: scene_of(
        [mover(x=5000, speed=3 + k, goal=(5030, 0)), mover(x=4980, y=40 * (k < 2), speed=12)], name=str(k)
    )
    for k in range(5)
}


def driven(policy, rules, scenes=None, **options):
    return list(run_episodes(scenes or SCENES.values(), policy, rules, waves.Options(**options), pytest.fail))


def store(folder, recordings, rules):
    """Returns the path of the rollouts, and that of the traffic if there is any."""
    writer = DriveWriter(folder, "driver", rules)
    for recording in [Recording(Rollouts.empty(), [], []), *recordings]:
        keys = [int(scene.name) for scene in recording.rollouts.scenes]
        writer.add_recording(recording, pa.array(keys, pa.int64()))
    writer.add_rows(pa.table({"scene": [0]}))
    writer.finish("scoring", {})
    traffic = folder / piece("driver", "traffic")
    return folder / piece("driver", ROLLOUTS), traffic if traffic.exists() else None


@pytest.mark.parametrize(
    "rules",
    [
        Rules(traffic="reactive"),
        Rules("pufferdrive", env=Env(control_mode="control_vehicles", collision_behavior=2, init_steps=3)),
        Rules(interface=Interface("drive-3.0", "jerk", "continuous", True)),
    ],
    ids=["reactive", "self-play", "continuous"],
)
def test_rollouts_read_back_exactly(tmp_path, monkeypatch, rules):
    monkeypatch.setattr(waves, "WAVE_AGENTS", 3)
    policy = load_policy(saved(random_network(rules.interface), tmp_path / "model.pt"))
    recordings = driven(policy, rules, sample=True, episodes=2)
    path, traffic = store(tmp_path, recordings, rules)
    assert stored_rules(path) == rules
    assert bool(traffic) == (rules.traffic == "reactive")
    for recording, (_, stored) in zip(recordings, read_rollouts(path, traffic, SCENES.get), strict=True):
        assert [scene.name for scene in stored.scenes] == [scene.name for scene in recording.rollouts.scenes]
        assert np.array_equal(stored.tracks, recording.rollouts.tracks)
        for name in STEP.names:
            assert np.array_equal(stored.steps[name], recording.rollouts.steps[name], equal_nan=True), name
    chosen = [part for _, part in read_rollouts(path, traffic, SCENES.get, only={3})]
    assert {scene.name for part in chosen for scene in part.scenes} == {"3"}
    assert {episode for part in chosen for episode in part.tracks["episode"]} == {0, 1}


def test_the_file_holds_the_scenes_own_coordinates_and_nulls(tmp_path):
    path, _ = store(tmp_path, driven(load_policy("log_replay"), Rules(), [SCENES[0]]), Rules())
    table = pq.read_table(path)
    assert table["x"].to_pylist() == pytest.approx(SCENES[0].objects["x"][0].tolist(), abs=1e-3)
    assert table["action"].null_count == table["value"].null_count == len(table) == 91


def test_a_job_without_waves_writes_an_empty_file(tmp_path):
    assert list(read_rollouts(*store(tmp_path, [], Rules()), SCENES.get)) == []


def test_what_a_failed_job_wrote_does_not_count_and_is_removed(tmp_path):
    layout = Layout(tmp_path)
    (folder := layout.job("evaluate", "failed")).mkdir(parents=True)
    store(folder, driven(load_policy("log_replay"), Rules()), Rules())
    stored = Store.read(layout)
    assert not stored.shards_with(piece("driver", ROLLOUTS))
    stored.commit()
    assert not folder.exists()


def test_a_newer_file_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(rollout_files, "SCHEMA_VERSION", 99)
        path, _ = store(tmp_path, [], Rules())
    with pytest.raises(RoadtestError, match="newer roadtest"):
        stored_rules(path)


def test_public_files_carry_their_class_and_transitions_their_training_step(tmp_path):
    project = one_class(tmp_path, eval={"transitions": True})
    project.set(classes=[{"name": "lane change/é", "scenes": "data/a"}])
    project.checkpoint(100, "a")
    project.checkpoint(20, "b")
    project.run()
    steps = pq.read_table(Layout(project.results).trajectories("rollouts", "log_replay", "lane change/é"))
    assert steps["behaviour"].unique().to_pylist() == ["lane change/é"]
    assert steps["scene"].unique().to_pylist() == ["a0", "a1"]
    episodes = load_transitions(project.results / "transitions")
    assert [episode.policy for episode in episodes] == ["b/model_000020"] * 2 + ["a/model_000100"] * 2
