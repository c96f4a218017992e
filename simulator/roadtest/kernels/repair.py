"""The kernels that repair a log. Their thresholds head numba/gaps.py, velocities.py and headings.py.

Each sets `changed[object]` to 1 where it alters a track, and none finds more to do in its own result.
"""

from typing import Annotated

import numpy as np

from roadtest.kernels.declare import Array, Ints, kernel
from roadtest.kernels.maps import STATE, Bodies, Log, Points, Roads

Repaired = Annotated[np.ndarray, Array(STATE, 2)]  # (objects, frames)


@kernel("gaps")
def bridge_gaps(bodies: Bodies, log: Log, filled: Repaired, changed: Ints) -> int:
    """Fill gaps in `filled`, which starts as a copy of `log`. Returns whether to call it again on that.

    It goes by `log` alone, so that the objects' order does not matter. But one bridge can show
    the motion that justifies another.
    """


@kernel("velocities")
def repair_velocities(log: Repaired, changed: Ints) -> None:
    """Take velocities from positions, where the two contradict each other."""


@kernel("headings")
def repair_headings(bodies: Bodies, roads: Roads, points: Points, log: Repaired, changed: Ints) -> None:
    """Turn round the headings of vehicles and cyclists that are off by half a turn."""
