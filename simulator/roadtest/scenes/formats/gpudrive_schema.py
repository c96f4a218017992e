"""The keys that are read from a scene's JSON, in all its dialects. Other keys are skipped."""

import codecs
import json
import math
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from roadtest.errors import SceneError
from roadtest.scenes.formats.gpudrive_census import check_counts

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Number = float | None  # null is how some writers spell NaN


class Point(msgspec.Struct, gc=False):
    x: Number = math.nan
    y: Number = math.nan
    z: Number = 0.0


class Columns(msgspec.Struct, gc=False):
    x: list[Number]
    y: list[Number]
    z: list[Number] = []


class Element(msgspec.Struct, gc=False):
    id: Int32 | None = None
    width: float = 0.0
    length: float = 0.0
    height: float = 0.0
    goal: Point | None = msgspec.field(default=None, name="goalPosition")
    mark_as_expert: bool | Int32 = False


class Object(Element, gc=False):
    type: str | int = "vehicle"
    # An empty list as a default would be made anew for each object, and triple what an empty one takes.
    position: Sequence[Point] | Columns = ()
    velocity: Sequence[Point] | Columns = ()
    heading: Sequence[Number] = ()
    valid: Sequence[bool | Int32] = ()
    is_sdc: bool | int = False


class Road(Element, gc=False):
    type: str | int | None = None
    map_element_id: Int32 | None = None
    geometry: Sequence[Point] = ()


class Prediction(msgspec.Struct, gc=False):
    track_index: Int32 = -1


class Metadata(msgspec.Struct):
    sdc_track_index: Int32 | None = None
    tracks_to_predict: list[Prediction] | None = None


class Signal(msgspec.Struct, gc=False):
    """Parallel lists, which skip the frames in which the signal was not seen."""

    state: list[str | int | None]
    x: list[Number]
    y: list[Number]
    time_index: list[Int32]


class Document(msgspec.Struct):
    objects: list[Object] | None = None
    roads: list[Road] | None = None
    metadata: Metadata | None = None
    tl_states: Any = None  # read apart, since a scene can be driven without them
    ego_idx: Any = None


_LARGE = 6 * 2**20  # bytes; whatever a smaller file holds, parsing it takes under 500 MB
_DECODER = msgspec.json.Decoder(Document, strict=False)
# A Point in MessagePack: a byte that opens the map, then for each axis a 2-byte key and a tagged float64.
_PACKED = np.dtype([("map", "u1"), ("axes", [("key_and_tag", "V3"), ("value", ">f8")], 3)])


def coordinates(points: list[Point]) -> np.ndarray:
    """(points, 3) float64. Packing the points is four times as quick as reading their attributes."""
    packed = msgspec.msgpack.encode(points)
    start = 1 if len(points) < 2**4 else 3 if len(points) < 2**16 else 5  # past the list's length
    if len(packed) != start + len(points) * _PACKED.itemsize:  # a null takes less room
        return np.array([(point.x, point.y, point.z) for point in points], float)
    return np.frombuffer(packed, _PACKED, offset=start)["axes"]["value"].astype(float, order="C")


def parse(content: bytes) -> Document:
    try:
        document = _parse_large(content) if len(content) > _LARGE else _parse_small(content)
    except SceneError:
        raise
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "").replace(" - at $.", " at ")
        raise SceneError(f"it is not a scene: {cause[0].lower()}{cause[1:]}") from None
    except (ValueError, RecursionError) as error:
        raise SceneError(f"it is cut short or not JSON: {error}") from None
    if document.objects is None and document.roads is None:
        raise SceneError("it is not a scene: it has neither `objects` nor `roads`")
    return document


def _parse_small(content: bytes) -> Document:
    try:
        return _DECODER.decode(content.removeprefix(codecs.BOM_UTF8))
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        # Python writes NaN, which only its own slower parser reads. That one also names the line.
        return msgspec.convert(json.loads(content), Document, strict=False)


def _parse_large(content: bytes) -> Document:
    """Python's own parser builds all that it meets, so what only it reads is rewritten instead."""
    if (encoding := json.detect_encoding(content)) != "utf-8":
        content = content.decode(encoding).encode()
    for word in (b"NaN", b"-Infinity", b"Infinity"):
        content = content.replace(word, b"null")
    check_counts(content)
    return _DECODER.decode(content)
