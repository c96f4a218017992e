"""`roadtest export`: figures and tables for a paper, with the settings that reproduce them."""

import itertools
import json
import math
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from roadtest.analysis.held_out import HeldOut
from roadtest.analysis.names import require, series_name
from roadtest.analysis.settings import ALL, DEFAULT_GATED
from roadtest.errors import RoadtestError
from roadtest.files import write_whole
from roadtest.report.curves import HUMAN, MUTED, Curves, figure, label, save
from roadtest.report.export_markup import MARKUPS
from roadtest.report.export_tables import (
    HELD_OUT,
    Point,
    as_csv,
    class_heading,
    metric_heading,
    table_of_classes,
    table_of_metrics,
)
from roadtest.results.reader import Reader

FORMATS = ("pdf", "svg", "csv", *MARKUPS)
DEFAULT_FORMATS = ("pdf", "csv", *MARKUPS)
_LONG_NAMES = {"markdown": "md", "latex": "tex"}
PANELS_ACROSS = 3
ALL_METRICS = "all-metrics"  # no metric's name has a hyphen


def export(
    results: Reader,
    out: Path,
    *,
    runs: Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    metrics: Sequence[str] | None = None,
    behaviours: Sequence[str] | None = None,
    formats: Sequence[str] | None = None,
    best: bool = False,
) -> list[Path]:
    """Write `<metric>.<format>` into the folder `out`, and return the paths.

    The defaults are every run, group and class, the gate's metrics, and every format but SVG.
    With `best`, each run is shown at its best checkpoint, and every figure is of the held-out scenes.
    """
    metadata = results.metadata
    known = _known(results)
    if not known["metric"]:
        raise RoadtestError(f"There is nothing to export: no scene was scored in {results.layout.results}.")
    gated = [name for name in metadata["compare"]["metrics"] or DEFAULT_GATED if name in known["metric"]]
    asked = {
        "run": runs or [],
        "group": groups or [],
        "metric": metrics or gated or ["success"],
        "class": behaviours or [*results.shown_behaviours, ALL],
        "format": [_LONG_NAMES.get(name.lower(), name.lower()) for name in formats or DEFAULT_FORMATS],
    }
    chosen = {
        kind: [require(kind, name, known[kind]) for name in dict.fromkeys(asked[kind])] for kind in asked
    }
    if out.exists() and not out.is_dir():
        raise RoadtestError(f"{out} is a file. Name a folder to export into.")

    source = HeldOut(results, chosen["metric"]) if best else results
    curves = Curves(source, chosen["metric"], chosen["run"], chosen["group"])
    points = {metric: list(_points(source, curves, metric, chosen["class"])) for metric in chosen["metric"]}
    if best and not any(point.n for own in points.values() for point in own):
        raise RoadtestError("There are too few scenes to hold some out from picking a best checkpoint.")
    paths = []
    for metric, kind in itertools.product(chosen["metric"], chosen["format"]):
        paths.append(out / f"{metric}.{kind}")
        if kind == "csv":
            write_whole(paths[-1], as_csv(metric, points[metric]))
        elif kind in MARKUPS:
            table = table_of_classes(metric, results.metrics[metric], points[metric], best)
            write_whole(paths[-1], MARKUPS[kind](table))
        else:
            _draw(curves, metric, chosen["class"], paths[-1], best)
    for kind in chosen["format"]:
        if kind in MARKUPS and len(points) > 1:
            classes = chosen["class"] if behaviours else [ALL]
            tables = [table_of_metrics(name, results.metrics, points, best) for name in classes]
            paths.append(out / f"{ALL_METRICS}.{kind}")
            write_whole(paths[-1], "\n".join(map(MARKUPS[kind], tables)))

    settings, record = out / "roadtest-settings.yaml", out / "roadtest-export.json"
    write_whole(settings, yaml.safe_dump(metadata.get("settings", {}), sort_keys=False, allow_unicode=True))
    if not behaviours:  # naming them would ask for a table of metrics for each
        del chosen["class"]
    options = [f"--{kind}={name}" for kind, names in chosen.items() for name in names] + ["--best"] * best
    command = shlex.join(["roadtest", "export", str(out), f"--results={results.layout.results}", *options])
    write_whole(record, json.dumps({"command": command} | metadata, indent=2) + "\n")
    return [*paths, settings, record]


