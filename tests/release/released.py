"""The first release's working directory, and the command as a user runs it."""

import subprocess
import sys
import tarfile
from pathlib import Path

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
    """What a command that must succeed prints."""
    command = [sys.executable, "-m", "roadtest", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
