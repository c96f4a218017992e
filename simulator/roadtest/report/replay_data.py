"""A scene and an episode as the page's player takes them: metres from a point in the scene, and log frames.

A track is `first` and `last` (frames) and the lists `x`, `y` and `heading`, with null where the object is
absent. A list of one value holds for the whole track, which keeps parked cars small.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from roadtest.driving.playback import Playback, logged_poses
from roadtest.judging.events import kind_name
from roadtest.judging.judge import time_to_collision
from roadtest.judging.rollouts import signed_speed
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels import maps
from roadtest.kernels.tracks import STEP
from roadtest.report.data_files import rounded
from roadtest.scenes.changed import ChangedScene, as_logged
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import COLOURS, stop_bars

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
            "kind": kind_name(kind),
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


def episode_data(playback: Playback, thresholds: Thresholds) -> dict[str, Any]:
    """Each scored agent's figures, and its track with those of all who left their log (null: never there)."""
    scene, origin = playback.scene, _origin(playback.scene)
    log = logged_poses(scene, playback.frames)
    absent = np.isnan(playback.x) & np.isnan(log["x"])
    on_log = absent | ((playback.x == log["x"]) & (playback.y == log["y"]))
    moved = np.union1d(np.flatnonzero(~on_log.all(axis=0)), list(playback.tracks))
    poses = (playback.x - origin[0], playback.y - origin[1], playback.heading)
    tracks = _tracks(int(playback.frames[0]), *(values[:, moved] for values in poses))

    rollouts, agents = playback.rollouts(), {}
    times = np.split(time_to_collision(rollouts, thresholds), rollouts.scored_spans.first[1:])
    for agent, own_times in zip(rollouts.scored["agent"].tolist(), times, strict=True):
        frames = playback.tracks[agent]["step"]
        speed, ttc = np.full((2, frames[-1] - frames[0] + 1), np.nan)
        speed[frames - frames[0]], ttc[frames - frames[0]] = playback.tracks[agent]["speed"], own_times
        goal = np.array([scene.objects["goal_x"][agent], scene.objects["goal_y"][agent]]) - origin
        agents[agent] = {
            "speed": rounded(speed, 1),  # as the page shows them
            "ttc": rounded(ttc, 1),
            "goal": [*rounded(goal, 2), playback.rules.values.goal_radius],
        }
    return {
        "last": int(playback.frames[-1]),
        "tracks": dict(zip(moved.tolist(), tracks, strict=True)),
        "agents": agents,
        "driven": list(agents),
        "braking": scene.braking if isinstance(scene, ChangedScene) else None,
    }


def human_playback(playback: Playback) -> Playback:
    """The scene as it was logged, from the same start."""
    scene, tracks = as_logged(playback.scene), {}
    frames = np.arange(playback.frames[0], scene.objects.frames)
    for agent in playback.tracks:
        valid = frames[scene.objects["valid"][agent, frames] != 0]
        track = tracks[agent] = np.zeros(len(valid), STEP)
        track["step"] = valid
        for name in ("x", "y", "z", "heading", "vx", "vy"):
            track[name] = scene.objects[name][agent, valid]
        track["speed"] = signed_speed(track["vx"], track["vy"], track["heading"])
    poses: dict[str, Any] = logged_poses(scene, frames)
    return replace(playback, scene=scene, frames=frames, tracks=tracks, traffic={}, **poses)


def _origin(scene: Scene) -> np.ndarray:
    """Any point of the scene will do. Waymo's coordinates run to kilometres, and their digits cost bytes."""
    objects = as_logged(scene).objects  # so that a changed scene can be shown over the unchanged one
    first = np.argmax(objects["valid"] != 0)
    return np.round([objects["x"].flat[first], objects["y"].flat[first]]).astype(np.float64)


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
