"""Watching for checkpoints, and running on a real SLURM cluster."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from pipeline.project import BIN, Project, one_class, read_until


def test_watch_waits_for_what_is_missing_takes_the_newest_first_and_outlives_its_config(tmp_path):
    project = Project(tmp_path, behaviours_ini="classes.ini", baselines=[])
    for step in (1, 2):
        project.checkpoint(step)
    config, away = tmp_path / "roadtest.yaml", tmp_path / "away.yaml"
    process = project.launch("watch", "tables", "--interval", 0.1, "--newest", 1, "--idle-exit", 120)

    def after(change):
        change()
        return read_until(process, "Watching")

    def verdicts(output):
        """The newest step that each run's one verdict names."""
        assert output.count("After each mean") == output.count("Results are in")
        return [max(re.findall(r"model_0*(\d)", text)) for text in output.split("Results are in")[:-1]]

    try:
        assert "classes.ini" in read_until(process, "Watching")
        ini = project.write("staging/ini", "[eval_a]\nmap_dir = data\nhuman_replay_eval = True")
        assert "data of class a does not exist" in after(lambda: ini.rename(tmp_path / "classes.ini"))
        scenes = project.scene("staging/data/a0.json").parent
        assert verdicts(after(lambda: scenes.rename(tmp_path / "data"))) == ["2", "2"]
        assert len(project.policies()) == 2

        assert "roadtest.yaml is not a file" in after(lambda: config.rename(away))
        landed = project.checkpoint(3, run="elsewhere/staging")
        after(lambda: landed.rename(tmp_path / "experiments/run" / landed.name))
        assert "no longer names any scenes" in after(lambda: project.write("empty", "").rename(config))
        assert len(project.policies()) == 2 and not (tmp_path / "demo").exists()
        assert verdicts(after(lambda: away.rename(config))) == ["3"]
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.communicate()
    assert len(project.policies()) == 3


def test_watch_stops_when_idle_or_when_it_cannot_start(project):
    for step in (200, 300):  # a backlog, which this target never shortens
        project.checkpoint(step)
    assert project.roadtest("watch", "maps", "--cores", 1, "--newest", 1, "--idle-exit", 0).status == 0
    project.set(baselins=[])
    assert "baselins" in project.roadtest("watch", "--cores", 1).refusal


# Runs beside the cluster. Jobs that want a GPU wait in the queue, until the whole process group gets SIGTERM.
STOPPED_IN_THE_QUEUE = """
import os, signal, subprocess, sys, time

def queue():
    return subprocess.check_output(["squeue", "--noheader", "--Format=tres-per-job"], text=True).split()

subprocess.check_call(["scontrol", "update", "PartitionName=main", "State=DOWN"])
options = ["--profile", "slurm", "--slurm-init-seconds-before-status-checks", "1"]
options += ["--config", "eval={device: cuda}"]
run = subprocess.Popen([sys.argv[1], "run", "tables", *options], process_group=0)
while not (queued := queue()) and run.poll() is None:
    time.sleep(0.05)
os.killpg(run.pid, signal.SIGTERM)
run.wait()
print("queued:", queued)
print("left:", queue())
"""


def test_slurm_gives_the_rows_of_a_local_run_while_a_checkpoint_lands(tmp_path):
    programs = ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare")
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"a cluster of the test's own takes {', '.join(missing)}")
    if subprocess.run(["unshare", "--net", "--mount", "true"]).returncode:
        pytest.skip("a cluster of the test's own takes root, with the right to make namespaces")
    cluster = one_class(tmp_path / "on the cluster", baselines=[], eval={"backend": "c", "actions": "sample"})
    cluster.set(classes=[{"name": "lane {change} 'é' $(x)/y", "scenes": "data/a"}])
    cluster.set(eval={"shard_size": 1})
    cluster.checkpoint(1)
    local = cluster.copy(tmp_path / "local")

    quickly = ["--slurm-init-seconds-before-status-checks", 2, "--seconds-between-status-checks", 2]
    watch = [BIN / "roadtest", "watch", "tables", "--profile", "slurm", "--idle-exit", 0, *quickly]
    watch += ["--verbose", "--group-components", "shard=2"]
    watch += ["--slurm-status-command", "sacct"]  # which cannot work, as this cluster has no accounting
    cluster.write("slurm/train.sbatch", "")  # neither folder may be taken for a profile
    cluster.write("default/notes.txt", "")
    script = f'"$@" && exec {shlex.quote(sys.executable)} -c {shlex.quote(STOPPED_IN_THE_QUEUE)} "$1"'
    process = cluster.start("bash", Path(__file__).with_name("with-slurm"), "sh", "-c", script, "sh", *watch)
    output = read_until(process, "has been submitted with SLURM jobid")
    cluster.checkpoint(2)
    output += process.communicate()[0]
    assert process.returncode == 0, output
    assert re.search(r"^queued: .*gres.gpu[:=]1.*\nleft: \[\]$", output, re.MULTILINE), output

    # Each of the two shards is converted, and each checkpoint drives both in one submission.
    assert output.count("has been submitted with SLURM jobid") == 4
    assert re.findall(r"Job \d+: Writing the (verdict|tables)", output) == ["verdict", "tables"] * 2
    local.checkpoint(2)
    local.run()
    assert len(local.episodes()) == 4
    pd.testing.assert_frame_equal(cluster.episodes(), local.episodes(), check_exact=True)
