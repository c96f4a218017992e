"""The gate in a terminal."""

from rich.console import Console
from rich.text import Text

from roadtest.analysis.comparisons import WORSE
from roadtest.analysis.gate import GateResult
from roadtest.report import gate_words as words
from roadtest.report.printing import STYLES, Lines, caveat, grouped, new_table, places, show


def print_gate(result: GateResult) -> None:
    show(_lines(result), Console())


def _lines(result: GateResult) -> Lines:
    rows = result.rows.to_pylist()
    yield Text(f"{result.old} -> {result.new}", "bold")
    yield from map(Text, words.seeds_compared(result))
    for metric, own in grouped(rows, "metric").items():
        table = new_table(metric, words.HEADINGS, "verdict")
        for row in own:
            verdict = Text(words.short_verdict(row), STYLES.get(row["verdict"], ""))
            table.add_row(Text(row["behaviour"]), *words.figures(row), verdict)
        yield Text("")
        yield table
        yield from caveat(metric)
        yield from map(Text, words.changed_scenes(own))
    yield Text("")
    yield from (Text(note, "dim") for note in words.footnotes(result))
    yield from (Text(warning, "yellow") for warning in words.warnings(result))
    for passed, sentence in words.conclusions(result):
        yield Text(sentence, "bold green" if passed else "bold red")
    yield from places(rows, WORSE)
