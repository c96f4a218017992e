"""Findings that count what one policy did, and so need no test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadtest.analysis.explaining.findings import Finding, examples, out_of, unit
from roadtest.analysis.failures import Failures
from roadtest.analysis.names import counted
from roadtest.judging.causes import CAUSES

FASTER, SLOWER = 1.25, 0.8  # times the human's peak speed
FIRST = 1000  # added to an example's clearness, it outweighs any speed


class Habit(NamedTuple):
    words: str
    frames: str  # those that it is a share of
    notable: float  # from this share


HABITS = {
    "freezing_share": Habit("stands still", "the frames in which the human moves", 0.25),
    "full_throttle_share": Habit("is at full throttle", "its frames", 0.5),
    "full_brake_share": Habit("brakes fully", "its frames", 0.5),
    "full_lock_share": Habit("steers at full lock", "its frames", 0.25),
    "same_action_share": Habit("holds one action", "its frames", 0.7),
}


def causes(failures: Failures) -> Iterator[Finding]:
    for cause, episodes in failures.causes.items():
        count = int(episodes.sum())
        sentence = (
            f"It {CAUSES[cause].label} in {counted(count, unit(failures))} "
            f"({percent(count / failures.failed.sum())} of failures)."
        )
        yield Finding("cause", sentence, count, examples(failures, episodes, clearness(failures)), cause)


def clearness(failures: Failures) -> np.ndarray:
    """A cause is best seen where the human succeeds: a crash where it is hard, and any other without one."""
    speed = np.nan_to_num(failures.column("impact_speed"))
    return np.where(_crashed_first(failures), speed, -speed) - FIRST * (failures.column("human_fails") == 1)


def _crashed_first(failures: Failures) -> np.ndarray:
    return failures.failed & np.array([cause.kind == "crash" for cause in CAUSES.values()])[failures.cause]


def crashes(failures: Failures) -> Iterator[Finding]:
    speed = failures.column("impact_speed")
    crashed, on_road = np.isfinite(speed), _crashed_first(failures)
    if count := int(crashed.sum()):
        median, most = np.median(speed[crashed]), speed[crashed].max()
        figures = f"a median {median:.1f} m/s, and up to {most:.1f}" if count > 1 else f"{most:.1f} m/s"
        later = int((crashed & ~on_road).sum())
        sentence = f"Its {counted(count, 'crash', 'crashes')} closed at {figures}"
        sentence += f"; {later:,} came after it left the road." if later else "."
        yield Finding("impact", sentence, count, examples(failures, crashed, speed + FIRST * on_road))
    penalised = failures.column("collision_penalised")
    if count := int((free := penalised == 0).sum()):
        grazes = int((free & (failures.column("collided_shrunk") == 0)).sum())
        sentence = f"{count:,} of its {counted(int(np.isfinite(penalised).sum()), 'crash', 'crashes')} "
        sentence += "cost no collision penalty"
        if grazes:
            sentence += f"{':' if grazes == count else f'; in {grazes:,},'} boxes shrunk to 70% do not touch"
        sentence += "."
        yield Finding("unpenalised", sentence, count, examples(failures, free, speed + FIRST * on_road))


def habits(failures: Failures) -> Iterator[Finding]:
    yield from _speed(failures)
    for column, habit in HABITS.items():
        shares = failures.column(column)
        known = np.isfinite(shares)
        if known.any() and (share := np.nanmean(failures.by_scene(shares))) >= habit.notable:
            shown = shares >= habit.notable
            count = int(shown.sum())
            sentence = (
                f"It {habit.words} in {percent(share)} of {habit.frames} "
                f"({percent(habit.notable)} or more in {out_of(failures, count, known.sum())})."
            )
            watch = examples(failures, shown, shares + FIRST * failures.failed)
            yield Finding("habit", sentence, count, watch)


def _speed(failures: Failures) -> Iterator[Finding]:
    ratio = failures.column("peak_speed_ratio")
    if not (known := np.isfinite(ratio)).any() or SLOWER < (median := np.median(ratio[known])) < FASTER:
        return
    shown, word = (ratio > 1, "higher") if median > 1 else (ratio < 1, "lower")
    count = int(shown.sum())
    sentence = (
        f"Its peak speed is a median {median:.1f} times the human's "
        f"({word} in {out_of(failures, count, known.sum())})."
    )
    # By the difference, as the ratio is largest where the human hardly moves.
    apart = np.abs(failures.column("peak_speed") - failures.column("human_peak_speed"))
    yield Finding("habit", sentence, count, examples(failures, shown, apart + FIRST * failures.failed))


def percent(share: float) -> str:
    """Neither 0% nor 100% unless it is exact."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"
