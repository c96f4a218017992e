"""From JSON files to .bin maps, against Python's own parser."""

import itertools
import json
from collections.abc import Iterator

from benchmarks.figures import Figure, least_seconds
from benchmarks.workloads import Workload
from roadtest import Scene
from roadtest.scenes.folders import map_name

REPEATS = 10


def measure(work: Workload) -> Iterator[Figure]:
    names = map(map_name, itertools.count())  # overwriting a file would make some file systems flush it

    def convert() -> None:
        for path in work.five:
            Scene.load(path).save(work.folder / "converted" / next(names))

    def parse() -> None:
        for path in work.five:
            with path.open(encoding="utf-8") as file:
                json.load(file)

    seconds, yardstick = least_seconds(convert, REPEATS), least_seconds(parse, REPEATS)
    yield Figure("Conversion", seconds / yardstick, "× json.load", 0.55, f"{5 / seconds:,.0f} scenes/s")
