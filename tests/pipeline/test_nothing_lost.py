"""Readers always meet whole results, and `clean` frees only what no table needs."""

import errno
import os
import re

import pytest

from pipeline.moments import at_each_change
from pipeline.project import SMALL_VIDEOS
from roadtest.results.layout import TABLES
from roadtest.results.reader import Reader

FIRST, SECOND = "run/model_000100", "run/model_000200"


def files(folder):
    return {path: path.stat().st_size for path in folder.rglob("*") if path.is_file()}


def test_at_every_moment_of_a_run_the_tables_and_the_report_are_one_whole_set(project):
    project.run("report")
    project.checkpoint(200)
    report, seen = project.results / "report", set()

    def look():
        reader = Reader(project.results)
        assert all(reader.file(name) for name in TABLES)
        (policies,) = {
            len(reader.table(name)["policy"].unique()) for name in ("episodes", "summary", "policies")
        }
        page = (report / "index.html").read_text()
        named = set(re.findall(r'"([0-9a-f]{20})"', page))
        assert named and named <= {path.stem for path in (report / "data").iterdir()}
        seen.add((policies, SECOND in page))

    with at_each_change(look):
        project.run("report")
    assert seen == {(2, False), (3, False), (3, True)}


def test_a_failed_write_names_its_file_and_leaves_the_last_good_tables(project, monkeypatch):
    before = project.episodes()
    project.checkpoint(200)

    def fill_the_disk(job):
        def write_table(*_, **__):
            raise OSError(errno.ENOSPC, "Error writing bytes to file")

        if job.rule == "write_tables":
            monkeypatch.setattr("pyarrow.parquet.ParquetWriter.write_table", write_table)

    refusal = project.attempt(before_job=fill_the_disk).refusal
    assert re.search(rf"{os.strerror(errno.ENOSPC)}: 'results/tables/\w+.parquet'", refusal)
    assert project.episodes().equals(before)
    monkeypatch.undo()
    assert project.run().rules == ["write_tables"] and SECOND in project.policies()


def test_clean_frees_what_has_gone_and_leaves_the_next_run_nothing_to_do(project):
    project.set(render=SMALL_VIDEOS, classes=project.settings["classes"][:1])
    landed = project.checkpoint(200)
    project.run("tables", "videos")
    landed.unlink()
    project.set(metrics={"gamma": 0.5})
    project.run("tables", "videos")
    before, episodes = files(project.results), project.episodes()

    dry = project.roadtest("clean", "--dry-run")
    assert files(project.results) == before
    assert project.roadtest("clean").output == dry.output.replace("Would free", "Freed")
    freed = sum(size for path, size in before.items() if not path.exists())
    amount, unit = re.search(r"Would free ([\d.]+) ([kM])B", dry.output).groups()
    assert float(amount) * {"k": 1e3, "M": 1e6}[unit] == pytest.approx(freed, rel=0.05)
    assert not [path for path in project.results.rglob("*") if path.name in ("b", "model_000200")]
    assert len(list(project.results.glob(".work/weights/*"))) == 1

    assert project.run("tables", "videos").jobs == [] and project.episodes().equals(episodes)
    assert "Freed 0 bytes" in project.roadtest("clean").output


def test_clean_keeps_the_only_copy_of_a_checkpoint_in_the_history(project):
    project.set(keep_history=True)
    (project.folder / "experiments/run/model_000100.pt").unlink()
    project.run()
    assert project.roadtest("clean").status == 0
    project.scene("data/a/new.json", seed=7)
    assert project.run().count("evaluate") == {"log_replay": 1, FIRST: 1} and project.table("excluded").empty


def test_a_threshold_may_change_after_clean_has_freed_a_scene_that_was_driven_with_others(project):
    added = project.scene("data/a/new.json", seed=7)
    project.run("maps")
    project.checkpoint(200)
    project.run()
    added.unlink()
    project.run()
    assert project.roadtest("clean").status == 0
    project.set(metrics={"gamma": 0.5})
    assert project.run().count("evaluate") == {SECOND: 4} and len(project.episodes()) == 12
