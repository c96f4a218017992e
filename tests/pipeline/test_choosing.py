"""Which checkpoints and scenes a run takes, and what it calls them."""

import json

import pandas as pd
import pytest
import torch

from pipeline.project import Project, one_class


def planned(project):
    """The checkpoints that a run would drive."""
    return sorted(project.run(dry=True).count("evaluate").keys() - {"log_replay"})


@pytest.mark.parametrize(
    ("select", "steps"), [({"last": 2}, [20, 100]), ({"every": 2}, [3, 20]), ({"every": 2, "last": 1}, [20])]
)
def test_only_the_last_or_every_nth_checkpoint(tmp_path, select, steps):
    project = one_class(tmp_path, scenes=1, select=select)
    for step in (3, 9, 20, 100):
        project.checkpoint(step)
    assert planned(project) == [f"run/model_{step:06}" for step in steps]


def test_every_nth_means_the_same_files_once_older_ones_are_pruned(tmp_path):
    project = one_class(tmp_path, scenes=1, select={"every": 2})
    first, *_ = (project.checkpoint(step) for step in (1, 2, 3, 4))
    project.run("maps")
    first.unlink()
    assert planned(project) == ["run/model_000003"]


def test_latest_is_the_highest_step_of_each_run_whatever_the_dates_and_digits(tmp_path):
    project = one_class(tmp_path, scenes=1, render={"maps": 1})
    for run, step in [("one", 100), ("one", 9), ("two", 7)]:
        path = project.checkpoint(step, run)
        path.rename(path.with_name(f"model_{step}.pt"))
    labels = [job.label for job in project.run("videos", dry=True).jobs if job.rule == "render"]
    assert sorted(labels) == ["Rendering one/model_100", "Rendering two/model_7"]


def test_a_trial_takes_a_subset_that_one_more_scene_barely_moves(tmp_path):
    project = one_class(tmp_path, scenes=8, max_scenes="3")
    assert "Found 3 scenes in 1 class (at most 3 of each)" in project.run().output
    before = set(project.episodes().scene)
    project.scene("data/a/0.json", seed=20)
    project.run()
    after = set(project.episodes().scene)
    assert len(before) == len(after) == 3 and len(after - before) <= 1


def test_a_clash_names_both_files_and_a_name_settles_it(tmp_path):
    project = one_class(tmp_path, scenes=1)
    first = project.checkpoint(1)
    second = project.write("elsewhere/run/model_000001.pt", project.checkpoint(2).read_bytes())
    project.set(checkpoints=[str(first), str(second)])
    refusal = project.attempt().refusal
    assert str(first) in refusal and str(second) in refusal
    project.set(checkpoints=[str(first), {"path": str(second), "name": "published"}])
    assert planned(project) == ["published", "run/model_000001"]


def test_agent_steps_come_from_the_trainer_state(project):
    torch.save({"update": 200, "global_step": 1_000_000}, project.folder / "experiments/run/trainer_state.pt")
    assert project.run().rules == ["write_tables"]
    assert project.table("policies").set_index("policy").agent_steps["run/model_000100"] == 500_000


def test_rows_do_not_depend_on_cores_shards_or_scene_order(tmp_path):
    sampled = {"actions": "sample", "episodes": 2, "seed": 3}
    whole = one_class(tmp_path / "whole", scenes=5, baselines=[], eval={"backend": "c", **sampled})
    whole.checkpoint(1)
    whole.run(cores=1)

    # The same scenes as ready maps, which the manifest puts in the opposite order.
    split = Project(tmp_path / "split", **whole.settings)
    split.set(eval={"shard_size": 2, "threads": 2})
    split.checkpoint(1)
    for k in range(5):
        split.write(f"data/a/map_{4 - k:03}.bin", (whole.results / f"maps/a/map_{k:03}.bin").read_bytes())
    split.write("data/a/manifest.json", json.dumps({f"map_{4 - k:03}.bin": f"a{k}.json" for k in range(5)}))
    assert [len(job.scenes) for job in split.run(cores=2).jobs if job.rule == "evaluate"] == [1, 2, 2]

    assert whole.episodes().groupby("scene").episode_return.nunique().max() == 2
    pd.testing.assert_frame_equal(split.episodes(), whole.episodes(), check_exact=True)
    assert not (split.results / "maps").exists()


def test_one_unsorted_folder_is_classified_and_the_users_own_classes_win(tmp_path):
    project = Project(tmp_path, classify="data")
    for kind in ("lane_change", "vru_interaction"):
        project.scene(f"data/{kind}.json", kind)
    project.write("data/broken.json", "{")
    project.run()
    scenes = project.table("scenes")
    assert set(scenes.query("scene == behaviour").scene) == {"lane_change", "vru_interaction"}
    assert scenes.evidence.notna().all()
    assert list(project.table("excluded").scene) == ["broken"]

    project.write("mine.csv", "scene,class\nlane_change,obstacles\n")
    project.set(class_overrides="mine.csv")
    assert project.run().rules == ["manifest", "write_tables"]
    assert list(project.episodes().query("scene == 'lane_change'").behaviour) == ["obstacles"]
    assert project.run().jobs == []
