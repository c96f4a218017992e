"""A scene and a drive as the page's player takes them: centimetres from a point in the scene, and log frames.

A track is `first` and `last` (frames) and the lists `x`, `y` and `heading`, with null where the object is
absent. A list of one value holds for the whole track, which keeps parked cars small.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from roadtest.driving.playback import Playback, logged_poses
from roadtest.judging.judge import time_to_collision
from roadtest.judging.rollouts import signed_speed
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels import maps
from roadtest.kernels.tracks import STEP
from roadtest.report.data_files import rounded
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import COLOURS, stop_bars

_OBJECTS = {maps.PEDESTRIAN: "pedestrian", maps.CYCLIST: "cyclist"}
_ROADS = {maps.LANE: "lane", maps.LINE: "line", maps.EDGE: "edge", maps.CROSSWALK: "crosswalk"}


def scene_data(scene: Scene) -> dict[str, Any]:
    """The roads, the signals, and everyone's log."""
    origin, log = _origin(scene), logged_poses(scene, np.arange(scene.objects.frames))
    points = rounded((scene.points[:, :2] - origin).ravel(), 2)
    roads: dict[str, list[list[float]]] = {name: [] for name in _ROADS.values()}
    for kind, first, count in scene.roads[["kind", "first", "count"]].tolist():
        if kind in _ROADS:
            roads[_ROADS[kind]].append(points[2 * first : 2 * (first + count)])
    sizes = scene.objects.bodies[["kind", "length", "width"]].tolist()
    tracks = _tracks(0, log["x"] - origin[0], log["y"] - origin[1], log["heading"])
    objects = [
        {
            "kind": _OBJECTS.get(kind, "vehicle"),
            "length": round(length, 2),
            "width": round(width, 2),
            "track": track,
        }
        for (kind, length, width), track in zip(sizes, tracks, strict=True)
    ]
    return {"roads": roads, "objects": objects, "signals": _signals(scene, origin)}


def _signals(scene: Scene, origin: np.ndarray) -> list[dict[str, Any]]:
    """Each one's stop line, and a letter for each frame: its colour's first, or a dash if that is unknown."""
    letters = np.full(scene.lights.shape, "-")
    for colour, states in COLOURS.items():
        letters[np.isin(scene.lights, states)] = colour[0]
    bars = stop_bars(scene.signals) - origin
    return [
        {"line": rounded(bar.ravel(), 2), "lights": "".join(row)}
        for bar, row in zip(bars, letters, strict=True)
    ]


def drive_data(playback: Playback, thresholds: Thresholds) -> dict[str, Any]:
    """The ego's drive, and the tracks of whoever was not where the log has them (null: never there)."""
    scene, ego, origin = playback.scene, playback.ego, _origin(playback.scene)
    log = logged_poses(scene, playback.frames)
    as_logged = (playback.x == log["x"]) & (playback.y == log["y"]) | np.isnan(playback.x) & np.isnan(
        log["x"]
    )
    moved = np.union1d(np.flatnonzero(~as_logged.all(axis=0)), [ego])
    poses = (playback.x - origin[0], playback.y - origin[1], playback.heading)
    tracks = _tracks(int(playback.frames[0]), *(values[:, moved] for values in poses))
    others = dict(zip(moved.tolist(), tracks, strict=True))

    steps = playback.tracks[ego]["step"]
    speed, ttc = np.full((2, steps[-1] - steps[0] + 1), np.nan)
    speed[steps - steps[0]] = playback.tracks[ego]["speed"]
    ttc[steps - steps[0]] = time_to_collision(playback.ego_rollouts(), thresholds)
    goal = np.array([scene.objects["goal_x"][ego], scene.objects["goal_y"][ego]]) - origin
    return {
        "track": others.pop(ego),
        "others": others,
        "speed": rounded(speed, 2),
        "ttc": rounded(ttc, 2),
        "goal": [*rounded(goal, 2), playback.rules.values.goal_radius],
    }


def human_playback(playback: Playback) -> Playback:
    """The same scene from the same start, with everyone on their log."""
    scene, ego = playback.scene, playback.ego
    valid = np.flatnonzero(scene.objects["valid"][ego])
    frames = np.arange(playback.frames[0], valid[-1] + 1)
    track = np.zeros(np.count_nonzero(valid >= frames[0]), STEP)
    track["step"] = valid[valid >= frames[0]]
    for name in ("x", "y", "z", "heading", "vx", "vy"):
        track[name] = scene.objects[name][ego, track["step"]]
    track["speed"] = signed_speed(track["vx"], track["vy"], track["heading"])
    poses: dict[str, Any] = logged_poses(scene, frames)
    return replace(playback, frames=frames, tracks={ego: track}, traffic={}, **poses)


def _origin(scene: Scene) -> np.ndarray:
    """Any point of the scene will do. Waymo's coordinates run to kilometres, and their digits cost bytes."""
    first = np.argmax(scene.objects["valid"] != 0)
    return np.round([scene.objects["x"].flat[first], scene.objects["y"].flat[first]]).astype(np.float64)


def _tracks(start: int, x: np.ndarray, y: np.ndarray, heading: np.ndarray) -> list[dict[str, Any] | None]:
    """One track for each column of these (frames, objects) arrays."""
    present = ~np.isnan(x.T)
    firsts, ends = present.argmax(axis=1).tolist(), (len(x) - present[:, ::-1].argmax(axis=1)).tolist()
    columns = {"x": np.round(x.T, 2), "y": np.round(y.T, 2), "heading": np.round(heading.T, 3)}
    tracks: list[dict[str, Any] | None] = []
    for k, (first, end) in enumerate(zip(firsts, ends, strict=True)):
        track: dict[str, Any] = {"first": start + first, "last": start + end - 1}
        for name, column in columns.items():
            values = column[k, first:end].tolist()
            track[name] = values[:1] if values.count(values[0]) == len(values) else values
        tracks.append(track if present[k, first] else None)
    return tracks
