"""The verdicts where the simulator's own flags stand in place of the judge's, as in PufferDrive."""

import numpy as np

from roadtest.judging.diagnosis import Incidents
from roadtest.judging.events import native_events
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Columns, only
from roadtest.kernels.tracks import COLLISION, OFFROAD


def native_columns(rollouts: Rollouts) -> Columns:
    native, spans, steps = rollouts.native, rollouts.scored_spans, rollouts.scored_steps
    reached = spans.any(steps["at_goal"] != 0)
    collided = np.asarray(native.get("pd_collision_rate", [])) > 0
    offroad = np.asarray(native.get("pd_offroad_rate", [])) > 0
    # Contact in the starting frame is shown to the policy, but not counted.
    first_hit = spans.first_row((steps["contact"] == COLLISION) & (spans.position > 0))
    verdicts = {
        "goal_reached": reached,
        "collided": collided,
        "collision_step": only(steps["step"][first_hit], first_hit >= 0),
        "collided_with": only(np.asarray(native.get("collided_with", []), np.int32), collided),
        "offroad": offroad,
        "success": reached & ~collided & ~offroad,
        "events": native_events(rollouts),
    }
    return verdicts | {name: np.asarray(native[name], np.float64) for name in native if name not in verdicts}


def native_incidents(rollouts: Rollouts, verdicts: Columns) -> Incidents:
    spans, steps = rollouts.scored_spans, rollouts.scored_steps
    first_off = spans.first_row((steps["contact"] == OFFROAD) & (spans.position > 0))
    return Incidents(
        failed=~verdicts["success"],
        crash_frame=np.ma.filled(verdicts["collision_step"], -1),
        crashed_into=np.ma.filled(verdicts["collided_with"], -1),
        offroad_frame=np.where(first_off >= 0, steps["step"][first_off], -1),
        blames=False,
    )
