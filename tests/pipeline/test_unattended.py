"""Watching for checkpoints, and running on a real SLURM cluster."""

import os
import re
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

from pipeline.project import BIN, Finished, one_class, read_until


def test_watch_takes_the_newest_first_and_goes_on_as_checkpoints_land(tmp_path):
    project = one_class(tmp_path, scenes=1, baselines=[])
    for step in (1, 2):
        project.checkpoint(step)
    options = ["--interval", 0.1, "--newest", 1, "--idle-exit", 600]
    process = project.launch("watch", "tables", "--cores", 2, *options)
    try:
        output = read_until(process, "Watching")
        landed = project.checkpoint(3, run="elsewhere/staging")
        landed.rename(tmp_path / "experiments/run" / landed.name)
        output += read_until(process, "Watching")
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate()
    assert re.findall(r"Driving run/model_0*(\d)", output) == ["2", "1", "3"]
    assert len(project.policies()) == 3


def test_watch_stops_when_idle_or_when_it_cannot_start(project):
    for step in (200, 300):  # a backlog, which this target never shortens
        project.checkpoint(step)
    assert project.roadtest("watch", "maps", "--cores", 1, "--newest", 1, "--idle-exit", 0).status == 0
    project.set(baselins=[])
    assert "baselins" in project.roadtest("watch", "--cores", 1).refusal


def test_slurm_gives_the_rows_of_a_local_run_while_a_checkpoint_lands(tmp_path):
    if os.geteuid() or not shutil.which("slurmctld"):
        pytest.skip("a cluster of the test's own takes root, slurmctld, slurmd and munge")
    cluster = one_class(tmp_path / "on the cluster", baselines=[], eval={"backend": "c", "actions": "sample"})
    cluster.set(classes=[{"name": "lane {change} 'é' $(x)/y", "scenes": "data/a"}])
    cluster.checkpoint(1)
    local = cluster.copy(tmp_path / "local")

    quickly = ["--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2]
    watch = [BIN / "roadtest", "watch", "tables", "--profile", "slurm", "--idle-exit", 0, *quickly]
    process = cluster.start("bash", Path(__file__).with_name("with-slurm"), *watch)
    output = read_until(process, "has been submitted with SLURM jobid")
    cluster.checkpoint(2)
    output += process.communicate()[0]
    assert process.returncode == 0, output

    # One conversion, then for each checkpoint its loading, and its driving and scoring together.
    assert output.count("has been submitted with SLURM jobid") == 5
    assert Finished(0, output).did("Writing") == ["the tables", "the tables"]
    local.checkpoint(2)
    local.run()
    assert len(local.episodes()) == 4
    pd.testing.assert_frame_equal(cluster.episodes(), local.episodes(), check_exact=True)
