"""What a scene may hold. Whatever passes here is safe to simulate."""

import dataclasses

import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.content import Content

MOST_BYTES = 128 * 2**20
MOST_FRAMES = 12_000  # 20 minutes
MOST = {
    "objects": 4096,
    "frames": MOST_FRAMES,
    "objects × frames": 4_000_000,  # 160 MB
    "roads": 100_000,
    "road points": 2_000_000,
    "signals": 4096,
    "tracks to predict": 4096,
    "values beside its objects and roads": 2_000_000,
}
WIDEST_ROADS = 40_000  # metres; the simulator's float32 then resolves 2 mm
FARTHEST = 20_000_000  # metres from the origin, which holds any UTM coordinate
_LARGEST_FILLER = 1e6  # in a frame that is not valid

_TRACK = ("x", "y", "z", "vx", "vy", "vz", "heading")
_SIZES, _GOAL = ("width", "length", "height"), ("goal_x", "goal_y", "goal_z")
# For each of `measure_scene`'s figures: the limit, its unit, and the objects' fields that it covers.
_RANGES = {
    maps.TOP_POSITION: (FARTHEST, "m", ("x", "y", "z", *_GOAL)),
    maps.TOP_VELOCITY: (1000, "m/s", ("vx", "vy", "vz")),
    maps.TOP_HEADING: (10_000, "rad", ("heading",)),
    maps.TOP_SIZE: (1000, "m", _SIZES),
}


def check_count(count: int, what: str) -> None:
    if not 0 <= count <= MOST[what]:
        raise SceneError(f"it claims {count:,} {what}, and the limit is {MOST[what]:,}")


def check_log_size(objects: int, frames: int) -> None:
    """For a reader to call before it makes room for the log."""
    check_count(objects, "objects")
    check_count(frames, "frames")
    check_count(objects * frames, "objects × frames")


def within_limits(content: Content) -> Content:
    """The content, safe to simulate. Raises SceneError with the first value past a limit."""
    measures, objects = np.empty(maps.MEASURES, np.float32), content.objects
    maps.measure_scene(objects.bodies, objects.log, content.roads, content.points, measures)
    for measure, (limit, unit, fields) in _RANGES.items():
        if measures[measure] > limit:
            where, value = _first_beyond(content, fields, limit)
            if np.isnan(value):
                raise SceneError(f"{where} is missing or not a number")
            advice = "; move the scene nearer to the origin" if measure == maps.TOP_POSITION else ""
            raise SceneError(f"{where} is {value:g}, and the limit is ±{limit:,} {unit}{advice}")
    if (span := measures[maps.ROAD_SPAN]) > WIDEST_ROADS:
        raise SceneError(f"its roads span {span:,.0f} m, and the limit is {WIDEST_ROADS:,} m")
    return _with_tame_fillers(content) if measures[maps.TOP_UNUSED] > _LARGEST_FILLER else content


def _first_beyond(content: Content, fields: tuple[str, ...], limit: float) -> tuple[str, float]:
    for field in fields:
        values = content.objects[field]
        beyond = ~(np.abs(values) <= limit)
        if field in _TRACK:
            beyond &= content.objects.present
        if beyond.any():
            index, *frame = at = np.argwhere(beyond)[0]
            return f"{field} of object {index}" + "".join(f" at frame {t}" for t in frame), values[tuple(at)]
    point, axis = np.argwhere(~(np.abs(content.points) <= limit))[0]
    road = np.searchsorted(content.roads["first"], point, side="right") - 1
    return f"{'xyz'[axis]} of a point of road {road}", content.points[point, axis]


def _with_tame_fillers(content: Content) -> Content:
    """A NaN is a fair way to write "no data", but PufferDrive's rules read some frames that are not valid."""
    objects, roads = content.objects.copy(), content.roads.copy()
    for field in _TRACK:
        objects[field][~objects.present & ~(np.abs(objects[field]) <= _LARGEST_FILLER)] = maps.FAR
    for field in _SIZES + _GOAL:
        roads[field][~(np.abs(roads[field]) <= _LARGEST_FILLER)] = 0
    return dataclasses.replace(content, objects=objects, roads=roads)
