"""A user's working directory, and the real commands run in it."""

import contextlib
import functools
import json
import os
import pty
import re
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import yaml

from networks import random_network, saved
from pipeline.in_process import command_in_process, run_in_process
from roadtest.scenes.demo import demo_scene

CHECKOUT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
KEY = ["policy", "behaviour", "scene", "episode", "agent"]
SMALL_VIDEOS = {"maps": 1, "width": 320, "height": 240}


@functools.cache
def scene_text(kind, seed):
    return json.dumps(demo_scene(kind, seed))


@dataclass
class Finished:
    status: int
    output: str
    jobs: tuple = ()  # of a run in this process

    @property
    def rules(self):
        return sorted({job.rule for job in self.jobs})

    def count(self, rule):
        """How many scenes the rule's jobs took; for evaluate and score, by policy."""
        jobs = [job for job in self.jobs if job.rule == rule]
        if rule not in ("evaluate", "score"):
            return sum(len(job.scenes) for job in jobs)
        return dict(Counter(driver.policy for job in jobs for driver in job.drivers for _ in job.scenes))

    @property
    def refusal(self):
        """The one sentence with which a run was stopped."""
        assert self.status != 0 and "Traceback" not in self.output, self.output
        (sentence,) = set(re.findall(r"^roadtest: (.*)$", self.output, re.MULTILINE))
        return sentence


class Project:
    def __init__(self, folder, **settings):
        self.folder, self.results = folder, folder / "results"
        self.environment = dict(os.environ, COLUMNS="200")
        folder.mkdir(parents=True, exist_ok=True)
        # The C kernels start sooner, and most of these tests are about the pipeline around them.
        self.settings = {"baselines": ["log_replay"], "eval": {"backend": "c"}, "render": {"maps": "none"}}
        self.set(**settings)

    def set(self, **settings):
        for name, value in settings.items():
            old = self.settings.get(name)
            self.settings[name] = old | value if isinstance(old, dict) and isinstance(value, dict) else value
        (self.folder / "roadtest.yaml").write_text(yaml.safe_dump(self.settings))

    def scene(self, path, kind="lane_change", seed=0):
        return self.write(path, scene_text(kind, seed))

    def checkpoint(self, step, run="run", seed=None, interface=None):
        network = random_network(interface, seed=step if seed is None else seed)
        return saved(network, self.folder / "experiments" / run / f"model_{step:06}.pt")

    def write(self, path, content):
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def copy(self, folder):
        shutil.copytree(self.folder, folder, symlinks=True)
        return Project(folder, **self.settings)

    def start(self, *command, **options):
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            **options,
        )

    def launch(self, *arguments):
        """Start roadtest in a process group of its own, for `os.killpg`."""
        return self.start(sys.executable, BIN / "roadtest", *arguments, process_group=0)

    def call(self, *command):
        process = self.start(*command)
        output = process.communicate()[0]
        return Finished(process.returncode, output)

    def roadtest(self, *arguments):
        """The real command. Those that start Snakemake take seconds. The rest run here."""
        if arguments[0] in ("run", "watch", "stress"):
            return self.call(sys.executable, BIN / "roadtest", *arguments)
        return Finished(*command_in_process(self.folder, arguments))

    def in_terminal(self, *arguments):
        """The real command, with a terminal for its output."""
        ours, theirs = pty.openpty()
        command = [sys.executable, BIN / "roadtest", *arguments]
        environment, shown = self.environment | {"TERM": "xterm"}, b""
        with subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=theirs, stderr=theirs
        ) as process:
            os.close(theirs)
            with contextlib.suppress(OSError):  # which is how a terminal tells that it was closed
                while chunk := os.read(ours, 2**16):
                    shown += chunk
        os.close(ours)
        return Finished(process.returncode, shown.decode())

    def attempt(self, *targets, **options):
        """The pipeline without Snakemake. The options are those of `run_in_process`."""
        return Finished(*run_in_process(self.folder, targets or ["tables"], **options))

    def run(self, *targets, **options):
        finished = self.attempt(*targets, **options)
        assert finished.status == 0, finished.output
        return finished

    def table(self, name):
        return pd.read_parquet(self.results / "tables" / f"{name}.parquet")

    def episodes(self):
        return self.table("episodes").sort_values(KEY, ignore_index=True)

    def policies(self):
        return sorted(set(self.table("episodes").policy))

    def videos(self):
        folder = self.results / "videos"
        return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def read_until(process, text):
    """What the process has printed, up to the first line that holds `text`."""
    lines = []
    for line in process.stdout:
        lines.append(line)
        if text in line:
            return "".join(lines)
    raise AssertionError("".join(lines))


def two_classes(folder, **settings):
    """Classes a and b of two scenes each, and one checkpoint."""
    project = Project(folder, classes=[{"name": name, "scenes": f"data/{name}"} for name in "ab"], **settings)
    for seed in range(2):
        project.scene(f"data/a/a{seed}.json", "lane_change", seed)
        project.scene(f"data/b/b{seed}.json", "obstacles", seed)
    project.checkpoint(100)
    return project


def one_class(folder, scenes=2, **settings):
    project = Project(folder, classes=[{"name": "a", "scenes": "data/a"}], **settings)
    for seed in range(scenes):
        project.scene(f"data/a/a{seed}.json", "lane_change", seed)
    return project
