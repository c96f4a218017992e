"""`roadtest watch`: run the pipeline again whenever something that it reads has changed.

Only the Snakefile knows what a command line and its config files mean, so each run reports what to watch.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from roadtest.pipeline.find_checkpoints import matches
from roadtest.pipeline.hashing import digest
from roadtest.pipeline.launch import run_snakemake
from roadtest.pipeline.planning import Planner
from roadtest.pipeline.records import read_record, write_record
from roadtest.policies.names import TRAINER_STATE

_REPORT, _BATCH = "ROADTEST_WATCH_REPORT", "ROADTEST_WATCH_BATCH"
RETRY_SECONDS = 600  # after a failed run, even if nothing changes


class Watched(msgspec.Struct):
    directory: str
    checkpoints: list[str]  # patterns
    places: list[str]  # files and folders
    seen: str = ""  # their state when the run was planned
    waiting: int = 0  # checkpoints that the run left for the next

    def state(self) -> str:
        patterns = [str(Path(self.directory, Path(pattern).expanduser())) for pattern in self.checkpoints]
        paths = [path for pattern in patterns for path in matches(pattern) if path.name != TRAINER_STATE]
        for place in self.places:
            path = Path(self.directory, Path(place).expanduser())
            paths += sorted(path.glob("*")) if path.is_dir() else [path]
        states = []
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                states.append((os.fsencode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return digest(states)


def watch(
    arguments: Sequence[str], interval: float, batch: int, idle_exit: float | None, say: Callable[[str], None]
) -> int:
    """Returns the last run's exit status, once nothing has changed for `idle_exit` seconds."""
    watched: Watched | None = None
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "watched.json")
        while True:
            backlog = watched and (watched.seen, watched.waiting)
            status = run_snakemake(arguments, {_REPORT: str(report), _BATCH: str(batch)})
            if report.exists():
                watched = read_record(report, Watched)
                report.unlink()
            elif watched:  # the settings were edited into an error; wait for the next edit
                watched.seen = watched.state()
            else:
                return status
            # A target such as `maps` evaluates nothing, and so never shortens the backlog.
            if watched.waiting and not status and backlog != (watched.seen, watched.waiting):
                continue
            say("Watching for new checkpoints. Stop with Ctrl-C.")
            began = time.monotonic()
            while watched.state() == watched.seen:
                idle = time.monotonic() - began
                if idle_exit is not None and idle >= idle_exit:
                    return status
                if status and idle >= RETRY_SECONDS:
                    break
                time.sleep(interval)


def batch_size() -> int | None:
    """In the Snakefile: how many new checkpoints a watching command wants in one run."""
    return int(os.environ[_BATCH]) if _BATCH in os.environ else None


@contextmanager
def reporting(planner: Planner, config_files: Sequence[Path]) -> Iterator[None]:
    """In the Snakefile, around planning. The state is taken first, so that no change can slip between."""
    if _REPORT not in os.environ:
        yield
        return
    settings = planner.settings
    files = [settings.behaviours_ini, settings.drive_ini, settings.classify, settings.class_overrides]
    places = [*map(str, config_files), *(entry.scenes for entry in planner.classes), *filter(None, files)]
    watched = Watched(str(Path.cwd()), [entry.path for entry in planner.checkpoint_entries], places)
    watched.seen = watched.state()
    yield
    watched.waiting = planner.waiting
    write_record(Path(os.environ[_REPORT]), watched)
