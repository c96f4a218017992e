"""What `roadtest compare` prints."""

from rich.console import Console
from rich.text import Text

from roadtest.analysis.comparisons import TOO_FEW, WORSE
from roadtest.analysis.gate import GateResult
from roadtest.analysis.names import counted, listed
from roadtest.analysis.settings import ALL
from roadtest.report.printing import (
    STYLES,
    Lines,
    caveat,
    grouped,
    interval,
    new_table,
    number,
    places,
    show,
    unpaired_warning,
)


def print_gate(result: GateResult) -> None:
    show(_gate(result), Console())


def _gate(result: GateResult) -> Lines:
    rows = result.rows.to_pylist()
    yield Text(f"{result.old} -> {result.new}", "bold")
    if result.seeds:
        yield Text(f"{result.seeds[0]} and {result.seeds[1]} seeds, at step {result.checkpoint_step}")
    for metric, own in grouped(rows, "metric").items():
        table = new_table(metric, ["n", "old", "new", "change", "95% interval", "p"], "verdict")
        for row in own:
            means = [number(row["old_mean"]), number(row["new_mean"]), number(row["difference"], "+.3f")]
            p = "-" if row["p_adjusted"] is None else f"{row['p_adjusted']:.3f}".replace("0.000", "<.001")
            verdict = Text(row["verdict"].replace(TOO_FEW, "too few"), STYLES.get(row["verdict"], ""))
            table.add_row(Text(row["behaviour"]), str(row["n"]), *means, interval(row), p, verdict)
        yield Text("")
        yield table
        yield from caveat(metric)
        for row in own:
            for change in ("broken", "fixed") if row["behaviour"] == ALL else ():
                if row[change]:
                    yield Text(f"{row[change]:,} {change}: {listed(row[f'{change}_scenes'])}")
    yield Text("")
    yield Text("p is corrected for the number of tests (Holm); the intervals are not.", "dim")
    if any(row["verdict"] == TOO_FEW for row in rows):
        yield Text(f"too few: too few {'scenes or seeds' if result.seeds else 'scenes'} to tell.", "dim")
    if result.unpaired:
        yield Text(unpaired_warning(result.unpaired), "yellow")
    for warning in (*result.warnings, *result.remarks):
        yield Text(warning, "yellow")
    if result.lost:
        scenes = f"{counted(len(result.lost), 'scene')} that {result.old} scored"
        yield Text(f"FAIL: {result.new} lacks {scenes}: {listed(list(result.lost))}.", "bold red")
    if result.worse:
        yield Text(f"FAIL: significantly worse, by more than {result.tolerance:g}.", "bold red")
        yield from places(rows, WORSE)
    elif not result.lost:
        yield Text(f"PASS: no significant regression of more than {result.tolerance:g}.", "bold green")
