"""PufferDrive's .bin maps. docs/formats.md has the layout."""

import dataclasses
import re
from contextlib import suppress

import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels.declare import record
from roadtest.kernels.maps import BODY, ROAD, STATE, has_heading_beyond, unpack_objects, unpack_roads
from roadtest.scenes.content import Content
from roadtest.scenes.formats.headings import HeadingUnit, in_radians, unit_by_motion
from roadtest.scenes.limits import check_count
from roadtest.scenes.objects import BODY_FIELDS, STATE_FIELDS, Objects

MAP_FRAMES = 91
FARTHEST = 1_000_000  # metres from the origin, where a map's float32 still resolves 6 cm

OBJECT = record(
    **dict.fromkeys(["map_id", "kind", "id", "frames"], "i4"),
    **dict.fromkeys(["x", "y", "z", "vx", "vy", "vz", "heading"], ("f4", MAP_FRAMES)),
    valid=("i4", MAP_FRAMES),
    **dict.fromkeys(["width", "length", "height", "goal_x", "goal_y", "goal_z"], "f4"),
    expert="i4",
)
_FULL_TURN = float(np.float32(2 * np.pi))
_OBJECT_WORDS = OBJECT.itemsize // 4
_HEAD, _TAIL = 4, 7  # the words of a record before and after its arrays
_SUPPORTED = "roadtest reads the maps of PufferDrive 2.0 and of its 3.0 branch as of April 2026"


def losses(content: Content) -> list[str]:
    """Notes on what a map of this scene does not keep."""
    notes = []
    if (frames := content.objects.frames) > MAP_FRAMES and content.objects.present[:, MAP_FRAMES:].any():
        notes.append(
            f"the log has {frames} frames, of which a map and PufferDrive's protocols keep {MAP_FRAMES}"
        )
    if origin := _new_origin(content):
        notes.append(f"a map cannot hold its coordinates, so has its origin at {origin[0]:,}, {origin[1]:,}")
    return notes


def _new_origin(content: Content) -> tuple[int, int] | None:
    """For a scene too far out for float32: a whole kilometre near its first road, or its first object."""
    objects = content.objects
    if len(content.points):
        x, y = content.points[0, :2].tolist()
    elif len(present := objects.log[objects.present]):
        x, y = present[["x", "y"]][0].tolist()
    else:
        return None
    return (int(round(x, -3)), int(round(y, -3))) if max(abs(x), abs(y)) > FARTHEST else None


def moved(content: Content, x: int, y: int) -> Content:
    objects = content.objects.copy()
    objects.x[objects.present] -= x
    objects.y[objects.present] -= y
    objects["goal_x"] -= x
    objects["goal_y"] -= y
    return dataclasses.replace(content, objects=objects, points=content.points - [x, y, 0])


def object_records(objects: Objects, map_id: int) -> np.ndarray:
    records, log = np.empty(len(objects), OBJECT), objects.with_frames(MAP_FRAMES).log
    records["map_id"], records["frames"] = map_id, MAP_FRAMES
    for field in BODY_FIELDS:
        records[field] = objects.bodies[field]
    for field in STATE_FIELDS:
        records[field] = log[field]
    return records


def encode(content: Content, map_id: int) -> bytes:
    """The roads are written as they are, so thin them first."""
    content = content.cut_to(MAP_FRAMES)
    if origin := _new_origin(content):
        content = moved(content, *origin)
    tracks, roads = content.tracks_to_predict, content.roads
    sdc = content.sdc if content.sdc >= 0 else content.stray_sdc
    header = np.array([sdc, len(tracks), *tracks, len(content.objects), len(roads)], np.int32)
    objects = object_records(content.objects, map_id)

    counts = roads["count"]
    sizes = _HEAD + 3 * counts + _TAIL
    starts = np.cumsum(sizes) - sizes
    words = np.empty(sizes.sum(), np.int32)
    for offset, column in enumerate([map_id, roads["kind"], roads["id"], counts]):
        words[starts + offset] = column
    words[(starts + sizes)[:, None] + np.arange(-_TAIL, 0)] = _as_words(roads)[:, -_TAIL:]
    along = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    points = (
        content.points.take(np.repeat(roads["first"], counts) + along, axis=0)
        .astype(np.float32)
        .view(np.int32)
    )
    for axis in range(3):
        words[np.repeat(starts + _HEAD + axis * counts, counts) + along] = points[:, axis]
    return b"".join([header.data, objects.data, words.data])


