"""A paper's tables: what stands in each cell, whatever the markup."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from roadtest.analysis.names import counted
from roadtest.analysis.settings import ALL
from roadtest.judging.table import Metric

MOST_COLUMNS = 8  # of classes or metrics, across a page
HELD_OUT = (
    "Each run is shown at its best checkpoint, which was picked on one half of the scenes; "
    "all figures are from the other half."
)
_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}


class Point(NamedTuple):
    name: str  # of a run, group or baseline
    policy: str | None
    checkpoint_step: int | None
    agent_steps: int | None
    seeds: int | None
    behaviour: str
    n: int
    mean: float | None
    ci_low: float | None
    ci_high: float | None


class Table(NamedTuple):
    label: str  # for \ref
    caption: str
    rows: list[list[str | Point]]  # the headings first
    ends_in_counts: bool


def as_csv(metric: str, points: Sequence[Point]) -> str:
    """Every step, at full precision. Programs read it, so it has the tables' own names."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["metric", *Point._fields])
    for point in points:
        # A spreadsheet would run a cell that starts like a formula.
        cells = [re.sub(r"^(?=[-=+@\t\r])", "'", cell) if isinstance(cell, str) else cell for cell in point]
        writer.writerow([metric, *cells])
    return text.getvalue()


def class_heading(behaviour: str) -> str:
    return "All scenes" if behaviour == ALL else _in_words(behaviour)


def metric_heading(about: Metric) -> str:
    return _in_words(about.label) + (f" ({about.unit})" if about.unit else "")


def table_of_classes(metric: str, about: Metric, points: Sequence[Point], held_out: bool) -> Table:
    """One metric, with a column for each class."""
    columns = [
        (class_heading(behaviour), [point for point in points if point.behaviour == behaviour])
        for behaviour in dict.fromkeys(point.behaviour for point in points)
    ]
    notes = [note for note in (about.unit, about.better and f"{about.better} is better") if note]
    subject = _in_words(about.label) + (f" ({'; '.join(notes)})" if notes else "")
    caption = f"{_caption(subject, points, held_out)} {about.caveat}".strip()
    return _table(metric, caption, "Class", columns)


def table_of_metrics(
    behaviour: str, known: Mapping[str, Metric], points: Mapping[str, Sequence[Point]], held_out: bool
) -> Table:
    """One class, with a column for each metric of `points`."""
    columns = [
        (
            metric_heading(known[metric]) + _ARROWS[known[metric].better],
            [point for point in own if point.behaviour == behaviour],
        )
        for metric, own in points.items()
    ]
    caveats = [f"{known[name].label}: {known[name].caveat}" for name in points if known[name].caveat]
    caption = " ".join([_caption(class_heading(behaviour), columns[0][1], held_out), *caveats])
    return _table(f"all-metrics-{behaviour}", caption, "Metric", columns)


def _in_words(name: str) -> str:
    """Only what is written like a column's name: anything else is the user's own wording."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        return name
    return re.sub(r"(?i)\b(vru|ttc)\b", lambda match: match[0].upper(), name.replace("_", " ").capitalize())


def _caption(subject: str, points: Sequence[Point], held_out: bool) -> str:
    over = "scenes, and over seeds too for a group" if any(point.seeds for point in points) else "scenes"
    return f"{subject}: mean and 95% interval over {over}." + (f" {HELD_OUT}" if held_out else "")


def _table(label: str, caption: str, kind: str, columns: list[tuple[str, list[Point]]]) -> Table:
    """A row for the last step of each line, and the number of scenes. Many columns go down the page."""
    # Each column has the same lines, and a later step takes the place of an earlier one.
    last = [
        list({(point.name, point.seeds, point.checkpoint_step is None): point for point in points}.values())
        for _, points in columns
    ]
    names = [point.name + (f" ({counted(point.seeds, 'seed')})" if point.seeds else "") for point in last[0]]
    steps = ["" if point.checkpoint_step is None else str(point.checkpoint_step) for point in last[0]]
    headings = [heading for heading, _ in columns]
    rows: list[list[str | Point]]
    if len(columns) > max(MOST_COLUMNS, len(names)):
        lines = [f"{name}, {step}" if step else name for name, step in zip(names, steps, strict=True)]
        rows = [[heading, *own, _scenes(own)] for heading, own in zip(headings, last, strict=True)]
        return Table(label, caption, [[kind, *lines, "Scenes"], *rows], ends_in_counts=False)
    rows = [list(row) for row in zip(names, steps, *last, strict=True)]
    rows = [["Policy", "Checkpoint", *headings], *rows, ["Scenes", "", *map(_scenes, last)]]
    return Table(label, caption, rows, ends_in_counts=True)


def _scenes(points: Sequence[Point]) -> str:
    counts = sorted({point.n for point in points if point.n}) or [0]
    return str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
