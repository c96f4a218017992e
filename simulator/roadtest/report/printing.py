"""Tables and lines for the terminal. Everything is `Text` or plain, so that no name is taken for markup."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from roadtest.analysis.comparisons import BETTER, TOO_FEW, WORSE
from roadtest.analysis.settings import ALL
from roadtest.judging.table import METRICS
from roadtest.results.reader import Reader

Row = dict[str, Any]
Lines = Iterator[Text | Table]

STYLES = {BETTER: "green", WORSE: "bold red", TOO_FEW: "dim"}


def show(lines: Lines, console: Console) -> None:
    for line in lines:
        # Text is left for the terminal to wrap, so that a path can be copied and a log searched.
        console.print(line, soft_wrap=isinstance(line, Text))


def new_table(first: str, figures: Sequence[str], last: str | None = None) -> Table:
    """Only the first column, of names, gives way on a narrow terminal."""
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(first, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    if last:
        table.add_column(last, no_wrap=True)
    return table


def grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def places(rows: list[Row], verdict: str) -> Lines:
    for metric, own in grouped((row for row in rows if row["verdict"] == verdict), "metric").items():
        classes = dict.fromkeys("overall" if row["behaviour"] == ALL else row["behaviour"] for row in own)
        yield Text(f"  {verdict} {metric}: {', '.join(classes)}", STYLES[verdict])


def caveat(metric: str) -> Lines:
    if metric in METRICS and METRICS[metric].caveat:
        yield Text(f"{metric}: {METRICS[metric].caveat}", "dim")


def unpaired_warning(scenes: int) -> str:
    return f"They did not score the same scenes: {scenes:,} could not be paired and were left out."


def interval(row: Row) -> str:
    return "-" if row["ci_low"] is None else f"[{row['ci_low']:+.3f},{row['ci_high']:+.3f}]"


def number(value: float | None, style: str = ".2f") -> str:
    return "-" if value is None else format(value, style)


def command(name: str, arguments: Sequence[str], options: Sequence[str], results: Reader) -> list[str]:
    """The parts of a command line, quoted for a shell."""
    folder = results.layout.results
    if folder.absolute() != Path("results").absolute():
        options = [*options, shlex.join(["--results", str(folder)])]
    if any(argument.startswith("-") for argument in arguments):
        return [f"roadtest {name}", *options, shlex.join(["--", *arguments])]
    return [f"roadtest {name}", shlex.join(arguments), *options]
