"""What a run and the gate print. Everything is `Text` or plain, so that no name is taken for markup."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from rich.console import Console
from rich.table import Table
from rich.text import Text

from roadtest.analysis.comparisons import BETTER, NO_CHANGE, TOO_FEW, WORSE, unlike_tasks
from roadtest.analysis.gate import GateResult
from roadtest.analysis.groups import matching_steps
from roadtest.analysis.names import find_policy, listed, series_name
from roadtest.analysis.reading import (
    by_scene_file,
    read_excluded,
    read_metadata,
    read_policies,
    read_table,
    table_path,
)
from roadtest.analysis.settings import ALL, Compare, PolicyInfo
from roadtest.errors import RoadtestError

Row = dict[str, Any]

MOST_RUNS = 3
MOST_SCENES = 5
STYLES = {BETTER: "green", WORSE: "bold red", TOO_FEW: "dim"}
# Each column shows the first of its metrics that the results have.
COLUMNS = (("success",), ("driving_score", "pd_score"), ("at_fault_collision", "collided"))
HEADINGS = {"at_fault_collision": "at fault"}


def print_summary(results: Path) -> None:
    """The baselines and latest checkpoints by class, the verdicts, what was left out and where to look."""
    policies = read_policies(results)
    latest = [info for info in policies if info.latest and info.kind == "checkpoint"]
    shown = [info for info in policies if info.kind != "checkpoint"] + latest[:MOST_RUNS]
    if shown:
        _print_figures(results, [info.policy for info in shown])
    if latest[MOST_RUNS:]:
        _say(f"Not shown here: {listed([info.policy for info in latest[MOST_RUNS:]])}.", "dim")
    _print_verdicts(results, latest[:MOST_RUNS], {info.policy: info for info in policies})
    _print_unmet_settings(results, policies)
    _print_excluded(results)
    _say("")
    _say(f"Results are in {results}", "bold")
    for place in ("report/index.html", "plots", "videos", "tables"):
        if (results / place).exists():
            _say(f"  {results / place}")


def print_gate(result: GateResult) -> None:
    rows = result.rows.to_pylist()
    _say(f"{result.old} -> {result.new}", "bold")
    if result.seeds:
        _say(f"{result.seeds[0]} and {result.seeds[1]} seeds, at step {result.checkpoint_step}")
    for metric, own in _grouped(rows, "metric").items():
        table = _table(metric, ["n", "old", "new", "change", "95% interval", "p"], "verdict")
        for row in own:
            means = [_number(row["old_mean"]), _number(row["new_mean"]), _number(row["difference"], "+.3f")]
            p = "-" if row["p_adjusted"] is None else f"{row['p_adjusted']:.3f}".replace("0.000", "<.001")
            verdict = Text(row["verdict"].replace(TOO_FEW, "too few"), STYLES.get(row["verdict"], ""))
            table.add_row(Text(row["behaviour"]), str(row["n"]), *means, _interval(row), p, verdict)
        _say("")
        Console().print(table)
        for row in own:
            for change in ("broken", "fixed") if row["behaviour"] == ALL else ():
                if row[change]:
                    _say(f"{row[change]:,} {change}: {listed(row[f'{change}_scenes'])}")
    _say("")
    _say("p is corrected for the number of tests (Holm); the intervals are not.", "dim")
    if any(row["verdict"] == TOO_FEW for row in rows):
        _say(f"too few: too few {'scenes or seeds' if result.seeds else 'scenes'} to tell.", "dim")
    if result.unpaired:
        _say(_unpaired(result.unpaired), "yellow")
    for warning in result.warnings:
        _say(warning, "yellow")
    if result.regressed:
        _say(f"FAIL: significantly worse, by more than {result.tolerance:g}.", "bold red")
        _print_places(rows, WORSE)
    else:
        _say(f"PASS: no significant regression of more than {result.tolerance:g}.", "bold green")


def _print_figures(results: Path, policies: list[str]) -> None:
    wanted = [name for choices in COLUMNS for name in choices]
    filters = [("policy", "in", policies), ("metric", "in", wanted)]
    rows = read_table(results, "summary", filters=filters).to_pylist()
    present = {row["metric"] for row in rows}
    metrics = [found[0] for choices in COLUMNS if (found := [name for name in choices if name in present])]
    by_policy = _grouped(rows, "policy")
    for policy in policies:
        table = _table("", ["n", *(HEADINGS.get(name, name) for name in metrics)])
        for behaviour, own in _grouped(by_policy[policy], "behaviour").items():
            by_metric = {row["metric"]: row for row in own}
            n = max(row["n"] for row in own)
            table.add_row(Text(behaviour), str(n), *(_figure(by_metric.get(name)) for name in metrics))
        _say("")
        _say(policy, "bold")
        Console().print(table)
    _say("")
    _say("n counts scenes. After each mean comes its 95% interval.", "dim")


def _print_verdicts(results: Path, latest: list[PolicyInfo], infos: dict[str, PolicyInfo]) -> None:
    if not latest:
        return
    filters = [("new", "in", [info.policy for info in latest]), ("gated", "=", True)]
    rows = read_table(results, "comparisons", filters=filters).to_pylist()
    for new, own in _grouped(rows, "new").items():
        for old, pair in _grouped(own, "old").items():
            _say("")
            _say(f"{new} against {old}:", "bold")
            _print_places(pair, WORSE)
            _print_places(pair, BETTER)
            overall = [row for row in pair if row["behaviour"] == ALL]
            if not any(row["verdict"] in (WORSE, BETTER) for row in pair):
                _say(f"  {NO_CHANGE if all(row['verdict'] == NO_CHANGE for row in overall) else TOO_FEW}")
            if (row := overall[-1])["n"]:
                scenes = (
                    "" if row["broken"] is None else f", {row['broken']:,} broken, {row['fixed']:,} fixed"
                )
                change = f"{_number(row['difference'], '+.3f')} {_interval(row)}"
                _say(f"  {row['metric']} {change} on {_count(row['n'], 'scene')}{scenes}")
            if row["unpaired"]:
                _say(f"  {_unpaired(row['unpaired'])}", "yellow")
            if warning := unlike_tasks(infos[old], infos[new]):
                _say(f"  {warning}", "yellow")


def _print_unmet_settings(results: Path, policies: list[PolicyInfo]) -> None:
    settings = msgspec.convert(read_metadata(results)["compare"], Compare)
    if settings.reference is not None:
        try:
            find_policy(settings.reference, policies)
        except RoadtestError as error:
            _say(f"Nothing was compared with compare.reference. {error}", "yellow")
    if settings.metrics and policies:
        present = set(read_table(results, "summary", ["metric"], [("n", ">", 0)])["metric"].to_pylist())
        if missing := [name for name in settings.metrics if name not in present]:
            _say(f"compare.metrics names {listed(missing)}, for which no policy has a value.", "yellow")
    for group, steps in matching_steps(policies).items():
        if not steps:
            _say(f"Group {series_name(*group)} has no figures: no step is common to all its runs.", "yellow")


def _print_excluded(results: Path) -> None:
    if not (rows := read_excluded(results)):
        return
    checkpoints = {row["policy"]: row["reason"] for row in rows if row["scene"] is None}
    scenes = by_scene_file(results, rows)
    counts = [_count(len(own), noun) for own, noun in ((scenes, "scene"), (checkpoints, "checkpoint")) if own]
    _say("")
    _say(f"Excluded: {' and '.join(counts)} (see {table_path(results, 'excluded')})", "bold yellow")
    for policy, reason in checkpoints.items():
        _say(f"  {policy}: {reason}")
    for own in list(scenes.values())[:MOST_SCENES]:
        classes = ", ".join(name for name in _grouped(own, "behaviour") if name)
        _say(f"  {own[0]['scene']}{classes and f' ({classes})'}: {own[0]['reason']}")
    if len(scenes) > MOST_SCENES:
        _say(f"  and {len(scenes) - MOST_SCENES:,} more")


def _say(line: str, style: str = "") -> None:
    # Lines are left for the terminal to wrap, so that a path can be copied and a log searched.
    Console().print(Text(line, style), soft_wrap=True)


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


def _print_places(rows: list[Row], verdict: str) -> None:
    for metric, own in _grouped((row for row in rows if row["verdict"] == verdict), "metric").items():
        classes = dict.fromkeys("overall" if row["behaviour"] == ALL else row["behaviour"] for row in own)
        _say(f"  {verdict} {metric}: {', '.join(classes)}", STYLES[verdict])


def _unpaired(scenes: int) -> str:
    return f"They did not score the same scenes: {scenes:,} could not be paired and were left out."


def _figure(row: Row | None) -> Text:
    if row is None or row["mean"] is None:
        return Text("-")
    interval = "" if row["ci_low"] is None else f"{row['ci_low']:.2f}-{row['ci_high']:.2f}"
    return Text.assemble(f" {row['mean']:.2f} ", (interval.ljust(9), "dim"))


def _interval(row: Row) -> str:
    return "-" if row["ci_low"] is None else f"[{row['ci_low']:+.3f},{row['ci_high']:+.3f}]"


def _number(value: float | None, style: str = ".2f") -> str:
    return "-" if value is None else format(value, style)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
