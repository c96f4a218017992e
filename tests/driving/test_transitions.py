"""Transitions read back as they were driven."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from builders import mover, scene_of
from networks import random_network, saved
from roadtest import Drive, RoadtestError, load_policy, load_transitions
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import labelled
from roadtest.driving.transitions import transition_table, transition_writer
from roadtest.driving.waves import Options
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules

SCENES = {
    f"s{k}": scene_of(
        [mover(x=5000, speed=3 + k, goal=(5030, 0)), mover(x=4980, y=40 * (k < 2), speed=12)], name=f"s{k}"
    )
    for k in range(5)
}


def driven(policy, rules, **options):
    options = Options(keep_observations=True, **options)
    return list(run_episodes(SCENES.values(), policy, rules, options, pytest.fail))


def store_transitions(path, recordings, policy="run/model_7"):
    with transition_writer(path) as append:
        for recording in recordings:
            append(labelled(transition_table(recording), policy, "lane change/é"))


def network_policy(folder, interface=None):
    return load_policy(saved(random_network(interface), folder / "model.pt"))


@pytest.mark.parametrize("protocol", ["full", "pufferdrive"])
@pytest.mark.parametrize("action_type", ["discrete", "continuous"])
def test_stored_actions_reproduce_the_stored_transitions(tmp_path, protocol, action_type):
    rules = Rules(protocol, Interface(action_type=action_type))
    recordings = driven(network_policy(tmp_path, rules.interface), rules, sample=True)
    store_transitions(tmp_path / "a.parquet", recordings)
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
    recordings = driven(load_policy(baseline), Rules(), episodes=2)
    (tmp_path / "rollouts").mkdir()
    pq.write_table(pa.table({"step": [0]}), tmp_path / "rollouts/0.parquet")
    for name in "ab":
        store_transitions(tmp_path / f"{name}.parquet", recordings, name)
    assert [episode.policy for episode in load_transitions(tmp_path)] == ["a"] * 10 + ["b"] * 10
    latest = load_transitions(tmp_path, latest=3, max_steps=5)
    assert [(e.policy, e.scene, e.episode) for e in latest] == [
        ("b", "s3", 1),
        ("b", "s4", 0),
        ("b", "s4", 1),
    ]
    assert latest[0].action.tolist() == [action] * 5
    assert latest[0].next_observation.shape == (5, 1120) and not latest[0].done.any()
    (whole,) = load_transitions(tmp_path, latest=1, max_steps=1000)
    assert whole.done.sum() == 1 and whole.terminated[-1] and whole.reward[-1] == 1
    assert load_transitions(tmp_path, latest=0) == []
    with pytest.raises(RoadtestError, match="holds no transitions"):
        load_transitions(tmp_path / "rollouts")
