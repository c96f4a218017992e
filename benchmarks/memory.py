"""The peak memory of an evaluation job, with few maps and with many."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figures import Figure
from benchmarks.workloads import Workload
from roadtest.policies.checkpoints import read_weights


def measure(work: Workload) -> Iterator[Figure]:
    # As in the pipeline, another process reads the checkpoint, so the job never imports torch.
    weights = work.folder / "weights.npz"
    np.savez(weights, allow_pickle=False, **read_weights(work.checkpoint, work.checkpoint.read_bytes()))
    for count in (1000, 10_000):
        command = [
            sys.executable,
            "-m",
            "benchmarks.memory_job",
            *map(str, (weights, work.mixed_maps(), count)),
        ]
        megabytes = float(subprocess.check_output(command, cwd=Path(__file__).parents[1]))
        yield Figure(f"Peak memory, {count:,} maps, `full`", megabytes, "MB", 600, "resident, in one job")
