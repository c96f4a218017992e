"""GPUDrive's JSON scenes and their relatives, read as PufferDrive's converter reads them."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, repeat, zip_longest
from typing import TypeVar

import msgspec
import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.content import ROAD_KINDS, Content, snapped
from roadtest.scenes.formats import assembly, converted
from roadtest.scenes.formats import gpudrive_schema as schema
from roadtest.scenes.formats.assembly import OTHER, small_id
from roadtest.scenes.formats.headings import HeadingUnit, in_radians, likely_unit
from roadtest.scenes.limits import check_count, check_log_size
from roadtest.scenes.objects import OBJECT_KINDS, Objects
from roadtest.scenes.signals import BIKE_LANE, LoggedSignal, lights_named, placed

_UNCLASSIFIED = ("other", "unset")
_KIND_OF_CODE = (
    dict.fromkeys(range(5), maps.LANE)
    | dict.fromkeys(range(5, 14), maps.LINE)
    | dict.fromkeys(range(14, 17), maps.EDGE)
    | {17: maps.STOP_SIGN, 18: maps.CROSSWALK, 19: maps.SPEED_BUMP, 20: maps.DRIVEWAY}
)
_NUSCENES_KINDS = {  # by how the type starts
    "vehicle.bicycle": maps.CYCLIST,
    "vehicle.motorcycle": maps.CYCLIST,
    "vehicle.": maps.VEHICLE,
    "human.": maps.PEDESTRIAN,
} | dict.fromkeys(["animal", "movable_object.", "static_object."], OTHER)
_CONVERTED = ("nuscenes", *converted.ARGOVERSE)
_ORIGIN = schema.Point(0.0, 0.0)

Item = TypeVar("Item")


def decode(file: bytes, heading_unit: HeadingUnit = "auto") -> Content:
    document = schema.parse(file)
    bodies, metadata = document.objects or [], document.metadata or schema.Metadata()
    notes: list[str] = []
    # A number too large for float32 becomes infinite, and `limits` then names it.
    with np.errstate(over="ignore", invalid="ignore"):
        objects = _objects(bodies, notes)
        objects["heading"] = _headings(document, objects, heading_unit, notes)
        roads, points = _roads(document.roads or [], notes)
    sdc, tracks = _recording_car(document, notes), _tracks_to_predict(document)
    if (data_set := _data_set(metadata)) in _CONVERTED:
        lines = [
            assembly.Road(kind, road_id, points[first : first + count])
            for kind, road_id, first, count in roads[["kind", "id", "first", "count"]].tolist()
        ]
        objects = converted.corrected_objects(objects, sdc, data_set, notes)
        lines = converted.corrected_roads(lines, objects, notes)
        return assembly.assembled(objects, lines, sdc=sdc, tracks_to_predict=tracks, notes=notes)
    signals, lights = placed(
        _signals(document, roads, objects.frames, notes), roads, points, objects.frames, notes
    )
    return Content(
        objects=objects,
        roads=roads,
        points=points,
        sdc=sdc,
        tracks_to_predict=tracks,
        signals=signals,
        lights=lights,
        notes=tuple(notes),
        raw_roads=True,
    )


def _data_set(metadata: schema.Metadata | None) -> str:
    if metadata is None:
        return ""
    return "nuplan" if metadata.initial_lidar_timestamp else _word(metadata.dataset or metadata.dataset_name)


def _tracks_to_predict(document: schema.Document) -> tuple[int, ...]:
    tracks = (document.metadata and document.metadata.tracks_to_predict) or []
    check_count(len(tracks), "tracks to predict")
    if isinstance(tracks, list):
        return tuple(track.track_index for track in tracks)
    # ScenarioMax drops cones without correcting these indices. Its id is the source's number, or that index.
    place = {str(body.id): index for index, body in enumerate(document.objects or ())}
    ids = [key if key.isdecimal() else str(track.track_index) for key, track in tracks.items()]
    return tuple(place[track] for track in ids if track in place)


def _objects(bodies: list[schema.Object], notes: list[str]) -> Objects:
    check_count(len(bodies), "objects")
    logs = (log for body in bodies for log in (body.position, body.velocity, body.heading, body.valid))
    frames = max(map(_length, logs), default=0) or 1
    check_log_size(len(bodies), frames)
    objects = Objects(_records(bodies, maps.BODY, notes), np.zeros((len(bodies), frames), maps.STATE))
    objects["kind"] = [_object_kind(index, body.type) for index, body in enumerate(bodies)]
    objects["valid"] = _numbers([body.valid for body in bodies], frames)
    places, paces = [_points(body.position) for body in bodies], [_points(body.velocity) for body in bodies]
    x, y, objects["z"] = _axes(places, frames)
    objects["x"], objects["y"] = snapped(x), snapped(y)
    objects["vx"], objects["vy"], objects["vz"] = _axes(paces, frames)

    assembly.replay_others(objects, objects.kind == OTHER, notes)
    logged = np.array([min(len(place), len(b.heading)) for place, b in zip(places, bodies, strict=True)])
    if short := (objects.present & (np.arange(frames) >= logged[:, None])).any(axis=1).sum():
        notes.append(f"objects with valid frames that lack a position or heading ({short}) get zeros there")
    if still := sum(not pace and len(place) > 1 for place, pace in zip(places, paces, strict=True)):
        notes.append(f"objects without a velocity ({still}) get a speed of zero")
    if unseen := sum(len(body.valid) < len(body.heading) for body in bodies):
        notes.append(f"objects with fewer `valid` flags than frames ({unseen}) are absent from the rest")
    if flat := np.count_nonzero(objects.present.any(axis=1) & (objects.length * objects.width == 0)):
        notes.append(f"objects without a length or a width ({flat}) are judged as points")
    if aimless := sum(body.goal is None for body in bodies):
        notes.append(f"objects without a goalPosition ({aimless}) get the origin as their goal")
    return objects


def _word(kind: str | int | None) -> str:
    return str(kind).strip().lower()


def _object_kind(index: int, word: str | int) -> int:
    kind = OBJECT_KINDS.get(_word(word)) if isinstance(word, str) else word
    if kind is not None and maps.VEHICLE <= kind <= maps.CYCLIST:
        return kind
    if _word(word) in _UNCLASSIFIED:
        return OTHER
    for start, kind in _NUSCENES_KINDS.items():
        if _word(word).startswith(start):
            return kind
    raise SceneError(f"object {index} has the type {word!r:.40}, not {', '.join(OBJECT_KINDS)} or other")


def _records(elements: Sequence[schema.Element], dtype: np.dtype, notes: list[str]) -> np.ndarray:
    """Records with the fields that objects and roads share."""
    records = np.zeros(len(elements), dtype)
    ids = [element.id or 0 for element in elements]
    if ids and not -(2**31) <= min(ids) <= max(ids) < 2**31:
        ids = [small_id(own, index) for index, own in enumerate(ids)]
        notes.append("ids that do not fit a map's 32 bits are replaced by their place in the file")
    records["id"] = ids
    records["expert"] = [element.mark_as_expert for element in elements]
    for size in ("width", "length", "height"):
        records[size] = [getattr(element, size) for element in elements]
    goals = schema.coordinates([element.goal or _ORIGIN for element in elements])
    records["goal_x"], records["goal_y"], records["goal_z"] = snapped(goals).T
    return records


def _points(log: Sequence[schema.Point] | schema.Columns) -> Sequence[schema.Point]:
    if isinstance(log, schema.Columns):  # a missing x or y is for `limits` to refuse
        places = zip_longest(log.x, log.y)
        return [schema.Point(x, y, z) for (x, y), z in zip(places, chain(log.z, repeat(0.0)), strict=False)]
    return log


def _length(log: Sequence[object] | schema.Columns) -> int:
    return max(len(log.x), len(log.y)) if isinstance(log, schema.Columns) else len(log)


def _joined(logs: Sequence[Sequence[Item]], frames: int, filler: Item) -> list[Item]:
    """The logs end to end, each padded to `frames`."""
    padded = (log if len(log) == frames else [*log, *[filler] * (frames - len(log))] for log in logs)
    return list(chain.from_iterable(padded))


def _axes(logs: Sequence[Sequence[schema.Point]], frames: int) -> np.ndarray:
    """(3, objects, frames): x, y and z."""
    return schema.coordinates(_joined(logs, frames, _ORIGIN)).T.reshape(3, -1, frames)


def _numbers(logs: Sequence[Sequence[schema.Number]], frames: int) -> np.ndarray:
    return np.fromiter(_joined(logs, frames, 0), float, len(logs) * frames).reshape(-1, frames)


def _headings(document: schema.Document, objects: Objects, unit: HeadingUnit, notes: list[str]) -> np.ndarray:
    headings = _numbers([body.heading for body in document.objects or ()], objects.frames)
    if not np.isfinite(headings[objects.present]).all():
        return headings  # for `limits` to refuse, with the place
    chosen = likely_unit(headings, objects, document.metadata is not None) if unit == "auto" else unit
    if chosen is None:
        raise SceneError(
            "its motion does not tell whether its headings are in radians or degrees; "
            "set `heading_unit` to one of them"
        )
    if chosen == "radians":
        return headings
    notes.append("headings were read as degrees" + " (`heading_unit` overrides this)" * (unit == "auto"))
    return in_radians(headings, objects)


def _recording_car(document: schema.Document, notes: list[str]) -> int:
    bodies, metadata = document.objects or [], document.metadata
    # In what was converted from Argoverse 2, that index is the id of another track.
    if metadata and metadata.sdc_track_index is not None and _data_set(metadata) not in converted.ARGOVERSE:
        return metadata.sdc_track_index
    if marked := [index for index, body in enumerate(bodies) if body.is_sdc]:
        return marked[0]
    if metadata or not bodies:
        return -1
    # Scenario Dreamer moves the car to the front, and leaves its old place in `ego_idx`.
    place, index = ("last", len(bodies) - 1) if document.ego_idx is None else ("first", 0)
    notes.append(f"there is no metadata, so the {place} object is taken as the recording car")
    return index


def _roads(elements: list[schema.Road], notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    check_count(len(elements), "roads")
    counts = np.array([len(road.geometry) for road in elements], np.int32)
    check_count(counts.sum(), "road points")
    roads = _records(elements, maps.ROAD, notes)
    words = [_word(road.type) for road in elements]
    codes = [road.map_element_id or 0 for road in elements]
    roads["kind"] = [
        ROAD_KINDS.get(word) or _KIND_OF_CODE.get(code, code) for word, code in zip(words, codes, strict=True)
    ]
    for word, count in Counter(word for word in words if word not in ROAD_KINDS).most_common(3):
        notes.append(f"roads of the unknown type {word!r:.40} ({count}) take their kind from map_element_id")

    points = schema.coordinates(list(chain.from_iterable(road.geometry for road in elements)))
    roads["count"], roads["first"] = counts, np.cumsum(counts) - counts
    return roads, points


def _signals(
    document: schema.Document, roads: np.ndarray, frames: int, notes: list[str]
) -> list[LoggedSignal]:
    if not document.tl_states:
        return []
    try:
        by_lane = msgspec.convert(document.tl_states, dict[str, schema.Signal], strict=False)
    except msgspec.ValidationError as error:
        notes.append(f"its signals are left out, since tl_states cannot be read ({error})")
        return []
    check_count(len(by_lane), "signals")
    elements = document.roads or []
    lanes = {str(elements[road].id): road for road in np.flatnonzero(roads["kind"] == maps.LANE).tolist()}
    at_lane_start = _data_set(document.metadata) == "nuplan"  # its stop points are 8 m into the junction
    logged = []
    for lane, signal in by_lane.items():
        lights = lights_named(zip(signal.time_index, signal.state, strict=False), frames, notes)
        stops = ((x, y) for x, y in zip(signal.x, signal.y, strict=False) if x is not None and y is not None)
        road = lanes.get(lane, -1)
        bike = road >= 0 and elements[road].map_element_id == BIKE_LANE
        logged.append(LoggedSignal(road, None if at_lane_start else next(stops, None), lights, bike))
    return logged
