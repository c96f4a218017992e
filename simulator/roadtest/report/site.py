"""The HTML report: a folder of static files, made from the tables and the stored rollouts."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.baselines import Baselines
from roadtest.analysis.comparisons import gated_metrics
from roadtest.analysis.names import find_policy, series_name
from roadtest.analysis.settings import ALL, Compare
from roadtest.checking import checked
from roadtest.errors import RoadtestError
from roadtest.files import write_whole
from roadtest.judging.thresholds import Thresholds
from roadtest.report import attempt_files
from roadtest.report.changes import Comparisons, read_comparisons
from roadtest.report.data_files import DataFiles, columns_of, split_by
from roadtest.report.metric_files import ESTIMATE, metric_entries
from roadtest.report.outcomes import CAUSE_LABELS, FLAGS, NOTHING_SCORED, Episodes, Outcomes, SceneRows
from roadtest.report.pairing import SceneValueFiles, method, task_warnings
from roadtest.report.record import record
from roadtest.report.replay_choice import Standing, by_interest
from roadtest.report.replays import Replays
from roadtest.report.robustness_data import can_be_stressed, robustness_files
from roadtest.report.settings import Report
from roadtest.report.video_links import video_links
from roadtest.report.why_data import Explanations
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader
from roadtest.scenes.content import FRAME_SECONDS

ASSETS = Path(__file__).parent / "assets"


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
    summary = results.table("summary", ["policy", *ESTIMATE, "median", "worst_5"])
    # A metric that applies nowhere would only lengthen the menus.
    measured = summary.filter(pc.greater(summary["n"], 0))["metric"].unique()
    summary = summary.filter(pc.is_in(summary["metric"], measured))
    policies, scenes = sorted(results.policies, key=_place), SceneRows(results)
    names = dict.fromkeys(info.policy for info in policies)

    episodes = Episodes(results.file("episodes"))
    # This also numbers the scenes that only kept history knows, which comparisons may name.
    by_scene = dict(_scene_files(results, compare, names, episodes, scenes, files))
    comparisons = read_comparisons(results, scenes)
    standing = _standing([info for info in policies if info.policy in by_scene])
    why = Explanations(results, scenes, comparisons, standing)
    writer = Replays(results, scenes, episodes, comparisons, thresholds, files)
    outcomes = _OutcomesOnDemand(episodes, scenes)
    picks = by_interest(standing, outcomes, comparisons, why.examples, scenes)
    chosen = writer.choose(picks, settings.replays)
    replays = {policy: writer.write(policy, rows, why.examples(policy)) for policy, rows in chosen.items()}
    robustness = robustness_files(
        results, [*standing.newest, *standing.bests, *standing.others], writer, replays, settings.replays
    )
    for name in names.keys() - by_scene.keys():
        by_scene[name] = {"outcomes_file": files.add(NOTHING_SCORED), "values": None, "baselines_ahead": []}
    contents = {
        name: by_scene[name] | {"replays": replays.get(name, {}), "why": why.for_page(name)} for name in names
    }

    originals, (tasks, warnings) = scenes.originals(), task_warnings(policies)
    reference = _reference(compare.reference, results.plain_policies)
    kept = sum(len({originals[row] for row in rows}) for rows in replays.values())
    return {
        "title": settings.title,
        "made": results.made.isoformat(timespec="minutes"),
        "results": os.fsencode(results.layout.results.resolve()).decode(errors="replace"),
        "protocol": metadata.get("settings", {}).get("protocol"),
        "classes": [ALL, *results.shown_behaviours],
        "policies": list(_policies(policies, tasks, summary, comparisons, contents, robustness, files)),
        "newest": standing.newest,
        "scenes": files.add({"name": scenes.names, "behaviour": scenes.behaviours, "original": originals}),
        "metrics": metric_entries(results, summary, policies, comparisons, files),
        "gated": gated_metrics(compare, measured.to_pylist()),
        "has_fault": "at_fault_collision" in measured.to_pylist(),
        "reference": reference,
        "missing_reference": None if reference else compare.reference,
        "task_warnings": warnings,
        "method": method(),
        "tolerance": compare.tolerance,
        "best": results.table("best").to_pylist(),
        "replays": {"kept": kept, "limit": settings.replays},
        "conditions": list(metadata.get("conditions", {}).items()),
        "flags": FLAGS,
        "causes": CAUSE_LABELS,
        "videos": video_links(results, scenes, files),
        "frame_seconds": FRAME_SECONDS,
        "ttc": {"bound": thresholds.ttc_bound, "horizon": thresholds.ttc_horizon},
        "record": record(results, metadata, files),
    }


def _reference(name: str | None, policies: Sequence[PolicyInfo]) -> str | None:
    with suppress(RoadtestError):
        return find_policy(name, policies) if name else None
    return None


def _scene_files(
    results: Reader,
    compare: Compare,
    policies: Iterable[str],
    episodes: Episodes,
    scenes: SceneRows,
    files: DataFiles,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Write all that grows with policies times scenes, with one policy in memory at a time."""
    baselines, value_files = (
        Baselines(results, compare),
        SceneValueFiles(compare, results.metrics, scenes, files),
    )
    for policy in [name for name in policies if name in episodes.groups]:
        rows = episodes.of(policy, [*value_files.columns, *attempt_files.COLUMNS])
        outcomes = attempt_files.outcomes_file(rows, scenes, files)
        values, stored = value_files.add(rows)
        yield (
            policy,
            {
                "outcomes_file": outcomes,
                "values": stored,
                "baselines_ahead": baselines.ahead_of(policy, values),
            },
        )


