"""What each rule does. A job reads the run's plan, fills its own folder, and writes its record last."""

import atexit
import gc
import logging
import os
import resource
import sys
import time
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from roadtest.errors import RoadtestError
from roadtest.kernels.backend import FALLBACK_NOTICE, has_c, use_backend
from roadtest.pipeline.messages import say, tell
from roadtest.pipeline.plan import Job, Plan
from roadtest.results.layout import Layout
from roadtest.results.locks import join_running_jobs
from roadtest.results.records import Publication, load

Item = TypeVar("Item")

log = logging.getLogger("roadtest")

# A short job would spend a third of its time collecting garbage among the libraries that it imports.
gc.set_threshold(500_000)
atexit.register(gc.freeze)


@dataclass(frozen=True)
class Work:
    """A job, with the files that Snakemake gave it."""

    plan: Plan
    job: Job
    inputs: list[Path]
    output: Path
    threads: int = 1

    @property
    def layout(self) -> Layout:
        return self.plan.study.layout

    def inputs_from(self, rule: str) -> list[Path]:
        return [folder for folder in self.inputs if folder.parent.name == rule]

    @contextmanager
    def publishing(self) -> Iterator[Publication]:
        publication = Publication(self.layout, self.output, self.job.subject, self.job.key)
        yield publication
        publication.finish()

    def with_progress(self, items: Collection[Item]) -> Iterator[Item]:
        last = time.monotonic()
        for count, item in enumerate(items):
            if time.monotonic() - last >= 1:
                last = time.monotonic()
                tell("progress", job=self.output.name, done=count / len(items))
            yield item


@contextmanager
def started(snakemake: Any) -> Iterator[Work]:
    """Open the job's log, and turn the user's errors into one sentence."""
    plan, output = load(Path(snakemake.params.plan), Plan), Path(snakemake.output[0])
    unplanned = Job(rule=snakemake.rule, label="", seconds=0)
    job = next((job for job in plan.jobs if Path(job.folder) == output), unplanned)
    backend = plan.study.settings.eval.backend
    # numba takes longer to start than the few kernels of the other rules take to run.
    use_backend(
        "c" if backend == "auto" and job.rule not in ("evaluate", "score", "stress") and has_c() else backend
    )
    try:
        _open_log(Path(snakemake.log[0]), plan.study.layout)
        log.info(job.label)
        with join_running_jobs(plan.study.layout):
            yield Work(plan, job, [Path(path) for path in snakemake.input], output, snakemake.threads)
        usage = resource.getrusage(resource.RUSAGE_SELF)
        seconds = sum(os.times()[:4])  # with its children, such as a user's simulator
        log.info("Took %.1f s of processor time, and %d MB.", seconds, usage.ru_maxrss / 1000)
    except KeyboardInterrupt:
        sys.exit(130)
    except (RoadtestError, OSError) as error:
        log.error("roadtest: %s", error)
        sys.exit(1)
    except Exception:
        log.error("roadtest met an error that it did not expect.\n%s", traceback.format_exc())
        sys.exit(1)


class _Terminal(logging.Handler):
    def __init__(self, layout: Layout) -> None:
        super().__init__(logging.WARNING)
        self._layout = layout

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(FileExistsError):
            if record.msg == FALLBACK_NOTICE:  # every job finds this out, and the first says it
                self._layout.flag("said-fallback").touch(exist_ok=False)
            say(record.getMessage())


def _open_log(path: Path, layout: Layout) -> None:
    """The log gets everything, and the terminal gets warnings."""
    log.setLevel(logging.INFO)
    log.propagate, logging.raiseExceptions = False, False  # a full disk is reported by the write that matters
    log.addHandler(_Terminal(layout))
    log.addHandler(logging.FileHandler(path, "w", encoding="utf-8", errors="backslashreplace"))
