"""What a run and the gate print. Everything is `Text` or plain, so that no name is taken for markup."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from roadtest.analysis.comparisons import BETTER, NO_CHANGE, TOO_FEW, WORSE, unlike_tasks
from roadtest.analysis.gate import GateResult
from roadtest.analysis.groups import matching_steps
from roadtest.analysis.names import counted, find_policy, listed, series_name
from roadtest.analysis.settings import ALL, Compare
from roadtest.errors import RoadtestError
from roadtest.judging.table import METRICS
from roadtest.report.scene_remarks import scene_remarks
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

Row = dict[str, Any]
Lines = Iterator[Text | Table]

MOST_RUNS = 3
MOST_SCENES = 5
MOST_CLASSES = 7  # with more, the baselines are shown over all scenes only
STYLES = {BETTER: "green", WORSE: "bold red", TOO_FEW: "dim"}
# Each column shows the first of its metrics that the results have.
COLUMNS = (("success",), ("driving_score", "pd_score"), ("at_fault_collision", "collided"))
HEADINGS = {"at_fault_collision": "at fault"}


def verdict_text(results: Reader) -> str:
    """What a run prints at its end, with a terminal's colours."""
    console = Console(force_terminal=True, color_system="standard")
    with console.capture() as captured:
        _show(_summary(results), console)
    return captured.get()


def print_gate(result: GateResult) -> None:
    _show(_gate(result), Console())


def _show(lines: Lines, console: Console) -> None:
    for line in lines:
        # Text is left for the terminal to wrap, so that a path can be copied and a log searched.
        console.print(line, soft_wrap=isinstance(line, Text))


def _summary(results: Reader) -> Lines:
    """The baselines and latest checkpoints by class, the verdicts, and what was left out."""
    policies = results.policies
    latest = [info for info in policies if info.latest and info.run]
    shown = [info for info in policies if not info.run] + latest[:MOST_RUNS]
    if shown:
        yield from _figures(results, shown)
    if latest[MOST_RUNS:]:
        yield _line(f"Not shown here: {listed([info.policy for info in latest[MOST_RUNS:]])}.", "dim")
    yield from _verdicts(results, latest[:MOST_RUNS], {info.policy: info for info in policies})
    yield from _unmet_settings(results, policies)
    for lines, style in zip(scene_remarks(results), ("dim", "yellow"), strict=True):
        yield from (_line(line, style) for line in lines)
    for warning in results.metadata.get("warnings", ()):
        yield _line(warning, "yellow")
    yield from _excluded(results)


def _gate(result: GateResult) -> Lines:
    rows = result.rows.to_pylist()
    yield _line(f"{result.old} -> {result.new}", "bold")
    if result.seeds:
        yield _line(f"{result.seeds[0]} and {result.seeds[1]} seeds, at step {result.checkpoint_step}")
    for metric, own in _grouped(rows, "metric").items():
        table = _table(metric, ["n", "old", "new", "change", "95% interval", "p"], "verdict")
        for row in own:
            means = [_number(row["old_mean"]), _number(row["new_mean"]), _number(row["difference"], "+.3f")]
            p = "-" if row["p_adjusted"] is None else f"{row['p_adjusted']:.3f}".replace("0.000", "<.001")
            verdict = Text(row["verdict"].replace(TOO_FEW, "too few"), STYLES.get(row["verdict"], ""))
            table.add_row(Text(row["behaviour"]), str(row["n"]), *means, _interval(row), p, verdict)
        yield _line("")
        yield table
        for row in own:
            for change in ("broken", "fixed") if row["behaviour"] == ALL else ():
                if row[change]:
                    yield _line(f"{row[change]:,} {change}: {listed(row[f'{change}_scenes'])}")
    yield _line("")
    yield _line("p is corrected for the number of tests (Holm); the intervals are not.", "dim")
    if any(row["verdict"] == TOO_FEW for row in rows):
        yield _line(f"too few: too few {'scenes or seeds' if result.seeds else 'scenes'} to tell.", "dim")
    if result.unpaired:
        yield _line(_unpaired(result.unpaired), "yellow")
    for warning in result.warnings:
        yield _line(warning, "yellow")
    if result.lost:
        scenes = f"{counted(len(result.lost), 'scene')} that {result.old} scored"
        yield _line(f"FAIL: {result.new} lacks {scenes}: {listed(list(result.lost))}.", "bold red")
    if result.worse:
        yield _line(f"FAIL: significantly worse, by more than {result.tolerance:g}.", "bold red")
        yield from _places(rows, WORSE)
    elif not result.lost:
        yield _line(f"PASS: no significant regression of more than {result.tolerance:g}.", "bold green")


