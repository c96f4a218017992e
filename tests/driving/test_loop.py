"""The rollout loop, through `evaluate` and `run_episodes`."""

import csv
import json

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from builders import mover, scene_of, straight_road
from networks import random_network, saved
from roadtest import Decision, Drive, Scene, evaluate, load_policy
from roadtest.driving import waves
from roadtest.driving.choosing import choose
from roadtest.driving.loop import run_episodes
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.engine.streams import stream_key
from roadtest.errors import PolicyError, SceneError, SettingsError

SELF_PLAY = {"control_mode": "control_vehicles"}
KEYS = np.array([stream_key(k) for k in range(20_000)], np.uint64)


def traffic(k):
    cars = [mover(x=14 * i, y=4 * (i % 2), speed=4 + (i + k) % 5) for i in range(2 + k % 4)]
    return scene_of(cars, straight_road((0, 4)), sdc=1, name=f"scene {k}")


SCENES = [traffic(k) for k in range(10)]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return saved(random_network(), tmp_path_factory.mktemp("run") / "model.pt")


class Steady:
    def __init__(self, action):
        self.action = action

    def act(self, observations, state):
        return Decision(actions=[self.action] * len(observations))


def tracks_of(scene, policy, others=None, **env):
    """Each track's rows and whether it is scored, by agent."""
    policy, others = load_policy(policy), others and load_policy(others)
    rules = Rules(interface=policy.interface, env=Env(**env))
    ((rollouts, *_),) = run_episodes([scene], policy, rules, waves.Options(others=others), pytest.fail)
    return {t["agent"]: (rollouts.steps[t["first"] :][: t["count"]], t["scored"]) for t in rollouts.tracks}


@pytest.mark.parametrize(
    ("interface", "device", "protocol"),
    [
        (Interface(), "cpu", "full"),
        (Interface(), "cpu", "pufferdrive"),
        (Interface(action_type="continuous"), "cpu", "full"),
        (Interface("drive-3.0", "jerk", "discrete", True), "cpu", "pufferdrive"),
        (Interface(), "cpu:0", "full"),
    ],
    ids=["full", "pufferdrive", "continuous", "drive-3.0", "torch"],
)
def test_rows_depend_on_nothing_but_scene_policy_and_seed(tmp_path, monkeypatch, interface, device, protocol):
    policy = load_policy(saved(random_network(interface), tmp_path / "a.pt"), device=device)

    def rows(scenes, **more):
        env = SELF_PLAY | {"episode_length": 25}
        actual = evaluate(scenes, policy, protocol=protocol, actions="sample", episodes=2, env=env, **more)
        return actual.sort_values(["scene", "episode", "agent"], ignore_index=True)

    def assert_same(actual, expected):
        assert_frame_equal(actual, expected.reset_index(drop=True), check_exact=True, check_dtype=False)

    expected = rows(SCENES)
    assert_same(rows(SCENES[::-1], threads=3), expected)
    assert_same(rows(SCENES[7]), expected[expected["scene"] == "scene 7"])
    monkeypatch.setattr(waves, "WAVE_AGENTS", 17)
    assert_same(rows(SCENES), expected)
    errors = [part["value_error"].tolist() for _, part in expected.groupby("episode")]
    assert errors[0] != errors[1]
    assert rows(SCENES, seed=1)["value_error"].tolist() != expected["value_error"].tolist()


def test_the_loop_drives_as_a_plain_loop_over_the_simulator_does(backend, checkpoint):
    policy, simulator = load_policy(checkpoint), Drive([SCENES[3]])
    now, state, actions, values, rewards = simulator.reset(), np.zeros((1, 64), "f4"), [], [], [0]
    while not now.done[0]:
        decision = policy.act(now.observations, state)
        now, state = simulator.step(decision.logits.argmax(axis=1)), decision.state
        actions, values = [*actions, decision.logits.argmax()], [*values, decision.value[0]]
        rewards.append(now.rewards[0])
    rows, _ = tracks_of(SCENES[3], policy)[1]
    assert rows["step"].tolist() == list(range(len(rewards)))
    assert (rows["action"].tolist(), rows["reward"].tolist()) == ([*actions, -1], rewards)
    assert rows["value"][:-1].tolist() == values


def test_greedy_episodes_are_alike(checkpoint):
    rows = evaluate(SCENES[0], checkpoint, episodes=3)
    assert (rows["episode"].tolist(), rows["value_error"].nunique()) == ([0, 1, 2], 1)


def test_sampled_actions_follow_the_softmax():
    logits = np.tile(np.array([-np.inf, *np.log([0.6, 0.1, 0.3]) + 500, -np.inf], "f4"), (len(KEYS), 1))
    first, second = (choose(Decision(logits=logits), True, KEYS, step) for step in (0, 1))
    assert np.bincount(first) / len(KEYS) == pytest.approx([0, 0.6, 0.1, 0.3], abs=0.01)
    assert (first == second).mean() == pytest.approx(0.46, abs=0.01)


def test_continuous_actions_are_normal_and_clipped():
    decision = Decision(mean=np.tile([0.2, 1.0], (len(KEYS), 1)), std=np.tile([0.1, 2.0], (len(KEYS), 1)))
    first, second = choose(decision, True, KEYS, 0).T
    assert [first.mean(), first.std()] == pytest.approx([0.2, 0.1], abs=0.003)
    assert [(second == 1).mean(), (second == -1).mean()] == pytest.approx([0.5, 0.159], abs=0.01)
    rows, _ = tracks_of(scene_of([mover(speed=5)]), Steady([7.0, 0.0]))[0]
    assert rows["speed"][:3] == pytest.approx([5, 5.4, 5.8])


