"""Dropping the points of a road that add nothing to its shape, as PufferDrive does."""

from typing import NamedTuple

import numpy as np

from roadtest.kernels.maps import EDGE, thin_lines
from roadtest.scenes.content import snapped

_LONGEST_UNTHINNED = 10  # points


class Thinning(NamedTuple):
    """A point goes if its triangle with its neighbours is small, and they are near each other."""

    area: float  # m²
    squared_span: float  # m²
    with_heights: bool


# What the converter of each version of PufferDrive does. The judge and the classes use the first.
CONVERTERS = {"drive-2.0": Thinning(0.1, 250.0, False), "drive-3.0": Thinning(0.1, 25.0, True)}
STANDARD = CONVERTERS["drive-2.0"]


def as_converted(roads: np.ndarray, points: np.ndarray, thinning: Thinning) -> tuple[np.ndarray, np.ndarray]:
    """The roads and points of a map that is made from these."""
    chosen = (roads["kind"] <= EDGE) & (roads["count"] > _LONGEST_UNTHINNED)
    return thin(roads, points, chosen, thinning)


def thin(
    roads: np.ndarray, points: np.ndarray, chosen: np.ndarray, thinning: Thinning
) -> tuple[np.ndarray, np.ndarray]:
    """New roads and points, with the `chosen` roads thinned. The points must lie road after road."""
    roads, points, counts = roads.copy(), points.copy(), roads["count"].copy()
    area, squared_span, with_heights = thinning
    kept = thin_lines(points, counts, chosen.astype(np.int32), area, squared_span, int(with_heights))
    roads["count"], roads["first"] = counts, np.cumsum(counts) - counts
    return roads, snapped(points[:kept])
