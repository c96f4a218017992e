"""What differs between two policies by more than chance, on the scenes that both drove."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from roadtest.analysis.explaining.counts import FIRST, HABITS, clearness, percent
from roadtest.analysis.explaining.findings import FAMILY_ALPHA, Finding, beyond_chance, examples
from roadtest.analysis.failures import Failures
from roadtest.analysis.names import counted
from roadtest.analysis.significance import paired_p
from roadtest.judging.causes import CAUSES

# With many scenes, changes of habit are significant that nobody would notice.
LEAST_SHARE, LEAST_SPEED = 0.1, 1.0


class _Measure(NamedTuple):
    old: np.ndarray  # a value for each episode
    new: np.ndarray
    sentence: str  # with a place for the new mean, and one for the old
    least: float = 0.0  # a smaller change of the mean is not told
    cause: str | None = None
    figure: Callable[[float], str] = percent

    @property
    def is_failure(self) -> bool:
        return self.new.dtype == bool


class _Shift(NamedTuple):
    measure: _Measure
    before: np.ndarray  # (new scenes,) NaN where there is no pair
    change: np.ndarray

    @property
    def mean(self) -> float:
        return float(np.nanmean(self.change))


def partners(old: Failures, new: Failures) -> np.ndarray:
    """(new scenes,) each one's place among the old policy's, or -1."""
    return pc.index_in(new.contents, old.contents).fill_null(-1).to_numpy()


def shifts(old: Failures, new: Failures) -> list[Finding]:
    """Causes that grew, then habits, then causes that shrank."""
    partner, tested = partners(old, new), []
    for measure in _measures(old, new):
        before = np.where(partner >= 0, old.by_scene(measure.old)[partner], np.nan)
        change = new.by_scene(measure.new) - before
        # A test of so few changes that it cannot be significant would only weaken the others (Tarone).
        if 2 * 0.5 ** np.count_nonzero(np.nan_to_num(change)) <= FAMILY_ALPHA:
            tested.append(_Shift(measure, before, change))
    p_values = [paired_p(shift.change[np.isfinite(shift.change), None])[0] for shift in tested]
    real = [(tested[place], p) for place, p in beyond_chance(p_values).items()]
    real = [(shift, p) for shift, p in real if abs(shift.mean) >= shift.measure.least]
    causes = [(shift, p) for shift, p in real if shift.measure.cause]
    causes.sort(key=lambda test: -abs(test[0].mean))
    # Failures as a whole are worth a line only if no one cause accounts for their shift.
    others = [(shift, p) for shift, p in real if not (causes and shift.measure.is_failure)]
    grew, shrank = ([test for test in causes if (test[0].mean < 0) == fell] for fell in (False, True))
    # A change is best seen where the outcome changed with it.
    broke = new.by_scene(new.failed) - old.by_scene(old.failed)[partner]
    return [_finding(new, shift, p, broke[new.scene]) for shift, p in grew + others + shrank]


def _measures(old: Failures, new: Failures) -> Iterator[_Measure]:
    for index, (cause, entry) in enumerate(CAUSES.items()):
        if cause in old.causes or cause in new.causes:
            sentence = f"It {entry.label} in {{}} of episodes, from {{}}"
            yield _Measure(old.cause == index, new.cause == index, sentence, cause=cause)
    yield _Measure(old.failed, new.failed, "Over all causes it fails {} of episodes, from {}")
    speeds = old.column("peak_speed"), new.column("peak_speed")
    yield _Measure(*speeds, "Its mean peak speed is {} m/s, from {}", LEAST_SPEED, figure="{:.1f}".format)
    for column, habit in HABITS.items():
        sentence = f"It {habit.words} in {{}} of {habit.frames}, from {{}}"
        yield _Measure(old.column(column), new.column(column), sentence, LEAST_SHARE)


def _finding(new: Failures, shift: _Shift, p: float, broke: np.ndarray) -> Finding:
    measure, grew, paired = shift.measure, shift.mean > 0, np.isfinite(shift.change)
    means = (shift.before + shift.change)[paired].mean(), shift.before[paired].mean()
    moved = shift.change if grew else -shift.change
    count = int((moved > 0).sum())
    sentence = measure.sentence.format(*map(measure.figure, means))
    sentence += f" ({'up' if grew else 'down'} in {counted(count, 'scene')})."
    shown, clearest = moved[new.scene] > 0, moved[new.scene] + FIRST * np.abs(broke)
    if measure.is_failure:  # one that went away is best seen where the episode now succeeds
        shown &= measure.new == grew
        clearest = clearness(new) + 2 * FIRST * broke if grew else ~new.failed
    return Finding("shift", sentence, count, examples(new, shown, clearest), measure.cause, p_adjusted=p)
