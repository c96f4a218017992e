"""The first release's working directory, and the command as a user runs it."""

import contextlib
import subprocess
import sys
import tarfile
from pathlib import Path

from typer.testing import CliRunner

from roadtest.cli import app
from roadtest.kernels import using_backend

HERE = Path(__file__).parent
MADE_IN = "/tmp/study"
DELETED, KEPT, LATEST = (f"run/model_{step:06}" for step in (1, 2, 3))
POLICIES = ["log_replay", DELETED, KEPT, LATEST]


def unpack(folder):
    with tarfile.open(HERE / "version_1.tar.xz") as archive:
        # Python has had this filter since 3.11.4, and warns without it from 3.12.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder


def roadtest(folder, *arguments):
    """What a command that must succeed prints. Only `run`, which starts Snakemake, needs a process."""
    if arguments[0] != "run" or "--help" in arguments:
        with contextlib.chdir(folder), using_backend(None):
            result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output
    command = [sys.executable, "-m", "roadtest", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
