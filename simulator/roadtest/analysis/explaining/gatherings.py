"""The kinds of scene in which a policy fails more often than chance would have it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from roadtest.analysis.explaining.counts import clearness, percent
from roadtest.analysis.explaining.findings import Finding, beyond_chance, examples, out_of
from roadtest.analysis.failures import Failures
from roadtest.judging.causes import CAUSES

LEAST_EXCESS = 0.05  # with many scenes, smaller differences of the failure rate are significant too


class _Kind(NamedTuple):
    words: str
    inside: np.ndarray  # (scenes,) bool
    behaviour: str | None = None


def gatherings(failures: Failures, behaviours: Sequence[str]) -> list[Finding]:
    """The most significant first."""
    failing = failures.by_scene(failures.failed)
    kinds = [kind for kind in _kinds(failures, behaviours) if 0 < kind.inside.sum() < len(failing)]
    if not kinds:
        return []
    # With one episode to a scene, these are the scenes that fail.
    bad = failing > failing.mean()
    p_values = [fisher(bad, kind.inside) for kind in kinds]
    findings = []
    for place, p in sorted(beyond_chance(p_values).items(), key=lambda test: p_values[test[0]]):
        inside = kinds[place].inside
        if failing[inside].mean() - failing[~inside].mean() >= LEAST_EXCESS:
            findings.append(_finding(failures, kinds[place], p))
    return findings


def fisher(bad: np.ndarray, inside: np.ndarray) -> float:
    """Fisher's exact test, one-sided: the chance of at least so many bad scenes inside."""
    total, all_bad, drawn = len(bad), int(bad.sum()), int(inside.sum())
    counts = np.arange((bad & inside).sum(), min(all_bad, drawn) + 1)
    ways = _log_choose(all_bad, counts) + _log_choose(total - all_bad, drawn - counts)
    return min(float(np.exp(ways - _log_choose(total, np.array(drawn))).sum()), 1.0)


def _log_choose(n: int, k: np.ndarray) -> np.ndarray:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def _kinds(failures: Failures, behaviours: Sequence[str]) -> Iterator[_Kind]:
    for behaviour in behaviours:
        yield _Kind(f"In {behaviour}", failures.in_class(behaviour), behaviour)
    yield _Kind("Where the straight line is blocked", _mostly(failures, "straight_line_free", 0))
    yield _Kind("Where the human fails too", _mostly(failures, "human_fails", 1))
    yield _Kind("Where the careful driver fails too", _mostly(failures, "avoidable", 0))


def _mostly(failures: Failures, column: str, value: int) -> np.ndarray:
    return failures.by_scene(failures.column(column) == value) > 0.5


def _finding(failures: Failures, kind: _Kind, p: float) -> Finding:
    inside = kind.inside[failures.scene]
    failed, count = inside & failures.failed, int((inside & failures.failed).sum())
    commonest = int(np.bincount(failures.cause[failed]).argmax())
    cause, typical = list(CAUSES)[commonest], failed & (failures.cause == commonest)
    sentence = (
        f"{kind.words} it fails {out_of(failures, count, inside.sum())} ({percent(count / inside.sum())}, "
        f"against {percent(failures.failed[~inside].mean())} elsewhere); "
        f"in {typical.sum():,} it {CAUSES[cause].label}."
    )
    watch = examples(failures, typical, clearness(failures))
    return Finding("gathering", sentence, count, watch, cause, kind.behaviour, p)
