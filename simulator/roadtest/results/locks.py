"""One run at a time in a results folder. Unlike Snakemake's own locks, these go when their process dies."""

import fcntl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from roadtest.errors import RoadtestError
from roadtest.results.layout import Layout


class ResultsInUse(RoadtestError):
    pass


def claim_results(layout: Layout, say: Callable[[str], None]) -> IO[str]:
    """The claim lasts for as long as the returned file stays open."""
    layout.work.mkdir(parents=True, exist_ok=True)
    claim = layout.flag("run.lock").open("a+")
    if not _lock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB):
        claim.close()
        raise ResultsInUse(f"Another evaluation is running in {layout.results}. Wait for it, or stop it.")
    with layout.flag("jobs.lock").open("a+") as jobs:
        if not _lock(jobs, fcntl.LOCK_EX | fcntl.LOCK_NB):
            say("Waiting for the jobs that a killed evaluation left behind.")
            _lock(jobs, fcntl.LOCK_EX)
    return claim


@contextmanager
def join_running_jobs(layout: Layout) -> Iterator[None]:
    with layout.flag("jobs.lock").open("a+") as jobs:
        _lock(jobs, fcntl.LOCK_SH)
        yield


def _lock(file: IO[str], operation: int) -> bool:
    try:
        fcntl.flock(file, operation)
    except BlockingIOError:
        return False
    except OSError:  # some cluster file systems have no locks
        pass
    return True
