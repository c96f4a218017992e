"""drive-2.0's lane alignment. No policy observes it, so it is worked out only when it is reported."""

import math

import numpy as np

from roadtest.kernels.numba.geometry import (
    LANE_RANGE,
    MOST_SEGMENTS,
    OF_EDGE,
    OF_LANE,
    PI,
    box_crosses,
    cell_of,
    direction_at,
    norm,
    offset_from,
    strip,
    turn_to,
)
from roadtest.kernels.numba.jit import Record, f32, inline, jit
from roadtest.kernels.world import World


@inline
def _fold(angle: float) -> float:
    """Past a whole turn this goes negative and forgives anything, as in PufferDrive."""
    return PI + PI - angle if angle > PI else angle


@inline
def _cheapest_lane(world: World, scene: Record, actor: Record) -> int:
    """Among the lane segments that come before any edge which the actor crosses; or -1."""
    column, row = cell_of(scene, actor.x, actor.y)
    if column < 0:
        return -1
    best, best_cost, budget = -1, f32(np.inf), MOST_SEGMENTS
    for r in range(row - 2, row + 3):
        first, end = strip(world.cells, scene, column, r, 2)
        end = min(end, first + budget)
        budget -= end - first
        for s in range(first, end):
            segment = world.segments[s]
            if segment.kind == OF_EDGE and box_crosses(actor, segment):
                return best
            if segment.kind == OF_LANE:
                dx, dy = offset_from(actor.x, actor.y, segment.x0, segment.y0, segment.x1, segment.y1)
                direction, cost = math.atan2(segment.y1 - segment.y0, segment.x1 - segment.x0), norm(dx, dy)
                if _fold(abs(direction - actor.heading)) > PI / f32(6):
                    cost += f32(3)
                if cost < best_cost and cost <= LANE_RANGE:
                    best, best_cost = s, cost
    return best


@jit
def align(world: World, judged: np.ndarray, aligned: np.ndarray) -> None:
    for index in range(len(judged)):
        scene, actor = world.scenes[world.agents[index].scene], judged[index]
        turn_to(actor, actor.heading)
        best, aligned[index] = _cheapest_lane(world, scene, actor), False
        if best < 0:
            continue
        segment, vertices = world.segments[best], world.vertices[scene.first_vertex :]
        direction = direction_at(vertices, segment.vertex)
        if segment.vertex > world.lanes[scene.first_lane + segment.lane].first:
            direction = (direction + direction_at(vertices, segment.vertex - 1)) / f32(2)
        aligned[index] = _fold(abs(actor.heading - direction)) < PI / f32(12)
