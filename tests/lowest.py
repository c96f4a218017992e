"""What `make lowest` runs: each library that roadtest declares is put to work, through the real commands."""

import re
import tomllib
from importlib.metadata import version

import pytest
from packaging.version import Version

from pipeline.project import CHECKOUT, one_class
from roadtest import Results, evaluate


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = one_class(tmp_path_factory.mktemp("lowest"), eval={"backend": "numba"})
    project.set(render={"maps": 1, "width": 320, "height": 240}, track={"tensorboard": True, "wandb": True})
    project.environment["WANDB_MODE"] = "offline"
    for step in (1, 2):
        project.checkpoint(step)
    finished = project.roadtest("run", "--cores", "2")
    assert finished.status == 0 and "Warning" not in finished.output, finished.output
    return project


def test_these_are_the_lowest_versions():
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    requirements = str([declared["dependencies"], declared["optional-dependencies"]])
    floors = dict(re.findall(r"([\w-]+)>=([\d.]+)", requirements))
    del floors["torch"]  # PyPI's builds are gigabytes
    assert {name: Version(version(name)) for name in floors} == {n: Version(v) for n, v in floors.items()}


def test_a_run_makes_everything(project):
    assert project.table("excluded").empty and len(project.episodes()) == 6
    for pattern in (
        "videos/**/*.mp4",
        "plots/*.png",
        "report/*.html",
        "tensorboard/**/events*",
        "wandb/offline*",
    ):
        assert list(project.results.glob(pattern)), pattern


def test_the_library_agrees_with_it(project):
    stored = Results(project.results).table("episodes").query("policy == 'run/model_000002'")
    rows = evaluate(
        project.folder / "data/a", project.folder / "experiments/run/model_000002.pt", backend="c"
    )
    assert rows["episode_return"].tolist() == stored["episode_return"].tolist()


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ("--help", 0, "compare"),
        ("render --help", 0, "--results"),
        ("compare", 2, "Missing argument"),
        ("compare run/1 run/2 --metric success --tolerance 0.5", 0, "PASS"),
        ("export paper --format svg --format tex", 0, ".tex"),
        ("inspect experiments/run/model_000001.pt", 0, "drive-2.0"),
    ],
)
def test_commands_take_their_arguments(project, arguments, status, text):
    finished = project.roadtest(*arguments.split())
    assert finished.status == status and text in finished.output, finished.output
