"""What an evaluation prints at its end."""

import msgspec
from rich.console import Console
from rich.text import Text

from roadtest.analysis.baselines import Baselines
from roadtest.analysis.comparisons import BETTER, NO_CHANGE, TOO_FEW, WORSE, unlike_tasks
from roadtest.analysis.groups import matching_steps, seeds_of
from roadtest.analysis.names import counted, find_policy, listed, series_name
from roadtest.analysis.settings import ALL, Compare
from roadtest.errors import RoadtestError
from roadtest.judging.table import METRICS
from roadtest.report.breaks_text import breaks_in_verdict
from roadtest.report.console_conditions import condition_lines
from roadtest.report.explanation_text import cause_lines
from roadtest.report.printing import (
    Lines,
    Row,
    caveat,
    command,
    grouped,
    interval,
    new_table,
    number,
    places,
    show,
    unpaired_warning,
)
from roadtest.report.scene_remarks import scene_remarks
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

MOST_RUNS = 3
MOST_SCENES = 5
MOST_CLASSES = 7  # with more, the baselines are shown over all scenes only
# Each column shows the first of its metrics that the results have.
COLUMNS = (("success",), ("driving_score", "pd_score"), ("at_fault_collision", "collided"))
HEADINGS = {"at_fault_collision": "at fault"}


def verdict_text(results: Reader) -> str:
    """What a run prints at its end, with a terminal's colours."""
    console = Console(force_terminal=True, color_system="standard")
    with console.capture() as captured:
        show(_summary(results), console)
    return captured.get()


def _summary(results: Reader) -> Lines:
    """The baselines and latest checkpoints by class, the verdicts, and what was left out."""
    policies = results.plain_policies
    latest = [info for info in policies if info.latest and info.run]
    shown = [info for info in policies if not info.run] + latest[:MOST_RUNS]
    if shown:
        yield from _figures(results, shown)
    if latest[MOST_RUNS:]:
        yield _line(f"Not shown here: {listed([info.policy for info in latest[MOST_RUNS:]])}.", "dim")
    yield from _verdicts(results, latest[:MOST_RUNS], {info.policy: info for info in policies})
    yield from _without_step(results, latest)
    yield from breaks_in_verdict(results, [info.policy for info in shown])
    yield from _baselines_ahead(results, shown)
    yield from condition_lines(results)
    yield from _unmet_settings(results, policies)
    for lines, style in zip(scene_remarks(results), ("dim", "yellow"), strict=True):
        yield from (_line(line, style) for line in lines)
    for warning in results.metadata.get("warnings", ()):
        yield _line(warning, "yellow")
    yield from _excluded(results)


def _figures(results: Reader, policies: list[PolicyInfo]) -> Lines:
    wanted = [name for choices in COLUMNS for name in choices]
    filters = [("policy", "in", [info.policy for info in policies]), ("metric", "in", wanted)]
    rows = results.table("summary", filters=filters).to_pylist()
    present = {row["metric"] for row in rows}
    metrics = [found[0] for choices in COLUMNS if (found := [name for name in choices if name in present])]
    by_policy = {policy: grouped(own, "behaviour") for policy, own in grouped(rows, "policy").items()}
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
    by_policy = grouped(results.table("summary", filters=filters).to_pylist(), "policy")
    lines = {policy: by_policy[policy] for policy in policies if policy in by_policy}
    for first in range(0, len(extras), len(COLUMNS)):
        yield from _block("Extra metrics, over all scenes", lines, extras[first : first + len(COLUMNS)])


def _block(title: str, lines: dict[str, list[Row]], metrics: list[str]) -> Lines:
    """`lines` has the rows of summary.parquet behind each line of the table."""
    table = new_table("", ["n", *(HEADINGS.get(name, name) for name in metrics)])
    for name, rows in lines.items():
        by_metric = {row["metric"]: row for row in rows}
        n = max(row["n"] for row in rows)
        table.add_row(Text(name), str(n), *(_figure(by_metric.get(metric)) for metric in metrics))
    yield _line("")
    yield _line(title, "bold")
    yield table


