"""The composite verdicts, which are made of other metrics."""

from collections.abc import Callable
from typing import Any

import numpy as np

from roadtest.judging.diagnosis import Incidents
from roadtest.judging.measurements import Measurements
from roadtest.judging.metrics import collisions, comfort, progress, road, waiting
from roadtest.judging.spans import only

SCORE_VERSION = 3  # raise it whenever the same trajectory would get another score

_TERMS = {
    "at_fault_collision": collisions.at_fault,
    "offroad": road.offroad,
    "driving_direction": road.driving_direction,
    "making_progress": progress.making_progress,
    "progress": progress.progress,
    "ttc_ok": collisions.ttc_ok,
    "comfortable": comfort.comfortable,
    "offroad_forgiven": road.offroad_forgiven,
    "wrong_way_forgiven": road.wrong_way_forgiven,
}
# An offence is forgiven only where the human committed the same one, which these columns say.
_SAME_OFFENCE = {"offroad": "offroad_forgiven", "driving_direction": "wrong_way_forgiven"}


def success(measured: Measurements) -> np.ndarray:
    finished = measured.arrived | waiting.waited(measured)
    return finished & ~collisions.at_fault(measured) & ~np.ma.filled(road.offroad(measured), False)


def incidents(measured: Measurements) -> Incidents:
    """What stands between each scored track and success."""
    records = measured.records[: measured.scored]
    crashed_into = np.full(len(measured.records), -1)
    blamed = np.sort(measured.hits[measured.hits["at_fault"] != 0], order=("step", "other"))
    subjects, firsts = np.unique(blamed["subject"], return_index=True)
    crashed_into[subjects] = blamed["other"][firsts]
    return Incidents(
        failed=~success(measured)[: measured.scored],
        crash_frame=records["at_fault_step"],
        crashed_into=crashed_into[: measured.scored],
        offroad_frame=np.ma.filled(road.offroad_step(measured), -1)[: measured.scored],
        blames=True,
    )


def human_fails(measured: Measurements) -> np.ndarray:
    return ~success(measured)[measured.human]


def straight_line_free(measured: Measurements) -> np.ndarray:
    collided = collisions.at_fault(measured) | collisions.not_at_fault(measured)
    blocked = collided | np.ma.filled(road.offroad(measured), False)
    return ~blocked[measured.human + len(measured.logs.bodies)]


def success_line_free(measured: Measurements) -> np.ndarray:
    return only(success(measured), straight_line_free(measured))


def success_line_blocked(measured: Measurements) -> np.ndarray:
    return only(success(measured), ~straight_line_free(measured))


def version(measured: Measurements) -> np.ndarray:
    return np.full(len(measured.records), SCORE_VERSION, np.int32)


def score(measured: Measurements) -> np.ndarray:
    terms = {name: np.ma.filled(term(measured).astype(float), np.nan) for name, term in _TERMS.items()}
    return _formula(terms.__getitem__, lambda name: terms[name][measured.human])


def driving_score(rows: Any, whose: str = "") -> np.ndarray:
    """The score of a row of episodes.parquet, or of each row of such a table; `whose` may be "human_"."""
    import pyarrow as pa

    def column(name: str) -> np.ndarray:
        # Arrow knows every spelling of null: a mask, None, NaN and pandas' NA.
        values = pa.array(np.ma.ravel(rows[name]), from_pandas=True).cast(pa.float64())
        return values.to_numpy(zero_copy_only=False).reshape(np.shape(rows[name]))

    def own(name: str) -> np.ndarray:
        # Rows of score version 1 lack these columns, and the human's offences are always its own.
        if name in _SAME_OFFENCE.values() and (whose or name not in getattr(rows, "column_names", rows)):
            return np.array(np.nan)
        return column(whose + name)

    return _formula(own, lambda name: column(f"human_{name}"))


def _formula(own: Callable[[str], np.ndarray], human: Callable[[str], np.ndarray]) -> np.ndarray:
    """A term counts in full where it is NaN, and where the human scores 0. A collision is never forgiven."""

    def term(name: str, bad: bool = False) -> np.ndarray:
        value, humans = (1 - own(name), 1 - human(name)) if bad else (own(name), human(name))
        same = own(_SAME_OFFENCE[name]) != 0 if name in _SAME_OFFENCE else True
        return np.where(np.isnan(value) | ((humans == 0) & same), 1, value)

    allowed = (1 - own("at_fault_collision")) * term("offroad", bad=True)
    allowed *= term("driving_direction") * term("making_progress")
    return allowed * (5 * term("progress") + 5 * term("ttc_ok") + 2 * term("comfortable")) / 12
