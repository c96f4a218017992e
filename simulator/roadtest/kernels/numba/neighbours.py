"""Which partners and road segments get a row in an observation.

Branches that depend on the data cost more here than the arithmetic, so the loops avoid them.
"""

import numpy as np

from roadtest.kernels.numba.geometry import cell_of
from roadtest.kernels.numba.jit import Record, f32, inline, jit, stack
from roadtest.kernels.numba.vectors import LANES, add, is_less, load, splat, store
from roadtest.kernels.world import MOST_PARTNERS, World

MOST_CANDIDATES = MOST_PARTNERS + 32  # when this many are in range, all but the nearest are dropped
PARTNER_ROOM = MOST_CANDIDATES + LANES
CELL_BATCH = 32


@jit
def _sort(chosen: np.ndarray, distances: np.ndarray, count: int) -> None:
    """Nearest first, by counting how many are nearer than each. Equals keep their order."""
    ranks = stack(PARTNER_ROOM, np.float32)
    sorted_distances = stack(PARTNER_ROOM, np.float32)
    order = stack(PARTNER_ROOM, np.int32)
    store(distances, count, splat(f32(0)))
    for first in range(0, count, LANES):
        these, nearer = load(distances, first), splat(f32(0))
        for k in range(count):
            nearer = add(nearer, is_less(splat(distances[k]), these))
        store(ranks, first, nearer)
    for k in range(count):
        order[k] = -1
    for k in range(count):
        slot = np.uint32(ranks[k])
        while order[slot] >= 0:
            slot = np.uint32(slot + 1)
        order[slot], sorted_distances[slot] = chosen[k], distances[k]
    for k in range(count):
        chosen[k], distances[k] = order[k], sorted_distances[k]


@inline
def choose_partners(rules: Record, actors: np.ndarray, index: int, chosen: np.ndarray) -> int:
    """Fill `chosen`, in actor order or nearest first. Returns how many were in range."""
    actor, limit = actors[index], rules.partner_obs_radius * rules.partner_obs_radius
    if actor.unseen and not rules.as_recorded:  # a ghost
        return 0
    x, y, z, use_z = actor.x, actor.y, actor.z, f32(rules.version == 3)
    distances, count, dropped = stack(PARTNER_ROOM, np.float32), 0, 0
    for k in range(len(actors)):
        other = actors[k]
        dx, dy, dz = other.x - x, other.y - y, (other.z - z) * use_z
        squared = dx * dx + dy * dy + dz * dz
        chosen[np.uint64(count)], distances[np.uint64(count)] = k, squared
        count += (squared <= limit) & (k != index) & (other.unseen == 0)
        if count == MOST_CANDIDATES:
            _sort(chosen, distances, count)
            count, dropped = rules.partners, dropped + count - rules.partners
    if rules.nearest_partners:
        _sort(chosen, distances, count)
    return count + dropped


@inline
def update_view(world: World, scene: Record, agent: Record, view: np.ndarray) -> None:
    """List the first segments of the spiral around a cell. The list holds until the agent changes cell."""
    column, row = cell_of(scene, world.actors[agent.actor].x, world.actors[agent.actor].y)
    cell = row * scene.columns + column if column >= 0 else -1
    if cell == agent.view_cell:
        return
    spiral, cells, columns, rows = world.spiral, world.cells[scene.first_cell :], scene.columns, scene.rows
    firsts = stack(CELL_BATCH, np.int32)
    sizes = stack(CELL_BATCH, np.int32)
    total, room = 0, len(view)
    for start in range(0, len(spiral) if cell >= 0 else 0, CELL_BATCH):
        filled = 0
        for k in range(start, min(start + CELL_BATCH, len(spiral))):
            c, r = column + spiral[np.uint64(k), 0], row + spiral[np.uint64(k), 1]
            if 0 <= c < columns and 0 <= r < rows:
                first, end = cells[np.uint64(r * columns + c)], cells[np.uint64(r * columns + c + 1)]
                firsts[np.uint64(filled)], sizes[np.uint64(filled)] = first, end - first
                filled += end > first
        for k in range(filled):
            if sizes[k] <= LANES and total + LANES <= room:  # the next cell overwrites what is too much
                for s in range(LANES):
                    view[np.uint64(total + s)] = firsts[k] + s
            else:
                for s in range(min(sizes[k], room - total)):
                    view[np.uint64(total + s)] = firsts[k] + s
            total += sizes[k]
        if total >= room and world.rules[0].version == 2:  # drive-3.0 reports how many it missed
            break
    agent.view_cell, agent.view_count, agent.view_total = cell, min(total, room), total
