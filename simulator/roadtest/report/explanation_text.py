"""An explanation on one screen, and the lines about causes in an evaluation's verdict."""

import shlex
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from roadtest.analysis.explaining import Explanation, Finding
from roadtest.analysis.settings import ALL
from roadtest.errors import RoadtestError
from roadtest.judging.causes import CAUSES
from roadtest.report.printing import Row, command, grouped, show
from roadtest.results.reader import Reader

ROWS, COLUMNS = 40, 100
GUTTER = 9  # for the sections' headings
SECTIONS = {
    "Shifts": ("shift",),
    "Causes": ("cause",),
    "Crashes": ("impact", "unpenalised"),
    "Habits": ("habit",),
    "Where": ("gathering",),
}
NO_SHIFT = "No cause or habit differs by more than chance."
VERDICT_CAUSES = 3


def print_explanation(explanation: Explanation, results: Reader, whole: bool) -> None:
    show(iter(screen(explanation, results, whole)), Console())


def screen(explanation: Explanation, results: Reader, whole: bool = False) -> list[Text]:
    """Its lines. Until they fit, the longest section gives up its last finding. Shifts count half."""
    top = [Text(line, "bold") for line in _wrapped(explanation.headline, COLUMNS, 3)]
    top += [Text(line, "yellow") for line in _wrapped(" ".join(explanation.warnings), COLUMNS, 4)]
    bottom = [Text(line) for line in _how_to_watch(explanation, results)]
    sections = {
        heading: [_entry(finding) for finding in explanation.findings if finding.kind in kinds]
        for heading, kinds in SECTIONS.items()
    }
    if explanation.against and not sections["Shifts"]:
        sections["Shifts"] = [[Text(NO_SHIFT)]]
    kept = {heading: len(entries) for heading, entries in sections.items() if entries}
    while True:
        body = [line for heading in kept for line in _section(heading, sections[heading], kept[heading])]
        spare = [heading for heading in kept if kept[heading] > 1]
        if whole or len(top) + len(body) + len(bottom) <= ROWS or not spare:
            return [*top, *body, *bottom]
        lengths = {heading: sum(map(len, sections[heading][: kept[heading]])) for heading in reversed(spare)}
        kept[max(lengths, key=lambda heading: lengths[heading] / (2 if heading == "Shifts" else 1))] -= 1


def _section(heading: str, entries: list[list[Text]], kept: int) -> Iterator[Text]:
    lines = [line for entry in entries[:kept] for line in entry]
    if entries[kept:]:
        lines.append(Text(f"And {len(entries) - kept} more, with --all.", "dim"))
    yield Text()
    for number, line in enumerate(lines):
        yield Text.assemble((("" if number else heading).ljust(GUTTER), "bold"), line)


def _entry(finding: Finding) -> list[Text]:
    """The sentence, and after it or under it as many of the scenes as fit."""
    width = COLUMNS - GUTTER
    lines = [Text(line) for line in _wrapped(finding.sentence, width, 2)]
    if lines[-1].cell_len + cell_len(f" See {finding.scenes[0]}") > width:
        lines.append(Text(" "))
    lines[-1].append(f" See {finding.scenes[0]}", "dim")
    for scene in finding.scenes[1:3]:
        if lines[-1].cell_len + cell_len(f", {scene}") <= width:
            lines[-1].append(f", {scene}", "dim")
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines


def _wrapped(text: str, width: int, most: int) -> list[str]:
    """By cells, since some letters take two."""
    lines = [line.plain.rstrip() for line in Text(text).wrap(Console(), width)] if text else []
    return lines if len(lines) <= most else [*lines[: most - 1], "…"]


def _how_to_watch(explanation: Explanation, results: Reader) -> list[str]:
    if not explanation.findings:
        return []
    finding = explanation.findings[0]
    scene, behaviour, episode, _ = finding.examples[0]
    # Only a shift's scenes are sure to have been driven by both.
    policies = [explanation.against, explanation.policy] if finding.kind == "shift" else [explanation.policy]
    options = [shlex.join(["--policy", str(policy)]) for policy in policies]
    try:
        results.class_of(scene, None)
    except RoadtestError:  # different scenes have this name
        options.append(shlex.join(["--class", behaviour]))
    options.append(f"--episode {episode}")  # the default, the policy's worst, may have another cause
    return ["", "To watch one:", *_continued(command("render", [scene], options, results), "  ")]


def _continued(parts: list[str], indent: str) -> list[str]:
    """Broken with backslashes, so that it can be pasted."""
    lines = [indent + parts[0]]
    for part in parts[1:]:
        if cell_len(f"{lines[-1]} {part} \\") > COLUMNS:
            lines[-1] += " \\"
            lines.append(indent + " ")
        lines[-1] += f" {part}"
    return lines


def cause_lines(results: Reader, policy: str, worse_than: str | None) -> Iterator[Text]:
    """The commonest causes or, after a regression, the one that grew most; and the command for the rest."""
    filters = [("policy", "in", [policy, worse_than or policy]), ("behaviour", "=", ALL)]
    rows = grouped(results.table("failures", filters=filters).to_pylist(), "policy")
    if not (own := rows.get(policy)):
        return
    before = {row["failure_cause"]: row for row in rows.get(worse_than or "", [])}

    def growth(row: Row) -> float:
        return row["share"] - before.get(row["failure_cause"], {"share": 0})["share"]

    if worse_than and growth(grown := max(own, key=growth)) > 0:
        was = before.get(grown["failure_cause"], {"episodes": 0})["episodes"]
        label = CAUSES[grown["failure_cause"]].label
        yield Text(f"  cause that grew most: {label} ({was:,} -> {grown['episodes']:,})")
    else:
        causes = (
            f"{CAUSES[row['failure_cause']].label} ({row['episodes']:,})" for row in own[:VERDICT_CAUSES]
        )
        yield Text(f"  top causes of failure: {', '.join(causes)}")
    options = [shlex.join(["--against", worse_than])] if worse_than else []
    yield Text(f"  {' '.join(command('explain', [policy], options, results))}", "dim")