def _as_words(records: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(records).view(np.int32).reshape(len(records), records.itemsize // 4)


def decode(file: bytes, heading_unit: HeadingUnit = "auto") -> Content:
    content = _in_either_layout(file)
    if len(content.points) and FARTHEST < (far := np.abs(content.points[0]).max()) < np.inf:
        raise SceneError(
            f"its roads lie {far:,.0f} m from the origin, where a map's coordinates are too coarse; the "
            f"limit is ±{FARTHEST:,} m, so give roadtest the scene that it was made from"
        )
    # "degrees" is not applied blindly: a map made with that setting is in radians already.
    return content if heading_unit == "radians" else _in_radians(content)


def _in_radians(content: Content) -> Content:
    """PufferDrive's converter copies degrees into a map as they are."""
    objects = content.objects
    if not has_heading_beyond(objects.log, _FULL_TURN):
        return content
    with np.errstate(all="ignore"):  # the values have yet to pass the limits
        sound = np.isfinite(objects.heading[objects.present]).all()
        if not sound or unit_by_motion(objects.heading, objects) != "degrees":
            return content
        objects["heading"] = in_radians(objects.heading, objects)
    note = "headings were read as degrees (`heading_unit: radians` overrides this)"
    return dataclasses.replace(content, notes=(*content.notes, note))


def _in_either_layout(content: bytes) -> Content:
    """No layout has a magic number, so the right one is that which ends on the file's last byte."""
    try:
        return _current(_words(content))
    except SceneError as error:
        cause = str(error)
    with suppress(SceneError):
        return _legacy(_words(content))
    if sign := _later_version(content):
        raise SceneError(f"it is a map of a later PufferDrive ({sign}); {_SUPPORTED}")
    raise SceneError(f"it is cut short, damaged or not a PufferDrive map: {cause}")


def _words(content: bytes) -> np.ndarray:
    if len(content) % 4 or len(content) < 16:
        raise SceneError(f"no map is {len(content):,} bytes long")
    return np.frombuffer(content, np.int32)


def _current(words: np.ndarray) -> Content:
    sdc, tracks = words[:2].tolist()
    check_count(tracks, "tracks to predict")
    if len(words) < tracks + 4:
        raise SceneError("it ends inside its header")
    *indices, object_count, road_count = words[2 : tracks + 4].tolist()
    records, rest = _object_records(words[tracks + 4 :], object_count, _OBJECT_WORDS)
    objects = _objects(records)
    roads, points = _roads(rest, road_count, legacy=False)
    return Content(objects=objects, roads=roads, points=points, sdc=sdc, tracks_to_predict=tuple(indices))


def _legacy(words: np.ndarray) -> Content:
    """Its header is the two counts, and its records have neither a map id nor an id."""
    object_count, road_count = words[:2].tolist()
    short, rest = _object_records(words[2:], object_count, _OBJECT_WORDS - 2)
    records = np.insert(short, [0, 1], 0, axis=1)
    notes = ("the legacy layout names no recording car, so the last object is taken",) * (object_count > 0)
    roads, points = _roads(rest, road_count, legacy=True)
    return Content(objects=_objects(records), roads=roads, points=points, sdc=object_count - 1, notes=notes)


def _object_records(words: np.ndarray, count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    check_count(count, "objects")
    if len(words) < count * size:
        raise SceneError(f"it ends inside object {len(words) // size} of {count}")
    return words[: count * size].reshape(count, size), words[count * size :]


def _objects(records: np.ndarray) -> Objects:
    count, words = len(records), records.reshape(-1)
    objects = Objects(np.empty(count, BODY), np.empty((count, MAP_FRAMES), STATE))
    if (index := unpack_objects(words, words.view(np.float32), objects.bodies, objects.log)) < count:
        _, kind, _, frames = records[index, :_HEAD].tolist()
        raise SceneError(f"object {index} has type {kind} and {frames} frames, not 1 to 3 and {MAP_FRAMES}")
    return objects


def _roads(words: np.ndarray, count: int, legacy: bool) -> tuple[np.ndarray, np.ndarray]:
    check_count(count, "roads")
    spare = len(words) - count * (_HEAD + _TAIL - 2 * legacy)
    if spare < 0:
        raise SceneError(f"it is too short for its {count:,} roads")
    check_count(spare // 3, "road points")
    roads, points = np.empty(count, ROAD), np.empty((spare // 3, 3))
    if unpack_roads(words, words.view(np.float32), int(legacy), roads, points) < count:
        raise SceneError(f"it is too short for the points of its {count:,} roads")
    used = sum(roads[-1].tolist()[2:4]) if count else 0
    if left := spare - 3 * used:
        raise SceneError(f"{4 * left:,} bytes follow its last road")
    return roads, points


def _later_version(content: bytes) -> str | None:
    if re.fullmatch(rb"[ -~]+\0*", content[:16]):
        with suppress(SceneError):
            _current(_words(content[16:]))
            return "a scenario id stands before its header"
    # Four counts, then the first agent's id, type and log length; near the end, two padded names.
    start = np.frombuffer(content[:28].ljust(28, b"\xff"), np.uint32).tolist()
    if max(start) < 2**20 and start[4] == 0:
        end = content[-4096:]
        for text in re.finditer(rb"[!-~]{3,}\0", end):
            fields = end[text.start() : text.start() + 128], end[text.start() + 128 : text.start() + 160]
            if len(fields[1]) == 32 and all(re.fullmatch(rb"[ -~]{3,}\0+", field) for field in fields):
                dataset = fields[1].rstrip(b"\0").decode()
                return f"123Drive's format, from the data set {dataset!r}"
        if start[0] > 0 and 1 <= start[5] <= 5 and start[6] > 0 and start[3] < start[1]:
            return "it starts with the four counts of 123Drive's format"
    return None
