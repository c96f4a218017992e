"""Anti-aliased, sub-pixel drawing in metres."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import cv2
import numpy as np

from roadtest.render.colours import Colour

_SHIFT = 4  # OpenCV takes coordinates in sixteenths of a pixel
_FURTHEST = 2**14  # pixels; it computes in 16.16 fixed point
_CORNERS = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) / 2


@dataclass(frozen=True)
class Camera:
    centre: np.ndarray  # (2,) metres
    scale: float  # pixels per metre
    angle: float = 0.0  # the direction that points to the picture's right

    @cached_property
    def _turn(self) -> np.ndarray:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, sin], [sin, -cos]]) * self.scale

    def offsets(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) points as pixels right of and below the picture's centre."""
        return (points - self.centre) @ self._turn

    def moved(self, pixels: np.ndarray) -> "Camera":
        return replace(self, centre=self.centre + pixels @ self._turn / self.scale**2)


class Canvas:
    """Points are in metres. Widths and radii are in pixels."""

    def __init__(self, image: np.ndarray, camera: Camera) -> None:
        self.image, self.camera = image, camera
        self.size = np.array(image.shape[1::-1])
        self._middle = (self.size - 1) / 2

    def pixels(self, points: np.ndarray) -> np.ndarray:
        return self.camera.offsets(points) + self._middle

    def sees(self, points: np.ndarray, margin: float | np.ndarray = 0.0) -> np.ndarray:
        """Whether each point is within `margin` metres of the picture. NaN is not."""
        beyond = (abs(self.camera.offsets(points)) - self.size / 2).max(axis=-1)
        return beyond <= margin * self.camera.scale

    def lines(
        self, lines: np.ndarray | Sequence[np.ndarray], colour: Colour, width: float = 1, closed: bool = False
    ) -> None:
        if len(lines):
            thickness = max(round(width - 0.8), 1)  # anti-aliasing adds nearly a pixel
            cv2.polylines(
                self.image, self._fixed_lines(lines), closed, colour, thickness, cv2.LINE_AA, _SHIFT
            )

    def traces(self, lines: Sequence[np.ndarray]) -> None:
        """Zeros along the lines, one pixel wide, for a mask."""
        if len(lines):
            cv2.polylines(self.image, self._fixed_lines(lines), False, 0, 1, cv2.LINE_8, _SHIFT)

    def areas(self, polygons: np.ndarray | Sequence[np.ndarray], colour: Colour) -> None:
        for polygon in (
            self._fixed_lines(polygons) if len(polygons) else ()
        ):  # drawn together, overlaps would cancel
            cv2.fillPoly(self.image, [polygon], colour, cv2.LINE_AA, _SHIFT)

    def boxes(self, corners: np.ndarray, colour: Colour, outline: Colour) -> None:
        """(n, 4, 2) corners. The outline hides the fill's jagged edge, which is cheaper than smoothing it."""
        fixed = list(self._fixed(corners))
        for box in fixed:
            cv2.fillConvexPoly(self.image, box, colour, cv2.LINE_8, _SHIFT)
        if fixed:
            cv2.polylines(self.image, fixed, True, outline, 1, cv2.LINE_AA, _SHIFT)

    def circles(self, centres: np.ndarray, radius: float, colour: Colour, width: float | None = None) -> None:
        """Discs, or rings if there is a `width`."""
        if not len(centres):
            return
        thickness = cv2.FILLED if width is None else max(round(width - 0.8), 1)
        size = round(min(radius, _FURTHEST) * 2**_SHIFT)
        for centre in self._fixed(np.reshape(centres, (-1, 2))).tolist():
            cv2.circle(self.image, centre, size, colour, thickness, cv2.LINE_AA, _SHIFT)

    def _fixed(self, points: np.ndarray) -> np.ndarray:
        pixels = np.maximum(np.minimum(self.pixels(points), _FURTHEST), -_FURTHEST)  # quicker than clip
        return np.rint(pixels * 2**_SHIFT).astype(np.int32)

    def _fixed_lines(self, lines: np.ndarray | Sequence[np.ndarray]) -> list[np.ndarray]:
        if isinstance(lines, np.ndarray):
            return list(self._fixed(lines))
        points = self._fixed(np.concatenate(lines))
        return [points[first:end] for first, end in pairwise(accumulate(map(len, lines), initial=0))]


def placed(shape: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(n, points, 2): a shape, in lengths and widths, on boxes of x, y, length, width and heading."""
    x, y, length, width, heading = boxes.T[:, :, None]
    points = x + 1j * y + (shape[:, 0] * length + 1j * shape[:, 1] * width) * np.exp(1j * heading)
    return np.ascontiguousarray(points[..., None]).view(np.float64)


def corners(boxes: np.ndarray) -> np.ndarray:
    return placed(_CORNERS, boxes)


def fill(image: np.ndarray, colour: Colour) -> np.ndarray:
    """Much quicker than numpy's broadcasting of three bytes."""
    return cv2.rectangle(image, (0, 0), image.shape[1::-1], colour, cv2.FILLED)
