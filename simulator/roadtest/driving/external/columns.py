"""How the rows of trajectories from elsewhere differ from those of our own."""

from collections import Counter

import numpy as np
import pyarrow as pa

from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Columns, only, words

# Why a track ends before both its goal and its episode's end. `Rollouts.native` has a code for each.
CUT_SHORT = "cut_short"
WHOLE, STOP, JUMP = -1, 0, 1
_CAUSES = ("stop", "jump")
# Whether it hit an object that the other simulator's world lacked. Only the bridge can tell.
COLLIDED_UNSEEN = "collided_unseen"


def as_external(judged: Columns, rollouts: Rollouts) -> Columns:
    """What the other simulator did not tell is null. A track that was cut short earns no score."""
    cause = np.asarray(rollouts.native.get(CUT_SHORT, []), np.int8)
    whole, rewarded = cause == WHOLE, np.isfinite(judged["episode_return"])
    if COLLIDED_UNSEEN in rollouts.native:
        judged = judged | {COLLIDED_UNSEEN: judged["collided"] & rollouts.native[COLLIDED_UNSEEN]}
    # How a track ends says nothing of its driver if the end is missing.
    unfinished = ~whole & ~judged["at_fault_collision"] & ~np.ma.filled(judged["offroad"], False)
    return judged | {
        "failure_cause": only(np.where(unfinished, "cut_short", judged["failure_cause"]), ~judged["success"]),
        "episode_return": only(judged["episode_return"], rewarded),
        "discounted_return": only(judged["discounted_return"], rewarded),
        "safety_cost": only(judged["safety_cost"], np.zeros(len(cause), bool)),
        "collision_penalised": only(judged["collision_penalised"], np.zeros(len(cause), bool)),
        # The rest of its drive might have held anything, so it must not gain by leaving it out.
        "making_progress": judged["making_progress"] & whole,
        "driving_score": judged["driving_score"] * whole,
        CUT_SHORT: words(_CAUSES, cause),
    }


def cut_short_notice(causes: pa.ChunkedArray) -> str | None:
    """For the user, from the rows' column."""
    counts = Counter(causes.drop_null().to_pylist())
    if not counts:
        return None
    return (
        f"of {len(causes):,} episodes, {counts['jump']:,} jump and {counts['stop']:,} stop short of both "
        f"their goal and the end of the log. They fail, and score 0: see the column {CUT_SHORT}."
    )
