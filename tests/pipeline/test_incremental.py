"""What a change re-runs, and what it leaves alone."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import roadtest
from pipeline.project import BIN, CHECKOUT, SMALL_VIDEOS, Project, one_class
from roadtest.pipeline import study

FIRST, SECOND = "run/model_000100", "run/model_000200"
TABLES = ["write_tables"]


def test_a_run_starts_with_what_it_found_and_ends_with_where_the_results_are(finished):
    first, *verdict, last = (finished.folder / "first-run.log").read_text().splitlines()
    assert first == "Found 4 scenes in 2 classes, 1 checkpoint and 1 other policy, and up to 0 videos."
    assert FIRST in "".join(verdict) and last == "  results/tables"


def test_touching_files_or_changing_cores_reruns_nothing(project):
    assert project.run().rules == TABLES
    for path in [*project.folder.glob("experiments/*/*"), *project.folder.glob("data/*/*")]:
        path.touch()
    project.set(eval={"threads": 2})
    assert project.run(cores=3).jobs == []


def test_a_new_checkpoint_costs_only_its_own_jobs_and_a_deleted_one_is_dropped(project):
    landed = project.checkpoint(200)
    project.write("experiments/run/trainer_state.pt", b"not a model")
    project.set(checkpoints=["experiments/run"])
    run = project.run()
    assert run.rules == ["evaluate", *TABLES] and run.count("evaluate") == {SECOND: 4}
    assert project.policies() == ["log_replay", FIRST, SECOND]
    assert project.table("excluded").empty

    landed.unlink()
    assert project.run().rules == TABLES
    assert project.policies() == ["log_replay", FIRST]
    assert SECOND not in set(project.table("summary").policy)


def test_history_outlives_pruned_checkpoints_even_when_a_scene_is_added(project):
    before = project.episodes()
    project.set(keep_history=True)
    (project.folder / "experiments/run/model_000100.pt").unlink()
    assert project.run().rules == TABLES
    pd.testing.assert_frame_equal(project.episodes(), before)

    project.scene("data/a/new.json", seed=7)
    project.set(checkpoints=[{"path": "experiments/*/model_*.pt", "env": {"goal_radius": 5}}])
    project.run()
    assert "goal_radius 5.0" in project.table("policies").set_index("policy").task[FIRST]
    assert set(project.episodes().query("scene == 'new'").policy) == {"log_replay", FIRST}


def test_a_checkpoint_replaced_under_an_older_date_is_driven_again(project):
    before = project.episodes().query("policy == @FIRST")
    os.utime(project.checkpoint(100, seed=5), (1, 1))
    assert project.run().count("evaluate") == {FIRST: 4}
    assert not project.episodes().query("policy == @FIRST").equals(before)


def test_a_scene_added_edited_or_removed_is_the_only_one_read_and_driven(project):
    maps = project.results / "maps" / "a"

    project.scene("data/a/0 first.json", seed=8)
    run = project.run()
    assert (run.count("convert"), run.count("evaluate")) == (1, {"log_replay": 1, FIRST: 1})
    assert len(list(maps.glob("*.bin"))) == 3
    before = project.table("scenes").set_index("scene").scene_hash

    os.utime(project.scene("data/a/a1.json", seed=9), (1, 1))
    (project.folder / "data/a/a0.json").unlink()
    run = project.run()
    assert (run.count("convert"), run.count("evaluate")) == (1, {"log_replay": 1, FIRST: 1})
    after = project.table("scenes").set_index("scene").scene_hash
    assert list(after.index[after != before[after.index]]) == ["a1"]
    assert sorted(path.name for path in maps.iterdir()) == ["manifest.json", "map_000.bin", "map_001.bin"]
    assert set(project.episodes().scene) == {"0 first", "a1", "b0", "b1"}


def test_undoing_a_change_of_scenes_and_shards_gives_the_first_rows_again(tmp_path):
    project = one_class(tmp_path, scenes=2, eval={"backend": "c", "shard_size": 1})
    project.run()
    before = project.episodes()
    added = project.scene("data/a/0 first.json", "obstacles")
    project.set(eval={"shard_size": 3})
    project.run()
    added.unlink()
    project.set(eval={"shard_size": 1})
    project.run()
    pd.testing.assert_frame_equal(project.episodes(), before)


def test_a_threshold_rescores_without_driving(project):
    before = project.episodes()
    project.set(metrics={"gamma": 0.5})
    run = project.run()
    assert run.rules == ["score", *TABLES] and run.count("score") == {"log_replay": 4, FIRST: 4}
    after = project.episodes()
    assert not after.discounted_return.equals(before.discounted_return)
    unaffected = [name for name in before if name != "discounted_return" and not name.startswith("value_")]
    pd.testing.assert_frame_equal(after[unaffected], before[unaffected])


def test_a_simulation_setting_drives_again_but_converts_nothing(project):
    project.set(traffic="reactive")
    run = project.run()
    assert run.rules == ["evaluate", *TABLES] and run.count("evaluate") == {"log_replay": 4, FIRST: 4}


def test_a_video_rendered_into_the_results_lasts_as_long_as_its_episode(project):
    video = project.results / "videos/run/model_000100/a/a1.mp4"
    small = ["--width", 320, "--height", 240]
    assert project.roadtest("render", "a1", "--policy", "latest", "--output", video, *small).status == 0
    project.checkpoint(200)
    project.run()
    assert video.exists()
    project.checkpoint(100, seed=7)
    project.run()
    assert not video.exists()


def test_a_render_setting_only_renders_and_a_lost_video_comes_back(project):
    project.set(render=SMALL_VIDEOS)
    assert project.run("videos").rules == ["render"]
    first, second = (project.results / "videos" / name for name in project.videos())
    before = first.read_bytes()

    project.set(render={"view": "follow"})
    assert project.run("videos").rules == ["render"]
    assert first.read_bytes() != before

    second.unlink()
    drawn = first.stat().st_mtime_ns
    assert project.run("videos").rules == ["render"]
    assert second.exists() and first.stat().st_mtime_ns == drawn

    # They would now show drives that the tables do not hold.
    project.checkpoint(100, seed=5)
    project.run("tables")
    assert project.videos() == []


def test_deleted_results_are_made_again(project):
    lost = [project.results / name for name in ("maps/a/map_001.bin", f"rollouts/{FIRST}/b/0.parquet")]
    before = project.episodes()
    for path in lost:
        path.unlink()
    project.run()
    assert all(path.exists() for path in lost)
    pd.testing.assert_frame_equal(project.episodes(), before)


@pytest.mark.parametrize(
    ("version", "rerun"),
    [
        ("READ_VERSION", ["convert", "evaluate", "manifest", "render", "write_tables"]),
        ("CLASSES_VERSION", ["classify", "manifest", "render", "write_tables"]),
        ("DRIVE_VERSION", ["evaluate", "render", "write_tables"]),
        ("ROWS_VERSION", ["render", "score", "write_tables"]),
        ("TABLES_VERSION", ["write_tables"]),
        ("VIDEO_VERSION", ["render"]),
    ],
)
def test_a_raised_version_reruns_its_stage_and_what_follows(classified, monkeypatch, version, rerun):
    monkeypatch.setattr(study, version, getattr(study, version) + 1)
    assert classified.run("tables", "videos", dry=True).rules == rerun


@pytest.fixture(scope="module")
def classified(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("classified"), classify="data", render=SMALL_VIDEOS)
    project.scene("data/scene.json")
    project.checkpoint(100)
    project.run("tables", "videos")
    return project


def test_an_edited_comment_reruns_nothing_and_planning_imports_no_heavy_library(classified, tmp_path):
    checkout, skipped = tmp_path / "checkout", shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(roadtest.__file__).parent, checkout / "simulator/roadtest", ignore=skipped)
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(CHECKOUT / name, checkout / name)
    shutil.copy(CHECKOUT / "Snakefile", checkout)
    for path in [*package.rglob("*.py"), *checkout.glob("workflow/*/*")]:
        if path.is_file():
            path.write_text(path.read_text() + "# edited\n")
    variables = [f"PYTHONPATH={package.parent}", "PYTHONPROFILEIMPORTTIME=1"]
    run = classified.call("env", *variables, BIN / "roadtest", "run", "tables", "videos", "--verbose")
    assert run.status == 0 and "Nothing to be done" in run.output

    imported = {line.rpartition("|")[2].strip() for line in run.output.splitlines()}
    assert "roadtest.pipeline.planner" in imported
    assert not imported & {"torch", "numba", "matplotlib"}
