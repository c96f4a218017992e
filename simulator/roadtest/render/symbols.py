"""How each thing looks, on the road and in the legend. `unit` is a design pixel: 1 at 1280 x 720."""

import cv2
import numpy as np

from roadtest.render import colours
from roadtest.render.canvas import Canvas, corners, placed
from roadtest.render.colours import Colour
from roadtest.render.text import Font, stamp

_NOSE = np.array([[0.12, 0.27], [0.33, 0], [0.12, -0.27]])
_CROSS = np.array([[-1, -1], [1, 1], [-1, 1], [1, -1]])
_ARROW = np.array([[0.5, 0], [-0.5, 0.45], [-0.25, 0], [-0.5, -0.45]])
_MOST_DOTS = 200_000
_OCTAGON = np.array([[np.cos(turn), np.sin(turn)] for turn in (np.arange(8) + 0.5) * np.pi / 4])
_LIGHTS = {
    "red": (colours.RED_LIGHT, 0.9),
    "amber": (colours.AMBER_LIGHT, 0.65),
    "green": (colours.GREEN_LIGHT, 0.35),
}


def bodies(canvas: Canvas, boxes: np.ndarray, colour: Colour) -> None:
    """Boxes of x, y, length, width and heading, with a chevron at the front of long, roomy ones."""
    if not len(boxes):
        return
    inset = boxes.copy()  # the outline straddles the edge, and the box with it must be true to size
    inset[:, 2:4] = np.maximum(boxes[:, 2:4] - 1 / canvas.camera.scale, boxes[:, 2:4] / 2)
    canvas.boxes(corners(inset), colour, colours.outline(colour))
    roomy = boxes[(boxes[:, 3] * canvas.camera.scale >= 7) & (boxes[:, 2] > 1.4 * boxes[:, 3])]
    if len(roomy):
        canvas.lines(placed(_NOSE, roomy), colours.mixed(colour, colours.PAPER, 0.8))


def halos(canvas: Canvas, boxes: np.ndarray, colour: Colour, unit: float) -> None:
    """A ring around pedestrians, who at true size are a few pixels across."""
    canvas.circles(boxes[:, :2], max(6 * unit, 0.9 * canvas.camera.scale), colour, unit)


def stop_sign(canvas: Canvas, point: np.ndarray, radius: float) -> None:
    canvas.areas([point + _OCTAGON * radius], colours.EDGE)
    canvas.areas(corners(np.array([[*point, radius, radius / 5, canvas.camera.angle]])), colours.MARKING)


def lights(canvas: Canvas, bars: np.ndarray, shown: str, unit: float) -> None:
    """Stop lines, (n, 2, 2), whose signals show this colour."""
    colour, metres = _LIGHTS[shown]
    along = bars[:, 1] - bars[:, 0]
    thickness = np.full(len(bars), metres * max(1, 6 * unit / canvas.camera.scale))
    boxes = np.column_stack([bars.mean(axis=1), np.hypot(*along.T), thickness, np.arctan2(*along.T[::-1])])
    canvas.areas(corners(boxes), colour)


def goal(canvas: Canvas, point: np.ndarray, radius: float, unit: float) -> None:
    canvas.circles(point, max(radius * canvas.camera.scale, 5 * unit), colours.GOAL, 3 * unit)
    canvas.circles(point, 2.5 * unit, colours.GOAL)


def goal_pointer(canvas: Canvas, point: np.ndarray, ego: np.ndarray, unit: float) -> None:
    """An arrow at the picture's edge towards a goal that is out of it, and its distance."""
    if canvas.sees(point):
        return
    offset = canvas.camera.offsets(point)
    offset *= ((canvas.size / 2 - 16 * unit) / np.maximum(abs(offset), 1e-9)).min()
    tip, size = canvas.camera.moved(offset).centre, 20 * unit / canvas.camera.scale
    heading = np.arctan2(*(point - canvas.camera.centre)[::-1])
    canvas.areas(placed(_ARROW, np.array([[*tip, size, size, heading]])), colours.GOAL)
    x, y = canvas.pixels(tip)
    below = 24 * unit if offset[1] <= 0 else -24 * unit
    tag(canvas.image, f"goal {np.hypot(*(point - ego)):.0f} m", x, y + below, colours.SUCCESS, unit)


def dots(canvas: Canvas, path: np.ndarray, colour: Colour, unit: float) -> None:
    """A dotted line, evenly spaced along a path."""
    arc = np.concatenate([[0], np.hypot(*np.diff(path, axis=0).T).cumsum()])
    along = np.linspace(0, arc[-1], min(int(arc[-1] * canvas.camera.scale / (8 * unit)), _MOST_DOTS) + 1)
    points = np.column_stack([np.interp(along, arc, axis) for axis in path.T])
    canvas.circles(points[canvas.sees(points, 1)], 1.2 * unit, colour)


def cross(canvas: Canvas, point: np.ndarray, unit: float) -> None:
    size = 5 * unit / canvas.camera.scale
    arms = placed(_CROSS, np.array([[*point, size, size, canvas.camera.angle]])).reshape(2, 2, 2)
    canvas.lines(arms, colours.PAPER, 6 * unit)
    canvas.lines(arms, colours.CONTACT, 3 * unit)


def tag(image: np.ndarray, text: str, x: float, y: float, colour: Colour, unit: float) -> None:
    """A short label centred on a pixel, or as near to it as stays in the picture."""
    mask = Font(round(13 * unit), bold=True).figures(text)
    height, width = mask.shape[0] + 6 * unit, mask.shape[1] + 20 * unit
    left = min(max(x - width / 2, 2), image.shape[1] - width - 2)
    pill(image, mask, left, min(max(y, height / 2 + 2), image.shape[0] - height / 2 - 2), colour, unit)


def pill(image: np.ndarray, mask: np.ndarray, left: float, y: float, colour: Colour, unit: float) -> None:
    """White text on a rounded ground, 20 units wider than the text."""
    height = round(mask.shape[0] + 5 * unit)
    start, end = round(left + height / 2), round(left + mask.shape[1] + 20 * unit - height / 2)
    cv2.line(image, (start, round(y)), (end, round(y)), colour, height, cv2.LINE_AA)
    stamp(image, mask, left + 10 * unit, round(y) + 0.5, colours.PAPER)
