"""The peak memory of an evaluation job, with few maps and with many."""

from collections.abc import Iterator

from benchmarks.figures import Figure
from benchmarks.project import classes_of, configure, run
from benchmarks.workloads import Workload


def measure(work: Workload) -> Iterator[Figure]:
    """All the scenes are one shard. The job that drives it is the run's largest process."""
    for count in (1000, 10_000):
        folder, classes = work.folder / f"memory-{count}", classes_of(work, count)
        configure(folder, classes=classes, checkpoints=str(work.checkpoint), eval={"shard_size": count})
        megabytes = run(folder, "load", cores=1).megabytes
        yield Figure(f"Peak memory, {count:,} maps, `full`", megabytes, "MB", 600, "resident, in one job")
