"""A scene from above, on matplotlib axes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.boxes import Boxes
from roadtest.scenes.content import Content
from roadtest.scenes.objects import Objects
from roadtest.scenes.signals import COLOURS, stop_bars

if TYPE_CHECKING:
    import pandas as pd

Tracks: TypeAlias = "pd.DataFrame | Sequence[pd.DataFrame] | Mapping[str, pd.DataFrame]"

MARGIN = 15.0  # metres around the paths
LEAST_ASPECT = 0.5  # of the view's shorter side to its longer one
_HUMAN, _GOAL = "#1c2129", "#009e73"
_TRACK_COLOURS = ("#0072b2", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9")
_BODY_COLOURS = {maps.VEHICLE: "#8c929a", maps.PEDESTRIAN: "#541c60", maps.CYCLIST: "#f0d638"}
_LIGHT_COLOURS = {"red": "#c8102e", "amber": "#f0a000", "green": _GOAL}
# The colour and width of each kind of line.
_ROAD_LINES = {maps.LANE: ("#e3e6ea", 0.7), maps.LINE: ("#c5cad3", 0.7), maps.EDGE: ("#707885", 1.0)}
_OUTLINE = np.array([0.5, 0.35 + 0.5j, -0.5 + 0.5j, -0.5 - 0.5j, 0.35 - 0.5j])  # pointed at the front


def plot_scene(scene: Content, name: str, tracks: "Tracks | None", frame: int, ax: Axes | None) -> Axes:
    if not 0 <= frame < scene.objects.frames:
        raise SceneError(f"{name} has the frames 0 to {scene.objects.frames - 1}, and not {frame}.")
    labelled = [(label, _of_scene(rows, name)) for label, rows in _labelled(tracks)]
    ax = ax or plt.figure(layout="constrained").add_subplot()
    _draw_roads(ax, scene, frame)
    _draw_road_users(ax, scene, frame)
    paths = _draw_human(ax, scene, frame)
    for (label, rows), colour in zip(labelled, cycle(_TRACK_COLOURS)):
        paths += _draw_track(ax, scene, rows, label, colour, frame)
    _set_view(ax, np.concatenate(paths or [scene.points[:, :2]]))
    ax.set(xlabel="x (m)", ylabel="y (m)")
    ax.set_title(f"{name}, frame {frame}", size="medium", parse_math=False)
    if paths:
        for text in ax.legend(fontsize="small").get_texts():
            text.set_parse_math(False)
    return ax


def _labelled(tracks: "Tracks | None") -> Iterator[tuple[str, "pd.DataFrame"]]:
    if isinstance(tracks, Mapping):
        yield from ((str(label), rows) for label, rows in tracks.items())
    elif tracks is not None:
        for number, rows in enumerate(tracks if isinstance(tracks, Sequence) else [tracks], 1):
            if "policy" in getattr(rows, "columns", ()) and len(rows):
                yield from ((str(policy), own) for policy, own in rows.groupby("policy", sort=False))
            else:
                yield f"track {number}", rows


def _of_scene(rows: "pd.DataFrame", name: str) -> "pd.DataFrame":
    if not {"x", "y"} <= set(getattr(rows, "columns", ())) or rows.empty:
        raise SceneError("A track is a DataFrame with rows and the columns x and y, as Results.track gives.")
    if "scene" in rows:
        if not (own := rows["scene"] == name).any():
            raise SceneError(f"The track is of the scene {rows['scene'].iloc[0]}, and not of {name}.")
        rows = rows[own]
    if "ghost" in rows:  # a respawn would be drawn as a drive back to the start
        rows = rows[~rows["ghost"].astype(bool)]
    return rows.sort_values("step", kind="stable") if "step" in rows else rows


def _draw_roads(ax: Axes, scene: Content, frame: int) -> None:
    def of_kind(kind: int) -> list[np.ndarray]:
        return [
            scene.road_points(road)[:, :2] for road in np.flatnonzero(scene.roads["kind"] == kind).tolist()
        ]

    ax.add_collection(PolyCollection(of_kind(maps.CROSSWALK), facecolors="#f1f0e4", zorder=0))
    for kind, (colour, width) in _ROAD_LINES.items():
        ax.add_collection(LineCollection(of_kind(kind), colors=colour, linewidths=width, zorder=1))
    if signs := of_kind(maps.STOP_SIGN):
        ax.scatter(*np.concatenate(signs).T, marker="8", s=20, color=_LIGHT_COLOURS["red"], label="stop sign")
    for light, colour in _LIGHT_COLOURS.items() if len(scene.signals) else ():
        bars = stop_bars(scene.signals)[np.isin(scene.lights[:, frame], COLOURS[light])]
        ax.add_collection(LineCollection(list(bars), colors=colour, linewidths=2))


def _draw_road_users(ax: Axes, scene: Content, frame: int) -> None:
    others = scene.objects[np.arange(len(scene.objects)) != scene.sdc]
    logs = [np.stack([other.x, other.y], axis=-1)[other.present] for other in others]
    colours = [_BODY_COLOURS[kind] for kind in others.kind]
    ax.add_collection(LineCollection(logs, colors=colours, linewidths=0.7, linestyles=":"))
    there = others[others.present[:, frame]]
    colours = [_BODY_COLOURS[kind] for kind in there.kind]
    ax.add_collection(PolyCollection(_outlines(_boxes(there, frame)), color=colours, linewidths=0.5))


def _draw_human(ax: Axes, scene: Content, frame: int) -> list[np.ndarray]:
    """Returns what must be in view."""
    if scene.sdc < 0:
        return []
    ego = scene.objects[scene.sdc]
    path, goal = np.stack([ego.x, ego.y], axis=-1)[ego.present], np.array([[ego.goal_x, ego.goal_y]])
    ax.plot(*path.T, "--", color=_HUMAN, lw=1.2, label="human", zorder=4)
    ax.plot(*goal.T, "*", color=_GOAL, ms=11, label="goal", zorder=5)
    if ego.present[frame]:
        outline = _outlines(_boxes(scene.objects[[scene.sdc]], frame))
        ax.add_collection(PolyCollection(outline, facecolors="none", edgecolors=_HUMAN, zorder=4))
    return [path, goal]


def _draw_track(
    ax: Axes, scene: Content, rows: "pd.DataFrame", label: str, colour: str, frame: int
) -> list[np.ndarray]:
    """A line for each agent and episode, with a dot where it ends. Returns the lines."""
    keys, paths = [key for key in ("episode", "agent") if key in rows], []
    for own in [own for _, own in rows.groupby(keys)] if keys else [rows]:
        paths.append(own[["x", "y"]].dropna().to_numpy(float))
        # matplotlib leaves a label out of the legend if it starts with an underscore.
        shown = "_again" if paths[1:] else f" {label}" if label.startswith("_") else label
        ax.plot(*paths[-1].T, color=colour, lw=1.8, marker="o", ms=4, markevery=[-1], label=shown, zorder=3)
        if {"step", "heading"} <= set(own.columns):
            now = own[own["step"] == frame]
            body = scene.objects[now["agent"].to_numpy() if "agent" in now else [scene.sdc] * len(now)]
            x, y, heading = now[["x", "y", "heading"]].to_numpy(float).T
            boxes = Boxes(x, y, heading, body.length, body.width)
            ax.add_collection(PolyCollection(_outlines(boxes), color=colour, alpha=0.6, zorder=3))
    return paths


def _boxes(objects: Objects, frame: int) -> Boxes:
    states = objects.log[:, frame]
    return Boxes(states["x"], states["y"], states["heading"], objects.length, objects.width)


def _outlines(boxes: Boxes) -> list[np.ndarray]:
    outlines = []
    for x, y, heading, length, width in zip(*boxes, strict=True):
        corners = (_OUTLINE.real * length + 1j * _OUTLINE.imag * width) * np.exp(1j * heading)
        outlines.append(np.stack([x + corners.real, y + corners.imag], axis=-1))
    return outlines


def _set_view(ax: Axes, points: np.ndarray) -> None:
    ax.set_aspect("equal")
    if len(points):
        low, high = points.min(axis=0), points.max(axis=0)
        middle, half = (low + high) / 2, (high - low) / 2 + MARGIN
        half = np.maximum(half, LEAST_ASPECT * half.max())
        ax.set_xlim(middle[0] - half[0], middle[0] + half[0])
        ax.set_ylim(middle[1] - half[1], middle[1] + half[1])
