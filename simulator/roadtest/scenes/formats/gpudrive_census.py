"""Counting what a large JSON scene holds, before any of it is built.

Three bytes of JSON can take a hundred in memory, so the limits cannot wait until the file is parsed.
"""

from collections import Counter

import msgspec
from msgspec import Raw

from roadtest.errors import SceneError
from roadtest.scenes.limits import MOST, check_count

_NOTHING = Raw(b"[]")


class _Excess(Exception):
    """Not a ValueError, which the decoder would take for a fault of the JSON."""


def check_counts(content: bytes) -> None:
    """Raises SceneError at the first thing that is past a limit, and msgspec's errors for faulty JSON."""
    counts: Counter[str] = Counter()

    def reach(what: str, count: int) -> None:
        counts[what] = max(counts[what], count)
        if count > MOST[what]:
            raise _Excess(what)

    # A Raw field is a view of the file's bytes.
    class Object(msgspec.Struct):
        position: Raw = _NOTHING
        velocity: Raw = _NOTHING
        heading: Raw = _NOTHING
        valid: Raw = _NOTHING

        def __post_init__(self) -> None:
            reach("objects", counts["objects"] + 1)
            reach("frames", max(_points(self.position), _points(self.velocity)))
            reach("frames", max(_values(self.heading), _values(self.valid)))
            reach("objects × frames", counts["objects"] * counts["frames"])

    class Road(msgspec.Struct):
        geometry: Raw = _NOTHING

        def __post_init__(self) -> None:
            reach("roads", counts["roads"] + 1)
            reach("road points", counts["road points"] + _points(self.geometry))

    class Document(msgspec.Struct):
        objects: list[Object] | None = None
        roads: list[Road] | None = None
        metadata: Raw = _NOTHING
        tl_states: Raw = _NOTHING
        ego_idx: Raw = _NOTHING

    try:
        document = msgspec.json.decode(content, type=Document)
    except _Excess as excess:
        what = str(excess)
        raise SceneError(
            f"it has at least {counts[what]:,} {what}, and the limit is {MOST[what]:,}"
        ) from None
    rest = (document.metadata, document.tl_states, document.ego_idx)
    check_count(sum(map(_values, rest)), "values beside its objects and roads")


def _values(raw: Raw) -> int:
    """At any depth. For a list of numbers, that is its length."""
    text = bytes(raw)
    return text.count(b",") + text.count(b"[") + text.count(b"{")


def _points(raw: Raw) -> int:
    """Of a list of points; of up to three columns, no more than the longest has."""
    text = bytes(raw)
    return text.count(b"{") if text.startswith(b"[") else text.count(b",") // 3
