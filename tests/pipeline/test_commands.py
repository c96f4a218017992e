"""The commands around the pipeline, on the demo's results."""

import re
import shutil
from pathlib import Path

import imageio_ffmpeg
import pytest

from pipeline.project import CHECKOUT, Project
from roadtest.errors import SettingsError
from roadtest.pipeline.one_video import video_named
from roadtest.pipeline.plan import Plan
from roadtest.results.layout import Layout
from roadtest.results.records import load
from roadtest.scenes.demo import DEMO_CLASSES

EARLY, MIDDLE, LATE = (
    f"demo/{path.stem}" for path in sorted(CHECKOUT.glob("examples/checkpoints/demo/*.pt"))
)
SCENE = "lane_change_000"


def test_the_demo_makes_everything_and_shows_learning(demo):
    summary = demo.table("summary").query("metric == 'goal_reached'").set_index(["policy", "behaviour"])
    early, middle, late = (summary["mean"][policy, "all"] for policy in (EARLY, MIDDLE, LATE))
    assert early < middle < late and late > 0.5
    assert set(summary.loc[LATE].index) == {*DEMO_CLASSES, "all"}
    assert [video.split("/")[2] for video in demo.videos()] == sorted(DEMO_CLASSES)
    assert (demo.results / "plots/overview.png").exists() and (demo.results / "report/index.html").exists()


def test_compare_gates_by_its_exit_status(demo):
    worse, better = demo.roadtest("compare", LATE, EARLY), demo.roadtest("compare", EARLY, LATE)
    assert (worse.status, better.status) == (1, 0)
    assert "worse" in worse.output and "better" in better.output
    assert demo.roadtest("compare", LATE, EARLY, "--tolerance", 1).status == 0
    for arguments in ([LATE, "demo/nothing"], [LATE, EARLY, "--results", "nowhere"], [LATE]):
        mistaken = demo.roadtest("compare", *arguments)
        assert mistaken.status == 2 and "Traceback" not in mistaken.output


def test_render_puts_two_policies_side_by_side(demo, tmp_path):
    video, both = tmp_path / "both.mp4", ["--policy", EARLY, "--policy", LATE]
    assert (
        demo.roadtest("render", SCENE, *both, "--output", video, "--width", 640, "--height", 240).status == 0
    )
    facts = next(imageio_ffmpeg.read_frames(video))
    assert (facts["codec"], facts["size"]) == ("h264", (640, 240))
    assert f"Did you mean {SCENE}?" in demo.roadtest("render", f"{SCENE}x", *both).refusal


def test_render_never_takes_a_map_that_now_holds_another_scene(project):
    command = ["render", "a0", "--policy", "log_replay", "--width", 320, "--height", 240]
    assert project.roadtest(*command, "--output", "before.mp4").status == 0
    project.scene("data/a/0 first.json", seed=8)
    project.run("maps")
    assert project.roadtest(*command, "--output", "after.mp4").status == 0
    assert (project.folder / "after.mp4").read_bytes() == (project.folder / "before.mp4").read_bytes()

    shutil.rmtree(project.results / ".work")  # which leaves only the maps
    assert "has changed since a0" in project.roadtest(*command).refusal


def test_any_video_can_be_asked_for_by_its_path(project):
    project.set(render={"width": 320, "height": 240})
    video = project.write("results/videos/log_replay/b/b1.gif", "of some other drive")
    run = project.roadtest("run", video.relative_to(project.folder))
    assert run.status == 0, run.output
    assert video.read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("log_replay/b/b7.mp4", "log_replay drove no scene b7 in b"),
        ("log_replay/bb/b1.mp4", "Did you mean b?"),
        ("run/model_00100/b/b1.mp4", "Did you mean run/model_000100?"),
    ],
)
def test_a_mistake_in_a_videos_path_is_named(finished, monkeypatch, path, words):
    monkeypatch.chdir(finished.folder)
    study = load(Layout.of("results").plan, Plan).study
    with pytest.raises(SettingsError, match=re.escape(words)):
        video_named(study, Path("results/videos", path))


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("data/a/a0.json", "objects"),
        ("results/maps/a/map_000.bin", "objects"),
        ("experiments/run/model_000100.pt", "drive-2.0"),
    ],
)
def test_inspect_describes_scenes_maps_and_checkpoints(finished, file, words):
    described = finished.roadtest("inspect", file)
    assert described.status == 0 and words in described.output


def test_inspect_names_what_it_cannot_read(tmp_path):
    project = Project(tmp_path)
    project.write("junk.bin", b"junk" * 10)
    assert "junk.bin" in project.roadtest("inspect", "junk.bin").refusal


def test_init_never_overwrites(tmp_path):
    project = Project(tmp_path)
    before = (tmp_path / "roadtest.yaml").read_text()
    assert "exists already" in project.roadtest("init").refusal
    assert (tmp_path / "roadtest.yaml").read_text() == before
