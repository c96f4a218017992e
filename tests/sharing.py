"""Costly files that all of xdist's workers share."""

import fcntl
import os


def made_once(tmp_path_factory, name, make):
    """The folder that `make(folder)` fills. The first worker to ask does so, and the others wait."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".done").exists():
            make(folder)
            folder.with_suffix(".done").touch()
    return folder
