"""Learning curves from the tables, for the plots and for `roadtest export`.

with figure((6, 4)) as page:
    curves = Curves(results, ["success"])
    curves.draw(page.add_subplot(), "lane_change", "success")
    curves.legend(page, loc="outside lower center", ncols=3)
    save(page, Path("success.pdf"))
"""

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from roadtest.analysis.baselines import HUMAN
from roadtest.analysis.held_out import HeldOut
from roadtest.analysis.names import runs as runs_of
from roadtest.analysis.names import series_name
from roadtest.files import whole_file
from roadtest.render.text import legible
from roadtest.results.reader import Reader

INK, MUTED = "#1c2129", "#626b78"
MOST_IN_LEGEND = 30

# Okabe and Ito's, which stay apart under colour blindness. Markers tell apart those that repeat.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#54278f")
_MARKERS = "osD^vP"
_DASHES = (":", "-.", (0, (6, 2, 1, 2, 1, 2)), (0, (1, 4)))
_STYLE = {
    "text.parse_math": False,  # names may hold $
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": MUTED,
    "axes.axisbelow": True,
    "grid.color": "#e6e8ec",
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "text.color": INK,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "roadtest",
}
_ARROWS = {"higher": " ↑", "lower": " ↓", None: ""}
_MOST_LABELLED = 6  # points that have room for their values
_NOTHING = (np.nan,) * 3


@contextmanager
def figure(inches: tuple[float, float], **options: Any) -> Iterator[Figure]:
    """A figure in the house style, whatever the user's matplotlibrc. Draw and save it inside the block."""
    with matplotlib.style.context(["default", _STYLE]):
        yield Figure(inches, **options)


def save(page: Figure, path: Path, dpi: int = 120) -> None:
    """As PNG, PDF or SVG, by the path's suffix. The same figure gives the same bytes."""
    kind = path.suffix[1:]
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(kind)
    with whole_file(path) as partial:
        page.savefig(partial, format=kind, dpi=dpi, metadata=undated)


def label(name: str, longest: int = 48) -> str:
    """A user's name as it can be drawn. A long one loses its middle."""
    name = legible(name)
    return name if len(name) <= longest else f"{name[: longest // 2 - 1]}…{name[-longest // 2 :]}"


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    if np.isnan(share):
        return "–"
    if 0.995 <= share < 1 - 1e-9 or 1e-9 < share <= 0.005:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:z.0%}"


@dataclass(frozen=True)
class Series:
    """A run, a group's mean, or a policy that has no place in a run and so is a level line."""

    name: str
    keys: Sequence[Any]  # of its figures in `Curves.figures`
    checkpoints: Sequence[int] = ()
    agent_steps: Sequence[int | None] = ()
    colour: str = MUTED
    marker: str = "o"
    dashes: Any = "-"
    seeds: Sequence["Series"] = ()


