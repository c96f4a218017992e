"""Argoverse 2's motion forecasting scenes: a Parquet file of tracks, with a JSON map beside it."""

import codecs

import msgspec
import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.content import Content
from roadtest.scenes.formats import assembly, polylines
from roadtest.scenes.formats.assembly import OTHER, Road, small_id
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.limits import check_count, check_log_size
from roadtest.scenes.objects import Objects

NOW, _FULL_LOG = 49, 110
_SOUND_FRAMES = slice(10, 101)
_RECORDING_CAR = "AV"
# The kind, length, width and height. The data set has no sizes; these follow its makers and ScenarioNet.
_BODIES = {
    "vehicle": (maps.VEHICLE, 4.0, 2.0, 1.5),
    "bus": (maps.VEHICLE, 12.0, 2.5, 3.0),
    "pedestrian": (maps.PEDESTRIAN, 0.5, 0.5, 1.7),
    "cyclist": (maps.CYCLIST, 2.0, 0.7, 1.7),
    "motorcyclist": (maps.CYCLIST, 2.0, 0.7, 1.7),
}
_OTHER_BODY = (OTHER, 1.0, 1.0, 1.0)
_MOTION = {"x": "position_x", "y": "position_y", "heading": "heading", "vx": "velocity_x", "vy": "velocity_y"}
_COLUMNS = ["track_id", "object_type", "timestep", "focal_track_id", *_MOTION.values()]
_PROBE = 0.01  # metres outside an area, at which to look for the next one


class _Point(msgspec.Struct, gc=False):
    x: float
    y: float


class _Lane(msgspec.Struct):
    id: int
    centerline: list[_Point]
    left_lane_boundary: list[_Point] = []
    right_lane_boundary: list[_Point] = []
    left_lane_mark_type: str = "NONE"
    right_lane_mark_type: str = "NONE"


class _Area(msgspec.Struct):
    area_boundary: list[_Point]


class _Crossing(msgspec.Struct):
    edge1: list[_Point]
    edge2: list[_Point]


class _Map(msgspec.Struct):
    lane_segments: dict[str, _Lane]
    drivable_areas: dict[str, _Area]
    pedestrian_crossings: dict[str, _Crossing] = {}


def map_beside(tracks: str) -> list[str]:
    folder, slash, name = tracks.rpartition("/")
    return [f"{folder}{slash}log_map_archive_{name.removeprefix('scenario_').rpartition('.')[0]}.json"]


def tracks_beside(folder: str, map_name: str) -> list[str]:
    return [f"scenario_{map_name.removeprefix('log_map_archive_').rpartition('.')[0]}.parquet"]


def decode(tracks: bytes, map_file: bytes, heading_unit: HeadingUnit = "auto") -> Content:
    objects, ids, focal = _objects(tracks)
    assembly.check_future(objects, NOW)
    notes = ["Argoverse 2 has no sizes, so they are assumed by type (a car is 4 × 2 m)"]
    objects = sound_frames(objects, notes)
    seen = np.flatnonzero(objects.present.any(axis=1)).tolist()
    ids = [ids[index] for index in seen]
    if _RECORDING_CAR not in ids:
        notes.append(f"no track is named {_RECORDING_CAR}, so there is no recording car")
    notes.append("road edges are the outline of the drivable areas, and the ground is taken as flat")
    return assembly.assembled(
        objects[seen],
        _roads(map_file),
        sdc=ids.index(_RECORDING_CAR) if _RECORDING_CAR in ids else -1,
        tracks_to_predict=[ids.index(focal)] if focal in ids else [],
        notes=notes,
    )


def sound_frames(objects: Objects, notes: list[str]) -> Objects:
    """Near both ends of a full log, positions move at as little as half the true speed."""
    if objects.frames != _FULL_LOG:
        return objects
    notes.append("frames 10 to 100 of 110 are used, since motion is distorted near both ends of the log")
    return Objects(objects.bodies, objects.log[:, _SOUND_FRAMES].copy())


