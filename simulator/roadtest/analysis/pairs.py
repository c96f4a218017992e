"""Which policies are compared in comparisons.parquet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from roadtest.analysis.names import find_policy, runs
from roadtest.errors import RoadtestError
from roadtest.results.policies import PolicyInfo


def pairs(policies: Sequence[PolicyInfo], reference: str | None) -> Iterator[tuple[str, str, str]]:
    """`old`, `new` and `against` of each comparison."""
    for checkpoints in runs(policies).values():
        for old, new in pairwise(checkpoints):
            yield old.policy, new.policy, "previous"
    # A reference that has not landed must not hold up the tables. The summary at the end of a run reports it.
    with suppress(RoadtestError):
        if reference is not None:
            chosen = find_policy(reference, policies)
            for info in policies:
                if info.kind != "baseline" and info.policy != chosen and not info.condition:
                    yield chosen, info.policy, "reference"
    for info in policies:
        if info.condition:
            yield info.plain, info.policy, "plain"
