"""From a data set's tracks and map to a scene's content, by the conventions of GPUDrive's converter.

Those are what PufferDrive's policies were trained on.
"""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.content import FRAME_SECONDS, Content, snapped
from roadtest.scenes.formats.experts import find_experts
from roadtest.scenes.formats.polylines import resampled
from roadtest.scenes.limits import check_count, within_limits
from roadtest.scenes.objects import Objects
from roadtest.scenes.signals import LoggedSignal, placed

OTHER = 0  # the kind of an object that is no vehicle, pedestrian or cyclist
MPH = 0.44704  # m/s


class Road(NamedTuple):
    kind: int
    id: int
    points: np.ndarray  # (points, 3), or (points, 2) on flat ground
    speed_limit: float = 0.0  # m/s
    bike: bool = False


def assembled(
    objects: Objects,
    roads: Sequence[Road],
    signals: Sequence[LoggedSignal] = (),
    *,
    sdc: int,
    tracks_to_predict: Iterable[int],
    notes: list[str],
) -> Content:
    """`objects` need their kinds, ids, sizes and logs. Goals and experts are worked out here."""
    kept = objects.present.any(axis=1) | np.isin(objects.kind, (maps.PEDESTRIAN, OTHER))
    if not kept.all():
        notes.append(f"vehicles and cyclists that are never valid ({np.count_nonzero(~kept)}) are left out")
    if sdc != -1 and not (0 <= sdc < len(kept) and kept[sdc]):
        notes.append(f"the recording car's index, {sdc}, names no object that is ever there")
    place = {old: new for new, old in enumerate(np.flatnonzero(kept).tolist())}
    objects = _finished(objects[kept], notes)
    table, points = _road_table(roads)
    content = within_limits(
        Content(
            objects=objects,
            roads=table,
            points=points,
            sdc=place.get(sdc, -1),
            tracks_to_predict=tuple(place[track] for track in tracks_to_predict if track in place),
            speed_limits=_speed_limits(roads),
            raw_roads=True,
            goals_from_log=True,
        )
    )
    check_count(len(content.tracks_to_predict), "tracks to predict")
    check_count(len(signals), "signals")
    content.objects.expert[find_experts(content)] = 1
    table, lights = placed(signals, table, points, objects.frames, notes)
    return dataclasses.replace(content, signals=table, lights=lights, notes=tuple(notes))


def _finished(objects: Objects, notes: list[str]) -> Objects:
    objects["x"], objects["y"] = snapped(objects.x), snapped(objects.y)
    with np.errstate(invalid="ignore"):
        objects["heading"] = (objects.heading.astype(np.float64) + np.pi) % (2 * np.pi) - np.pi
    absent = ~objects.present
    for field in ("x", "y", "z", "vx", "vy", "heading"):
        objects[field][absent] = maps.FAR
    replay_others(objects, objects.kind == OTHER, notes)
    return objects.with_goals_at_end()


def replay_others(objects: Objects, others: np.ndarray, notes: list[str]) -> None:
    if others.any():
        objects.kind[others], objects.expert[others] = maps.VEHICLE, 1
        notes.append(f"objects of type other or unset ({np.count_nonzero(others)}) are replayed as vehicles")


def _road_table(roads: Sequence[Road]) -> tuple[np.ndarray, np.ndarray]:
    check_count(len(roads), "roads")
    counts = [len(road.points) for road in roads]
    check_count(sum(counts), "road points")
    table, points = np.zeros(len(roads), maps.ROAD), np.zeros((sum(counts), 3))
    table["kind"], table["id"] = [road.kind for road in roads], [road.id for road in roads]
    table["count"], table["first"] = counts, np.cumsum(counts) - counts
    for road, first in zip(roads, table["first"].tolist(), strict=True):
        points[first : first + len(road.points), : road.points.shape[1]] = road.points
    return table, points


def _speed_limits(roads: Sequence[Road]) -> np.ndarray:
    stated = np.array([0 if road.bike else road.speed_limit for road in roads], float)
    limits = np.where((stated > 0) & (stated < 1000), stated, 0).astype(np.float32)
    return limits if limits.any() else limits[:0]


def all_resampled(roads: Sequence[Road]) -> list[Road]:
    """With Waymo's spacing of points along lanes, lines and edges, so that they are thinned alike."""
    lines = resampled(road.points for road in roads if road.kind <= maps.EDGE)
    return [road._replace(points=next(lines)) if road.kind <= maps.EDGE else road for road in roads]


def small_id(own: int | str, index: int) -> int:
    """A map's ids are int32. Whatever has another kind of id gets its place in the file."""
    text = str(own)
    digits = text.removeprefix("-")
    return int(text) if digits.isdecimal() and len(digits) <= 10 and -(2**31) <= int(text) < 2**31 else index


def check_future(objects: Objects, now: int) -> None:
    """`now` is the frame from which the data set's own task is to predict."""
    if now > 0 and len(objects) and not objects.present[:, now + 1 :].any():
        raise SceneError(
            f"it is of a test split: its log stops at frame {now} and the future is withheld, so there is "
            "no goal to drive to; use the validation or training split"
        )


def check_frame_rate(seconds: np.ndarray) -> None:
    if len(seconds) > 1 and not abs((step := np.median(np.diff(seconds))) / FRAME_SECONDS - 1) < 0.05:
        raise SceneError(f"its frames are {step:.3g} s apart, and only {FRAME_SECONDS} s is supported")
