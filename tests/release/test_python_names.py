"""The Python names of the first release's manual work when called as it calls them."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest

from release.released import LATEST, unpack
from roadtest import Decision, Drive, RoadtestError, Scene, TimeStep, evaluate, load_policy, load_transitions
from roadtest.adapters import GymnasiumEnv, PettingZooEnv
from roadtest.evaluation.metrics import driving_score
from roadtest.kernels import backend_name, using_backend
from roadtest.scenes.class_rules import ClassRules
from roadtest.scenes.classify import classify

SCENE, SCENES, CHECKPOINT = "data/following/between.json", "data/ready", f"experiments/{LATEST}.pt"
COAST = 45
PUFFERDRIVE_METRICS = [
    *("score", "completion_rate", "dnf_rate", "collision_rate", "offroad_rate", "collisions_per_agent"),
    *("offroad_per_agent", "lane_alignment_rate", "episode_length", "episode_return"),
    *("speed_at_goal", "goals_sampled_this_episode", "goals_reached_this_episode", "goal_attempts"),
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("study"))


@pytest.fixture(autouse=True)
def in_the_study(study, monkeypatch):
    monkeypatch.chdir(study)
    with using_backend("c"):  # it has nothing to compile
        yield


def test_using_backend_chooses_the_backend():
    assert backend_name() == "c"


def test_a_scene_loads_and_saves_as_the_released_map():
    scene = Scene.load(SCENE)
    assert scene.objects["x"][scene.sdc, :3].tolist() == [0, 0.5, 1] and not scene.notes
    scene.save("map_000.bin")
    assert Path("map_000.bin").read_bytes() == Path("results/maps/following/map_000.bin").read_bytes()


def test_classify_takes_class_rules():
    scene = Scene.load(SCENE)
    assert "lead_vehicle_interaction" in classify(scene)
    assert "lead_vehicle_interaction" not in classify(scene, ClassRules(lead_gap=1, lead_headway=0.5))


def test_evaluate_takes_every_keyword_and_gives_the_released_rows():
    policy = load_policy(source=CHECKPOINT, name="mine", normalization=None, device="cpu")
    rows = evaluate(
        scenes="data/following",
        policy=policy,
        protocol="full",
        traffic="reactive",
        env={"init_steps": 50},
        rewards=None,
        metrics={"ttc_bound": 0.95},
        heading_unit="radians",
        actions="greedy",
        episodes=1,
        seed=0,
        backend="c",
        threads=1,
        others=None,
        transitions=None,
        behaviour="following",
    )
    filters = [("policy", "=", LATEST), ("behaviour", "=", "following")]
    released = pd.read_parquet("results/tables/episodes.parquet", filters=filters)
    assert set(released) - set(rows) <= {"run", "checkpoint_step", "scene_hash"}
    for column in ("steps", "success", "collided", "offroad", "progress", "episode_return"):
        assert rows[column].tolist() == pytest.approx(released[column].tolist(), abs=1e-4)
    assert set(rows["policy"]) == {"mine"} and "without_ego" in rows.attrs["excluded"]


def test_evaluate_gives_pufferdrives_metrics():
    rows = evaluate(SCENES, CHECKPOINT, protocol="pufferdrive", actions="sample", episodes=2)
    assert len(rows) == 4 and {f"pd_{name}" for name in PUFFERDRIVE_METRICS} <= set(rows)


def test_evaluate_takes_another_policy_for_the_other_cars():
    assert len(evaluate(SCENES, CHECKPOINT, others=CHECKPOINT, env={"control_mode": "control_vehicles"})) == 2


@pytest.mark.parametrize(
    "fields",
    [
        {"actions": np.zeros((64, 2))},
        {"actions": np.full(64, COAST)},
        {"logits": np.tile(np.eye(91)[COAST], (64, 1))},
        {"mean": np.zeros((64, 2)), "std": np.ones((64, 2))},
    ],
)
def test_a_class_drives_by_returning_a_decision(fields):
    class Coast:
        observation_size, state_size = 1120, 1

        def act(self, observations, state):
            return Decision(**fields, value=np.zeros(len(observations)), state=state + 1)

    assert evaluate(SCENE, Coast())["success"].all()


def test_a_loaded_policy_acts_on_a_drive():
    np.savez("statistics.npz", mean=np.zeros(1120), var=np.ones(1120), clip=10)
    policy, drive = load_policy(CHECKPOINT, normalization="statistics.npz"), Drive(SCENE)
    decision = policy.act(drive.reset().observations, np.zeros((1, policy.state_size), np.float32))
    assert decision.state.shape == (1, policy.state_size)
    assert drive.step(decision.logits.argmax(axis=1)).rewards.shape == (1,)


def test_a_missing_checkpoint_raises_a_roadtest_error():
    with pytest.raises(RoadtestError):
        load_policy("missing.pt")


def test_transitions_are_written_and_loaded():
    evaluate(SCENES, CHECKPOINT, transitions="transitions.parquet")
    (episode,) = load_transitions("transitions.parquet", latest=1, max_steps=5)
    assert (episode.behaviour, episode.scene, episode.episode, episode.agent) == ("all", "crossing", 0, 0)
    assert episode.observation.shape == episode.next_observation.shape == (5, 1120)
    assert (
        episode.action.shape == episode.reward.shape == episode.done.shape == episode.terminated.shape == (5,)
    )


def test_driving_score_recomputes_the_released_column():
    rows = pd.read_parquet("results/tables/episodes.parquet")
    assert (driving_score(rows) == rows["driving_score"]).all()
    assert (driving_score(rows, "human_") == rows["human_driving_score"]).all()


def test_a_drive_takes_every_keyword():
    drive = Drive(
        scenes=[Scene.load(SCENE, dialect="drive-3.0"), "data/following/without_ego.json"],
        protocol="full",
        dialect="drive-3.0",
        traffic="reactive",
        rewards={"collision": -1.0},
        seed=1,
        heading_unit="radians",
        threads=1,
        skip_undrivable=True,
        action_type="continuous",
        env={"init_steps": 10},
    )
    assert (drive.observation_size, drive.action_count) == (2336, None)
    assert list(drive.names) == ["between"] and "without_ego" in drive.excluded


def test_a_drive_steps_flat_arrays_of_agents():
    drive = Drive(SCENES, control_mode="control_vehicles")
    now = drive.step(np.full(len(drive.reset().agent), COAST))
    assert isinstance(now, TimeStep) and drive.agent_counts.tolist() == [3, 1]
    assert now.scene.tolist() == drive.agent_scene.tolist() == [0, 0, 0, 1]
    assert now.agent.tolist() == drive.agent_object.tolist() == [0, 1, 2, 0]
    assert now.observations.shape == (4, 1120) and np.shape(drive.poses()) == (4, 4)
    assert now.rewards.shape == now.terminated.shape == now.truncated.shape == now.contact.shape == (4,)
    assert now.scenes.tolist() == [0, 1] and now.done.tolist() == [False, False]


def test_a_drive_steps_some_scenes_at_a_time():
    drive = Drive(SCENES)
    batch = drive.recv(batch_size=1)
    drive.send(actions=[COAST], scenes=batch.scenes)
    assert drive.recv(scenes=batch.scenes).scenes.tolist() == [0]
    assert drive.reset(scenes=[1]).scenes.tolist() == [1]
    assert drive.step(actions=[COAST], scenes=[1]).scenes.tolist() == [1]
    with pytest.raises(ValueError, match="actions"):
        drive.send([COAST, COAST], [0])


def test_a_drive_is_copied_and_pickled():
    drive = Drive(SCENE)
    drives = [drive.copy(), pickle.loads(pickle.dumps(drive)), drive]
    first, *others = (each.step([COAST]).observations for each in drives)
    assert all(np.array_equal(first, other) for other in others)


def test_gymnasium_makes_the_registered_environment():
    env = gymnasium.make("roadtest.adapters:roadtest/Drive-v0", scenes=SCENES, traffic="reactive")
    assert isinstance(env.unwrapped, GymnasiumEnv)
    env.reset(seed=0, options={"scene": 1})
    observation, _, terminated, truncated, info = env.step(COAST)
    assert (
        observation.shape == (1120,) and not (terminated or truncated) and {"scene", "contact"} <= set(info)
    )


def test_pettingzoo_agents_drive_until_none_is_left():
    env = PettingZooEnv(SCENE)
    observations, _ = env.reset(seed=0)
    assert list(observations) == ["agent_0", "agent_1", "agent_2"]
    for _ in range(91):
        if env.agents:
            env.step(dict.fromkeys(env.agents, COAST))
    assert not env.agents
