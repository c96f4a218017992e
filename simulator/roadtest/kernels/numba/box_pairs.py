"""Two boxes, in the frame of the first: x is forward, and y is left."""

import math
from typing import NamedTuple

from roadtest.kernels.numba.jit import inline, jit

FRAME_SECONDS = 0.1


class Pair(NamedTuple):
    x: float  # the other's centre
    y: float
    cos: float  # and its heading
    sin: float
    half_length: float
    half_width: float
    other_half_length: float
    other_half_width: float


@inline
def other_extent(pair: Pair) -> tuple[float, float]:
    """How far the other box reaches from its centre, along x and along y."""
    cos, sin = abs(pair.cos), abs(pair.sin)
    return (
        pair.other_half_length * cos + pair.other_half_width * sin,
        pair.other_half_length * sin + pair.other_half_width * cos,
    )


@inline
def _swapped(pair: Pair) -> Pair:
    x, y = -(pair.x * pair.cos + pair.y * pair.sin), pair.x * pair.sin - pair.y * pair.cos
    return Pair(
        x,
        y,
        pair.cos,
        -pair.sin,
        pair.other_half_length,
        pair.other_half_width,
        pair.half_length,
        pair.half_width,
    )


@inline
def _within_reach(pair: Pair, scale: float) -> bool:
    along, across = other_extent(pair)
    return abs(pair.x) <= scale * (pair.half_length + along) and abs(pair.y) <= scale * (
        pair.half_width + across
    )


@jit
def overlap(pair: Pair, scale: float) -> bool:
    return _within_reach(pair, scale) and _within_reach(_swapped(pair), scale)


@inline
def _front_edge(pair: Pair) -> Pair:
    x = pair.x - pair.half_length
    return Pair(
        x, pair.y, pair.cos, pair.sin, 0.0, pair.half_width, pair.other_half_length, pair.other_half_width
    )


@inline
def front_touches(pair: Pair) -> bool:
    return overlap(_front_edge(pair), 1.0)


@inline
def _nearest_corner(pair: Pair) -> float:
    """The squared distance from the first box to the nearest corner of the other."""
    least = math.inf
    for corner in range(4):
        forward = pair.other_half_length * (2 * (corner & 1) - 1)
        left = pair.other_half_width * (2 * (corner >> 1) - 1)
        x = max(abs(pair.x + forward * pair.cos - left * pair.sin) - pair.half_length, 0.0)
        y = max(abs(pair.y + forward * pair.sin + left * pair.cos) - pair.half_width, 0.0)
        least = min(least, x * x + y * y)
    return least


@jit
def clearance(pair: Pair) -> float:
    if overlap(pair, 1.0):
        return 0.0
    return math.sqrt(min(_nearest_corner(pair), _nearest_corner(_swapped(pair))))


@inline
def _narrow(start: float, end: float, offset: float, speed: float, reach: float) -> tuple[float, float]:
    """The part of a span of time in which |offset + speed × time| is within reach."""
    if speed == 0:
        return (start, end) if abs(offset) <= reach else (math.inf, -math.inf)
    one, other = (-reach - offset) / speed, (reach - offset) / speed
    return max(start, min(one, other)), min(end, max(one, other))


@inline
def _narrow_on_own_axes(pair: Pair, vx: float, vy: float, start: float, end: float) -> tuple[float, float]:
    along, across = other_extent(pair)
    start, end = _narrow(start, end, pair.x, vx, pair.half_length + along)
    return _narrow(start, end, pair.y, vy, pair.half_width + across)


@jit
def overlap_times(pair: Pair, vx: float, vy: float) -> tuple[float, float]:
    """From when to when the boxes overlap, if the other moves at this velocity relative to the first."""
    start, end = _narrow_on_own_axes(pair, vx, vy, 0.0, math.inf)
    back_x, back_y = -(vx * pair.cos + vy * pair.sin), vx * pair.sin - vy * pair.cos
    return _narrow_on_own_axes(_swapped(pair), back_x, back_y, start, end)


@inline
def front_jumped_over(pair: Pair, vx: float, vy: float) -> bool:
    """Whether the front edge passed right over the other since the last frame, as over a pedestrian."""
    front = _front_edge(pair)
    start, end = overlap_times(front, -vx, -vy)
    return front.x + other_extent(pair)[0] < 0 and start <= end and start < FRAME_SECONDS
