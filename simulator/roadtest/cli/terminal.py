"""What a run shows: what it found, one progress bar, then the verdict. Snakemake's lines are held back."""

import os
import select
import subprocess
import sys
import time
from collections import deque
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec

from roadtest.pipeline.messages import MARK, STOPPED, print_places, print_verdict
from roadtest.results.layout import RECORD

LOOK_SECONDS, PLAIN_LINE_SECONDS = 0.25, 15
LINES_OF_A_FAILURE = 30


@dataclass
class _Job:
    folder: Path
    label: str
    seconds: float
    subject: str
    done: float = 0.0


class Terminal:
    def __init__(self, verbose: bool, with_verdict: bool = True) -> None:
        self.status, self.stopped_by = 1, 0
        self.watched: dict[str, str] = {}  # the state of each place that the run read
        self.discovered: dict[str, Any] = {}
        self._verbose, self._jobs = verbose, dict[str, _Job]()
        self._held, self._said = deque[str](maxlen=2000), set[str]()
        self.results: Path | None = None
        self._current = False  # the tables are
        self._with_verdict, self._gave_verdict = with_verdict, False
        self._began = self._last_line = 0.0
        self._bar: Any = None

    def follow(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stderr
        stream, rest, looked = child.stderr.fileno(), b"", 0.0
        try:
            while True:
                if select.select([stream], [], [], LOOK_SECONDS)[0]:
                    if not (chunk := os.read(stream, 2**16)):
                        break
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        self._take(line.decode(errors="replace"))
                elif child.poll() is not None:  # a job that it left behind may hold the stream open
                    break
                if self._began and time.monotonic() - looked >= LOOK_SECONDS:
                    self._show_progress()
                    looked = time.monotonic()
        finally:
            self._close_bar()
        self.status = child.wait()
        self._conclude()

    def _take(self, line: str) -> None:
        if not line.startswith(MARK):
            if self._verbose and line:
                print(line, file=sys.stderr, flush=True)
            elif line:
                self._held.append(line)
            return
        match msgspec.json.decode(line.removeprefix(MARK)):
            case "say", {"text": text}:
                self._say(text)
            case "watch", {"place": place, "state": state}:
                self.watched.setdefault(os.fsdecode(bytes.fromhex(place)), state)
            case "discovered", discovered:
                self.discovered = discovered
            case "tables", {"results": results, "current": current}:
                self.results, self._current = Path(os.fsdecode(bytes.fromhex(results))), current
            case "job", {"folder": folder, "label": label, "seconds": seconds, "subject": subject}:
                assert self.results
                self._jobs[Path(folder).name] = _Job(self.results / folder, label, seconds, subject)
            case "started", _:
                self._began = self._last_line = time.monotonic()
            case "progress", {"job": name, "done": done} if name in self._jobs:
                self._jobs[name].done = done

    def _say(self, text: str) -> None:
        if text not in self._said:  # several jobs may meet one fault
            self._said.add(text)
            print(text, file=sys.stderr, flush=True)

    def _show_progress(self) -> None:
        """A job's record tells that it is done, also from another machine."""
        for job in self._jobs.values():
            if job.done < 1 and (job.folder / RECORD).exists():
                job.done = 1
                if job.subject == "verdict" and any(
                    other.subject == "tables" for other in self._jobs.values()
                ):
                    self._close_bar()
                    self._print_verdict()
        waiting = [job for job in self._jobs.values() if job.done < 1]
        if self._verbose or not waiting:
            return
        share = sum(job.done * job.seconds for job in self._jobs.values()) / sum(
            job.seconds for job in self._jobs.values()
        )
        elapsed, label = time.monotonic() - self._began, max(waiting, key=lambda job: job.done > 0).label
        left = (
            f"{timedelta(seconds=round(elapsed * (1 - share) / share))} left" if share > 0.02 else "starting"
        )
        if sys.stderr.isatty():
            self._open_bar().update(0, completed=share, description=label, left=left)
        elif time.monotonic() - self._last_line >= PLAIN_LINE_SECONDS:
            self._last_line = time.monotonic()
            print(f"{share:.0%} done, {left}. {label}", file=sys.stderr, flush=True)

    def _open_bar(self) -> Any:
        if not self._bar:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
            from rich.table import Column

            label = TextColumn("{task.description}", markup=False, table_column=Column(ratio=1, no_wrap=True))
            columns = BarColumn(30), TaskProgressColumn(), TextColumn("{task.fields[left]}"), label
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, expand=True, refresh_per_second=4
            )
            self._bar.add_task("", total=1, left="")
            self._bar.start()
        return self._bar

    def _close_bar(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def _conclude(self) -> None:
        if self.stopped_by:
            self._say(STOPPED)
            return
        explained = any(text.startswith("roadtest") for text in self._said)
        idle = [line for line in self._held if line.startswith("Nothing to be done")]
        if idle or self._began:
            if self.status and not explained:
                print(*list(self._held)[-LINES_OF_A_FAILURE:], sep="\n", file=sys.stderr)
            if idle and self._with_verdict:
                self._say("Nothing to be done.")
            if self._current and self.results and self._with_verdict:
                self._print_verdict()
                print_places(self.results)
        elif self._held and not explained:  # such as the answer to --list-rules, or a mistyped option
            print(*self._held, sep="\n", file=sys.stderr)

    def _print_verdict(self) -> None:
        if self.results and self._with_verdict and not self._gave_verdict:
            self._gave_verdict = True
            print_verdict(self.results)
