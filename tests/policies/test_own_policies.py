"""Users' classes, torch.export files and observation statistics."""

import io
import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from builders import mover, scene_of
from networks import random_network, saved
from roadtest import Decision, Drive, evaluate, load_policy
from roadtest.engine.dialects import Interface
from roadtest.errors import PolicyError
from roadtest.policies.loading import instantiate

EXAMPLE = Path(__file__).parents[2] / "examples/custom_policy.py"
SCENES = [scene_of([mover(speed=4 + k), mover(x=25, y=4, speed=3)], name=f"s{k}") for k in range(3)]


class Answers:
    """Gives the Decision that `answer` makes for a batch of that size, and keeps what it saw."""

    def __init__(self, answer=lambda n: Decision(actions=np.full(n, 45)), **attributes):
        self.answer, self.seen = answer, []
        vars(self).update(attributes)

    def act(self, observations, state):
        self.seen.append((observations[0].copy(), state[0].copy()))
        return self.answer(len(observations))


def same_driving(first, second):
    assert first["steps"].tolist() == second["steps"].tolist()
    for name in ("progress", "episode_return", "value_error"):
        assert first[name].tolist() == pytest.approx(second[name].tolist(), abs=1e-4)


def test_the_worked_example_brakes_where_coasting_crashes():
    blocked = scene_of([mover(speed=9), mover(x=45)], name="blocked")
    free = scene_of([mover(speed=6, goal=(70, 1.0))], name="free")
    rows = evaluate([blocked, free], instantiate(f"{EXAMPLE}:GoalSeeker", {"cruise_speed": 10}))
    assert (rows["collided"].tolist(), rows["success"].tolist()) == ([False, False], [False, True])
    assert evaluate(blocked, "constant_velocity")["collided"].item()


def test_state_starts_at_zero_in_each_episode_and_comes_back():
    class Counter(Answers):
        def act(self, observations, state):
            return Decision(actions=super().act(observations, state).actions, state=state.astype(float) + 1)

    counter = Counter(state_size=2)
    policy = load_policy(counter)
    for _ in range(2):
        counter.seen.clear()
        steps = evaluate(SCENES[0], policy)["steps"].item()
        assert [state.tolist() for _, state in counter.seen] == [[k, k] for k in range(steps)]
    assert counter.seen[-1][1].dtype == np.float32