class _OutcomesOnDemand(Mapping[str, Outcomes]):
    """Replays are mostly chosen from a few policies, and all policies' outcomes may not fit in memory."""

    def __init__(self, episodes: Episodes, scenes: SceneRows) -> None:
        self._policies = episodes.groups
        self._read = lru_cache(maxsize=4)(lambda policy: Outcomes.of(episodes.of(policy), scenes))

    def __getitem__(self, policy: str) -> Outcomes:
        return self._read(policy)

    def __iter__(self) -> Iterator[str]:
        return iter(self._policies)

    def __len__(self) -> int:
        return len(self._policies)


def _series(info: PolicyInfo) -> str | None:
    """The line that a policy is a point of, if it has a place in training."""
    if info.run is None or info.checkpoint_step is None or info.condition:
        return None
    return series_name(info.run, info.variant)


def _place(info: PolicyInfo) -> tuple:
    series = _series(info)
    kind = (bool(info.condition), info.kind == "baseline", series is None)
    return *kind, series or "", info.checkpoint_step or 0, info.policy


def _policies(
    policies: Sequence[PolicyInfo],
    tasks: Sequence[int],
    summary: pa.Table,
    comparisons: Comparisons,
    contents: Mapping[str, dict[str, Any]],
    robustness: Mapping[str, str],
    files: DataFiles,
) -> Iterator[dict[str, Any]]:
    """Each policy, with the file that holds its figures and names the files of its scenes."""
    places = {info.policy: place for place, info in enumerate(policies)}
    summaries = split_by(summary, "policy")
    files_at = Counter((_series(info), info.checkpoint_step) for info in policies)
    for info, task in zip(policies, tasks, strict=True):
        name, own = info.policy, comparisons.get(info.policy, [])
        content = {
            "summary": columns_of(summaries.get(name, summary[:0])),
            "comparisons": [
                {
                    "rows": columns_of(pair.rows),
                    "changes_file": files.add({"broken": list(pair.broken), "fixed": list(pair.fixed)}),
                }
                for pair in own
            ],
        }
        goes_by_step = _series(info) and files_at[_series(info), info.checkpoint_step] == 1
        yield msgspec.structs.asdict(info) | {
            "series": _series(info),
            # The page plots a policy at `position`, and calls it by its step only if that tells it apart.
            "checkpoint_step": info.checkpoint_step if goes_by_step else None,
            "position": info.checkpoint_step,
            "task": task,
            "comparisons": [
                {"old": places[pair.old], "against": pair.against, "verdict": pair.verdict} for pair in own
            ],
            "can_be_stressed": can_be_stressed(info),
            "plain": places.get(info.plain),
            "file": files.add(content | contents[name]),
            "robustness": robustness.get(name),
        }


def _standing(policies: Sequence[PolicyInfo]) -> Standing:
    plain = [info for info in policies if not info.condition]
    trained = [info for info in plain if info.kind != "baseline"]
    newest = list({_series(info) or info.policy: info.policy for info in trained or plain}.values())
    bests = [info.policy for info in plain if info.best and info.policy not in newest]
    variants = [info.policy for info in policies if info.condition and info.plain in newest + bests]
    others = sorted(
        (info for info in policies if info.plain not in newest + bests),
        key=lambda info: (bool(info.condition), info.kind == "baseline", -(info.checkpoint_step or 0)),
    )
    return Standing(newest, bests, variants, [info.policy for info in others])
