"""Floors and ceilings for the gate, such as `success>=0.8` or `left_turn:collided<=5%`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from roadtest.analysis.names import require
from roadtest.analysis.settings import ALL
from roadtest.errors import RoadtestError
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

ROUNDING = 1e-9  # a mean this near its limit is on it
_REQUIREMENT = re.compile(
    r"""(?: (?P<behaviour>.+?) \s*:\s* )?
        (?P<metric>[^<>=:]+?) \s*
        (?P<operator>[<>]=?) \s*
        (?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?) \s*
        (?P<percent>%?)""",
    re.VERBOSE,
)
_OTHER_SPELLINGS = {"≥": ">=", "≤": "<=", "=>": ">=", "=<": "<="}


@dataclass(frozen=True)
class Requirement:
    behaviour: str
    metric: str
    operator: str  # >=, >, <= or <
    limit: float

    def __str__(self) -> str:
        where = "" if self.behaviour == ALL else f"{self.behaviour}:"
        return f"{where}{self.metric}{self.operator}{self.limit:.12g}"

    def holds_for(self, value: float) -> bool:
        if abs(value - self.limit) <= ROUNDING:
            return self.operator.endswith("=")
        return (value > self.limit) == self.operator.startswith(">")


@dataclass(frozen=True)
class Check:
    """A requirement, and the figures of summary.parquet that it was held against."""

    requirement: Requirement
    n: int
    mean: float
    ci_low: float | None  # None for a group
    ci_high: float | None

    @property
    def met(self) -> bool:
        return self.requirement.holds_for(self.mean)


def check_requirement(text: str, results: Reader, policies: Sequence[PolicyInfo]) -> Check:
    """Of one policy, or of the mean of a group's seeds. What cannot be checked is an error."""
    requirement = _parsed(text, results)
    wanted = [
        ("policy", "in", [info.policy for info in policies]),
        ("behaviour", "=", requirement.behaviour),
        ("metric", "=", requirement.metric),
    ]
    rows = results.table("summary", filters=wanted).to_pylist()
    measured = {row["policy"] for row in rows if row["mean"] is not None}
    for info in policies:
        if info.policy not in measured:
            raise RoadtestError(f"{requirement} cannot be checked: {info.policy} has no value for it.")
    low, high = (rows[0]["ci_low"], rows[0]["ci_high"]) if len(rows) == 1 else (None, None)
    return Check(requirement, min(row["n"] for row in rows), fmean(row["mean"] for row in rows), low, high)


def _parsed(text: str, results: Reader) -> Requirement:
    spelt = text.strip().strip("\"'“”")  # quotes that no shell has taken off
    for other, usual in _OTHER_SPELLINGS.items():
        spelt = spelt.replace(other, usual)
    if not re.search("[<>=]", spelt) or spelt.endswith("="):
        raise RoadtestError(
            f'--require {text} has no limit. Put it in quotes, as in --require "success>=0.8": '
            "without them a shell takes > for a redirection, and writes a file with a name like =0.8."
        )
    if not (match := _REQUIREMENT.fullmatch(spelt)):
        raise RoadtestError(
            f'Cannot read --require "{text}". Give each requirement its own --require, '
            'as in "success>=0.8" or "left_turn:collided<=5%".'
        )
    behaviour = require("class", match["behaviour"] or ALL, [*results.behaviours, ALL])
    metric = require("metric", match["metric"], results.metrics)
    limit, about = float(match["number"]) / (100 if match["percent"] else 1), results.metrics[metric]
    if match["percent"] and about.unit:
        raise RoadtestError(f"In {text}, {metric} is in {about.unit}, and not a share. Leave out the %.")
    # Otherwise collided<=5, meant as a percentage, would always hold.
    if about.bounded and not 0 <= limit <= 1:
        share = limit if 1 < limit <= 100 else 5
        advice = f"For a percentage, write {share:g}% or {share / 100:g}."
        raise RoadtestError(f"In {text}, {metric} lies between 0 and 1. {advice}")
    return Requirement(behaviour, metric, match["operator"], limit)
