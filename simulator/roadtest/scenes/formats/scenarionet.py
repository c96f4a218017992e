"""ScenarioNet's and MetaDrive's pickles, which bring Waymo, nuScenes, nuPlan and Argoverse 2."""

from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.content import Content
from roadtest.scenes.formats import assembly, converted, safe_pickle
from roadtest.scenes.formats.assembly import MPH, OTHER, Road, small_id
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.limits import check_count, check_log_size
from roadtest.scenes.objects import OBJECT_KINDS, Objects
from roadtest.scenes.signals import LoggedSignal, lights_named

_MAPPING = "dataset_mapping.pkl"
# By how a feature's type starts. A line and an edge of an unknown kind cannot be told apart.
_ROAD_KINDS = {
    "LANE_": maps.LANE,
    "ROAD_LINE_": maps.LINE,
    "UNKNOWN": maps.LINE,
    "ROAD_EDGE_SIDEWALK": None,
    "ROAD_EDGE_": maps.EDGE,
    "STOP_SIGN": maps.STOP_SIGN,
    "CROSSWALK": maps.CROSSWALK,
    "SPEED_BUMP": maps.SPEED_BUMP,
    "DRIVEWAY": maps.DRIVEWAY,
}
_BOUNDARY = "boundary_"  # starts the id of a road edge that is typed as a painted line
_ARGOVERSE_RUN = 20  # points

Id = str | int
Values = Any  # an array or nested lists, for `_array`


class _State(msgspec.Struct):
    position: Values
    heading: Values
    velocity: Values
    valid: Values
    length: Values
    width: Values
    height: Values


class _Track(msgspec.Struct):
    type: str
    state: _State


class _Feature(msgspec.Struct):
    type: str
    polyline: Values = None
    polygon: Values = None
    position: Values = None
    speed_limit_mph: float | None = None
    speed_limit_mps: float | None = None


class _Lights(msgspec.Struct):
    object_state: list[str | None]


class _Signal(msgspec.Struct):
    state: _Lights
    lane: Id | None = None
    stop_point: Values = None


class _Metadata(msgspec.Struct):
    sdc_id: Id
    dataset: str = ""
    ts: Values = ()
    current_time_index: int = 0
    tracks_to_predict: dict[Id, Any] = {}


class _Scenario(msgspec.Struct):
    length: int
    metadata: _Metadata
    tracks: dict[Id, _Track]
    map_features: dict[Id, _Feature]
    dynamic_map_states: dict[Id, _Signal] = {}


def mapped_files(folder: str, name: str) -> list[str]:
    """The scene files that a data set's mapping names. They may lie outside its folder."""
    if name != _MAPPING:
        return []
    index = Path(folder, name)
    try:
        folders = msgspec.convert(safe_pickle.load(index.read_bytes()), dict[str, str])
    except (OSError, SceneError, msgspec.ValidationError) as error:
        raise SceneError(f"{index} should map each scene's file to its folder: {error}.") from None
    return [f"{place}/{file}" if place else file for file, place in folders.items()]


def decode(file: bytes, heading_unit: HeadingUnit = "auto") -> Content:
    try:
        scenario = msgspec.convert(safe_pickle.load(file), _Scenario)
    except msgspec.ValidationError as error:
        raise SceneError(f"it is not a ScenarioNet scene: {error}".replace("`", "")) from None
    metadata, data_set = scenario.metadata, scenario.metadata.dataset.lower()
    assembly.check_frame_rate(_array(metadata.ts, "its ts").ravel())
    objects, notes = _objects(scenario), []
    assembly.check_future(objects, metadata.current_time_index)
    place = {str(track): index for index, track in enumerate(scenario.tracks)}
    if (sdc := place.get(str(metadata.sdc_id), -1)) < 0:
        notes.append(f"its sdc_id, {metadata.sdc_id!r:.40}, names none of its tracks")
    roads, lanes = _roads(scenario.map_features, data_set, notes)
    if data_set in converted.DATA_SETS:
        objects = converted.corrected_objects(objects, sdc, data_set, notes)
        roads = converted.corrected_roads(roads, objects, notes)
    return assembly.assembled(
        objects,
        roads,
        _signals(scenario, objects.frames, roads, lanes, notes),
        sdc=sdc,
        tracks_to_predict=[place.get(str(track), -1) for track in metadata.tracks_to_predict],
        notes=notes,
    )


def _array(values: Values, what: str) -> np.ndarray:
    # Lists can share their items, so a small pickle can spell a huge array. Two levels are all a scene needs.
    rows = values if isinstance(values, list | tuple) else ()
    items = (item for row in rows if isinstance(row, list | tuple) for item in row[:4])
    try:
        if any(isinstance(item, list | tuple) for item in items) or any(np.size(row) > 3 for row in rows):
            raise ValueError
        return np.asarray(values, float)
    except (TypeError, ValueError, OverflowError):
        raise SceneError(f"{what} is not an array of numbers") from None


