"""Measure the chosen rows on each workload, and print a table of figures and targets."""

import argparse
import logging
import platform
import re
import tempfile
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path

from rich.console import Console
from rich.table import Table

from benchmarks import conversion, evaluation, long_run, memory, pipeline, report, simulator, stress, video
from benchmarks.figures import Figure
from benchmarks.workloads import Workload, workloads
from benchmarks.yardsticks import y_seconds

ROWS: dict[str, Callable[[Workload], Iterable[Figure]]] = {
    "replay": evaluation.replay,
    "full": evaluation.full,
    "score": evaluation.scoring,
    "stress": stress.measure,
    "conversion": conversion.measure,
    "simulator": simulator.measure,
    "video": video.measure,
    "memory": memory.measure,
    "c": evaluation.c_against_numba,
    "cores": pipeline.two_cores,
    "study": pipeline.study,
    "landing": pipeline.landing,
    "demo": pipeline.demo,
    "long-run": long_run.many_checkpoints,
    "many-scenes": long_run.many_scenes,
    "report": report.measure,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default all")
    parser.add_argument("--scenes", choices=["generated", "real"], help="by default both, with ROADTEST_DATA")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(ROWS)}")

    logging.getLogger("roadtest").setLevel(logging.ERROR)  # some real scenes are excluded, as they should be
    table = Table("Work", "Scenes", "Figure", "Target", "Met", "Measured", box=None)
    with tempfile.TemporaryDirectory(prefix="roadtest-bench-") as folder:
        chosen = [work for work in workloads(Path(folder)) if arguments.scenes in (None, work.name)]
        if not chosen:
            parser.error("set ROADTEST_DATA to the folder that holds scenarios/ and reference/")
        for row in arguments.rows or ROWS:
            for work in chosen:
                Console(stderr=True).print(f"Measuring {row} on {work.name} scenes", style="dim")
                for figure in ROWS[row](work):
                    table.add_row(figure.work, work.name, *figure.cells())
    console = Console(width=150, highlight=False)
    console.print(table)
    console.print(f"\nY = {y_seconds():.2f} s on {_hardware()}")


def _hardware() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    software = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "torch"))
    return f"{model[1] if model else platform.machine()}; Python {platform.python_version()}, {software}"


if __name__ == "__main__":
    main()
