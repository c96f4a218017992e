"""The jobs of a run. The main process plans them, and each job, wherever it runs, reads its own."""

from pathlib import Path
from typing import Any

import msgspec

from roadtest.errors import RoadtestError
from roadtest.files import write_whole
from roadtest.pipeline.study import Driver, Study, TrajectoryFile
from roadtest.results.layout import Layout
from roadtest.results.records import load

# Each rule of the workflow that has planned jobs, after those that it needs.
RULES = (
    *("convert", "classify", "gather_classes", "manifest", "read_trajectories", "check_simulator"),
    *("evaluate", "score", "stress", "summarise"),
    *("write_tables", "render", "write_plots", "write_report", "track"),
)
VERDICT, TABLES = "verdict", "tables"  # the two subjects of write_tables


class Job(msgspec.Struct, kw_only=True):
    rule: str
    label: str  # what it does, for people
    seconds: float  # a rough guess, for the progress bar and a cluster's queue
    folder: str = ""  # its output
    inputs: list[str] = []  # other jobs' folders
    megabytes: int = 1000
    scenes: list[int] = []  # their keys
    drivers: list[Driver] = []
    files: list[TrajectoryFile] = []
    shard: str = ""
    # For a job that writes public files: what they are, and the digest of what they are to be.
    subject: str = ""
    key: str = ""
    policies: list[str] = []
    part: tuple[int, int] = (0, 1)  # which of how many


class Plan(msgspec.Struct):
    study: Study
    jobs: list[Job]  # those that come first are more urgent
    current: list[Job] = []  # those of earlier runs whose public files still stand
    verdict_first: bool = False  # the verdict is published before the other tables are
    redraws: bool = False  # videos are drawn again, whatever their stamps say


class _StoredStudy(msgspec.Struct):
    settings: dict[str, Any]


class _StoredPlan(msgspec.Struct):
    study: _StoredStudy


def last_settings_file(results: Path) -> Path:
    """Writes the settings with which a results folder was last evaluated, as a config file."""
    layout = Layout(results)
    try:
        settings = load(layout.plan, _StoredPlan).study.settings
    except (OSError, msgspec.DecodeError):
        raise RoadtestError(f"{results} does not hold its settings. Name them with --configfile.") from None
    write_whole(layout.last_settings, msgspec.json.encode(settings | {"results": str(results)}))
    return layout.last_settings
