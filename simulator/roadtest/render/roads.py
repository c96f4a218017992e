"""The map under the traffic."""

import cv2
import numpy as np

from roadtest.kernels.maps import CROSSWALK, DRIVEWAY, EDGE, LANE, LINE, SPEED_BUMP, STOP_SIGN
from roadtest.render import colours
from roadtest.render.canvas import Camera, Canvas, corners, fill
from roadtest.scenes.scene import Scene

LANE_METRES = 4.2  # maps give no widths, so the paving is only a guide to the eye
_FINE = 2  # lines are drawn this much larger and shrunk, as OpenCV's widths are whole pixels
_OCTAGON = np.array([[np.cos(turn), np.sin(turn)] for turn in (np.arange(8) + 0.5) * np.pi / 4])


def draw_roads(scene: Scene, camera: Camera, size: np.ndarray, unit: float) -> np.ndarray:
    image = fill(np.empty((size[1] * _FINE, size[0] * _FINE, 3), np.uint8), colours.GROUND)
    canvas = Canvas(image, Camera(camera.centre, camera.scale * _FINE, camera.angle))
    roads, metre, pixel = _in_view(scene, canvas), canvas.camera.scale, unit * _FINE
    canvas.areas(roads[DRIVEWAY], colours.DRIVEWAY)
    canvas.lines(roads[LANE], colours.ASPHALT, LANE_METRES * metre)
    canvas.areas(roads[CROSSWALK], colours.ASPHALT)
    canvas.areas(roads[SPEED_BUMP], colours.SPEED_BUMP)
    canvas.lines(roads[LANE], colours.LANE, pixel)
    for crosswalk in roads[CROSSWALK]:
        canvas.areas(_stripes(crosswalk), colours.mixed(colours.MARKING, colours.ASPHALT, 0.25))
    canvas.lines(roads[LINE], colours.MARKING, max(0.15 * metre, 1.3 * pixel))
    canvas.lines(roads[EDGE], colours.EDGE, max(0.15 * metre, 1.4 * pixel))
    for sign in roads[STOP_SIGN]:
        canvas.areas([sign[0] + _OCTAGON * 0.75], colours.EDGE)
        canvas.lines([sign[0] + _OCTAGON * 0.5], colours.MARKING, pixel, closed=True)
    return cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)


def _in_view(scene: Scene, canvas: Canvas) -> dict[int, list[np.ndarray]]:
    """The roads whose bounds meet the picture, by kind."""
    found: dict[int, list[np.ndarray]] = {kind: [] for kind in range(LANE, DRIVEWAY + 1)}
    roads = scene.roads[(scene.roads["count"] > 0) & np.isin(scene.roads["kind"], list(found))]
    if not len(roads):
        return found
    points = scene.points[:, :2].astype(np.float64)
    offsets, reach = canvas.camera.offsets(points), canvas.size / 2 + LANE_METRES * canvas.camera.scale
    low, high = np.minimum.reduceat(offsets, roads["first"]), np.maximum.reduceat(offsets, roads["first"])
    for kind, first, count in roads[((low < reach) & (high > -reach)).all(axis=1)][
        ["kind", "first", "count"]
    ].tolist():
        found[kind].append(points[first : first + count])
    return found


def _stripes(crosswalk: np.ndarray) -> np.ndarray:
    """A zebra's bars, a metre apart along the long side of the smallest rectangle around a polygon."""
    centre, sides, degrees = cv2.minAreaRect((crosswalk - crosswalk[0]).astype(np.float32))
    heading = np.radians(degrees) + (np.pi / 2 if sides[1] > sides[0] else 0)
    count = min(int(max(sides)), 200)
    along = (np.arange(count) - (count - 1) / 2)[:, None] * [np.cos(heading), np.sin(heading)]
    bars = np.tile([0.45, min(*sides, 5) * 0.8, heading], (count, 1))
    return corners(np.column_stack([crosswalk[0] + centre + along, bars]))
