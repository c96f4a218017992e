"""A scene in a few lines of text."""

from collections import Counter

import numpy as np

from roadtest.scenes.content import FRAME_SECONDS, ROAD_KINDS
from roadtest.scenes.objects import OBJECT_KINDS
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene


def describe_scene(scene: Scene) -> dict[str, str]:
    facts = {
        "scene": scene.name,
        "objects": _census(scene.objects.kind, OBJECT_KINDS),
        "log": f"frames 0 to {scene.last_frame} ({scene.last_frame * FRAME_SECONDS:.1f} s)",
        "recording car": _recording_car(scene),
        "roads": _census(scene.roads["kind"], ROAD_KINDS),
    }
    if len(scene.points):
        width, height = np.ptp(scene.points[:, :2], axis=0)
        facts["road points"] = f"{len(scene.points):,} over {width:,.0f} × {height:,.0f} m"
    if scene.notes:
        facts["notes"] = "; ".join(scene.notes)
    if repairs := repaired(scene).notes[len(scene.notes) :]:
        facts["repairs"] = "; ".join(repairs)
    return facts


def _census(kinds: np.ndarray, words: dict[str, int]) -> str:
    names = {kind: word for word, kind in words.items()}
    counts = Counter(names.get(kind, "unknown") for kind in kinds.tolist())
    parts = ", ".join(f"{count:,} {word}" for word, count in counts.most_common())
    return f"{len(kinds):,} ({parts})" if parts else "none"


def _recording_car(scene: Scene) -> str:
    if scene.sdc < 0:
        return "none"
    car = scene.objects[scene.sdc]
    frames = np.flatnonzero(car.present)
    if not len(frames):
        return f"object {scene.sdc}, never valid"
    start = frames[0]
    speed = np.hypot(car.vx[start], car.vy[start])
    distance = np.hypot(car.goal_x - car.x[start], car.goal_y - car.y[start])
    return f"object {scene.sdc}, starting in frame {start} at {speed:.1f} m/s, {distance:.1f} m from its goal"
