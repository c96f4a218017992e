"""The jobs of a run. The main process plans them, and each job, wherever it runs, reads its own."""

import msgspec

from roadtest.pipeline.study import Driver, Study, TrajectoryFile

# Each rule of the workflow that has planned jobs, after those that it needs.
RULES = (
    *("convert", "classify", "gather_classes", "manifest", "read_trajectories", "check_simulator"),
    *("evaluate", "score", "summarise", "write_tables", "render", "write_plots", "write_report", "track"),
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
