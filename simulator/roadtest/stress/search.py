"""The search in one scene. docs/stress.md describes it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from roadtest.engine.streams import stream_key
from roadtest.scenes.scene import Scene
from roadtest.stress import plausible
from roadtest.stress.candidates import candidates
from roadtest.stress.changes import Change
from roadtest.stress.confirming import Examiner, Failures
from roadtest.stress.finds import Find
from roadtest.stress.trials import Tester, Trial

ROUND = 40  # changes that are driven together
CONFIRMED_AT_ONCE = 6
EPISODES_TO_CONFIRM = 3
# Metres of room that each further level of one change counts for, so that none takes the whole budget.
CROWDING = 0.1


def smallest_break(tester: Tester, plain: Trial, budget: int, repairs: bool) -> Find | None:
    """The smallest change that was found to count.

    `budget` is in episodes. Beyond it, only the lower levels of the change that was found are still tried.
    """
    examiner, untried = Examiner(tester, plain, repairs), _by_promise(plain, tester.options.seed)
    failures: Failures = {}
    best: tuple[Change, Trial] | None = None
    while (untried and budget > 0) or failures:
        size = max(min(ROUND, budget), 0)
        batch, untried = untried[:size], untried[size:]
        failures |= _failures(tester, plain.scene, batch)
        chosen = _lowest_of_each_first(failures)[:CONFIRMED_AT_ONCE]
        confirmed = examiner.confirmed({change: failures.pop(change) for change in chosen})
        budget -= len(batch) + EPISODES_TO_CONFIRM * len(chosen)
        if confirmed:
            best = min(confirmed.items(), key=lambda find: find[0].level)
            untried = [change for change in untried if change.level < best[0].level]
            failures = {change: trial for change, trial in failures.items() if change.level < best[0].level}
            lower = [change for change in untried if _is_level_of(change, best[0])]
            untried = [change for change in untried if change not in lower]
            failures |= _failures(tester, plain.scene, lower)
            budget -= len(lower)
        if budget <= 0:
            failures = {
                change: failures[change] for change in failures if best and _is_level_of(change, best[0])
            }
    return best and Find.of(examiner, *best)


def _by_promise(plain: Trial, seed: int) -> list[Change]:
    """Those first that come nearest to the policy's plain trajectory; chance decides among equals."""
    rooms = candidates(plain)
    chance = np.random.default_rng(stream_key(seed, plain.scene.name)).random(len(rooms))
    before, costs = Counter[Change](), {}
    for room, _, change in sorted(zip(rooms.values(), chance.tolist(), rooms, strict=True)):
        costs[change] = room + CROWDING * before[change.at(0)]
        before[change.at(0)] += 1
    return sorted(costs, key=costs.__getitem__)


def _failures(tester: Tester, scene: Scene, changes: Iterable[Change]) -> Failures:
    scenes = {}
    for change in changes:
        changed = change.applied_to(scene)
        overlaps = plausible.new_overlaps(scene, changed, {change.agent} - {scene.sdc})
        if all(plausible.is_behind_human(changed, *overlap) for overlap in overlaps):
            scenes[change] = changed
    return {change: trial for change, trial in tester.drive(scenes).items() if trial.fault_frame is not None}


def _lowest_of_each_first(changes: Iterable[Change]) -> list[Change]:
    """Where one level is unavoidable its neighbours often are too, so other changes get a turn."""
    before, turns = Counter[Change](), {}
    for change in sorted(changes, key=lambda change: change.level):
        turns[change] = before[change.at(0)]
        before[change.at(0)] += 1
    return sorted(turns, key=turns.__getitem__)


def _is_level_of(change: Change, other: Change) -> bool:
    return change.at(0) == other.at(0)
