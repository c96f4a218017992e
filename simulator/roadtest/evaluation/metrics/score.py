"""The composite verdicts, from other columns of the same row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

SCORE_VERSION = 1  # raise it whenever the same trajectory would get another score


def success(columns: Mapping[str, np.ndarray]) -> np.ndarray:
    return columns["goal_reached"] & ~columns["at_fault_collision"] & ~np.ma.filled(columns["offroad"], False)


def driving_score(rows: Any, whose: str = "") -> np.ndarray:
    """The score of a row of episodes.parquet, or of each row of such a table; `whose` may be "human_".

    A term counts in full where it is null, and where the human scores 0 on it. A collision is never forgiven.
    """

    def column(name: str) -> np.ndarray:
        # Arrow knows every spelling of null: a mask, None, NaN and pandas' NA.
        values = pa.array(np.ma.ravel(rows[name]), from_pandas=True).cast(pa.float64())
        return values.to_numpy(zero_copy_only=False).reshape(np.shape(rows[name]))

    def term(name: str, bad: bool = False) -> np.ndarray:
        own, human = (1 - column(each) if bad else column(each) for each in (whose + name, f"human_{name}"))
        return np.where(np.isnan(own) | (human == 0), 1, own)

    allowed = (1 - column(whose + "at_fault_collision")) * term("offroad", bad=True)
    allowed *= term("driving_direction") * term("making_progress")
    return allowed * (5 * term("progress") + 5 * term("ttc_ok") + 2 * term("comfortable")) / 12
