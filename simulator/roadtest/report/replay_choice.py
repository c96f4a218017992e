"""Which drives get a replay. There is room for a set number, so the most telling come first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np

from roadtest.report.changes import Comparisons
from roadtest.report.outcomes import FLAGS, Outcomes, SceneRows

Pick = tuple[str, int]  # a policy and a scene row


def by_interest(
    newest: Sequence[str],
    others: Sequence[str],
    outcomes: Mapping[str, Outcomes],
    comparisons: Comparisons,
    scenes: SceneRows,
) -> Iterator[Pick]:
    """The drives of today's scenes, most telling first. Some come twice. `others` are newest first."""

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

    yield from _in_turn(queue for policy in newest for queue in changed(policy))
    yield from _in_turn(queue for policy in newest for queue in flagged(policy, "failed"))
    for policy in others:
        yield from _in_turn(changed(policy))
    yield from _in_turn(queue for policy in newest for queue in flagged(policy, "scored"))
    for flag in ("failed", "scored"):
        for policy in others:
            yield from _in_turn(flagged(policy, flag))


def _in_turn(queues: Iterable[list[Pick]]) -> Iterator[Pick]:
    """One from each queue, round after round, so that no run or class crowds out the rest."""
    return filter(None, chain.from_iterable(zip_longest(*queues)))
