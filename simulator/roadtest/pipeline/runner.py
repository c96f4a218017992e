"""What every job does first: read the plan, open its log, and turn users' errors into one sentence."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from roadtest.errors import RoadtestError
from roadtest.kernels.backend import FALLBACK_NOTICE, use_backend
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.locks import join_running_jobs
from roadtest.pipeline.no_pandas import hide_pandas
from roadtest.pipeline.plan import Plan, Sorted
from roadtest.pipeline.records import read_record

PROGRESS_SECONDS = 15
Item = TypeVar("Item")

log = logging.getLogger("roadtest")


class Job(NamedTuple):
    plan: Plan
    threads: int
    wildcards: list[str]


@contextmanager
def started(*, pandas: bool = False) -> Iterator[Job]:
    """The command line is the plan's path, the log's, the threads, then the rule's wildcards."""
    plan_path, log_path, threads, *wildcards = sys.argv[1:]
    plan = with_known_classes(read_record(Path(plan_path), Plan))
    _open_log(Path(log_path), plan.layout)
    use_backend(plan.settings.eval.backend)
    if not pandas:
        hide_pandas()
    try:
        with join_running_jobs(plan.layout):
            yield Job(plan, int(threads), wildcards)
    except (RoadtestError, OSError) as error:
        log.error("roadtest: %s", error)
        sys.exit(1)
    except Exception:
        log.exception("roadtest met an error that it did not expect.")
        sys.exit(1)


def with_known_classes(plan: Plan) -> Plan:
    """With `classify`, a plan has no classes until its scenes have been sorted."""
    if plan.unsorted and (path := plan.layout.classes(Keys(plan).classes)).exists():
        return plan.with_classes(read_record(path, Sorted))
    return plan


def retry_next_run(layout: Layout, key: str) -> None:
    """The job's outputs stand for this run, but tell of a fault that may pass."""
    layout.retries.mkdir(parents=True, exist_ok=True)
    (layout.retries / key).touch()


def with_progress(items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    last = time.monotonic()
    for count, item in enumerate(items):
        if time.monotonic() - last >= PROGRESS_SECONDS:
            last = time.monotonic()
            log.warning("%s: %s of %s done", label, f"{count:,}", f"{total:,}")
        yield item


def _open_log(path: Path, layout: Layout) -> None:
    """The log gets everything, and the terminal gets warnings."""

    def is_news(record: logging.LogRecord) -> bool:
        if record.msg == FALLBACK_NOTICE:  # every job finds this out, and the first says it
            try:
                layout.done("fallback-notice").touch(exist_ok=False)
            except FileExistsError:
                return False
        return True

    terminal = logging.StreamHandler()
    terminal.setLevel(logging.WARNING)
    terminal.addFilter(is_news)
    log.addHandler(terminal)
    log.addHandler(logging.FileHandler(path, "w", encoding="utf-8", errors="backslashreplace"))
    log.setLevel(logging.INFO)
    log.propagate = False
