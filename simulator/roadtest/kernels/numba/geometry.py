"""Boxes, segments and the grid."""

import math

import numpy as np

from roadtest.kernels.maps import EDGE, FAR, LANE
from roadtest.kernels.numba.jit import Record, f32, inline, jit
from roadtest.kernels.world import CELL_METRES

PI = f32(math.pi)
OF_LANE, OF_EDGE = np.float32(0), np.float32(EDGE - LANE)  # a segment's kind
MOST_SEGMENTS = 750  # drive-2.0 examines no more than these around an agent
LANE_RANGE = np.float32(4)


@inline
def wrap(angle: float) -> float:
    """One correction only, as in PufferDrive."""
    if angle > PI:
        return angle - (PI + PI)
    return angle + (PI + PI) if angle < -PI else angle


@inline
def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


@inline
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inline
def turn_to(actor: Record, heading: float) -> None:
    actor.heading, actor.cos, actor.sin = heading, math.cos(heading), math.sin(heading)


@inline
def set_velocity(actor: Record, vx: float, vy: float) -> None:
    actor.vx, actor.vy = vx, vy
    actor.speed = math.copysign(norm(vx, vy), vx * actor.cos + vy * actor.sin)


@inline
def cell_of(scene: Record, x: float, y: float) -> tuple[int, int]:
    """Column and row, truncated towards zero; or (-1, -1) outside the grid."""
    column, row = (x - scene.x_min) / CELL_METRES, (y - scene.y_min) / CELL_METRES
    if (
        scene.columns > 0
        and x != FAR
        and f32(-1) < column < f32(scene.columns)
        and f32(-1) < row < f32(scene.rows)
    ):
        return int(column), int(row)
    return -1, -1


@inline
def strip(cells: np.ndarray, scene: Record, column: int, row: int, reach: int) -> tuple[int, int]:
    """The run of segments in one row of cells, from `reach` columns to the left to as many to the right."""
    if row < 0 or row >= scene.rows:
        return 0, 0
    start = scene.first_cell + row * scene.columns
    return cells[start + max(column - reach, 0)], cells[start + min(column + reach + 1, scene.columns)]


@inline
def offset_from(x: float, y: float, x0: float, y0: float, x1: float, y1: float) -> tuple[float, float]:
    """The vector to a point from the nearest point of a segment."""
    ex, ey = x1 - x0, y1 - y0
    span = ex * ex + ey * ey
    along = clamp(((x - x0) * ex + (y - y0) * ey) / span, f32(0), f32(1)) if span > 0 else f32(0)
    return x - (x0 + along * ex), y - (y0 + along * ey)


@inline
def direction_at(vertices: np.ndarray, start: int) -> float:
    a, b = vertices[start], vertices[start + 1]
    return math.atan2(b.y - a.y, b.x - a.x)


@inline
def _corner(actor: Record, index: int) -> tuple[float, float]:
    forward = actor.length * (f32(0.5) if index & 2 == 0 else f32(-0.5))
    left = actor.width * (f32(0.5) if (index + 1) & 2 == 0 else f32(-0.5))
    return (
        actor.x + (forward * actor.cos - left * actor.sin),
        actor.y + (forward * actor.sin + left * actor.cos),
    )


@inline
def _apart(a0: float, a1: float, b0: float, b1: float) -> bool:
    return max(a0, a1) < min(b0, b1) or min(a0, a1) > max(b0, b1)


@jit
def box_crosses(actor: Record, edge: Record) -> bool:
    """Whether a side of the actor's box crosses the segment."""
    ex, ey = edge.x1 - edge.x0, edge.y1 - edge.y0
    # Most edges run beside the car. The centimetre keeps rounding out of this shortcut.
    extent = abs(ex * actor.sin - ey * actor.cos) * actor.length
    extent += abs(ex * actor.cos + ey * actor.sin) * actor.width
    side = abs(ex * (actor.y - edge.y0) - ey * (actor.x - edge.x0))
    if side > f32(0.5) * extent + f32(0.02) * edge.half_length:
        return False
    for index in range(4):
        (px, py), (qx, qy) = _corner(actor, index), _corner(actor, index + 1)
        if _apart(px, qx, edge.x0, edge.x1) or _apart(py, qy, edge.y0, edge.y1):
            continue
        dx, dy, ox, oy = qx - px, qy - py, px - edge.x0, py - edge.y0
        cross = dx * ey - dy * ex
        if cross != 0 and 0 <= (dx * oy - dy * ox) / cross <= 1 and 0 <= (ex * oy - ey * ox) / cross <= 1:
            return True
    return False


@inline
def _separates(a: Record, b: Record) -> bool:
    """Whether one of a's two axes strictly separates the boxes."""
    dx, dy = b.x - a.x, b.y - a.y
    cos, sin = abs(a.cos * b.cos + a.sin * b.sin), abs(a.cos * b.sin - a.sin * b.cos)
    if abs(dx * a.cos + dy * a.sin) > f32(0.5) * (a.length + b.length * cos + b.width * sin):
        return True
    return abs(dy * a.cos - dx * a.sin) > f32(0.5) * (a.width + b.length * sin + b.width * cos)


@inline
def boxes_overlap(a: Record, b: Record) -> bool:
    return not (_separates(a, b) or _separates(b, a))
