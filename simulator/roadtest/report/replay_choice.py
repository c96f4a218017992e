"""Which episodes get a replay. There is room for a set number, so the most telling come first."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np

from roadtest.report.changes import Comparisons
from roadtest.report.outcomes import FLAGS, Outcomes, SceneRows

Pick = tuple[str, int]  # a policy and a scene row
Examples = list[list[tuple[int, int]]]  # for each finding, the scene rows and episodes that it names
Item = TypeVar("Item")


class Standing(NamedTuple):
    """The policies, by how likely a reader is to look at them."""

    newest: list[str]  # each run's last checkpoint and each policy outside a run, or else the baselines
    bests: list[str]  # each run's best, if that is an earlier one
    variants: list[str]  # of either, under conditions
    others: list[str]  # the latest first


def by_interest(
    policies: Standing,
    outcomes: Mapping[str, Outcomes],
    comparisons: Comparisons,
    examples: Callable[[str], Examples],
    scenes: SceneRows,
) -> Iterator[Pick]:
    """Today's scenes, most telling first. Some come twice."""
    newest, bests, variants, others = policies

    def queues(policy: str, rows: Iterable[int]) -> list[list[Pick]]:
        """The rows of each class, lowest score first."""
        outcome, classes = outcomes[policy], defaultdict(list)
        wanted = np.fromiter(rows, int)
        wanted = wanted[outcome.flags[wanted] & FLAGS["outdated"] == 0]
        for row in wanted[np.argsort(outcome.score[wanted], kind="stable")].tolist():
            classes[scenes.behaviours[row]].append((policy, row))
        return list(classes.values())

    def changed(policy: str) -> list[list[Pick]]:
        lists = [rows for each in comparisons.get(policy, ()) for rows in (each.broken, each.fixed)]
        return [queue for rows in lists for queue in queues(policy, rows)]

    def flagged(policy: str, flag: str) -> list[list[Pick]]:
        return queues(policy, np.flatnonzero(outcomes[policy].flags & FLAGS[flag]))

    def named(policy: str) -> list[list[Pick]]:
        return [[(policy, row) for row, _ in own] for own in examples(policy)]

    def each(policies: Sequence[str], queues_of: Callable[[str], list[list[Pick]]]) -> Iterator[Pick]:
        return in_turn(in_turn(queues_of(policy)) for policy in policies)

    # What the page's answers link to.
    yield from in_turn([each(newest, changed), each(newest + bests, named), each(variants, changed)])
    yield from each(newest, partial(flagged, flag="failed"))
    yield from each(variants, named)
    for policy in bests + others:
        yield from in_turn([in_turn(changed(policy)), in_turn(named(policy))])
    yield from each(newest, partial(flagged, flag="scored"))
    for flag in ("failed", "scored"):
        for policy in bests + variants + others:
            yield from in_turn(flagged(policy, flag))


def in_turn(queues: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """One from each queue, round after round, so that no run or class crowds out the rest."""
    return filter(None, chain.from_iterable(zip_longest(*queues)))
