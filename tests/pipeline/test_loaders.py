"""Checkpoints that the user's own function loads."""

import numpy as np
import pandas as pd
import pytest
import torch

from networks import random_network, saved
from pipeline.project import one_class
from roadtest import evaluate
from roadtest.pipeline import watching

LOADER = """
import numpy as np
from pedals import GAIN
from roadtest import Decision

class Pedal:
    def __init__(self, push):
        self.push = push

    def act(self, observations, state):
        return Decision(actions=np.tile([GAIN * self.push, 0.0], (len(observations), 1)))

def load(path):
    return Pedal(float(np.load(path)))
"""
FIRST, SECOND = "mine/step_10", "mine/step_20"


def land(project, step, push):
    np.save(path := project.write(f"runs/mine/step_{step}.npy", b""), push)
    return path


@pytest.fixture
def project(tmp_path):
    project = one_class(
        tmp_path, baselines=[], checkpoints=[{"path": "runs/*/step_*.npy", "loader": "my.py:load"}]
    )
    project.write("my.py", LOADER)
    project.write("pedals.py", "GAIN = 1.0")
    land(project, 10, -0.5)
    land(project, 20, 0.5)
    return project


def peak_speeds(project):
    return project.episodes().groupby("policy").peak_speed.mean()


def test_its_files_form_a_run_and_only_what_changed_is_driven_again(project):
    project.run()
    steps = project.episodes().groupby(["run", "checkpoint_step"]).size().to_dict()
    assert steps == {("mine", 10): 2, ("mine", 20): 2}
    before = peak_speeds(project)
    assert before[FIRST] < before[SECOND]

    project.write("my.py", LOADER + "# a comment\n")
    land(project, 30, 0.0)
    assert project.run().count("evaluate") == {"mine/step_30": 2}

    project.set(select={"every": 2})
    project.write("pedals.py", "GAIN = -1.0")
    assert project.run().count("evaluate") == {FIRST: 2, "mine/step_30": 2}
    assert peak_speeds(project)[FIRST] == before[SECOND]


def test_a_deleted_file_is_kept_and_still_drives_new_scenes(project):
    project.set(keep_history=True)
    project.run()
    (project.folder / "runs/mine/step_10.npy").unlink()
    project.scene("data/a/a2.json", seed=2)
    assert project.roadtest("clean").status == 0
    assert project.run().count("evaluate") == {FIRST: 1, SECOND: 1}
    assert list(project.episodes().groupby("policy").size()) == [3, 3]


def test_a_file_that_it_cannot_load_is_left_out_with_the_place(project):
    project.write("runs/mine/step_20.npy", "half-written")
    project.run()
    (reason,) = project.table("excluded").reason
    assert reason.startswith("runs/mine/step_20.npy: ") and "my.py, line 14" in reason
    assert project.policies() == [FIRST]


def test_watch_looks_at_the_loader_and_what_it_imports(project, monkeypatch):
    places = []
    monkeypatch.setattr(watching, "notice", places.append)
    project.run(dry=True)
    assert {"runs/*/step_*.npy", str(project.folder / "my.py"), str(project.folder / "pedals.py")} <= set(
        places
    )


def test_it_may_return_a_state_dict(tmp_path):
    entry = {"path": "runs/*/*.ckpt", "loader": "my.py:load"}
    project, network = one_class(tmp_path, baselines=[], checkpoints=[entry]), random_network()
    saved({"actor": network.state_dict()}, tmp_path / "runs/a/1.ckpt")
    project.write("my.py", "import torch\ndef load(path): return torch.load(path)['actor']")
    project.run()
    expected = evaluate(tmp_path / "data/a", network, backend="c")
    pd.testing.assert_series_equal(project.episodes().episode_return, expected.episode_return)


def test_an_unknown_network_is_refused_with_the_config_that_would_load_it(tmp_path):
    project = one_class(tmp_path)
    saved(torch.nn.Linear(2, 2), tmp_path / "experiments/mlp/model_000100.pt")
    project.run()
    (reason,) = project.table("excluded").reason
    assert reason.endswith('checkpoints: [{path: "experiments/mlp/model_*.pt", loader: my.py:load}]')
