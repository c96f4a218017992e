"""What `roadtest stress` prints, and its lines in the verdict and the report."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from rich.text import Text

from roadtest.analysis.intervals import wilson
from roadtest.analysis.margins import compare_margins, stress_rows
from roadtest.analysis.names import counted, listed
from roadtest.judging.causes import CAUSES
from roadtest.report.printing import Lines, Row
from roadtest.results.reader import Reader
from roadtest.stress.changes import LEVELS, LIMITS

MOST_SHOWN, MOST_IN_VERDICT = 10, 3
KINDS = {
    "lead_brakes": "a leader braking",
    "earlier": "someone earlier",
    "later": "someone later",
    "start_left": "a shifted start",
    "start_right": "a shifted start",
}
RESOLUTION = (
    f"A margin is a share of {LIMITS['lead_brakes']:g} m/s², {LIMITS['later']:g} s or "
    f"{LIMITS['start_left']:g} m, tried every {1 / LEVELS:g}. "
    "No smaller size of that change breaks the scene.\nOther changes were sampled, the likeliest first."
)


def breaks_lines(results: Reader, policy: str, against: str | None) -> Lines:
    rows = stress_rows(results, policy)
    yield Text(headline(policy, rows), "bold")
    if broken := [row for row in rows if row["margin"]]:
        yield Text(f"  By: {_tally([KINDS[row['change_kind']] for row in broken])}.")
        yield Text(f"  It then: {_tally([CAUSES[row['failure_cause']].label for row in broken])}.")
        yield Text()
        yield from _smallest(broken, MOST_SHOWN)
    if against:
        yield Text()
        yield from comparison_lines(against, stress_rows(results, against), policy, rows)
    yield Text()
    yield Text(RESOLUTION, "dim")
    if broken:
        yield Text(f"Replays: {results.layout.report / 'index.html'}")


def breaks_in_verdict(results: Reader, policies: list[str]) -> Lines:
    for policy in policies if results.has_table("stress") else ():
        if rows := stress_rows(results, policy):
            yield Text()
            yield Text(headline(policy, rows), "bold")
            yield from _smallest([row for row in rows if row["margin"]], MOST_IN_VERDICT)


def headline(policy: str, rows: list[Row]) -> str:
    if not rows:
        return f"{policy} passes none of the scenes that were searched, so there is nothing to break."
    broken = sum(row["margin"] is not None for row in rows)
    share = broken / len(rows)
    (low,), (high,) = wilson(np.array([share]), np.array([len(rows)]))
    return (
        f"{policy} was stressed in {counted(len(rows), 'scene')} that it passes. "
        f"An avoidable change breaks {broken:,}: {share:.0%} ({low:.0%}-{high:.0%})."
    )


def _smallest(broken: list[Row], most: int) -> Lines:
    for row in broken[:most]:
        cause = CAUSES[row["failure_cause"]].label
        yield Text(f"  margin {row['margin']:.2f}  {row['scene']}: {row['change']}, and it {cause}")
    if broken[most:]:
        yield Text(f"  and {len(broken) - most:,} more in stress.parquet", "dim")


def comparison_lines(old: str, old_rows: list[Row], new: str, new_rows: list[Row]) -> Iterator[Text]:
    change = compare_margins(old_rows, new_rows)
    if not change.n:
        yield Text(f"{new} and {old} pass no scene in common, so their margins cannot be compared.", "yellow")
        return
    style = {"easier to break": "bold red", "harder to break": "green"}.get(change.verdict, "bold")
    yield Text(f"{new} against {old}: {change.verdict}", style)
    yield Text(
        f"  Of {counted(change.n, 'scene')} that both pass, {change.new_broken:,} break against "
        f"{change.old_broken:,}. The mean margin differs by {change.difference:+.3f} "
        f"[{change.ci_low:+.3f},{change.ci_high:+.3f}], p = {change.p_value:.2g}."
    )
    for word, scenes in (("sooner", change.narrower), ("later or not at all", change.wider)):
        if scenes:
            yield Text(f"  {len(scenes):,} break {word}: {listed(scenes)}")


def _tally(words: list[str]) -> str:
    return ", ".join(f"{word} {count:,}" for word, count in Counter(words).most_common())
