"""The map under the traffic."""

from dataclasses import replace

import cv2
import numpy as np

from roadtest.kernels.maps import CROSSWALK, DRIVEWAY, EDGE, LANE, LINE, SPEED_BUMP, STOP_SIGN
from roadtest.render import colours, symbols
from roadtest.render.canvas import Camera, Canvas, corners
from roadtest.scenes.scene import Scene

# Maps have lines but no surfaces, so the paving is only a guide to the eye.
LANE_METRES = 4.2
PAVED_METRES = 14.0  # the furthest that paving reaches from a lane
_WIDEST_ZEBRA_METRES = 12.0  # a wider crosswalk is a shared surface, with no direction to stripe
_CLOSE = 6.0  # pixels per metre, above which the paving is worked out at half size
_FINE = 2  # lines are drawn this much larger and shrunk, as OpenCV's widths are whole pixels


def draw_roads(scene: Scene, camera: Camera, size: np.ndarray, unit: float) -> np.ndarray:
    margin, shrink = round(PAVED_METRES * camera.scale), 2 if camera.scale > _CLOSE else 1
    roads = _in_view(scene, camera, size + 2 * margin)
    coarse = _paving(roads, replace(camera, scale=camera.scale / shrink), (size + 2 * margin) // shrink)
    # Both pictures have the camera's centre in their middle.
    zoom, middle = shrink * _FINE, (np.array(coarse.shape[::-1]) - 1) / 2
    placing = np.column_stack([zoom * np.eye(2), (size * _FINE - 1) / 2 - zoom * middle])
    paved = cv2.warpAffine(coarse, placing, (size * _FINE).tolist(), borderMode=cv2.BORDER_REPLICATE)
    shades = np.linspace(colours.GROUND, colours.ASPHALT, 256).round().astype(np.uint8)
    image = cv2.applyColorMap(paved, shades[:, None])
    canvas = Canvas(image, Camera(camera.centre, camera.scale * _FINE, camera.angle))
    metre, pixel = canvas.camera.scale, unit * _FINE
    canvas.areas(roads[DRIVEWAY] + roads[SPEED_BUMP], colours.DRIVEWAY)
    canvas.areas(roads[CROSSWALK], colours.ASPHALT)
    canvas.lines(roads[LANE], colours.LANE, pixel)
    for crosswalk in roads[CROSSWALK]:
        canvas.areas(_stripes(crosswalk), colours.mixed(colours.MARKING, colours.ASPHALT, 0.25))
    canvas.lines(roads[LINE], colours.MARKING, max(0.15 * metre, 1.3 * pixel))
    canvas.lines(roads[EDGE], colours.EDGE, max(0.15 * metre, 1.4 * pixel))
    for sign in roads[STOP_SIGN]:
        symbols.stop_sign(canvas, sign[0], 0.75)
    return cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)


def _paving(roads: dict[int, list[np.ndarray]], camera: Camera, size: np.ndarray) -> np.ndarray:
    """255 where there is road: near a lane, and left of the nearest edge, as is Waymo's convention."""

    def distance(lines: list[np.ndarray]) -> np.ndarray:
        canvas = Canvas(np.full(size[::-1], 255, np.uint8), camera)
        canvas.traces(lines)
        return cv2.distanceTransform(canvas.image, cv2.DIST_L2, cv2.DIST_MASK_5)

    to_lane = distance(roads[LANE])
    paved = to_lane < LANE_METRES / 2 * camera.scale
    if edges := [edge for edge in roads[EDGE] if len(edge) > 1]:
        sides = [_left_normals(edge) * 1.5 / camera.scale for edge in edges]
        left, right = (
            [edge + sign * side for edge, side in zip(edges, sides, strict=True)] for sign in (1, -1)
        )
        inside, lanes = distance(left) < distance(right), to_lane == 0
        if inside[lanes].sum() > 0.9 * lanes.sum():  # else this map's edges do not follow the convention
            paved = inside & (to_lane < PAVED_METRES * camera.scale)
    return paved.view(np.uint8) * np.uint8(255)


def _left_normals(line: np.ndarray) -> np.ndarray:
    steps = np.diff(line @ [1, 1j])
    steps /= np.maximum(abs(steps), 1e-9)
    along = np.append(steps, 0) + np.append(0, steps)
    along /= np.maximum(abs(along), 1e-9)
    return np.column_stack([-along.imag, along.real])


def _in_view(scene: Scene, camera: Camera, size: np.ndarray) -> dict[int, list[np.ndarray]]:
    """The roads whose bounds meet the picture, by kind."""
    by_kind: dict[int, list[np.ndarray]] = {kind: [] for kind in range(LANE, DRIVEWAY + 1)}
    roads = scene.roads[(scene.roads["count"] > 0) & np.isin(scene.roads["kind"], list(by_kind))]
    if not len(roads):
        return by_kind
    points = scene.points[:, :2]
    offsets, reach = camera.offsets(points), size / 2
    low, high = np.minimum.reduceat(offsets, roads["first"]), np.maximum.reduceat(offsets, roads["first"])
    for kind, first, count in roads[((low < reach) & (high > -reach)).all(axis=1)][
        ["kind", "first", "count"]
    ].tolist():
        by_kind[kind].append(points[first : first + count])
    return by_kind


def _stripes(crosswalk: np.ndarray) -> np.ndarray:
    """A zebra's bars, a metre apart along the long side of the smallest rectangle around a polygon."""
    centre, sides, degrees = cv2.minAreaRect((crosswalk - crosswalk[0]).astype(np.float32))
    heading = np.radians(degrees) + (np.pi / 2 if sides[1] > sides[0] else 0)
    count = min(int(max(sides)), 200) if min(sides) < _WIDEST_ZEBRA_METRES else 0
    along = (np.arange(count) - (count - 1) / 2)[:, None] * [np.cos(heading), np.sin(heading)]
    bars = np.tile([0.45, min(*sides, 5) * 0.8, heading], (count, 1))
    return corners(np.column_stack([crosswalk[0] + centre + along, bars]))