def _objects(scenario: _Scenario) -> Objects:
    frames = scenario.length
    check_log_size(len(scenario.tracks), frames)
    if not frames:
        raise SceneError("it has no frames")
    objects, sizes = Objects.zeros(len(scenario.tracks), frames), np.zeros((len(scenario.tracks), frames, 3))
    for index, (track_id, track) in enumerate(scenario.tracks.items()):
        log, what = objects.log[index], f"of track {track_id!s:.40}"
        state = {
            field: _by_frame(
                values, frames, 2 if field in ("position", "velocity") else 1, f"the {field} {what}"
            )
            for field, values in msgspec.structs.asdict(track.state).items()
        }
        with np.errstate(over="ignore"):
            for field, values in zip("xyz", state["position"].T, strict=False):
                log[field] = values
            log["vx"], log["vy"] = state["velocity"][:, :2].T
            log["heading"], log["valid"] = state["heading"][:, 0], state["valid"][:, 0] > 0
        sizes[index] = np.stack([state[size][:, 0] for size in ("length", "width", "height")], axis=-1)
        objects.kind[index] = OBJECT_KINDS.get(track.type.lower(), OTHER)
        objects.id[index] = small_id(track_id, index)
    with np.errstate(over="ignore"):
        last = sizes[np.arange(len(objects)), objects.last_present]
        objects["length"], objects["width"], objects["height"] = last.T
    return objects


def _by_frame(values: Values, frames: int, least_columns: int, what: str) -> np.ndarray:
    array = _array(values, what)
    if array.shape[:1] != (frames,) or array.size < frames * least_columns:
        raise SceneError(f"{what} has the shape {array.shape}, which does not fit {frames} frames")
    return array.reshape(frames, -1)


def _roads(
    features: dict[Id, _Feature], data_set: str, notes: list[str]
) -> tuple[list[Road], dict[str, int]]:
    """The roads, with those that are known by their ids last; and the index of each lane's id."""
    check_count(len(features), "roads")
    roads: list[Road] = []
    lanes, boundaries, left_out = {}, [], Counter[str]()
    for index, (key, feature) in enumerate(features.items()):
        kind = next((kind for start, kind in _ROAD_KINDS.items() if feature.type.startswith(start)), None)
        points = _points(feature, f"the shape of map feature {key!s:.40}")
        if str(key).startswith(_BOUNDARY):
            boundaries.append(Road(maps.EDGE, index, points))
        elif kind is None:
            left_out[feature.type] += 1
        else:
            if kind == maps.LANE:
                lanes[str(key)] = len(roads)
            limit = _speed_limit(feature, data_set) if kind == maps.LANE else 0.0
            roads.append(Road(kind, small_id(key, index), points, limit, "BIKE" in feature.type))
    for word, count in left_out.most_common(3):
        notes.append(f"map features of the type {word!r:.40} ({count}) are left out")
    if unknown := sum(feature.type.startswith("UNKNOWN") for feature in features.values()):
        notes.append(f"lines of an unknown type ({unknown}) are taken as painted lines, not as road edges")
    check_count(sum(len(road.points) for road in roads + boundaries), "road points")
    return roads + (_rejoined(boundaries) if data_set in converted.ARGOVERSE else boundaries), lanes


def _points(feature: _Feature, what: str) -> np.ndarray:
    shapes = (shape for shape in (feature.polyline, feature.polygon, feature.position) if shape is not None)
    points = np.atleast_2d(_array(next(shapes, ()), what))
    if not points.size:
        return np.zeros((0, 2))
    if points.shape[1:] not in ((2,), (3,)):
        raise SceneError(f"{what} is {points.shape}, not a list of points")
    return points


def _speed_limit(feature: _Feature, data_set: str) -> float:
    if data_set in ("nuscenes", *converted.ARGOVERSE):  # theirs are the converter's placeholders
        return 0.0
    return feature.speed_limit_mps or (feature.speed_limit_mph or 0.0) * MPH


def _rejoined(runs: list[Road]) -> list[Road]:
    """Argoverse's rings are cut into runs, without the piece from each run to the next."""
    rings: list[Road] = []
    ended = True
    for run in runs:
        ring = run if ended else rings.pop()
        points = run.points[:, :2] if ended else np.concatenate([ring.points, run.points[:, :2]])
        rings.append(ring._replace(points=points))
        ended = len(run.points) != _ARGOVERSE_RUN or np.array_equal(points[0], points[-1])
    return rings


def _signals(
    scenario: _Scenario, frames: int, roads: list[Road], lanes: dict[str, int], notes: list[str]
) -> list[LoggedSignal]:
    check_count(len(scenario.dynamic_map_states), "signals")
    signals = []
    for key, signal in scenario.dynamic_map_states.items():
        road = lanes.get(str(key if signal.lane is None else signal.lane), -1)
        point = _array(signal.stop_point, f"the stop point of signal {key!s:.40}").ravel()
        # nuPlan's stop points are put 8 m into the junction.
        known = len(point) >= 2 and scenario.metadata.dataset.lower() != "nuplan"
        lights = lights_named(enumerate(signal.state.object_state[:frames]), frames, notes)
        stop = (point[0], point[1]) if known else None
        signals.append(LoggedSignal(road, stop, lights, road >= 0 and roads[road].bike))
    return signals
