"""One metric's figures as CSV, Markdown or LaTeX. In each, a user's name stays text."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from roadtest.judging.table import Metric

MOST_COLUMNS = 8  # of classes, across a page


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


_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*-`'"}  # not an option of \\, and no ligature
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def as_csv(metric: str, about: Metric, points: Sequence[Point]) -> str:
    """Every step, at full precision."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["metric", *Point._fields])
    for point in points:
        # A spreadsheet would run a cell that starts like a formula.
        cells = [re.sub(r"^(?=[-=+@\t\r])", "'", cell) if isinstance(cell, str) else cell for cell in point]
        writer.writerow([metric, *cells])
    return text.getvalue()


def as_markdown(metric: str, about: Metric, points: Sequence[Point]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", re.sub(r"[\r\n]", " ", text))

    head, *body = _grid(points, escaped, lambda mean, low, high: f"{mean} [{low}, {high}]", str)
    rule = [":--", *["--:"] * (len(head) - 1)]
    lines = [f"| {' | '.join(cells)} |" for cells in [head, rule, *body]]
    return "\n".join([escaped(_caption(about, points)), "", *lines, ""])


def as_latex(metric: str, about: Metric, points: Sequence[Point]) -> str:
    head, *body = _grid(
        points,
        lambda text: text.translate(_LATEX),
        lambda mean, low, high: rf"${mean}$ {{\scriptsize $[{low}, {high}]$}}",
        lambda mean: f"${mean}$",
    )
    head_line, *body_lines, last = (f"    {' & '.join(cells)} \\\\" for cells in [head, *body])
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"  \centering",
            rf"  \caption{{{_caption(about, points).translate(_LATEX)}}}",
            rf"  \label{{tab:{metric.replace('_', '-')}}}",
            r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"  \begin{{tabular}}{{l{'r' * (len(head) - 1)}}}",
            *[r"    \toprule", head_line, r"    \midrule", *body_lines, r"    \midrule", last],
            r"    \bottomrule",
            r"  \end{tabular}}",
            r"\end{table}",
            "",
        ]
    )


WRITERS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}


def _caption(about: Metric, points: Sequence[Point]) -> str:
    notes = [note for note in (about.unit, about.better and f"{about.better} is better") if note]
    over = "scenes, or across seeds for a group" if any(point.seeds for point in points) else "scenes"
    name = about.label + (f" ({'; '.join(notes)})" if notes else "")
    return f"{name}: mean and 95% interval over {over}."


def _grid(
    points: Sequence[Point],
    text: Callable[[str], str],
    with_interval: Callable[[str, str, str], str],
    alone: Callable[[str], str],
) -> list[list[str]]:
    """The heading, a row for the last step of each line, and the number of scenes.

    With many classes, the rows and columns change places.
    """
    lines: dict[tuple[str, int | None, bool], dict[str, Point]] = {}
    for point in points:
        line = lines.setdefault((point.name, point.seeds, point.checkpoint_step is None), {})
        line[point.behaviour] = point
    behaviours = list(dict.fromkeys(point.behaviour for point in points))

    def cell(point: Point) -> str:
        if point.mean is None:
            return "n/a"
        if point.ci_low is None or point.ci_high is None:
            return alone(f"{point.mean:z.3f}")
        return with_interval(*(f"{value:z.3f}" for value in (point.mean, point.ci_low, point.ci_high)))

    def scenes(behaviour: str) -> str:
        counts = sorted({n for line in lines.values() if (n := line[behaviour].n)}) or [0]
        return str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"

    grid = [["Policy", "Checkpoint", *map(text, behaviours)]]
    for (name, seeds, _), line in lines.items():
        step = line[behaviours[0]].checkpoint_step
        start = [text(name) + (f" ({seeds} seeds)" if seeds else ""), "" if step is None else str(step)]
        grid.append(start + [cell(line[behaviour]) for behaviour in behaviours])
    grid.append(["Scenes", "", *map(scenes, behaviours)])
    if len(behaviours) <= max(MOST_COLUMNS, len(lines)):
        return grid
    head = ["Class", *(f"{name}, {step}" if step else name for name, step, *_ in grid[1:])]
    return [head, *(list(column) for column in list(zip(*grid, strict=True))[2:])]
