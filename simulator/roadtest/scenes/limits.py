"""What a scene may hold. Whatever passes here is safe to simulate."""

import dataclasses

import numpy as np

from roadtest.errors import SceneError
from roadtest.kernels import maps
from roadtest.scenes.scene import Scene

MOST_BYTES = 128 * 2**20
MOST = {"objects": 4096, "roads": 100_000, "road points": 2_000_000, "tracks to predict": 4096}
WIDEST_ROADS = 10_000  # metres; the simulator's 5 m grid then takes 16 MB
FARTHEST = 1_000_000  # metres from the origin, where float32 still resolves 6 cm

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


def within_limits(scene: Scene) -> tuple[Scene, np.ndarray]:
    """The scene, safe to simulate, and its measures. Raises SceneError with the first value past a limit."""
    measures = np.empty(maps.MEASURES, np.float32)
    maps.measure_scene(scene.objects, scene.roads, scene.points, measures)
    for measure, (limit, unit, fields) in _RANGES.items():
        if measures[measure] > limit:
            where, value = _first_beyond(scene, fields, limit)
            if np.isnan(value):
                raise SceneError(f"{where} is missing or not a number")
            advice = "; move the scene nearer to the origin" if measure == maps.TOP_POSITION else ""
            raise SceneError(f"{where} is {value:g}, and the limit is ±{limit:,} {unit}{advice}")
    if (span := measures[maps.ROAD_SPAN]) > WIDEST_ROADS:
        raise SceneError(f"its roads span {span:,.0f} m, and the limit is {WIDEST_ROADS:,} m")
    if measures[maps.TOP_UNUSED] > FARTHEST:
        scene = _with_tame_fillers(scene)
    return scene, measures


def _first_beyond(scene: Scene, fields: tuple[str, ...], limit: float) -> tuple[str, float]:
    for field in fields:
        values = scene.objects[field]
        beyond = ~(np.abs(values) <= limit)
        if field in _TRACK:
            beyond &= scene.objects["valid"] != 0
        if beyond.any():
            index, *frame = at = np.argwhere(beyond)[0]
            return f"{field} of object {index}" + "".join(f" at frame {t}" for t in frame), values[tuple(at)]
    point, axis = np.argwhere(~(np.abs(scene.points) <= limit))[0]
    road = np.searchsorted(scene.roads["first"], point, side="right") - 1
    return f"{'xyz'[axis]} of a point of road {road}", scene.points[point, axis]


def _with_tame_fillers(scene: Scene) -> Scene:
    """A NaN is a fair way to write "no data", but PufferDrive's rules read some frames that are not valid."""
    objects, roads = scene.objects.copy(), scene.roads.copy()
    for records, fields, filler in ((objects, _TRACK, maps.FAR), (roads, _SIZES + _GOAL, np.float32(0))):
        for field in fields:
            records[field][~(np.abs(records[field]) <= FARTHEST)] = filler
    return dataclasses.replace(scene, objects=objects, roads=roads)