@pytest.mark.parametrize(
    ("size", "answer", "interface"),
    [
        (1120, lambda n: Decision(logits=np.zeros((n, 91))), Interface()),
        (1123, lambda n: Decision(actions=[7] * n), Interface(dynamics_model="jerk")),
        (1120, lambda n: Decision(mean=np.zeros((n, 2)), std=0.1), Interface(action_type="continuous")),
        (
            2336,
            lambda n: Decision(logits=torch.zeros(n, 12).bfloat16()),
            Interface("drive-3.0", "jerk", "discrete", True),
        ),
    ],
)
def test_its_size_and_answer_tell_the_interface(size, answer, interface):
    policy = load_policy(Answers(answer, observation_size=size), name="mine")
    assert policy.interface == interface
    assert evaluate(SCENES, policy, actions="sample")["policy"].tolist() == ["mine"] * 3


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (Answers, "give an instance"),
        (object(), "has no method act"),
        (Answers(lambda n: np.zeros(n)), "not a roadtest.Decision"),
        (Answers(lambda n: Decision(value=np.zeros(n))), "no logits, mean or actions"),
        (Answers(lambda n: Decision(logits=np.zeros((n, 91)), actions=[45] * n)), "has actions and logits"),
        (Answers(lambda n: Decision(actions=[45])), r"expected actions of the shape \(64,\) .* found \(1,\)"),
        (Answers(lambda n: Decision(mean=np.zeros((n, 3)))), "expected mean of the shape"),
        (Answers(lambda n: Decision(logits=np.zeros((n, 12)))), "expected 91 logits, found 12"),
        (Answers(lambda n: Decision(actions=[91] * n)), "lie in 0 to 90, found 91"),
        (Answers(lambda n: Decision(actions=[4.5] * n)), "one integer each"),
        (Answers(lambda n: Decision(logits=np.full((n, 91), np.nan))), "NaN or infinity as its logits"),
        (Answers(lambda n: Decision(mean=np.full((n, 2), np.inf))), "NaN or infinity as its mean"),
        (Answers(lambda n: 1 / 0), r"raised ZeroDivisionError in test_own_policies.py, line \d+"),
        (Answers(state_size=3), "has no state"),
        (Answers(state_size="3"), "whole numbers"),
        (Answers(observation_size=100), "no dialect observes 100 values"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_policy_is_named_with_its_fault(policy, cause):
    with pytest.raises(PolicyError, match=f"^(Answers|object|type): .*{cause}"):
        evaluate(SCENES[0], policy)


def test_a_class_that_cannot_be_built(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # restores the path afterwards
    (tmp_path / "mine.py").write_text("class Mine:\n    def __init__(self, size):\n        size.missing\n")
    for target, cause in [
        (f"{tmp_path}/mine.py:Mine", "AttributeError in mine.py, line 3"),
        ("mine:Yours", "no attribute 'Yours'"),
        (f"{tmp_path}/gone.py:Mine", "No such file"),
        ("mine.py", "file.py:Class"),
    ]:
        with pytest.raises(PolicyError, match=cause):
            instantiate(target, {"size": 1})


def test_a_torch_module_gets_tensors_in_evaluation_mode(tmp_path):
    class Wrapper(torch.nn.Module):
        state_size = 64

        def __init__(self):
            super().__init__()
            self.network, self.dropout = random_network(), torch.nn.Dropout(0.9)

        def act(self, observations, state):
            logits, value, state = self.network(self.dropout(observations), state)
            return Decision(logits=logits, value=value, state=state)

    checkpoint = saved(random_network(), tmp_path / "a.pt")
    same_driving(evaluate(SCENES, Wrapper()), evaluate(SCENES, checkpoint))


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "policy.pt2"
    agents = {0: torch.export.Dim("agents")}
    inputs = torch.zeros(4, 1120), torch.zeros(4, 64)
    torch.export.save(torch.export.export(random_network(), inputs, dynamic_shapes=(agents, agents)), path)
    return path


def test_an_export_drives_as_its_checkpoint_does(export, tmp_path):
    checkpoint = saved(random_network(), tmp_path / "a.pt")
    same_driving(evaluate(SCENES, export, actions="sample"), evaluate(SCENES, checkpoint, actions="sample"))


def test_an_export_of_a_fixed_batch_with_nothing_but_outputs(tmp_path):
    layer = torch.nn.Linear(1120, 4)
    torch.export.save(torch.export.export(layer, (torch.zeros(2, 1120),)), tmp_path / "a.pt2")
    policy, observations = load_policy(tmp_path / "a.pt2"), torch.randn(5, 1120)
    assert (policy.interface, policy.state_size) == (Interface(action_type="continuous"), 0)
    mean = policy.act(observations.numpy(), np.zeros((5, 0), "f4")).mean
    assert mean == pytest.approx(layer(observations)[:, :2].detach().numpy(), abs=1e-5)


def test_a_broken_export_is_refused(export, tmp_path):
    (tmp_path / "half.pt2").write_bytes(export.read_bytes()[:5000])
    for path in (tmp_path / "half.pt2", saved(random_network(), tmp_path / "renamed.pt2")):
        with pytest.raises(PolicyError, match=r"\.pt2: it is half-written"):
            load_policy(path)


def test_pickled_code_in_an_export_is_not_run(export, tmp_path):
    class LeavesAMarker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "marker"),)

    torch.save(LeavesAMarker(), pickled := io.BytesIO())
    with zipfile.ZipFile(export) as source, zipfile.ZipFile(tmp_path / "a.pt2", "w") as copy:
        for name in source.namelist():
            copy.writestr(name, pickled.getvalue() if "sample_inputs" in name else source.read(name))
    with pytest.raises(PolicyError, match="never run"):
        load_policy(tmp_path / "a.pt2")
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    "spread", [{"std": np.full(1120, 0.1)}, {"var": np.full((1, 1120), 0.008), "epsilon": 0.002}]
)
def test_statistics_are_applied_and_stay_frozen(tmp_path, spread):
    mean = np.linspace(-1, 1, 1120)
    np.savez(tmp_path / "stats.npz", mean=mean, clip=5, count=1e6, **spread)
    watcher = Answers()
    policy = load_policy(watcher, normalization=tmp_path / "stats.npz")
    expected = np.clip((Drive([SCENES[0]]).reset().observations[0] - mean) / 0.1, -5, 5)
    for _ in range(2):
        watcher.seen.clear()
        evaluate(SCENES, policy)
        assert watcher.seen[0][0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("statistics", "cause"),
    [
        ({"mean": np.zeros(1120)}, "mean and std or var"),
        ("gone.npz", "No such file"),
        ({"mean": np.zeros(1120), "std": np.zeros(1120)}, "positive std"),
        ({"mean": np.zeros(7), "std": np.ones(7)}, "statistics of 1120 values, found 7"),
    ],
)
def test_bad_statistics_are_refused(statistics, cause):
    with pytest.raises(PolicyError, match=cause):
        evaluate(SCENES[0], Answers(normalization=statistics))


def test_a_baseline_takes_no_statistics():
    with pytest.raises(PolicyError, match="observes nothing"):
        load_policy("log_replay", normalization={"mean": 0, "std": 1})
