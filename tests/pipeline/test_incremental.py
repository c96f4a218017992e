"""What a change redoes, and what it leaves alone."""

import os
import shutil
from pathlib import Path

import pandas as pd

import roadtest
from pipeline.project import CHECKOUT, Finished, one_class

FIRST, SECOND = "run/model_000100", "run/model_000200"
TABLES = ["Writing the tables"]


def shards(policy, *classes):
    return [f"{policy} in {name}, shard 0" for name in classes]


def test_a_run_starts_with_what_it_found_and_ends_with_where_the_results_are(finished):
    output = (finished.folder / "first-run.log").read_text()
    assert "Found 4 scenes in 2 classes, 1 checkpoint and 1 other policy, and up to 0 videos." in output
    assert FIRST in output.rpartition("Writing the tables")[2]
    assert "results/tables" in output.rpartition("Writing the tables")[2]
    assert Finished(0, output).did("Driving") == shards("log_replay", "a", "b") + shards(FIRST, "a", "b")


def test_touching_files_or_changing_cores_redoes_nothing(project):
    assert project.run().jobs == TABLES
    for path in [*project.folder.glob("experiments/*/*"), *project.folder.glob("data/*/*")]:
        path.touch()
    project.set(eval={"threads": 2})
    assert project.run(cores=3).jobs == []


def test_a_new_checkpoint_costs_only_its_own_jobs_and_a_deleted_one_is_dropped(project):
    landed = project.checkpoint(200)
    project.write("experiments/run/trainer_state.pt", b"not a model")
    project.set(checkpoints=["experiments/run"])
    jobs = project.run().jobs
    own = [f"{verb} {shard}" for verb in ("Driving", "Scoring") for shard in shards(SECOND, "a", "b")]
    assert jobs == sorted([*own, f"Loading {SECOND}", f"Summing up {SECOND}", *TABLES])
    assert project.policies() == ["log_replay", FIRST, SECOND]
    assert project.table("excluded").empty

    landed.unlink()
    assert project.run().jobs == TABLES
    assert project.policies() == ["log_replay", FIRST]
    assert SECOND not in set(project.table("summary").policy)


def test_history_outlives_pruned_checkpoints_even_when_a_scene_is_added(project):
    before = project.episodes()
    project.set(keep_history=True)
    (project.folder / "experiments/run/model_000100.pt").unlink()
    assert project.run().jobs == TABLES
    pd.testing.assert_frame_equal(project.episodes(), before)

    project.scene("data/a/new.json", seed=7)
    project.set(checkpoints=[{"path": "experiments/*/model_*.pt", "env": {"goal_radius": 5}}])
    project.run()
    assert "goal_radius 5.0" in project.table("policies").set_index("policy").task[FIRST]
    assert set(project.episodes().query("scene == 'new'").policy) == {"log_replay", FIRST}


def test_a_checkpoint_replaced_under_an_older_date_is_driven_again(project):
    before = project.episodes().query("policy == @FIRST")
    os.utime(project.checkpoint(100, seed=5), (1, 1))
    assert project.run().did("Driving") == shards(FIRST, "a", "b")
    assert not project.episodes().query("policy == @FIRST").equals(before)


def test_a_scene_added_edited_or_removed_redoes_its_own_class_only(project):
    only_a = shards("log_replay", "a") + shards(FIRST, "a")
    maps = project.results / "maps" / "a"

    project.scene("data/a/0 first.json", seed=8)
    assert project.run().did("Driving") == only_a
    assert len(list(maps.glob("*.bin"))) == 3
    before = project.table("scenes").set_index("scene").scene_hash

    os.utime(project.scene("data/a/a1.json", seed=9), (1, 1))
    (project.folder / "data/a/a0.json").unlink()
    assert project.run().did("Driving") == only_a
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
    assert run.did("Driving") == [] and len(run.did("Scoring")) == 4
    after = project.episodes()
    assert not after.discounted_return.equals(before.discounted_return)
    unaffected = [name for name in before if name != "discounted_return" and not name.startswith("value_")]
    pd.testing.assert_frame_equal(after[unaffected], before[unaffected])


def test_a_simulation_setting_drives_again_but_converts_nothing(project):
    project.set(traffic="reactive")
    run = project.run()
    assert len(run.did("Driving")) == 4
    assert run.did("Reading") == run.did("Loading") == []


def test_a_render_setting_only_renders_and_a_lost_video_comes_back(project):
    project.set(render={"maps": 1, "width": 320, "height": 240})
    assert project.run("videos").jobs == [f"Rendering {FIRST} in a", f"Rendering {FIRST} in b"]
    first, second = (project.results / "videos" / name for name in project.videos())
    before = first.read_bytes()

    project.set(render={"view": "follow"})
    assert project.run("videos").jobs == [f"Rendering {FIRST} in a", f"Rendering {FIRST} in b"]
    assert first.read_bytes() != before

    second.unlink()
    assert project.run("videos").jobs == [f"Rendering {FIRST} in b"]
    assert second.exists()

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


def test_edited_code_redoes_the_stages_that_run_it(tmp_path):
    checkout, skipped = tmp_path / "checkout", shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(roadtest.__file__).parent, checkout / "simulator/roadtest", ignore=skipped)
    for name in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(CHECKOUT / name, checkout / name)
    shutil.copy(CHECKOUT / "Snakefile", checkout)
    project = one_class(tmp_path / "project", scenes=1)
    project.environment |= {"PYTHONPATH": str(package.parent), "PYTHONDONTWRITEBYTECODE": "1"}
    project.run()

    def stages_after_editing(*names):
        for name in names:
            (package / name).write_text((package / name).read_text() + "# edited\n")
        return {job.split()[0] for job in project.run().jobs}

    assert stages_after_editing("render/roads.py", "analysis/intervals.py") == {"Summing", "Writing"}
    assert stages_after_editing("evaluation/metrics/comfort.py") == {"Scoring", "Summing", "Writing"}
    assert stages_after_editing("kernels/numba/dynamics.py") == {"Driving", "Scoring", "Summing", "Writing"}
