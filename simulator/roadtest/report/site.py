"""The HTML report: a folder of static files, made from the tables and the stored rollouts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.baselines import Baselines
from roadtest.analysis.comparisons import unlike_tasks
from roadtest.analysis.names import find_policy, series_name
from roadtest.analysis.settings import ALL, DEFAULT_GATED, Compare
from roadtest.checking import checked
from roadtest.errors import RoadtestError
from roadtest.files import write_whole
from roadtest.judging.thresholds import Thresholds
from roadtest.report.changes import Comparison, Comparisons, read_comparisons, regressions
from roadtest.report.data_files import DataFiles, columns_of, split_by
from roadtest.report.outcomes import FLAGS, NOTHING_SCORED, Episodes, Outcomes, SceneRows
from roadtest.report.record import record
from roadtest.report.replay_choice import by_interest
from roadtest.report.replays import Replays
from roadtest.report.settings import Report
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader
from roadtest.scenes.content import FRAME_SECONDS

ASSETS = Path(__file__).parent / "assets"
_ESTIMATE = ["behaviour", "metric", "n", "mean", "ci_low", "ci_high", "human_mean"]


def write_report(results: Reader, settings: Report) -> None:
    """Write `<results>/report`. `index.html` holds only a list of contents; the rest loads on demand."""
    folder = results.layout.report
    files = DataFiles(folder / "data")
    # Inside a script element, only `<` can start anything but text.
    index = msgspec.json.encode(_index(results, settings, files)).replace(b"<", rb"\u003c")
    assets = {path.name: path for path in ASSETS.iterdir() if path.suffix in (".css", ".js", ".svg")}
    for name, path in assets.items():
        write_whole(folder / "assets" / name, path.read_bytes())
    write_whole(folder / "index.html", (ASSETS / "index.html").read_bytes().replace(b"{{ index }}", index))
    files.remove_stale()
    for path in (folder / "assets").iterdir():
        if path.name not in assets and path.is_file():
            path.unlink()


def _index(results: Reader, settings: Report, files: DataFiles) -> dict[str, Any]:
    """Write the data files, and return what the page knows as `report`."""
    metadata = results.metadata
    thresholds = checked(metadata.get("settings", {}).get("metrics", {}), Thresholds, "metrics")
    compare = checked(metadata["compare"], Compare, "compare")
    summary = results.table("summary", ["policy", *_ESTIMATE, "median", "worst_5"])
    # A metric that applies nowhere would only lengthen the menus.
    measured = summary.filter(pc.greater(summary["n"], 0))["metric"].unique()
    summary = summary.filter(pc.is_in(summary["metric"], measured))
    policies, scenes = sorted(results.plain_policies, key=_place), SceneRows(results)
    summary = summary.filter(
        pc.is_in(summary["policy"], pa.array([info.policy for info in policies], pa.string()))
    )

    episodes = Episodes(results.file("episodes"))
    # This also numbers the scenes that only kept history knows, which comparisons may name.
    outcomes = {policy: Outcomes.of(episodes.of(policy), scenes) for policy in episodes.groups}
    comparisons = read_comparisons(results, scenes)
    newest, others = _newest_and_others([info for info in policies if info.policy in outcomes])
    writer = Replays(results, scenes, episodes, comparisons, thresholds, files)
    chosen = writer.choose(by_interest(newest, others, outcomes, comparisons, scenes), settings.replays)
    replays = {policy: writer.write(policy, rows) for policy, rows in chosen.items()}

    originals, baselines = scenes.originals(), Baselines(results, compare)
    kept = sum(len({originals[row] for row in rows}) for rows in replays.values())
    return {
        "title": settings.title,
        "made": results.made.isoformat(timespec="minutes"),
        "protocol": metadata.get("settings", {}).get("protocol"),
        "classes": [ALL, *results.shown_behaviours],
        "policies": list(_policies(policies, summary, comparisons, baselines, outcomes, replays, files)),
        "newest": newest,
        "scenes": files.add({"name": scenes.names, "behaviour": scenes.behaviours, "original": originals}),
        "metrics": _metrics(results, summary, policies, comparisons, files),
        "gated": [name for name in compare.metrics or DEFAULT_GATED if name in measured.to_pylist()],
        "has_fault": "at_fault_collision" in measured.to_pylist(),
        "missing_reference": _missing(compare.reference, policies),
        "tolerance": compare.tolerance,
        "best": results.table("best").to_pylist(),
        "replays": {"kept": kept, "limit": settings.replays},
        "flags": FLAGS,
        "frame_seconds": FRAME_SECONDS,
        "ttc": {"bound": thresholds.ttc_bound, "horizon": thresholds.ttc_horizon},
        "record": record(results, metadata, files),
    }


def _missing(reference: str | None, policies: Sequence[PolicyInfo]) -> str | None:
    with suppress(RoadtestError):
        if reference and find_policy(reference, policies):
            return None
    return reference


def _series(info: PolicyInfo) -> str | None:
    """The line that a policy is a point of, if it has a place in training."""
    if info.run is None or info.checkpoint_step is None:
        return None
    return series_name(info.run, info.variant)


def _place(info: PolicyInfo) -> tuple:
    series = _series(info)
    return info.kind == "baseline", series is None, series or "", info.checkpoint_step or 0, info.policy


def _metrics(
    results: Reader,
    summary: pa.Table,
    policies: Sequence[PolicyInfo],
    comparisons: Comparisons,
    files: DataFiles,
) -> list[dict[str, Any]]:
    """Each metric, with the file that holds its value for every policy, group and class."""
    places = pc.index_in(summary["policy"], pa.array([info.policy for info in policies], pa.string()))
    setbacks = regressions(comparisons)
    keys = zip(*(summary[name].to_pylist() for name in ("policy", "behaviour", "metric")), strict=True)
    worse = pa.array([key in setbacks for key in keys], pa.bool_())
    points = summary.select(_ESTIMATE).append_column("policy", places).append_column("worse", worse)
    values = split_by(points, "metric")
    place = ["group", "variant", "checkpoint_step", "agent_steps"]
    groups = results.table("groups", [*place, "seeds", *_ESTIMATE])
    of_groups = split_by(groups, "metric")
    return [
        {
            "name": name,
            "kind": "rate" if metric.range.yes_or_no else "mean",
            **{key: getattr(metric, key) for key in ("better", "unit", "label", "caveat", "quantiles")},
            "description": f"{metric.description} {metric.caveat}".strip(),
            "file": files.add(
                {"policies": columns_of(values[name]), "groups": columns_of(of_groups.get(name, groups[:0]))}
            ),
        }
        for name, metric in results.metrics.items()
        if name in values
    ]


def _policies(
    policies: Sequence[PolicyInfo],
    summary: pa.Table,
    comparisons: Comparisons,
    baselines: Baselines,
    outcomes: Mapping[str, Outcomes],
    replays: Mapping[str, Mapping[int, Any]],
    files: DataFiles,
) -> Iterator[dict[str, Any]]:
    """Each policy, with the file that holds its figures and scenes."""
    places = {info.policy: place for place, info in enumerate(policies)}
    summaries = split_by(summary, "policy")
    for info in policies:
        name, own = info.policy, comparisons.get(info.policy, [])
        content = {
            "summary": columns_of(summaries.get(name, summary[:0])),
            "comparisons": [
                _comparison(each, places) | {"warning": unlike_tasks(policies[places[each.old]], info)}
                for each in own
            ],
            "baselines_ahead": baselines.ahead_of(name),
            "outcomes": outcomes[name].for_page() if name in outcomes else NOTHING_SCORED,
            "replays": replays.get(name, {}),
        }
        yield msgspec.structs.asdict(info) | {
            "series": _series(info),
            "verdict": own[0].verdict if own else None,
            "file": files.add(content),
        }


def _newest_and_others(policies: Sequence[PolicyInfo]) -> tuple[list[str], list[str]]:
    """Newest are each run's last checkpoint and each policy outside a run, or else the baselines."""
    trained = [info for info in policies if info.kind != "baseline"]
    newest = list({_series(info) or info.policy: info.policy for info in trained or policies}.values())
    by_age = sorted(policies, key=lambda info: (info.kind == "baseline", -(info.checkpoint_step or 0)))
    return newest, [info.policy for info in by_age if info.policy not in newest]


def _comparison(comparison: Comparison, places: Mapping[str, int]) -> dict[str, Any]:
    return {
        "old": places[comparison.old],
        "against": comparison.against,
        "verdict": comparison.verdict,
        "rows": columns_of(comparison.rows),
        "broken": comparison.broken,
        "fixed": comparison.fixed,
    }
