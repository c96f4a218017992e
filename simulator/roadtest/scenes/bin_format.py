"""PufferDrive's .bin maps. docs/formats.md has the layout."""

import hashlib
import re
from contextlib import suppress

import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels.maps import CYCLIST, LOG_FRAMES, OBJECT, ROAD, VEHICLE, unpack_roads
from roadtest.scenes.limits import check_count
from roadtest.scenes.scene import Scene

_OBJECT_WORDS = OBJECT.itemsize // 4
_HEAD, _TAIL = 4, 7  # the words of a record before and after its arrays
_SUPPORTED = "roadtest reads the maps of PufferDrive 2.0 and of its 3.0 branch as of April 2026"


def encode_map(scene: Scene, map_id: int) -> bytes:
    tracks, roads = scene.tracks_to_predict, scene.roads
    sdc = scene.sdc if scene.sdc >= 0 else scene.stray_sdc
    header = np.array([sdc, len(tracks), *tracks, len(scene.objects), len(roads)], np.int32)
    objects = _as_words(scene.objects).copy()
    objects[:, 0] = map_id

    counts = roads["count"]
    sizes = _HEAD + 3 * counts + _TAIL
    starts = np.cumsum(sizes) - sizes
    words = np.empty(sizes.sum(), np.int32)
    for offset, column in enumerate([map_id, roads["kind"], roads["id"], counts]):
        words[starts + offset] = column
    words[(starts + sizes)[:, None] + np.arange(-_TAIL, 0)] = _as_words(roads)[:, -_TAIL:]
    along = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    points = scene.points[np.repeat(roads["first"], counts) + along].view(np.int32)
    for axis in range(3):
        words[np.repeat(starts + _HEAD + axis * counts, counts) + along] = points[:, axis]
    return b"".join([header.tobytes(), objects.tobytes(), words.tobytes()])


def _as_words(records: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(records).view(np.int32).reshape(len(records), records.itemsize // 4)


def decode_map(content: bytes, name: str) -> Scene:
    """No layout has a magic number, so the right one is that which ends on the file's last byte."""
    try:
        return _current(_words(content), name)
    except SceneError as error:
        cause = str(error)
    with suppress(SceneError):
        return _legacy(_words(content), name)
    if sign := _later_version(content):
        raise SceneError(f"it is a map of a later PufferDrive ({sign}); {_SUPPORTED}")
    raise SceneError(f"it is cut short, damaged or not a PufferDrive map: {cause}")


def _words(content: bytes) -> np.ndarray:
    if len(content) % 4 or len(content) < 16:
        raise SceneError(f"no map is {len(content):,} bytes long")
    return np.frombuffer(content, np.int32)


def _current(words: np.ndarray, name: str) -> Scene:
    sdc, tracks = words[:2].tolist()
    check_count(tracks, "tracks to predict")
    if len(words) < tracks + 4:
        raise SceneError("it ends inside its header")
    *indices, object_count, road_count = words[2 : tracks + 4].tolist()
    records, rest = _object_records(words[tracks + 4 :], object_count, _OBJECT_WORDS)
    return Scene(name, _objects(records), *_roads(rest, road_count, legacy=False), sdc, tuple(indices))


def _legacy(words: np.ndarray, name: str) -> Scene:
    """Its header is the two counts, and its records have neither a map id nor an id."""
    object_count, road_count = words[:2].tolist()
    short, rest = _object_records(words[2:], object_count, _OBJECT_WORDS - 2)
    records = np.insert(short, [0, 1], 0, axis=1)
    notes = ("the legacy layout names no recording car, so the last object is taken",) * (object_count > 0)
    roads, points = _roads(rest, road_count, legacy=True)
    return Scene(name, _objects(records), roads, points, object_count - 1, notes=notes)


def _object_records(words: np.ndarray, count: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    check_count(count, "objects")
    if len(words) < count * size:
        raise SceneError(f"it ends inside object {len(words) // size} of {count}")
    return words[: count * size].reshape(count, size), words[count * size :]


def _objects(records: np.ndarray) -> np.ndarray:
    for index, (_, kind, _, frames) in enumerate(records[:, :_HEAD].tolist()):
        if not VEHICLE <= kind <= CYCLIST or frames != LOG_FRAMES:
            raise SceneError(f"object {index} has type {kind} and {frames} frames, not 1 to 3 and 91")
    return records.reshape(-1).view(OBJECT)


def _roads(words: np.ndarray, count: int, legacy: bool) -> tuple[np.ndarray, np.ndarray]:
    check_count(count, "roads")
    spare = len(words) - count * (_HEAD + _TAIL - 2 * legacy)
    if spare < 0:
        raise SceneError(f"it is too short for its {count:,} roads")
    check_count(spare // 3, "road points")
    roads, points = np.empty(count, ROAD), np.empty((spare // 3, 3), np.float32)
    if unpack_roads(words, words.view(np.float32), int(legacy), roads, points) < count:
        raise SceneError(f"it is too short for the points of its {count:,} roads")
    used = sum(roads[-1].tolist()[2:4]) if count else 0
    if left := spare - 3 * used:
        raise SceneError(f"{4 * left:,} bytes follow its last road")
    return roads, points


def _later_version(content: bytes) -> str | None:
    if re.fullmatch(rb"[ -~]+\0*", content[:16]):
        with suppress(SceneError):
            _current(_words(content[16:]), "")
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


def content_hash(scene: Scene) -> str:
    """The same for one scene in two folders of maps, although its number is written all through each map."""
    objects = scene.objects.copy()
    objects["map_id"] = 0
    found = hashlib.sha256(objects.data)
    found.update(scene.points.tobytes() + str(scene.sdc).encode())
    return found.hexdigest()[:16]
