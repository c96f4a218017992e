import shutil

import pytest
import yaml

from pipeline.project import CHECKOUT, Project, two_classes
from sharing import made_once


def run_once(tmp_path_factory, name, run):
    """A finished project that all of xdist's workers share. Tests read it, but do not change it."""
    folder = made_once(
        tmp_path_factory, name, lambda folder: (folder / "first-run.log").write_text(run(folder).output)
    )
    return Project(folder, **yaml.safe_load((folder / "roadtest.yaml").read_text()))


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    return run_once(tmp_path_factory, "finished", lambda folder: two_classes(folder).run())


@pytest.fixture
def project(finished, tmp_path):
    """A copy of a finished project. Its next run writes the tables again, since they hold absolute paths."""
    return finished.copy(tmp_path / "project")


@pytest.fixture(scope="session")
def demo(tmp_path_factory, demo_scenes):
    """`make demo`'s command in a terminal, on the default backend, with one video of each class."""

    def make(folder):
        project = Project(folder, baselines=["log_replay", "constant_velocity"], render={"maps": 1})
        project.set(eval={"backend": "auto"})
        shutil.copytree(CHECKOUT / "examples", folder / "examples")
        shutil.copytree(demo_scenes, folder / "demo/scenes")
        config = CHECKOUT / "config/config.yaml"
        run = project.in_terminal("run", "--configfile", config, "--config", "render={maps: 1}")
        assert run.status == 0, run.output
        return run

    return run_once(tmp_path_factory, "demo", make)