def test_in_cross_play_only_the_recording_car_is_scored():
    faster, slower = Steady(4 * 13 + 6), Steady(2 * 13 + 6)
    tracks = tracks_of(SCENES[1], faster, slower, **SELF_PLAY)
    actual = {agent: (rows["action"][0], scored) for agent, (rows, scored) in tracks.items()}
    assert actual == {0: (32, 0), 1: (58, 1), 2: (32, 0)}
    assert evaluate(SCENES, faster, others=slower, env=SELF_PLAY)["agent"].tolist() == [1] * 10


def test_cross_play_against_itself_is_self_play(checkpoint):
    both = {"actions": "sample", "env": SELF_PLAY}
    alone, paired = (
        evaluate(SCENES, checkpoint, **both),
        evaluate(SCENES, checkpoint, others=checkpoint, **both),
    )
    alone = alone[alone["agent"] == 1].reset_index(drop=True)
    assert_frame_equal(paired, alone, check_exact=True, check_dtype=False)


@pytest.mark.parametrize("baseline", ["log_replay", "idm"])
@pytest.mark.parametrize("ego", [0, 1])
def test_a_baseline_keeps_its_own_motion_in_cross_play(baseline, ego):
    swerving = mover(y=30, speed=6)
    swerving["y"] += np.linspace(0, 3, 91) ** 2
    swerving["goal_y"] = swerving["y"][-1]
    scene = scene_of([mover(speed=5), swerving], sdc=ego)
    alone, _ = tracks_of(scene, baseline, **SELF_PLAY)[1]
    pair = (baseline, Steady(45)) if ego == 1 else (Steady(45), baseline)
    tracks = tracks_of(scene, *pair, **SELF_PLAY)
    assert tracks[1][0]["y"][60] == alone["y"][60] > 31
    assert tracks[0][0]["action"][0] == 45


def test_cross_play_that_cannot_work_is_refused():
    with pytest.raises(SettingsError, match="others has nobody to drive"):
        evaluate(SCENES, Steady(45), others=Steady(45))
    with pytest.raises(PolicyError, match="cannot share a road"):
        evaluate(SCENES, Steady(45), others=Steady([0.0, 0.0]), env=SELF_PLAY)
    with pytest.raises(PolicyError, match="rival, which drives the others, failed"):
        evaluate(SCENES, Steady(45), others=load_policy(Steady(99), name="rival"), env=SELF_PLAY)


def test_every_scene_in_a_folder_is_scored_or_listed(tmp_path):
    SCENES[0].save(tmp_path / "good.bin")
    scene_of([mover()]).save(tmp_path / "parked.bin")
    (tmp_path / "cut.json").write_text('{"objects": [')
    rows = evaluate(tmp_path, "log_replay")
    assert (rows["scene"].tolist(), rows["success"].tolist()) == (["good"], [True])
    assert "cut short" in rows.attrs["excluded"]["cut"] and "on its goal" in rows.attrs["excluded"]["parked"]
    nothing = evaluate(tmp_path / "parked.bin", "log_replay")
    assert (len(nothing), list(nothing)) == (0, list(rows))
    (tmp_path / "empty").mkdir()
    for scenes, cause in [
        ("gone", "not exist"),
        ("empty", "holds no"),
        ("good.bin", "both the scene 'good'"),
    ]:
        with pytest.raises(SceneError, match=cause):
            evaluate([tmp_path, tmp_path / scenes], "log_replay")


def test_json_scenes_are_thinned_for_the_policys_dialect(tmp_path):
    car = {"position": [{"x": 0, "y": 0}] * 9, "valid": [True] * 9, "goalPosition": {"x": 30, "y": 0}}
    car["length"] = 4
    edges = [{"type": "road_edge", "geometry": [{"x": x, "y": y} for x in range(60)]} for y in (-3, 4)]
    (path := tmp_path / "a.json").write_text(json.dumps({"objects": [car], "roads": edges}))
    policy = load_policy(saved(random_network(Interface("drive-3.0")), tmp_path / "a.pt"))
    sources = path, Scene.load(path, dialect="drive-3.0"), Scene.load(path, dialect="drive-2.0")
    actual, right, wrong = (evaluate(source, policy)["value_error"].item() for source in sources)
    assert actual == right != wrong


def test_the_published_checkpoint_on_the_real_scenes(data):
    with (data / "scenarios/classes.csv").open() as file:
        names = [row["file"].rpartition("/")[2] for row in csv.DictReader(file)]
    scenes = [Scene.load(data / "scenarios/womd" / name) for name in names]
    policy = load_policy(data / "reference/checkpoints/pufferdrive_weights.pt")
    full = evaluate(scenes, policy)
    assert len(full) == 34
    assert ["starts on its goal" in reason for reason in full.attrs["excluded"].values()] == [True, True]
    theirs = evaluate(scenes, policy, protocol="pufferdrive", actions="greedy")
    assert (len(theirs), len(theirs.attrs["excluded"]), theirs["collided"].sum()) == (23, 13, 4)
    assert theirs["goal_reached"].all() and theirs["pd_score"].mean() == 1
