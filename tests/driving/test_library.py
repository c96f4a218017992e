"""The public names, used together as a script would use them."""

import json
from pathlib import Path

import numpy as np
import pytest

import roadtest
from builders import mover, scene_of
from networks import random_network, saved
from roadtest import Drive, Scene, evaluate, load_policy, load_transitions


def test_every_public_name_is_there_and_offered_for_completion():
    assert all(getattr(roadtest, name).__name__ == name for name in roadtest.__all__)
    assert set(roadtest.__all__) <= set(dir(roadtest))


def test_a_loop_of_ones_own_earns_what_evaluate_reports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scene_of([mover(speed=8), mover(x=25, speed=2)]).save("a.bin")
    scene, policy = Scene.load("a.bin"), load_policy(saved(random_network(), Path("run/model_1.pt")))
    (scored,) = evaluate(scene, policy, transitions="lr:3/steps.parquet").itertuples()

    drive, state, actions, rewards = Drive([scene]), np.zeros((1, policy.state_size), np.float32), [], []
    now = drive.reset()
    while not now.done.all():
        decision = policy.act(now.observations, state)
        actions.append(decision.logits.argmax(axis=1))
        now, state = drive.step(actions[-1]), decision.state
        rewards.append(now.rewards[0])

    assert (scored.policy, scored.scene, scored.steps) == ("run/model_1", "a", len(rewards))
    assert scored.episode_return == pytest.approx(sum(rewards)) != 0
    (stored,) = load_transitions("lr:3/steps.parquet")
    assert np.array_equal(stored.action, np.concatenate(actions)) and np.array_equal(stored.reward, rewards)


def test_every_dialect_is_judged_on_the_same_roads(tmp_path):
    """The notch is so narrow that only drive-3.0, whose thinning counts its height, keeps it."""
    edge = [{"x": x, "y": -1.25} for x in range(0, 60, 3)]
    edge[8:8] = [{"x": 21.08, "y": -0.2, "z": 1}, {"x": 21.16, "y": -1.25}]
    car = {"position": [{"x": t / 2, "y": 0} for t in range(91)], "velocity": [{"x": 5, "y": 0}] * 91}
    car |= {"valid": [True] * 91, "goalPosition": {"x": 45, "y": 0}, "length": 4, "width": 2}
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"objects": [car], "roads": [{"type": "road_edge", "geometry": edge}]}))

    class Coasts:
        observation_size = 2317

        def act(self, observations, state):
            return roadtest.Decision(actions=np.full(len(observations), 45))

    assert evaluate(Scene.load(path, dialect="drive-3.0"), Coasts())["offroad"].item()
    assert not evaluate(path, Coasts())["offroad"].item()


@pytest.mark.parametrize("keyword", ["env", "metrics", "rewards"])
def test_a_keyword_that_is_no_mapping_is_named(keyword):
    with pytest.raises(roadtest.RoadtestError, match=f"Setting {keyword}: expected object"):
        evaluate(scene_of([mover(speed=8)]), "log_replay", **{keyword: ["success"]})
