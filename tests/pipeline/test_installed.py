"""The package as pip installs it, used outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pyarrow.parquet as pq
import pytest

from pipeline.project import CHECKOUT, Project, one_class
from roadtest.scenes.demo import write_demo_scenes


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def repository(tmp_path):
    """The working tree's files, committed."""
    folder = tmp_path / "repository"
    for name in call("git", "ls-files", "-co", "--exclude-standard", cwd=CHECKOUT).splitlines():
        if (CHECKOUT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "--quiet"], ["add", "."], ["commit", "-m", "Everything"]):
        call(*git, *command)
    return folder


def installed(source, project, **variables):
    """The command, in an environment that has this one's libraries but not its roadtest."""
    folder = project.folder.with_name("environment")
    venv.create(folder)
    for name in ("PYTHONPATH", "ROADTEST_C_LIBRARY"):
        project.environment.pop(name, None)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    call(*pip, "install", "--quiet", "--no-deps", source, env=project.environment | variables)
    # A folder that a .pth file names is searched, but its own .pth files are not read.
    (next(folder.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/roadtest"


def test_from_a_wheel_the_demo_runs_on_the_c_kernels(repository, tmp_path):
    call(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", repository, cwd=tmp_path)
    shutil.rmtree(repository)
    project = Project(tmp_path / "work")
    roadtest = installed(next(tmp_path.glob("*.whl")), project)
    config = project.folder / "roadtest.yaml"
    config.unlink()
    assert project.call(roadtest, "init").status == 0
    assert config.read_text() == (CHECKOUT / "config/config.yaml").read_text()

    write_demo_scenes(project.folder / "demo/scenes", per_class=2)
    smaller = ["max_scenes=1", "select={last: 1}", "baselines=[]", "eval={backend: c}", "render={maps: none}"]
    run = project.call(roadtest, "run", "report", "--cores", 2, "--config", *smaller)
    assert run.status == 0, run.output
    assert project.episodes().groupby("condition", dropna=False).size().tolist() == [5, 5]
    assert (project.results / "report/index.html").exists()
    for path in (project.results / "tables").iterdir():
        recorded = json.loads(pq.read_schema(path).metadata[b"roadtest"])
        assert recorded["schema_version"] == 1 and recorded["settings"]["max_scenes"] == 1
        plain, under_a_condition = recorded["checkpoints"].values()
        assert len(plain) == 64 and under_a_condition == plain
        assert {"roadtest", "torch", "numpy", "snakemake"} <= set(recorded["versions"])


def test_from_a_git_url_with_no_compiler_it_says_how_to_get_a_backend(repository, tmp_path):
    project = one_class(tmp_path / "work", scenes=1)
    roadtest = installed(f"git+{repository.as_uri()}", project, CC="false")
    described = project.call(roadtest, "inspect", project.checkpoint(1))
    assert described.status == 0 and "drive-2.0" in described.output

    project.set(eval={"backend": "auto"})
    project.environment["PYTHONPATH"] = str(project.write("hiding/numba.py", "raise ImportError").parent)
    run = project.call(roadtest, "run", "--cores", 1)
    assert run.status != 0 and "pip install numba" in run.output and "install a C compiler" in run.output
