"""Checkpoints as PufferDrive's trainer leaves them."""

import shutil

import pandas as pd
import pytest
import torch

from networks import random_network, saved
from pipeline.project import one_class


def trained(project, run, *steps):
    paths = [project.checkpoint(step, run) for step in steps]
    saved({"update": steps[-1], "global_step": 1000 * steps[-1]}, paths[0].with_name("trainer_state.pt"))
    return paths


def places(project):
    table = project.table("policies").set_index("policy")[["run", "checkpoint_step", "agent_steps", "latest"]]
    return {
        name: tuple(None if pd.isna(value) else value for value in row) for name, *row in table.itertuples()
    }


def test_final_copies_belong_to_their_runs(tmp_path):
    project = one_class(tmp_path, scenes=1, baselines=[], checkpoints=["experiments/*.pt"])
    timed, logged, gone = "puffer_drive_176000000012", "puffer_drive_k3x9ab42", "puffer_drive_zz81mq07"
    shutil.copy(trained(project, timed, 1, 2)[-1], tmp_path / f"experiments/{timed}.pt")
    shutil.copy(trained(project, logged, 3)[-1], tmp_path / "experiments/drive_debug_k3x9ab42.pt")
    for name in (gone, "puffer_drive_weights"):
        saved(random_network(), tmp_path / f"experiments/{name}.pt")
    project.run("verdict")
    alone = {
        f"{gone}/{gone}": (gone, None, None, True),
        "experiments/puffer_drive_weights": ("experiments", None, None, True),
    }
    assert places(project) == alone | {
        f"{timed}/{timed}": (timed, 2, 2000, True),
        f"{logged}/drive_debug_k3x9ab42": (logged, 3, 3000, True),
    }

    project.set(checkpoints=["experiments/**/*.pt"])
    assert "count as one run" not in project.run("verdict").output
    assert places(project) == alone | {
        f"{timed}/model_000001": (timed, 1, 1000, False),
        f"{timed}/model_000002": (timed, 2, 2000, True),
        f"{logged}/model_000003": (logged, 3, 3000, True),
    }


def test_agent_steps_after_distributed_training_are_unknown_until_they_are_given(tmp_path):
    project = one_class(tmp_path, scenes=1, baselines=[])
    (path,) = trained(project, "run", 2)
    saved({f"module.{key}": value for key, value in torch.load(path).items()}, path)
    assert "The agent steps of run are unknown" in project.run("verdict").output
    assert places(project) == {"run/model_000002": ("run", 2, None, True)}
    project.set(checkpoints=[{"path": "experiments/run", "steps_per_epoch": 4000}])
    assert "unknown" not in project.run("verdict").output
    assert places(project) == {"run/model_000002": ("run", 2, 8000, True)}


@pytest.mark.parametrize("together", [True, False], ids=["in one run", "landing later"])
def test_a_nan_in_the_newest_checkpoint_does_not_cost_the_one_before_its_videos(tmp_path, together):
    project = one_class(tmp_path, scenes=1, baselines=[], render={"maps": 1, "width": 320, "height": 240})
    weights = torch.load(project.checkpoint(1))
    if not together:
        project.run("videos")
    weights["policy.actor.bias"][0] = torch.nan
    saved(weights, tmp_path / "experiments/run/model_000002.pt")
    project.run("tables", "videos")
    assert list(project.table("excluded").policy) == ["run/model_000002"]
    assert project.videos() == ["run/model_000001/a/a0.mp4"]
