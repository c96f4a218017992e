"""The Waymo Open Motion Dataset's `Scenario` records."""

import hashlib
import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.content import ROAD_KINDS, Content
from roadtest.scenes.formats import assembly, tfrecord
from roadtest.scenes.formats.assembly import MPH, OTHER, Road, small_id
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.formats.records import Record
from roadtest.scenes.formats.waymo_schema import numbers, parse
from roadtest.scenes.limits import check_count, check_log_size
from roadtest.scenes.objects import Objects
from roadtest.scenes.signals import BIKE_LANE, Light, LoggedSignal

_EXAMPLES = (
    "it holds Waymo's tf.Example records, which Waymax reads; roadtest reads the Scenario records in the "
    "scenario/ folder of the same download"
)


def records(file: io.BufferedIOBase) -> Iterator[Record]:
    for offset, content, damage in tfrecord.payloads(file):
        digest = hashlib.sha256(content).hexdigest()
        if content[:1] == b"\x0a" and b"roadgraph_samples/" in content:
            yield Record("", digest, offset, len(content), _EXAMPLES)
            return
        yield Record(_scenario_id(content), digest, offset, len(content), damage)


def _scenario_id(content: bytes) -> str:
    from google.protobuf.message import DecodeError

    try:
        name: str = parse("Label", content).id.decode()
    except (DecodeError, UnicodeDecodeError):
        return ""
    return name if name.isprintable() and "/" not in name and len(name) <= 200 else ""


def decode(record: bytes, heading_unit: HeadingUnit = "auto") -> Content:
    from google.protobuf.message import DecodeError

    try:
        scenario = parse("Scenario", record)
        if not scenario.seconds and not scenario.tracks:
            raise DecodeError
        assembly.check_frame_rate(np.array(scenario.seconds))
        objects = _objects(scenario.tracks, len(scenario.seconds) or len(scenario.tracks[0].states) or 1)
        assembly.check_future(objects, scenario.now)
        roads, lanes = _roads(scenario.features)
    except DecodeError:
        raise SceneError("it is not a Scenario of the Waymo Open Motion Dataset") from None
    return assembly.assembled(
        objects,
        roads,
        _signals(scenario.frames[: objects.frames], objects.frames, roads, lanes),
        sdc=scenario.sdc,
        tracks_to_predict=[prediction.track for prediction in scenario.predictions],
        notes=[],
    )


def _objects(tracks: Any, frames: int) -> Objects:
    check_log_size(len(tracks), frames)
    for index, track in enumerate(tracks):
        if len(track.states) != frames:
            raise SceneError(f"track {index} has {len(track.states)} states for {frames} frames")
    states = numbers("State", list(chain.from_iterable(track.states[:] for track in tracks)))
    states, objects = states.reshape(len(tracks), frames), Objects.zeros(len(tracks), frames)
    objects["id"] = [track.id for track in tracks]
    objects["kind"] = [
        track.type if maps.VEHICLE <= track.type <= maps.CYCLIST else OTHER for track in tracks
    ]
    with np.errstate(over="ignore"):
        for field in ("x", "y", "z", "vx", "vy", "heading", "valid"):
            objects[field] = states[field]
    last = states[np.arange(len(tracks)), objects.last_present]
    for size in ("length", "width", "height"):
        objects[size] = last[size]
    return objects


def _roads(features: Any) -> tuple[list[Road], dict[int, int]]:
    """The roads, and the index of each lane's id among them."""
    check_count(len(features), "roads")
    shapes, encoded = [], []
    for feature in features:
        for field, shape in feature.ListFields():
            if field.name in ROAD_KINDS:
                shapes.append((feature.id, ROAD_KINDS[field.name], shape))
                encoded += shape.points[:]
    check_count(len(encoded), "road points")
    parsed = numbers("Point", encoded)
    points, first = np.stack([parsed["x"], parsed["y"], parsed["z"]], axis=-1), 0
    roads: list[Road] = []
    lanes = {}
    for own_id, kind, shape in shapes:
        road = Road(kind, small_id(own_id, len(roads)), points[first : first + len(shape.points)])
        if kind == maps.LANE:
            lanes[own_id] = len(roads)
            road = road._replace(speed_limit=shape.mph * MPH, bike=shape.type == BIKE_LANE)
        roads.append(road)
        first += len(road.points)
    return roads, lanes


def _signals(seen: Any, frames: int, roads: list[Road], lanes: dict[int, int]) -> list[LoggedSignal]:
    signals: dict[int, LoggedSignal] = {}
    for index, frame in enumerate(seen):
        for signal in frame.signals:
            if signal.lane not in signals:
                check_count(len(signals) + 1, "signals")
                road = lanes.get(signal.lane, -1)
                stop = (signal.stop.x, signal.stop.y) if signal.HasField("stop") else None
                bike = road >= 0 and roads[road].bike
                signals[signal.lane] = LoggedSignal(road, stop, np.zeros(frames, np.uint8), bike)
            if 0 <= signal.state <= Light.FLASHING_CAUTION:
                signals[signal.lane].lights[index] = signal.state
    return list(signals.values())