def _objects(tracks: bytes) -> tuple[Objects, list[str], str]:
    """The objects in the order of their first rows, their ids, and the id of the one to predict."""
    columns = _columns(tracks)
    ids = list(dict.fromkeys(columns["track_id"].tolist()))
    place, frame = {track: index for index, track in enumerate(ids)}, columns["timestep"]
    if frame.min() < 0:
        raise SceneError(f"it has the timestep {frame.min()}")
    check_log_size(len(ids), int(frame.max()) + 1)
    owner = np.array([place[track] for track in columns["track_id"]])
    objects = Objects.zeros(len(ids), frame.max() + 1)
    objects["valid"][owner, frame] = 1
    if np.count_nonzero(objects.present) < len(frame):
        raise SceneError("a track has two rows for one timestep")
    with np.errstate(over="ignore"):
        for field, column in _MOTION.items():
            objects[field][owner, frame] = columns[column]
    types = columns["object_type"][np.unique(owner, return_index=True)[1]]
    bodies = np.array([_BODIES.get(word, _OTHER_BODY) for word in types])
    objects["kind"], objects["length"], objects["width"], objects["height"] = bodies.T
    objects["id"] = [small_id(track, index) for index, track in enumerate(ids)]
    return objects, ids, columns["focal_track_id"][0]


def _columns(tracks: bytes) -> dict[str, np.ndarray]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(tracks))
        if missing := [name for name in _COLUMNS if name not in file.schema_arrow.names]:
            raise SceneError(f"it is not an Argoverse 2 scenario: it lacks the column {missing[0]}")
        if not file.metadata.num_rows:
            raise SceneError("it has no tracks")
        check_count(file.metadata.num_rows, "objects × frames")
        table, columns = file.read(_COLUMNS, use_threads=False), {}
        for name in _COLUMNS:
            if table[name].null_count:
                raise SceneError(f"its column {name} has missing values")
            kind = (
                pa.float64()
                if name in _MOTION.values()
                else pa.int64()
                if name == "timestep"
                else pa.string()
            )
            columns[name] = table[name].cast(kind).to_numpy()
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise SceneError(f"it is cut short, damaged or not an Argoverse 2 scenario: {error}") from None
    return columns


def _roads(map_file: bytes) -> list[Road]:
    try:
        city = msgspec.json.decode(map_file.removeprefix(codecs.BOM_UTF8), type=_Map)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise SceneError(f"the map beside it is cut short or not an Argoverse 2 map: {error}") from None
    check_count(len(city.lane_segments), "roads")
    lanes = city.lane_segments.values()
    shapes = [(maps.LANE, _line(lane.centerline)) for lane in lanes]
    painted = {}
    for lane in lanes:
        for mark, boundary in [
            (lane.left_lane_mark_type, _line(lane.left_lane_boundary)),
            (lane.right_lane_mark_type, _line(lane.right_lane_boundary)),
        ]:
            if mark != "NONE" and len(boundary):  # neighbours share a line, in either direction
                painted[min(boundary.tobytes(), boundary[::-1].tobytes())] = boundary
    shapes += [(maps.LINE, line) for line in painted.values()]
    areas = [_line(area.area_boundary) for area in city.drivable_areas.values()]
    shapes += [(maps.EDGE, edge) for edge in _outline([area for area in areas if len(area) > 2])]
    for crossing in city.pedestrian_crossings.values():
        shapes.append((maps.CROSSWALK, _line([*crossing.edge1, *reversed(crossing.edge2)])))
    ids = dict(enumerate(lane.id for lane in lanes))
    roads = [
        Road(kind, small_id(ids.get(index, index), index), line) for index, (kind, line) in enumerate(shapes)
    ]
    return assembly.all_resampled(roads)


def _line(points: list[_Point]) -> np.ndarray:
    return np.array([(point.x, point.y) for point in points], float).reshape(-1, 2)


def _outline(areas: list[np.ndarray]) -> list[np.ndarray]:
    """The edges of the areas' union, with the road on their left. The areas are tiles that meet across it."""
    from matplotlib.path import Path as Polygon

    edges = []
    rings = polylines.resampled(np.concatenate([area, area[:1]]) for area in areas)
    for index, ring in enumerate(rings):
        x, y = (ring - ring[0]).T
        if np.dot(x[:-1], y[1:]) < np.dot(y[:-1], x[1:]):  # clockwise
            ring = ring[::-1]
        dx, dy = pieces = np.diff(ring, axis=0).T
        beyond = ring[:-1] + pieces.T / 2 + _PROBE * (np.array([dy, -dx]) / np.hypot(dx, dy)).T
        outer = np.ones(len(beyond), bool)
        for other in areas[:index] + areas[index + 1 :]:
            near = ((beyond >= other.min(axis=0)) & (beyond <= other.max(axis=0))).all(axis=1)
            outer[near] &= ~Polygon(other).contains_points(beyond[near])
        edges += polylines.stretches(ring, outer)
    return polylines.joined(edges)