def _figures(results: Reader, policies: list[PolicyInfo]) -> Lines:
    wanted = [name for choices in COLUMNS for name in choices]
    filters = [("policy", "in", [info.policy for info in policies]), ("metric", "in", wanted)]
    rows = results.table("summary", filters=filters).to_pylist()
    present = {row["metric"] for row in rows}
    metrics = [found[0] for choices in COLUMNS if (found := [name for name in choices if name in present])]
    by_policy = {policy: _grouped(own, "behaviour") for policy, own in _grouped(rows, "policy").items()}
    classes = results.shown_behaviours
    brief = [info.policy for info in policies if info.kind == "baseline" and len(classes) > MOST_CLASSES]
    if len(brief) == len(policies):
        brief = []
    if brief:
        yield from _block(
            "Baselines, over all scenes", {name: by_policy[name][ALL] for name in brief}, metrics
        )
    for policy in (info.policy for info in policies if info.policy not in brief):
        lines = {name: by_policy[policy][name] for name in (*classes, ALL) if name in by_policy[policy]}
        yield from _block(policy, lines, metrics)
    yield from _extra_figures(results, [info.policy for info in policies])
    yield _line("")
    yield _line("n counts scenes. After each mean comes its 95% interval.", "dim")
    if empty := [name for name in results.behaviours if name not in classes]:
        yield _line(f"No scene was scored in {', '.join(empty)}.", "dim")


def _extra_figures(results: Reader, policies: list[str]) -> Lines:
    """The user's own metrics, three to a table."""
    if not (extras := [name for name in results.metrics if name not in METRICS]):
        return
    filters = [("policy", "in", policies), ("metric", "in", extras), ("behaviour", "=", ALL)]
    by_policy = _grouped(results.table("summary", filters=filters).to_pylist(), "policy")
    lines = {policy: by_policy[policy] for policy in policies if policy in by_policy}
    for first in range(0, len(extras), len(COLUMNS)):
        yield from _block("Extra metrics, over all scenes", lines, extras[first : first + len(COLUMNS)])


def _block(title: str, lines: dict[str, list[Row]], metrics: list[str]) -> Lines:
    """`lines` has the rows of summary.parquet behind each line of the table."""
    table = _table("", ["n", *(HEADINGS.get(name, name) for name in metrics)])
    for name, rows in lines.items():
        by_metric = {row["metric"]: row for row in rows}
        n = max(row["n"] for row in rows)
        table.add_row(Text(name), str(n), *(_figure(by_metric.get(metric)) for metric in metrics))
    yield _line("")
    yield _line(title, "bold")
    yield table


def _verdicts(results: Reader, latest: list[PolicyInfo], infos: dict[str, PolicyInfo]) -> Lines:
    if not latest:
        return
    filters = [("new", "in", [info.policy for info in latest]), ("gated", "=", True)]
    rows = results.table("comparisons", filters=filters).to_pylist()
    for new, own in _grouped(rows, "new").items():
        for old, pair in _grouped(own, "old").items():
            yield _line("")
            yield _line(f"{new} against {old}:", "bold")
            yield from _places(pair, WORSE)
            yield from _places(pair, BETTER)
            overall = [row for row in pair if row["behaviour"] == ALL]
            if not any(row["verdict"] in (WORSE, BETTER) for row in pair):
                yield _line(
                    f"  {NO_CHANGE if all(row['verdict'] == NO_CHANGE for row in overall) else TOO_FEW}"
                )
            if (row := overall[-1])["n"]:
                scenes = (
                    "" if row["broken"] is None else f", {row['broken']:,} broken, {row['fixed']:,} fixed"
                )
                change = f"{_number(row['difference'], '+.3f')} {_interval(row)}"
                yield _line(f"  {row['metric']} {change} on {counted(row['n'], 'scene')}{scenes}")
            if row["unpaired"]:
                yield _line(f"  {_unpaired(row['unpaired'])}", "yellow")
            if warning := unlike_tasks(infos[old], infos[new]):
                yield _line(f"  {warning}", "yellow")