class Curves:
    """If `runs` or `groups` is given, only those are drawn; each is a name, or `name@variant`."""

    def __init__(
        self,
        results: Reader | HeldOut,
        metrics: Sequence[str],
        runs: Collection[str] | None = None,
        groups: Collection[str] | None = None,
    ) -> None:
        self.policies, self.metrics = results.plain_policies, results.metrics
        # Mean and interval, by (policy, or group and step), behaviour and metric. None is the human.
        self.figures: dict[tuple[Any, str, str], tuple[float, ...]] = {}
        self.scenes: dict[tuple[str, str], int] = defaultdict(int)  # the most that any policy was scored on
        self._uneven: set[tuple[str, str]] = set()  # where some policy was scored on fewer
        steps = self._read(results, metrics)

        everything = not runs and not groups
        self.series = list(
            self._series(steps, None if everything else runs or (), None if everything else groups or ())
        )
        self.levels = list(self._levels(None if everything else runs or ()))
        lines = [line for series in self.series for line in (series, *series.seeds)]
        self.by_agent_steps = all(step is not None for line in lines for step in line.agent_steps)
        self.over_time = any(len(line.keys) > 1 for line in lines)

    def draw(self, axes: Axes, behaviour: str, metric: str, with_caveat: bool = True) -> None:
        """One metric in one class, with 95% intervals: over training if there is a curve, else as points."""
        about = self.metrics[metric]
        drawn = (self._draw_curves if self.over_time else self._draw_points)(axes, behaviour, metric)
        axes.set_title(about.label + f" ({about.unit})" * bool(about.unit) + _ARROWS[about.better])
        if not drawn:
            axes.text(0.5, 0.5, "no scene has a value", ha="center", color=MUTED, transform=axes.transAxes)
            axes.set(xticks=[], yticks=[], xlabel="")
            return
        if self.scenes[behaviour, metric] < self.scenes.get((behaviour, "success"), 0):
            axes.set_title(self.size_note(behaviour, metric), loc="right", size=8, color=MUTED)
        if about.caveat and with_caveat:
            place = {"xycoords": "axes fraction", "va": "top", "in_layout": False}
            axes.annotate(textwrap.fill(about.caveat, 42), (0.02, 0.98), size=6.5, color=MUTED, **place)
        axes.grid(axis="y")
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        if about.range.yes_or_no or metric in ("driving_score", "pd_score"):
            top = 1.0 if about.better != "lower" else min(max(axes.dataLim.y1, 0.1), 1.0)
            axes.set_ylim(-0.03 * top, 1.03 * top)
        if about.range.yes_or_no:
            axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.6g}%")

    def size_note(self, behaviour: str, metric: str) -> str:
        """The number of scenes, or the greatest where policies differ in it."""
        return f"n {'≤' if (behaviour, metric) in self._uneven else '='} {self.scenes[behaviour, metric]:,}"

    def entries(self) -> list[tuple[str, Line2D]]:
        """The legend's names and samples."""
        shown = self.series[: max(MOST_IN_LEGEND - len(self.levels), MOST_IN_LEGEND // 2)]
        shown = [*shown, *self.levels][:MOST_IN_LEGEND]
        entries = []
        for line in shown:
            marker = line.marker if line.checkpoints or not self.over_time else ""
            dashes = line.dashes if self.over_time else ""
            name = label(line.name) + (f" ({len(line.seeds)} seeds)" if len(line.seeds) > 1 else "")
            entries.append((name, Line2D([], [], color=line.colour, marker=marker, ls=dashes, ms=5)))
        if more := len(self.series) + len(self.levels) - len(shown):
            entries.append((f"and {more} more", Line2D([], [], ls="")))
        return entries

    def legend(self, page: Figure, **options: Any) -> None:
        if entries := self.entries():
            # matplotlib drops a label that starts with an underscore.
            names = [f" {name}" if name.startswith("_") else name for name, _ in entries]
            page.legend([sample for _, sample in entries], names, handlelength=2.6, **options)

    def _read(
        self, results: Reader | HeldOut, metrics: Sequence[str]
    ) -> dict[tuple[str, str | None], dict[int, int | None]]:
        """Fills in the figures. Returns the checkpoint numbers and agent steps of each group."""
        wanted, own = [("metric", "in", list(metrics))], ["mean", "ci_low", "ci_high"]
        human = [f"human_{name}" for name in own]
        columns = ["policy", "behaviour", "metric", "n", *own, *human]
        plain = {info.policy for info in self.policies}
        for row in results.table("summary", columns, wanted).to_pylist():
            if row["policy"] not in plain:
                continue
            where = row["behaviour"], row["metric"]
            if row["n"] and self.scenes[where] not in (0, row["n"]):
                self._uneven.add(where)
            self.scenes[where] = max(self.scenes[where], row["n"])
            if row["mean"] is not None:
                self.figures[None if row["policy"] == HUMAN else row["policy"], *where] = _floats(row, own)
            # log_replay is excused at the very lights that the human runs, so its own figure would hide them.
            if row["human_mean"] is not None and (
                row["policy"] == HUMAN or (None, *where) not in self.figures
            ):
                self.figures[None, *where] = _floats(row, human)
        steps: dict[tuple[str, str | None], dict[int, int | None]] = defaultdict(dict)
        for row in results.table("groups", None, wanted).to_pylist():
            group, step = (row["group"], row["variant"]), row["checkpoint_step"]
            steps[group][step] = row["agent_steps"]
            self.figures[(group, step), row["behaviour"], row["metric"]] = _floats(row, own)
        return steps

    def _series(
        self,
        steps: dict[tuple[str, str | None], dict[int, int | None]],
        runs: Collection[str] | None,
        groups: Collection[str] | None,
    ) -> Iterator[Series]:
        looks: Iterator[dict[str, Any]] = (
            {"colour": c, "marker": m} for c, m in zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
        )
        seeds = defaultdict(list)
        for run, infos in runs_of(self.policies).items():
            group = (infos[-1].group or "", run[1])
            places = (
                [info.policy for info in infos],
                [info.checkpoint_step or 0 for info in infos],
                [info.agent_steps for info in infos],
            )
            seeds[group].append(Series(series_name(*run), *places))
            if _asked(run, runs) and (runs is not None or group not in steps):
                yield Series(series_name(*run), *places, **next(looks))
        for group, known in steps.items():
            if _asked(group, groups):
                order = sorted(known)
                keys, agent_steps = [(group, step) for step in order], [known[step] for step in order]
                yield Series(series_name(*group), keys, order, agent_steps, seeds=seeds[group], **next(looks))

    def _levels(self, runs: Collection[str] | None) -> Iterator[Series]:
        if any(key[0] is None for key in self.figures):
            yield Series(self._own_name("human"), [None], colour=INK, marker="*", dashes="--")
        in_runs = {info.policy for infos in runs_of(self.policies).values() for info in infos}
        colours = itertools.islice(itertools.cycle(_COLOURS), len(self.series), None)
        others = [info for info in self.policies if info.policy not in in_runs and info.policy != HUMAN]
        for info, dashes, marker in zip(others, itertools.cycle(_DASHES), itertools.cycle("X<>p")):
            named = _asked((info.policy, None), runs) or _asked((info.run or "", info.variant), runs)
            if info.kind == "baseline" or named:
                colour = MUTED if info.kind == "baseline" else next(colours)
                name = self._own_name(info.policy) if info.kind == "baseline" else info.policy
                yield Series(name, [info.policy], colour=colour, marker=marker, dashes=dashes)

    def _own_name(self, baseline: str) -> str:
        """The user's runs, groups and policies keep their names, and a baseline gives way."""
        theirs = [info for info in self.policies if info.kind != "baseline"]
        taken = any(baseline in (info.policy, info.run, info.group) for info in theirs)
        return f"{baseline} (baseline)" if taken else baseline

    def _values(self, line: Series, behaviour: str, metric: str) -> np.ndarray:
        """(3, points): the mean and the ends of its interval."""
        return np.array([self.figures.get((key, behaviour, metric), _NOTHING) for key in line.keys]).T

    def _steps(self, line: Series) -> np.ndarray:
        return np.array(line.agent_steps if self.by_agent_steps else line.checkpoints, float)

    def _draw_curves(self, axes: Axes, behaviour: str, metric: str) -> bool:
        means = []
        for line in self.series:
            x, (mean, low, high) = self._steps(line), self._values(line, behaviour, metric)
            for seed in line.seeds:
                own = self._values(seed, behaviour, metric)[0]
                axes.plot(self._steps(seed), own, color=line.colour, lw=0.6, alpha=0.45)
            known = np.isfinite(mean)
            # A band needs two neighbours; a point on its own gets a bar.
            alone = known & ~np.append(known[1:], False) & ~np.append(False, known[:-1])
            if alone.any():
                axes.vlines(x[alone], low[alone], high[alone], color=line.colour, lw=1.2)
            axes.fill_between(x, low, high, color=line.colour, alpha=min(0.16, 0.45 / len(self.series)), lw=0)
            marked = alone | (np.arange(len(x))[::-1] % (1 + len(x) // 12) == 0)
            axes.plot(
                x, mean, color=line.colour, marker=line.marker, ms=4, markevery=marked.tolist(), zorder=3
            )
            means += mean.tolist()
        for line in self.levels:
            mean, low, high = self._values(line, behaviour, metric)[:, 0]
            means.append(mean)
            if np.isfinite(mean):
                axes.axhline(mean, color=line.colour, ls=line.dashes, lw=1.2)
            if line.colour != MUTED and np.isfinite(low):  # the baselines' bands would bury the curves
                axes.axhspan(low, high, color=line.colour, alpha=0.06, lw=0)
        axes.autoscale_view()
        axes.set_xlabel("Agent steps" if self.by_agent_steps else "Checkpoint number")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        if axes.dataLim.x1 >= 100_000:
            axes.xaxis.set_major_formatter(lambda steps, _: EngFormatter(sep="")(steps).replace("G", "B"))
        return bool(np.isfinite(means).any())

    def _draw_points(self, axes: Axes, behaviour: str, metric: str) -> bool:
        lines, means = [*self.series, *self.levels], []
        for x, line in enumerate(lines):
            mean, low, high = self._values(line, behaviour, metric)[:, 0]
            axes.plot([x, x], [low, high], color=line.colour, lw=1.5)
            axes.plot(x, mean, color=line.colour, marker=line.marker, ms=7, clip_on=False)
            if len(lines) <= _MOST_LABELLED and np.isfinite(mean):
                text = (
                    percent(mean)
                    if self.metrics[metric].range.yes_or_no
                    else f"{mean:z.2f}".replace("-", "−")
                )
                axes.annotate(text, (x, mean), (6, 0), textcoords="offset points", va="center", size=8)
            means.append(mean)
        axes.set(xticks=[], xlim=(-0.5, len(lines) - 0.2))
        return bool(np.isfinite(means).any())


def _asked(series: tuple[str, str | None], names: Collection[str] | None) -> bool:
    return names is None or series[0] in names or series_name(*series) in names


def _floats(row: dict[str, Any], names: Sequence[str]) -> tuple[float, ...]:
    return tuple(np.nan if row[name] is None else row[name] for name in names)
