"""The pictures in `<results>/plots/`: each class over training, and an overview of classes and policies."""

import math
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from roadtest.analysis.names import runs
from roadtest.analysis.settings import ALL
from roadtest.classes.table import CLASSES
from roadtest.files import file_name
from roadtest.judging.table import METRICS
from roadtest.report.curves import HUMAN, INK, MUTED, Curves, figure, label, percent, save
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

MOST_ROWS = 24  # in the overview
MOST_COLUMNS = 9  # in one band of it; more classes go on in further bands
_FULL = ("success", "driving_score", "at_fault_collision", "offroad")
_FULL_REST = ("goal_reached", "collided")  # where a class has no metrics of its own
_PUFFERDRIVE = ("success", "pd_score", "collided", "offroad", "goal_reached", "pd_episode_return")


def write_plots(results: Reader) -> None:
    """Write `classes/<class>.png` for just the present classes and `all`, then the overview."""
    behaviours = [*results.metadata["behaviours"], ALL]
    found = set(results.table("summary", ["metric"])["metric"].unique().to_pylist())
    extras = tuple(name for name in results.metrics if name not in METRICS)
    metrics = {
        name: (_PUFFERDRIVE if "pd_score" in found else _FULL + _own_metrics(name)) + extras
        for name in behaviours
    }
    curves = Curves(results, sorted(set().union(*metrics.values())))
    folder = results.layout.plots / "classes"
    paths = {name: folder / f"{file_name(name)}.png" for name in behaviours}
    for stale in set(folder.glob("*.png")) - set(paths.values()):
        stale.unlink()
    for name, path in paths.items():
        _plot_class(curves, name, metrics[name], path)
    best = results.table("best", ["policy"])["policy"].to_pylist()
    _plot_overview(curves, [*results.shown_behaviours, ALL], best, results.layout.plots / "overview.png")


def _own_metrics(behaviour: str) -> tuple[str, ...]:
    return (CLASSES[behaviour].metrics if behaviour in CLASSES else ()) or _FULL_REST


def _plot_class(curves: Curves, behaviour: str, metrics: Sequence[str], path: Path) -> None:
    # The layout is worked out in inches here: matplotlib's own would draw everything twice.
    names = [name for name, _ in curves.entries()]
    room = [len(name) + 9 for name in names] or [1]  # in letters, of which 150 fit across
    columns = len(room) if sum(room) <= 150 else 150 // max(room)
    width, legend = 11.0, 0.1 + 0.21 * math.ceil(len(names) / columns)
    scenes, down = curves.scenes[behaviour, "success"], math.ceil(len(metrics) / 3)
    height = 0.6 + 2.8 * down + legend if scenes else 0.8
    with figure((width, height)) as page:
        title = "All classes" if behaviour == ALL else label(behaviour, 80)
        page.text(0.2 / width, 1 - 0.35 / height, title, size=14, weight="bold")
        note = f"{scenes:,} scene{'s' * (scenes != 1)}, with 95% intervals"
        note += " (the human's in grey)" * (
            curves.over_time and (None, behaviour, "success") in curves.figures
        )
        note += "; a group's are across its seeds" * any(series.seeds for series in curves.series)
        note += ". Arrows point to the better end."
        page.text(0.2 / width, 1 - 0.58 / height, note if scenes else "No scene was scored", color=MUTED)
        if not scenes:
            save(page, path)
            return
        margins = {"left": 0.7 / width, "right": 1 - 0.25 / width, "top": 1 - 1.0 / height}
        spacing = {"bottom": (legend + 0.55) / height, "wspace": 0.24, "hspace": 0.42}
        grid = page.add_gridspec(down, 3, **margins, **spacing)
        for place, metric in enumerate(metrics):
            curves.draw(page.add_subplot(grid[divmod(place, 3)]), behaviour, metric)
        curves.legend(page, loc="lower center", ncols=columns)
        save(page, path)


def overview_rows(policies: Sequence[PolicyInfo], best: Sequence[str]) -> list[str]:
    """At most MOST_ROWS policies: the baselines, each run's latest and best, then others evenly spaced."""
    in_runs = [[info.policy for info in infos] for infos in runs(policies).values()]
    numbered = [policy for run in in_runs for policy in run]
    others = [info for info in policies if info.policy not in set(numbered)]
    baselines = [info.policy for info in others if info.kind == "baseline"]
    unnumbered = [info.policy for info in others if info.kind != "baseline"]
    kept = list(dict.fromkeys([*baselines, *(run[-1] for run in in_runs), *unnumbered, *best]))[:MOST_ROWS]
    rest = [policy for policy in numbered if policy not in kept]
    kept += [rest[round(k)] for k in np.linspace(0, len(rest) - 1, min(MOST_ROWS - len(kept), len(rest)))]
    return [policy for policy in (*numbered, *unnumbered, *baselines) if policy in kept]


