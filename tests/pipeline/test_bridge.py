"""Checkpoints with a `simulator`, from the first refusal to the report."""

import pandas as pd
import torch
import yaml

from networks import random_network, saved
from pipeline.project import SMALL_VIDEOS, one_class
from simulators import DRIVE, FORK, INI, install

FIRST, SECOND = "run/model_000001", "run/model_000002"


def land(project, step):
    """A checkpoint of the fork, which observes three more values."""
    style = {"policy.style_encoder.weight": torch.zeros(32, 3), "policy.style_encoder.bias": torch.zeros(32)}
    return saved(
        random_network(seed=step).state_dict() | style, project.folder / f"experiments/run/model_{step:06}.pt"
    )


def test_a_forks_run_is_refused_then_bridged_as_the_refusal_says(tmp_path):
    project, root = one_class(tmp_path / "project", keep_history=True), install(tmp_path / "fork", FORK)
    first = land(project, 1)
    land(project, 2)
    project.run()
    advice = project.table("excluded").reason[0].partition("your own PufferDrive, set ")[2]
    (entry,) = yaml.safe_load(advice)["checkpoints"]
    assert entry["simulator"].keys() == {"root", "python"}

    entry["simulator"] = {"root": str(root), "settings": {"env.style.values": 3}}
    project.set(checkpoints=[entry], render=SMALL_VIDEOS)
    run = project.run("all")
    assert [job.rule for job in run.jobs].count("check_simulator") == 1
    assert run.count("evaluate") == {FIRST: 2, SECOND: 2} and project.table("excluded").empty
    rows = project.episodes().query("run == 'run'")
    assert set(rows.protocol) == {"external"} and list(rows.checkpoint_step) == [1, 1, 2, 2]
    assert rows.collided_unseen.notna().all() and rows.episode_return.notna().all()
    assert any(video.startswith(SECOND) for video in project.videos())
    assert "driven elsewhere" in project.roadtest("compare", "log_replay", SECOND).output
    assert not (project.folder / "resources").exists() and not (root / "resources").exists()

    # Neither the trainer's settings nor a threshold drives anything, and a new scene is driven alone.
    install(root, [*FORK, (INI, "0.003", "0.001")])
    project.set(metrics={"ttc_bound": 2.0})
    assert project.run().count("evaluate") == {}
    rescored = project.episodes().query("run == 'run'")
    pd.testing.assert_series_equal(rescored.collided_unseen, rows.collided_unseen)
    first.unlink()
    project.scene("data/a/a2.json", seed=2)
    run = project.run()
    assert (
        run.count("evaluate") == {"log_replay": 1, FIRST: 1, SECOND: 1} and "check_simulator" not in run.rules
    )
    assert len(project.episodes()) == 9

    install(root, [*FORK, (DRIVE, "Loading maps", "Loading")])
    run = project.run(dry=True)
    assert run.count("evaluate") == {FIRST: 3, SECOND: 3} and "check_simulator" in run.rules


def test_a_failed_check_is_told_once_and_made_again_in_the_next_run(tmp_path):
    entry = {
        "path": "experiments/run",
        "simulator": {"root": str(install(tmp_path / "theirs")), "python": "absent"},
    }
    project = one_class(tmp_path / "project", checkpoints=[entry])
    project.checkpoint(1)
    project.checkpoint(2)
    assert project.run().output.count("Left out") == 1
    excluded = project.table("excluded")
    assert (
        list(excluded.policy) == [FIRST, SECOND]
        and excluded.reason.str.contains("Set simulator.python").all()
    )
    assert project.policies() == ["log_replay"] and "check_simulator" in project.run(dry=True).rules


def test_settings_that_the_bridge_cannot_honour_are_named(tmp_path):
    entry = {"path": "experiments/run", "simulator": {"root": str(install(tmp_path / "theirs"))}}
    project = one_class(tmp_path / "project", checkpoints=[entry], traffic="reactive")
    project.set(conditions={"late": {"action_delay": 2}})
    project.checkpoint(1)
    run = project.run(dry=True)
    assert "do not take these settings: traffic, conditions." in run.output
    assert not [policy for policy in run.count("evaluate") if "@" in policy]
    project.set(checkpoints=[entry | {"env": {"dt": 0.2}}])
    assert "Put it in simulator.settings" in project.attempt().refusal
    project.set(checkpoints=[entry | {"simulator": {"root": "."}}])
    assert "Name the folder that holds pufferlib/" in project.attempt().refusal
