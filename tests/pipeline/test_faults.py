"""Bad checkpoints, bad scenes, kills and full disks."""

import hashlib
import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pandas as pd
import pytest
import torch

from networks import random_network, saved
from pipeline.project import CHECKOUT, SMALL_VIDEOS, one_class
from roadtest.scenes.demo import demo_scene

GOOD = ["log_replay", "run/model_000100"]


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_bad_checkpoints_are_named_and_picked_up_once_whole(tmp_path):
    project = one_class(tmp_path, scenes=1)
    run, whole = tmp_path / "experiments/run", project.checkpoint(100, seed=1).read_bytes()
    project.checkpoint(100)
    project.write(run / "model_1.pt", whole[: len(whole) // 2])
    saved(torch.nn.Linear(3, 3), run / "model_2.pt")
    saved({"policy.actor_backbone.0.weight": torch.zeros(2, 2)}, run / "model_3.pt")
    project.write(run / "model_4.pt", pickle.dumps(Touches(tmp_path / "executed")))
    diverged = random_network()
    diverged.policy.actor.bias.data[0] = float("nan")
    saved(diverged, run / "model_5.pt")
    inputs = contents(run)

    output = project.run().output
    reasons = project.table("excluded").set_index("policy").reason
    assert list(reasons.index) == [f"run/model_{k}" for k in range(1, 6)]
    assert "actor_backbone" in reasons["run/model_3"] and "NaN" in reasons["run/model_5"]
    assert all(f"model_{k}.pt" in output and f"model_{k}.pt" in reasons.iloc[k - 1] for k in range(1, 6))
    assert project.policies() == GOOD
    assert not (tmp_path / "executed").exists() and contents(run) == inputs

    project.write(run / "model_1.pt", whole)
    assert project.run().count("evaluate") == {"run/model_1": 1}
    assert "run/model_1" in project.policies() and len(project.table("excluded")) == 4


def test_checkpoints_that_vanish_or_change_during_a_run_cost_nothing_else(project):
    vanishing, changing = project.checkpoint(200), project.checkpoint(300)
    original = vanishing.read_bytes()

    def meddle(_):
        vanishing.unlink(missing_ok=True)
        project.checkpoint(300, seed=1)

    project.run(before_job=meddle)
    assert project.policies() == GOOD
    assert list(project.table("excluded").reason) == [
        f"{vanishing.relative_to(project.folder)}: it vanished during the evaluation",
        f"{changing.relative_to(project.folder)}: it changed during the evaluation",
    ]
    vanishing.write_bytes(original)
    project.run()
    assert project.policies() == [*GOOD, "run/model_000200", "run/model_000300"]


def test_an_empty_checkpoint_is_looked_at_once_and_a_missing_device_every_time(project):
    project.write("experiments/run/model_000200.pt", b"")
    assert "it is empty" in project.run().output
    assert project.run().jobs == []
    project.set(eval={"device": "gpu"}, checkpoints=["experiments/run/model_000100.pt"])
    for _ in range(2):
        failed = project.attempt()
        assert failed.status == 1 and "gpu" in failed.output and "Traceback" not in failed.output


def test_bad_scenes_are_named_and_picked_up_once_whole(project):
    far = demo_scene("lane_change", 5)
    far["roads"][0]["geometry"][0]["x"] = 1e9
    project.write("data/a/far.json", json.dumps(far))
    project.write("data/a/half.json", json.dumps(demo_scene("lane_change", 6))[:5000])
    for stray in ("notes.txt", ".DS_Store", "._a0.json", "old/a0.json"):
        project.write(f"data/a/{stray}", "stray")
    inputs = contents(project.folder / "data")

    assert "far.json" in project.run().output
    excluded = project.table("excluded")
    assert list(excluded.scene) == ["far", "half"] and excluded.policy.isna().all()
    assert all(
        f"{scene}.json" in reason for scene, reason in zip(excluded.scene, excluded.reason, strict=True)
    )
    assert set(project.episodes().scene) == {"a0", "a1", "b0", "b1"}
    assert contents(project.folder / "data") == inputs

    project.scene("data/a/half.json", seed=6)
    project.run()
    assert list(project.table("excluded").scene) == ["far"]


def test_a_class_whose_scenes_are_all_excluded_has_n_zero(tmp_path):
    project = one_class(tmp_path, scenes=0)
    scene = demo_scene("lane_change", 0)
    car = scene["objects"][scene["metadata"]["sdc_track_index"]]
    car["goalPosition"] = car["position"][0]
    project.write("data/a/parked.json", json.dumps(scene))
    project.run("all")
    assert set(project.table("summary").n) == {0}
    assert "goal" in project.table("excluded").reason.item()
    assert (project.results / "report/index.html").exists()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "does not exist"),
        ({"notes.txt": ""}, "holds no .json scene"),
        ({"x.json": "[]"}, "no readable scene"),
    ],
)
def test_a_class_with_nothing_to_read_stops_the_run_with_one_sentence(tmp_path, files, cause):
    project = one_class(tmp_path, scenes=0)
    for name, content in files.items():
        project.write(f"data/a/{name}", content)
    refusal = project.attempt().refusal
    assert "data/a of class a" in refusal and cause in refusal


