"""What a row reports, and how it is timed."""

import resource
from collections.abc import Callable
from dataclasses import dataclass

REPEATS = 3


@dataclass(frozen=True)
class Figure:
    work: str
    value: float
    unit: str
    target: float
    measured: str  # the same in absolute terms
    at_least: bool = False  # the target is a floor, not a ceiling

    def cells(self) -> tuple[str, str, str, str]:
        met = self.value >= self.target if self.at_least else self.value <= self.target
        target = f"{'≥' if self.at_least else '≤'} {self.target:g} {self.unit}"
        return f"{self.value:.3g} {self.unit}", target, "yes" if met else "NO", self.measured


def processor_seconds() -> float:
    """Of all threads, and of the child processes that have ended: the time that one core would take."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def least_seconds(
    work: Callable[[], object], repeats: int = REPEATS, clock: Callable[[], float] = processor_seconds
) -> float:
    """The quickest of several runs, which leaves out compiling and cold caches."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)
