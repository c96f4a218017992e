"""Whatever happens to the results folder or to a user's files, nothing outdated passes as current."""

import shutil

import pandas as pd
import pytest

from pipeline.project import CHECKOUT, one_class

FIRST = "run/model_000100"


def test_a_moved_results_folder_keeps_its_work_and_still_notices_changes(project):
    project.run()
    before = project.episodes()
    project.results = project.results.rename(project.folder / "moved")
    project.set(results="moved")
    assert project.run().jobs == []

    project.checkpoint(100, seed=5)
    assert project.run().count("evaluate") == {FIRST: 4} and not project.episodes().equals(before)
    project.set(metrics={"gamma": 0.5})
    assert project.run().rules == ["score", "write_tables"]


@pytest.mark.parametrize("over", [False, True], ids=["in its place", "copied over it"])
def test_a_restored_backup_is_brought_up_to_date(project, tmp_path, over):
    project.run()
    backup = shutil.copytree(project.results, tmp_path / "backup", copy_function=shutil.copyfile)
    project.checkpoint(100, seed=5)
    project.run()
    expected = project.episodes()
    if not over:
        shutil.rmtree(project.results)
    shutil.copytree(backup, project.results, dirs_exist_ok=True)
    assert not project.episodes().equals(expected)
    assert project.run().count("evaluate") == ({} if over else {FIRST: 4})
    pd.testing.assert_frame_equal(project.episodes(), expected)


def test_two_working_directories_may_share_a_results_folder(project, tmp_path):
    other, first = project.copy(tmp_path / "other"), project.episodes()
    other.set(results=str(project.results))
    other.checkpoint(100, seed=5)
    assert other.run().count("evaluate") == {FIRST: 4} and not project.episodes().equals(first)
    assert project.run().rules == ["write_tables"]
    pd.testing.assert_frame_equal(project.episodes(), first)


@pytest.mark.parametrize(
    "name",
    ["maps/a/map_001.bin", "maps/a/manifest.json", f"rollouts/{FIRST}/b/0.parquet", "tables/best.parquet"],
)
def test_a_public_file_that_was_cut_short_or_deleted_comes_back_without_a_drive(project, name):
    project.run()
    path = project.results / name
    whole = path.read_bytes()
    for damage in (lambda: path.write_bytes(whole[:-9]), lambda: path.write_bytes(whole[::-1]), path.unlink):
        damage()
        assert project.run().rules in (["manifest"], ["write_tables"])
        assert path.read_bytes() == whole


POLICY = f"""
import json, pathlib, runpy
from .speeds import EXTRA
class Mine(runpy.run_path("{CHECKOUT}/examples/custom_policy.py")["GoalSeeker"]):
    def __init__(self, files):
        super().__init__(EXTRA + sum(float(pathlib.Path(file).expanduser().read_text()) for file in files))
"""


@pytest.mark.parametrize("target", ["relay.py:Mine", "relay:Mine"])
def test_a_users_policy_depends_on_the_modules_and_files_behind_it(tmp_path, monkeypatch, target):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    entry = {"name": "mine", "class": target, "arguments": {"files": ["listed.txt", "~/at_home.txt"]}}
    project = one_class(tmp_path, scenes=1, baselines=[], policies=[entry])
    project.write("relay.py", "from parts.policy import Mine")
    project.write("parts/policy.py", POLICY)
    files = {"parts/speeds.py": "EXTRA = {}", "listed.txt": "{}", "home/at_home.txt": "{}"}
    for name, text in files.items():
        project.write(name, text.format(1))
    project.run()
    for name, text in files.items():
        before = project.episodes()
        project.write(name, text.format(3))
        assert project.run().count("evaluate") == {"mine": 1}, name
        assert not project.episodes().equals(before)
    project.write("parts/policy.py", f"# A comment.{POLICY}")
    assert project.run().jobs == []


def test_compare_refuses_the_path_of_a_checkpoint_that_was_overwritten(project):
    path = "experiments/run/model_000100.pt"
    assert project.roadtest("compare", path, path).status == 0
    project.checkpoint(100, seed=5)
    for old in (path, FIRST):
        refused = project.roadtest("compare", "log_replay", old)
        assert refused.status == 2 and path in refused.refusal


def test_a_scene_that_changes_during_a_run_is_read_by_the_next(project):
    for name in ("first", "second"):
        project.scene(f"data/a/{name}.json", seed=7)
        project.run(before_job=lambda _, name=name: project.scene(f"data/a/{name}.json", seed=8))
        assert list(project.table("excluded").scene) == [name]
        (project.folder / f"data/a/{name}.json").unlink()
    project.scene("data/a/second.json", seed=7)
    project.run()
    assert project.table("excluded").empty and "second" in set(project.episodes().scene)