def test_scenes_are_never_overwritten_by_maps(tmp_path):
    project = one_class(tmp_path, scenes=0)
    project.scene("results/maps/a/mine.json")
    project.set(classes=[{"name": "a", "scenes": "results/maps/a"}])
    assert "also where maps would be written" in project.attempt().refusal


# A policy that tells when it is being driven, and stalls for as long as there is a file named `stall`.
STALLING = f"""
import pathlib, runpy, time
class Stalling(runpy.run_path("{CHECKOUT}/examples/custom_policy.py")["GoalSeeker"]):
    def act(self, observations, state):
        while pathlib.Path("stall").exists():
            pathlib.Path("stalled").touch()
            time.sleep(0.05)
        return super().act(observations, state)
"""


def stalled_run(project):
    """The real command, caught in its last drive. The drives of log_replay are stored."""
    project.set(policies=[{"name": "stalling", "class": "stalling.py:Stalling"}])
    project.write("stalling.py", STALLING)
    project.write("stall", "")
    process = project.launch("run", "tables", "--cores", 1)
    while not (project.folder / "stalled").exists():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.05)
    return process


def test_the_same_command_resumes_after_a_kill_and_keeps_finished_work(tmp_path):
    project = one_class(tmp_path / "killed")
    process = stalled_run(project)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    (project.folder / "stall").unlink()

    resumed = project.roadtest("run", "tables", "--cores", 1, "--verbose")
    assert resumed.status == 0, resumed.output
    assert re.findall(r"^Job \d+: ((?:Reading|Driving).*)", resumed.output, re.MULTILINE) == [
        "Driving stalling in 2 scenes"
    ]
    assert not list(project.results.rglob("*.part"))
    fresh = project.copy(tmp_path / "fresh")
    shutil.rmtree(fresh.results)
    fresh.run()
    pd.testing.assert_frame_equal(project.episodes(), fresh.episodes(), check_exact=True)


def test_a_second_run_is_refused_and_ctrl_c_says_how_to_go_on(project):
    process = stalled_run(project)
    try:
        assert "Another evaluation is running" in project.roadtest("run", "tables").refusal
        assert "Another evaluation is running" in project.roadtest("clean").refusal
    finally:
        os.killpg(process.pid, signal.SIGINT)
        output = process.communicate()[0]
    assert process.returncode == 130
    assert output.endswith(
        "The evaluation was stopped. To resume, run the same command: it keeps finished work.\n"
    )
    assert "failed" not in output and "Traceback" not in output
    assert project.policies() == GOOD

    (project.folder / "stall").unlink()
    assert project.run().count("evaluate") == {"stalling": 4}
    assert project.policies() == [*GOOD, "stalling"]


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "results"
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", folder]).returncode:
        pytest.skip("a small disk of the test's own takes root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def test_the_same_command_resumes_after_a_full_disk(tmp_path, small_disk):
    project = one_class(tmp_path, scenes=2, baselines=["log_replay", "constant_velocity"])
    project.checkpoint(100)
    project.run("maps")
    filler = project.write("results/filler", bytes(shutil.disk_usage(small_disk).free - 100_000))
    full = project.attempt()
    assert full.status != 0 and re.search("No space left on device: 'results/.+'", full.refusal)

    filler.unlink()
    assert "convert" not in project.run().rules
    assert len(project.episodes()) == 6
    assert not list(small_disk.rglob("*.part"))


def test_a_failed_video_costs_nothing_else(project, monkeypatch):
    project.set(render=SMALL_VIDEOS)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", shutil.which("false"))
    assert "No video of run/model_000100" in project.run("all").output
    assert project.videos() == [] and (project.results / "report/index.html").exists()
    monkeypatch.delenv("IMAGEIO_FFMPEG_EXE")
    assert project.run("all").rules == ["render"]
    assert len(project.videos()) == 2
