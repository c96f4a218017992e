"""Rollout files and transitions read back as they were driven."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from builders import mover, scene_of
from networks import random_network, saved
from roadtest import Drive, RoadtestError, load_policy, load_transitions
from roadtest.driving.rows import Labels
from roadtest.driving.transitions import transition_writer
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.evaluation import loop, rollout_files
from roadtest.kernels.tracks import STEP
from roadtest.results.rollout_files import read_rollouts, rollout_writer, stored_rules

LABELS = Labels("run/model_7", "lane change/é", "run", 7)
# Far from the origin, and only the later ones have a follower that must leave its log.
SCENES = {
    f"s{k}": scene_of(
        [mover(x=5000, speed=3 + k, goal=(5030, 0)), mover(x=4980, y=40 * (k < 2), speed=12)], name=f"s{k}"
    )
    for k in range(5)
}


def driven(policy, rules, scenes=None, **options):
    scenes = SCENES.values() if scenes is None else scenes
    return list(loop.drive(scenes, policy, rules, loop.Options(**options), pytest.fail))


def store(folder, waves, rules):
    paths = folder / "rollouts/0.parquet", folder / "traffic/0.parquet"
    with rollout_writer(*paths, LABELS, rules) as append:
        for wave in waves:
            append(wave.rollouts)
    return paths


def store_transitions(path, waves, labels=LABELS):
    with transition_writer(path, labels) as append:
        for wave in waves:
            append(wave)


def network_policy(folder, interface=None):
    return load_policy(saved(random_network(interface), folder / "model.pt"))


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
    monkeypatch.setattr(loop, "WAVE_AGENTS", 3)
    waves = driven(network_policy(tmp_path, rules.interface), rules, sample=True, episodes=2)
    paths = store(tmp_path, waves, rules)
    assert stored_rules(paths[0]) == rules
    assert paths[1].exists() == (rules.traffic == "reactive")
    for wave, found in zip(waves, read_rollouts(*paths, SCENES.get), strict=True):
        assert [s.name for s in found.scenes] == [s.name for s in wave.rollouts.scenes]
        assert np.array_equal(found.tracks, wave.rollouts.tracks)
        for name in STEP.names:
            assert np.array_equal(found.steps[name], wave.rollouts.steps[name], equal_nan=True), name
    chosen = list(read_rollouts(*paths, SCENES.get, only={"s3"}))
    assert {scene.name for part in chosen for scene in part.scenes} == {"s3"}
    assert {episode for part in chosen for episode in part.tracks["episode"]} == {0, 1}


def test_the_file_holds_the_scenes_own_coordinates_and_nulls(tmp_path):
    path, _ = store(tmp_path, driven(load_policy("log_replay"), Rules(), [SCENES["s0"]]), Rules())
    table = pq.read_table(path)
    assert table["x"].to_pylist() == pytest.approx(SCENES["s0"].objects["x"][0].tolist(), abs=1e-3)
    assert table["action"].null_count == table["value"].null_count == len(table) == 91
    assert table["behaviour"].unique().to_pylist() == ["lane change/é"]


def test_a_job_without_waves_writes_an_empty_file_and_a_failed_one_nothing(tmp_path):
    assert list(read_rollouts(*store(tmp_path / "empty", [], Rules()), SCENES.get)) == []
    with pytest.raises(AttributeError):
        store(tmp_path / "failed", [*driven(load_policy("log_replay"), Rules()), None], Rules())
    assert not [path for path in (tmp_path / "failed").rglob("*") if path.is_file()]


def test_a_newer_file_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(rollout_files, "SCHEMA_VERSION", 99)
        path, _ = store(tmp_path, [], Rules())
    with pytest.raises(RoadtestError, match="newer roadtest"):
        stored_rules(path)


@pytest.mark.parametrize("protocol", ["full", "pufferdrive"])
@pytest.mark.parametrize("action_type", ["discrete", "continuous"])
def test_stored_actions_reproduce_the_stored_transitions(tmp_path, protocol, action_type):
    rules = Rules(protocol, Interface(action_type=action_type))
    waves = driven(network_policy(tmp_path, rules.interface), rules, sample=True, keep_observations=True)
    store_transitions(tmp_path / "a.parquet", waves)
    episodes = load_transitions(tmp_path)
    assert [episode.scene for episode in episodes] == list(SCENES)
    for episode in episodes:
        simulator = Drive([SCENES[episode.scene]], protocol=protocol, action_type=action_type)
        now = simulator.reset()
        for step, action in enumerate(episode.action):
            assert np.array_equal(now.observations[0], episode.observation[step])
            now = simulator.step(action[None])
            assert np.array_equal(now.observations[0], episode.next_observation[step])
            assert (now.rewards[0], now.done[0]) == (episode.reward[step], episode.done[step])
            assert now.terminated[0] == episode.terminated[step]


@pytest.mark.parametrize(("baseline", "action"), [("log_replay", -1), ("constant_velocity", 45)])
def test_the_latest_episodes_cut_to_a_length(tmp_path, baseline, action):
    waves = driven(load_policy(baseline), Rules(), keep_observations=True, episodes=2)
    store(tmp_path, waves, Rules())
    for name, step in (("a", 100), ("b", 20)):
        store_transitions(tmp_path / f"{name}.parquet", waves, Labels(name, "class", "run", step))
    assert [episode.policy for episode in load_transitions(tmp_path)] == ["b"] * 10 + ["a"] * 10
    latest = load_transitions(tmp_path, latest=3, max_steps=5)
    assert [(e.policy, e.scene, e.episode) for e in latest] == [
        ("a", "s3", 1),
        ("a", "s4", 0),
        ("a", "s4", 1),
    ]
    assert latest[0].action.tolist() == [action] * 5
    assert latest[0].next_observation.shape == (5, 1120) and not latest[0].done.any()
    (whole,) = load_transitions(tmp_path, latest=1, max_steps=1000)
    assert whole.done.sum() == 1 and whole.terminated[-1] and whole.reward[-1] == 1
    assert load_transitions(tmp_path, latest=0) == []
    with pytest.raises(RoadtestError, match="holds no transitions"):
        load_transitions(tmp_path / "rollouts")
