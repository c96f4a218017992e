"""What `roadtest run` shows, and what it passes on to Snakemake."""

import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from pipeline.project import Project
from roadtest.cli import terminal
from roadtest.cli.snakemake_process import completed
from roadtest.pipeline.messages import LISTENING
from roadtest.results.layout import Layout

# Stands in for Snakemake: one of two jobs is done, and it waits for our progress line before it ends.
HALF_DONE = """
import os, sys
from roadtest.pipeline.messages import say, tell
print("Building DAG of jobs...", file=sys.stderr)
say("Found 2 scenes.")
tell("tables", results=b"results".hex(), current=False)
for name in "ab":
    tell("job", folder=name, label=f"Driving {name}", seconds=1, subject="")
tell("progress", job="a", done=1)
tell("started")
sys.stdin.read()
"""


def test_the_demo_shows_what_it_found_one_bar_and_the_verdict(demo):
    shown = (demo.folder / "first-run.log").read_bytes().decode()
    before, bar, after = re.split(r"\x1b\[\?25[lh]", shown)  # the cursor is hidden while the bar is there
    assert before.splitlines()[-1].startswith("Found ") and len(before.splitlines()) == 2
    assert re.search(r"\d+%.* \d:\d\d:\d\d left", bar) and bar.count("\n") == 1
    verdict, places = after.replace("\r", "").split("\nResults are in results\n")
    assert verdict.endswith(Layout(demo.results).verdict.read_text()) and "lane_change" in verdict
    assert places.split()[0] == "results/report/index.html" and "Job " not in shown


@pytest.mark.parametrize("verbose", [False, True])
def test_a_pipe_gets_plain_lines_and_snakemakes_own_only_if_verbose(monkeypatch, capsys, tmp_path, verbose):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal, "PLAIN_LINE_SECONDS", 0)
    command, pipes = [sys.executable, "-c", HALF_DONE], {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {LISTENING: "1"}, **pipes) as child:
        shown = terminal.Terminal(verbose)
        show_progress = shown._show_progress
        monkeypatch.setattr(shown, "_show_progress", lambda: (show_progress(), child.stdin.close()))
        shown.follow(child)
    first, second, *_ = capsys.readouterr().err.splitlines()
    if verbose:
        assert (first, second) == ("Building DAG of jobs...", "Found 2 scenes.")
    else:
        assert first == "Found 2 scenes." and re.fullmatch(r"50% done, 0:00:\d\d left. Driving b", second)


def test_the_cores_default_to_those_that_the_process_may_use(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {1, 4, 6})
    target, *profile = completed(["tables"])[:-2]
    assert completed(["tables"]) == [target, *profile, "--cores", "3"] and target == "tables"
    for own in (["--cores", "1"], ["-c1"], ["-j", "4"], ["--executor", "slurm"]):
        assert completed(own) == [*own, *profile]


def test_version(tmp_path):
    assert Project(tmp_path).roadtest("--version").output == f"roadtest {version('roadtest')}\n"


def test_a_dry_run_and_the_dag_show_the_missing_jobs_and_forcerun_adds_to_them(project):
    def rules(*arguments):
        run = project.roadtest("run", "tables", *arguments)
        assert run.status == 0, run.output
        return run.output

    project.checkpoint(200)
    labels = [job.label for job in project.run(dry=True).jobs]
    assert labels == ["Driving run/model_000200 in 4 scenes", "Writing the tables"]
    assert re.findall(r"^Job \d+: (?!Done)(.*)", rules("--dry-run"), re.MULTILINE) == labels
    assert set(re.findall(r'label = "(\w+)', rules("--dag"))) == {"evaluate", "write_tables", "tables"}

    project.run()
    before = project.episodes()
    done = re.findall(r"^Job \d+: (?!Done)(\w+)", rules("--forcerun", "score", "--verbose"), re.MULTILINE)
    assert done == ["Scoring", "Writing"] and project.episodes().equals(before)
