import fcntl
import os
import shutil

import pytest
import yaml

from pipeline.project import CHECKOUT, Project, two_classes
from pipeline.warm import warm_python


@pytest.fixture(scope="session", autouse=True)
def quick_starts(tmp_path_factory):
    with warm_python(tmp_path_factory.mktemp("warm")) as Project.warm_python:
        yield


def made_once(tmp_path_factory, name, make):
    """A finished project that all of xdist's workers share. Tests read it, but do not change it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "first-run.log").exists():
            output = make(folder).output
            (folder / "first-run.log").write_text(output)
        return Project(folder, **yaml.safe_load((folder / "roadtest.yaml").read_text()))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    return made_once(tmp_path_factory, "finished", lambda folder: two_classes(folder, cold=True).run())


@pytest.fixture
def project(finished, tmp_path):
    """A copy of a finished project. Its next run writes the tables again, since they hold absolute paths."""
    return finished.copy(tmp_path / "project")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo, with one video of each class."""

    def make(folder):
        defaults = {"baselines": ["log_replay", "constant_velocity"], "eval": {"backend": "auto"}}
        project = Project(folder, **defaults, render={"maps": 1})
        shutil.copytree(CHECKOUT / "examples", folder / "examples")
        return project.run("all")

    return made_once(tmp_path_factory, "demo", make)
