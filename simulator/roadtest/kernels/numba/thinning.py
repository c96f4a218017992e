"""PufferDrive's polyline thinning."""

import math

import numpy as np

from roadtest.kernels.numba.jit import inline, jit


@inline
def _is_redundant(line: np.ndarray, a: int, b: int, c: int, max_area: float, max_span: float, z: int) -> bool:
    ux, uy, uz = line[b, 0] - line[a, 0], line[b, 1] - line[a, 1], (line[b, 2] - line[a, 2]) * z
    vx, vy, vz = line[c, 0] - line[a, 0], line[c, 1] - line[a, 1], (line[c, 2] - line[a, 2]) * z
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    area = 0.5 * math.sqrt(nx * nx + ny * ny + nz * nz)
    return area < max_area and vx * vx + vy * vy + vz * vz <= max_span


@inline
def _thin_line(line: np.ndarray, max_area: float, max_squared_span: float, use_z: int) -> int:
    count = len(line)
    while count > 2:
        # Survivors are packed to the front as the sweep goes; the last of them is the anchor.
        kept, b = 1, 1
        while b < count:
            if b + 1 < count and _is_redundant(line, kept - 1, b, b + 1, max_area, max_squared_span, use_z):
                b += 1
            for axis in range(3):
                line[kept, axis] = line[b, axis]
            kept, b = kept + 1, b + 1
        if kept == count:
            break
        count = kept
    return count


@jit
def thin_lines(
    points: np.ndarray,
    counts: np.ndarray,
    chosen: np.ndarray,
    max_area: float,
    max_squared_span: float,
    use_z: int,
) -> int:
    first, kept = 0, 0
    for index in range(len(counts)):
        line = points[first : first + counts[index]]
        first += len(line)
        count = _thin_line(line, max_area, max_squared_span, use_z) if chosen[index] else len(line)
        for p in range(count):
            for axis in range(3):
                points[kept + p, axis] = line[p, axis]
        counts[index] = count
        kept += count
    return kept
