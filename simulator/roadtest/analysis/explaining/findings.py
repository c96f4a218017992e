"""What an explanation is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from roadtest.analysis.failures import Failures
from roadtest.analysis.names import counted
from roadtest.analysis.significance import ALPHA, holm

MOST_TO_WATCH = 5
# An explanation makes two families of tests: of shifts, and of where failures gather.
FAMILY_ALPHA = ALPHA / 2

Kind = Literal["shift", "cause", "impact", "unpenalised", "habit", "gathering"]


class Example(NamedTuple):
    """An episode to watch, and a class that has its scene."""

    scene: str
    behaviour: str
    episode: int
    agent: int


@dataclass(frozen=True)
class Finding:
    kind: Kind
    sentence: str
    count: int  # of the episodes that it is about; for a shift, of the scenes that moved its way
    examples: tuple[Example, ...]  # each of another scene, the clearest first
    cause: str | None = None
    behaviour: str | None = None
    p_adjusted: float | None = None  # for shifts and gatherings; the others only count what happened

    @property
    def scenes(self) -> list[str]:
        return [example.scene for example in self.examples]


@dataclass(frozen=True)
class Explanation:
    policy: str
    against: str | None
    headline: str
    findings: tuple[Finding, ...]  # in the order of `Kind`, and within a kind the weightiest first
    warnings: tuple[str, ...]


def examples(failures: Failures, episodes: np.ndarray, clearness: np.ndarray) -> tuple[Example, ...]:
    """The clearest of the flagged episodes, one to a scene."""
    rows = np.flatnonzero(episodes)
    rows = rows[np.argsort(-np.nan_to_num(clearness[rows].astype(float)), kind="stable")]
    firsts = np.sort(np.unique(failures.scene[rows], return_index=True)[1])
    chosen = failures.rows.select(Example._fields).take(rows[firsts[:MOST_TO_WATCH]])
    return tuple(Example(**row) for row in chosen.to_pylist())


def unit(failures: Failures) -> str:
    """What a count of episodes is called: most evaluations drive each scene once."""
    return "scene" if len(failures.scene) == len(failures.contents) else "episode"


def out_of(failures: Failures, count: int, total: int) -> str:
    return f"{count:,} of {counted(total, unit(failures))}"


def beyond_chance(p_values: Sequence[float]) -> dict[int, float]:
    """The places of the tests of one family that stand after Holm's correction, and their new p-values."""
    adjusted = holm(np.nan_to_num(np.array(p_values, float), nan=1))
    return {place: p for place, p in enumerate(adjusted.tolist()) if p <= FAMILY_ALPHA}