def _verdicts(results: Reader, latest: list[PolicyInfo], infos: dict[str, PolicyInfo]) -> Lines:
    filters = [("new", "in", [info.policy for info in latest]), ("gated", "=", True)]
    rows = results.table("comparisons", filters=filters).to_pylist() if latest else []
    for new, own in grouped(rows, "new").items():
        for old, pair in grouped(own, "old").items():
            yield _line("")
            yield _line(f"{new} against {old}:", "bold")
            yield from places(pair, WORSE)
            yield from places(pair, BETTER)
            overall = [row for row in pair if row["behaviour"] == ALL]
            if not any(row["verdict"] in (WORSE, BETTER) for row in pair):
                yield _line(
                    f"  {NO_CHANGE if all(row['verdict'] == NO_CHANGE for row in overall) else TOO_FEW}"
                )
            if (row := overall[-1])["n"]:
                scenes = (
                    "" if row["broken"] is None else f", {row['broken']:,} broken, {row['fixed']:,} fixed"
                )
                change = f"{number(row['difference'], '+.3f')} {interval(row)}"
                yield _line(f"  {row['metric']} {change} on {counted(row['n'], 'scene')}{scenes}")
            if row["unpaired"]:
                yield _line(f"  {unpaired_warning(row['unpaired'])}", "yellow")
            if warning := unlike_tasks(infos[old], infos[new]):
                yield _line(f"  {warning}", "yellow")
        worse_than = [row["old"] for row in own if row["verdict"] == WORSE]
        yield from cause_lines(results, new, worse_than[0] if worse_than else None)
    unnumbered = [info for info in infos.values() if not info.run and info.kind != "baseline"]
    for info in [*latest, *unnumbered][:MOST_RUNS]:
        if all(row["new"] != info.policy for row in rows) and (
            lines := list(cause_lines(results, info.policy, None))
        ):
            yield from (_line(""), _line(f"{info.policy}:", "bold"), *lines)
    for metric in grouped(rows, "metric"):
        yield from caveat(metric)


def _without_step(results: Reader, latest: list[PolicyInfo]) -> Lines:
    """Files such as final.pt have no place in their run, so the verdict above passes over them."""
    for last in latest[:MOST_RUNS]:
        own = [info for info in results.policies if (info.run, info.variant) == (last.run, last.variant)]
        if others := [info.policy for info in own if info.checkpoint_step is None and info is not last]:
            yield _line(
                f"Also evaluated, but with no checkpoint step in the name: {listed(others)}.", "yellow"
            )
            yield _line(f"  {' '.join(command('compare', [others[0], last.policy], [], results))}", "dim")


def _baselines_ahead(results: Reader, shown: list[PolicyInfo]) -> Lines:
    baselines = Baselines(results, msgspec.convert(results.metadata["compare"], Compare))
    if remarks := [remark for info in shown for remark in baselines.ahead_of(info.policy)]:
        yield _line("")
        yield from (_line(remark, "yellow") for remark in remarks)


def _unmet_settings(results: Reader, policies: list[PolicyInfo]) -> Lines:
    settings = msgspec.convert(results.metadata["compare"], Compare)
    if settings.reference is not None:
        try:
            find_policy(settings.reference, policies)
        except RoadtestError as error:
            yield _line(f"Nothing was compared with compare.reference. {error}", "yellow")
    missing = [name for name in settings.metrics or () if name not in results.measured_metrics]
    if missing and policies:
        yield _line(f"compare.metrics names {listed(missing)}, for which no policy has a value.", "yellow")
    for group, seeds in seeds_of(policies).items():
        if not matching_steps(seeds):
            yield _line(
                f"Group {series_name(*group)} has no figures: no checkpoint step is common to all its runs.",
                "yellow",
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
        classes = ", ".join(name for name in grouped(own, "behaviour") if name)
        yield _line(f"  {own[0]['scene']}{classes and f' ({classes})'}: {own[0]['reason']}")
    if len(scenes) > MOST_SCENES:
        yield _line(f"  and {len(scenes) - MOST_SCENES:,} more")


def _line(text: str, style: str = "") -> Text:
    return Text(text, style)


def _figure(row: Row | None) -> Text:
    if row is None or row["mean"] is None:
        return Text("-")
    low, high = row["ci_low"], row["ci_high"]
    interval = "" if low is None else f"{low:.2f}{'-' if low >= 0 else ' to '}{high:.2f}"
    return Text.assemble(f" {row['mean']:.2f} ", (interval.ljust(9), "dim"))