def _unmet_settings(results: Reader, policies: list[PolicyInfo]) -> Lines:
    settings = msgspec.convert(results.metadata["compare"], Compare)
    if settings.reference is not None:
        try:
            find_policy(settings.reference, policies)
        except RoadtestError as error:
            yield _line(f"Nothing was compared with compare.reference. {error}", "yellow")
    if settings.metrics and policies:
        present = set(results.table("summary", ["metric"], [("n", ">", 0)])["metric"].to_pylist())
        if missing := [name for name in settings.metrics if name not in present]:
            yield _line(
                f"compare.metrics names {listed(missing)}, for which no policy has a value.", "yellow"
            )
    for group, steps in matching_steps(policies).items():
        if not steps:
            yield _line(
                f"Group {series_name(*group)} has no figures: no step is common to all its runs.", "yellow"
            )


def _excluded(results: Reader) -> Lines:
    if not (rows := results.excluded()):
        return
    checkpoints = {row["policy"]: row["reason"] for row in rows if row["scene"] is None}
    scenes = results.by_scene_file(rows)
    counts = [
        counted(len(own), noun) for own, noun in ((scenes, "scene"), (checkpoints, "checkpoint")) if own
    ]
    yield _line("")
    yield _line(f"Excluded: {' and '.join(counts)} (see {results.layout.table('excluded')})", "bold yellow")
    for policy, reason in checkpoints.items():
        yield _line(f"  {policy}: {reason}")
    for own in list(scenes.values())[:MOST_SCENES]:
        classes = ", ".join(name for name in _grouped(own, "behaviour") if name)
        yield _line(f"  {own[0]['scene']}{classes and f' ({classes})'}: {own[0]['reason']}")
    if len(scenes) > MOST_SCENES:
        yield _line(f"  and {len(scenes) - MOST_SCENES:,} more")


def _line(text: str, style: str = "") -> Text:
    return Text(text, style)


def _table(first: str, figures: Sequence[str], last: str | None = None) -> Table:
    """Only the first column, of names, gives way on a narrow terminal."""
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column(first, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True)
    if last:
        table.add_column(last, no_wrap=True)
    return table


def _grouped(rows: Iterable[Row], column: str) -> dict[str, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column]].append(row)
    return groups


def _places(rows: list[Row], verdict: str) -> Lines:
    for metric, own in _grouped((row for row in rows if row["verdict"] == verdict), "metric").items():
        classes = dict.fromkeys("overall" if row["behaviour"] == ALL else row["behaviour"] for row in own)
        yield _line(f"  {verdict} {metric}: {', '.join(classes)}", STYLES[verdict])


def _unpaired(scenes: int) -> str:
    return f"They did not score the same scenes: {scenes:,} could not be paired and were left out."


def _figure(row: Row | None) -> Text:
    if row is None or row["mean"] is None:
        return Text("-")
    low, high = row["ci_low"], row["ci_high"]
    interval = "" if low is None else f"{low:.2f}{'-' if low >= 0 else ' to '}{high:.2f}"
    return Text.assemble(f" {row['mean']:.2f} ", (interval.ljust(9), "dim"))


def _interval(row: Row) -> str:
    return "-" if row["ci_low"] is None else f"[{row['ci_low']:+.3f},{row['ci_high']:+.3f}]"


def _number(value: float | None, style: str = ".2f") -> str:
    return "-" if value is None else format(value, style)