def _known(results: Reader) -> dict[str, Sequence[str]]:
    """What each option can name. A run or group may be named with its variant, or without for all of them."""
    policies = [info for info in results.plain_policies if info.kind != "baseline"]
    groups = results.table("groups", ["group", "variant"]).to_pylist()
    return {
        "run": _with_variants([(info.run, info.variant) for info in policies if info.run])
        + [info.policy for info in policies if info.checkpoint_step is None],
        "group": _with_variants([(row["group"], row["variant"]) for row in groups]),
        "metric": results.measured_metrics,
        "class": [*results.behaviours, ALL],
        "format": FORMATS,
    }


def _with_variants(series: list[tuple[str, str | None]]) -> list[str]:
    return sorted({name for whole in series for name in (whole[0], series_name(*whole))})


def _points(
    results: Reader | HeldOut, curves: Curves, metric: str, behaviours: Sequence[str]
) -> Iterator[Point]:
    """The numbers behind the figure, line by line and step by step."""
    wanted = [("metric", "=", metric)]
    scenes: dict[tuple[object, str], int] = {}
    for row in results.table("summary", ["policy", "behaviour", "n", "human_n"], wanted).to_pylist():
        scenes[row["policy"], row["behaviour"]] = row["n"]
        if row["human_n"]:  # as in the curves, it stands in where log_replay was not run
            scenes.setdefault((HUMAN, row["behaviour"]), row["human_n"])
    for row in results.table("groups", None, wanted).to_pylist():
        scenes[((row["group"], row["variant"]), row["checkpoint_step"]), row["behaviour"]] = row["n"]
    for line in [*curves.series, *curves.levels]:
        for i, key in enumerate(line.keys):
            step = line.checkpoints[i] if line.checkpoints else None
            for behaviour in behaviours:
                figures = curves.figures.get((key, behaviour, metric), (math.nan,) * 3)
                mean, low, high = (None if math.isnan(value) else value for value in figures)
                yield Point(
                    name=line.name,
                    policy=None if line.seeds else key,
                    checkpoint_step=step,
                    agent_steps=line.agent_steps[i] if line.checkpoints else None,
                    seeds=len(line.seeds) or None,
                    behaviour=behaviour,
                    n=scenes.get((key or HUMAN, behaviour), 0),
                    mean=mean,
                    ci_low=low,
                    ci_high=high,
                )


def _draw(curves: Curves, metric: str, behaviours: Sequence[str], path: Path, held_out: bool) -> None:
    """A panel for each class, on common axes. Three panels fill the width of a page."""
    across = 2 if len(behaviours) == 4 else min(len(behaviours), PANELS_ACROSS)
    across += len(behaviours) > 4 * PANELS_ACROSS  # or the figure would be taller than a page
    down, width = math.ceil(len(behaviours) / across), max(2.35 * across, 3.4)
    names = [name for name, _ in curves.entries()]
    columns = max(int(13 * width / (max(map(len, names), default=0) + 8)), 1)
    height = 2.0 * down + 0.2 + 0.2 * math.ceil(len(names) / columns)
    about = curves.metrics[metric]
    with figure((width, height), layout="constrained") as page:
        panels = [page.add_subplot(down, across, i + 1) for i in range(len(behaviours))]
        for i, (axes, behaviour) in enumerate(zip(panels, behaviours, strict=True)):
            curves.draw(axes, behaviour, metric, with_caveat=False)
            name = label(class_heading(behaviour), 26)
            axes.set_title(f"{name}\n{curves.size_note(behaviour, metric)}", size=9)
            axes.set_title("", loc="right")
            if i + across < len(panels):
                axes.set_xlabel("")
        drawn = [axes for axes in panels if len(axes.get_yticks())]
        limits = [end for axes in drawn for end in axes.get_ylim()]
        for axes in drawn:
            axes.set_ylim(min(limits), max(limits))
            first_in_row = panels[panels.index(axes) // across * across]
            axes.tick_params(labelleft=axes is first_in_row or first_in_row not in drawn)
        name_axis = page.supylabel if down > 1 else panels[0].set_ylabel
        name_axis(metric_heading(about), size=9, color=MUTED)
        if note := f"{HELD_OUT if held_out else ''} {about.caveat}".strip():
            page.suptitle(textwrap.fill(note, int(17 * width)), size=7, color=MUTED)
        curves.legend(page, loc="outside lower center", ncols=columns)
        save(page, path)
