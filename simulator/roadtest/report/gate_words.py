"""The gate's figures and sentences, the same in the terminal and in Markdown."""

from collections.abc import Iterator

from roadtest.analysis.comparisons import LARGE_CHANGE, TOO_FEW
from roadtest.analysis.gate import GateResult
from roadtest.analysis.names import counted, listed
from roadtest.analysis.requirements import Check
from roadtest.analysis.settings import ALL
from roadtest.judging.table import METRICS
from roadtest.report.printing import Row, interval, number, unpaired_warning

HEADINGS = ("n", "old", "new", "change", "95% interval", "p")


def figures(row: Row) -> list[str]:
    """The cells under HEADINGS."""
    means = [number(row["old_mean"]), number(row["new_mean"]), number(row["difference"], "+.3f")]
    p = "-" if row["p_adjusted"] is None else f"{row['p_adjusted']:.3f}".replace("0.000", "<.001")
    return [str(row["n"]), *means, interval(row), p]


def short_verdict(row: Row) -> str:
    return row["verdict"].replace(TOO_FEW, "too few")


def seeds_compared(result: GateResult) -> Iterator[str]:
    if result.seeds:
        yield f"{result.seeds[0]} and {result.seeds[1]} seeds, at step {result.checkpoint_step}"


def changed_scenes(rows: list[Row]) -> Iterator[str]:
    """Of one metric's rows."""
    overall = next(row for row in rows if row["behaviour"] == ALL)
    about = METRICS.get(overall["metric"])
    how = f" (each by {LARGE_CHANGE:g} or more)" if about and not about.range.yes_or_no else ""
    for change in ("broken", "fixed"):
        if overall[change]:
            yield f"{overall[change]:,} {change}: {listed(overall[f'{change}_scenes'])}{how}"


def footnotes(result: GateResult) -> Iterator[str]:
    yield "p is corrected for the number of tests (Holm); the intervals are not."
    if TOO_FEW in result.rows["verdict"].to_pylist():
        yield f"too few: too few {'scenes or seeds' if result.seeds else 'scenes'} to tell."


def warnings(result: GateResult) -> list[str]:
    unpaired = [unpaired_warning(result.unpaired)] if result.unpaired else []
    return [*unpaired, *result.warnings, *result.remarks]


def conclusions(result: GateResult) -> Iterator[tuple[bool, str]]:
    """Each part of the gate: whether it passed, and a sentence. A failed gate never says PASS."""
    good = "PASS" if result.passed else "OK"
    for check in result.checks:
        yield check.met, f"{'OK' if check.met else 'FAIL'}: {_checked(check)}"
    if result.lost:
        scenes = f"{counted(len(result.lost), 'scene')} that {result.old} scored"
        yield False, f"FAIL: {result.new} lacks {scenes}: {listed(list(result.lost))}."
    if result.worse:
        yield False, f"FAIL: significantly worse, by more than {result.tolerance:g}."
    elif not result.lost:
        yield True, f"{good}: no significant regression of more than {result.tolerance:g}."


def _checked(check: Check) -> str:
    digits = 3
    while check.requirement.holds_for(round(check.mean, digits)) != check.met:  # 0.7996 is not 0.800
        digits += 1
    spread = "" if check.ci_low is None else f" [{check.ci_low:.3f}, {check.ci_high:.3f}]"
    outcome = "is met" if check.met else "is not met"
    return f"{check.requirement} {outcome}: {check.mean:.{digits}f}{spread} on {counted(check.n, 'scene')}."