def _plot_overview(curves: Curves, behaviours: Sequence[str], best: Sequence[str], path: Path) -> None:
    policies = overview_rows(curves.policies, best)
    rows: dict[str | None, str] = {p: label(p, 60) + " ★" * (p in best) for p in policies if p != HUMAN}
    if HUMAN in policies or (None, ALL, "success") in curves.figures:
        rows[None] = "human"
    heads = {name: _heading(name, curves.scenes[name, "success"]) for name in behaviours}
    across = math.ceil(len(behaviours) / math.ceil(len(behaviours) / MOST_COLUMNS))
    bands = [behaviours[first : first + across] for first in range(0, len(behaviours), across)]
    left = 0.45 + 0.078 * max(map(len, rows.values()), default=0)
    above = 0.2 + 0.155 * max(head.count("\n") + 1 for head in heads.values())
    cells = 0.44 * max(len(rows), 1)
    width, height = max(left + 1.15 * across + 0.2, 7.5), 0.95 + (above + cells) * len(bands)
    with figure((width, height)) as page:
        page.text(0.2 / width, 1 - 0.35 / height, "Success in each class", size=14, weight="bold")
        note = "With 95% intervals." if rows else "No policy was scored."
        note += " ★ is the best of its run." * any(policy in best for policy in policies)
        if len(policies) < len(curves.policies):
            note += f" {len(policies)} of {len(curves.policies):,} policies are shown."
        page.text(0.2 / width, 1 - 0.58 / height, note, color=MUTED)
        for place, band in enumerate(bands):
            bottom = height - 0.75 - (above + cells) * (place + 1)
            room = (width - left - 0.2) * len(band) / across
            axes = page.add_axes((left / width, bottom / height, room / width, cells / height))
            _draw_band(axes, curves, {name: heads[name] for name in band}, rows)
        save(page, path)


def _draw_band(axes: Axes, curves: Curves, heads: dict[str, str], rows: dict[str | None, str]) -> None:
    """`heads` has the heading of each class, and `rows` that of each policy."""
    axes.set(xlim=(0, len(heads)), ylim=(max(len(rows), 1), 0))
    axes.set_axis_off()
    shades = np.ones((max(len(rows), 1), len(heads), 4))
    for x, head in enumerate(heads.values()):
        axes.text(x + 0.5, -0.15, head, ha="center", va="bottom")
    for y, (key, name) in enumerate(rows.items()):
        axes.text(-0.08, y + 0.5, name, ha="right", va="center")
        for x, behaviour in enumerate(heads):
            mean, low, high = curves.figures.get((key, behaviour, "success"), (math.nan,) * 3)
            shades[y, x] = (
                (0.95, 0.95, 0.95, 1) if math.isnan(mean) else colormaps["Blues"](0.08 + 0.8 * mean)
            )
            ink: dict[str, Any] = {"color": "white" if mean > 0.7 else INK, "ha": "center"}
            axes.text(x + 0.5, y + 0.47, percent(mean), size=10, weight="bold", **ink)
            if not math.isnan(low):
                axes.text(x + 0.5, y + 0.79, f"{percent(low)[:-1]}–{percent(high)}", size=7.5, **ink)
    axes.pcolormesh(shades, edgecolors="white", linewidth=2)
    run_of = {info.policy: (info.run, info.variant) for info in curves.policies}
    blocks = [run_of[key] if key else (None, None) for key in rows]
    gaps = [y for y in range(1, len(rows)) if blocks[y] != blocks[y - 1]]
    axes.hlines(gaps, 0, len(heads), "white", linewidth=6, zorder=2)


def _heading(behaviour: str, scenes: int) -> str:
    """A class's name on lines that fit its column, broken after underscores where it can be."""
    lines = [""]
    for word in re.split(r"(?<=[_ /-])", label(behaviour)):
        for piece in textwrap.wrap(word, 15, drop_whitespace=False):
            lines += [""] * (len(lines[-1] + piece) > 15)
            lines[-1] += piece
    return "\n".join([*lines, f"n = {scenes:,}"])
