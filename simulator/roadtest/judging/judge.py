"""From rollouts to the columns of their rows."""

import numpy as np

from roadtest.judging.diagnosis import Incidents, diagnose
from roadtest.judging.measurements import measure
from roadtest.judging.metrics import score
from roadtest.judging.metrics.native import native_columns, native_incidents
from roadtest.judging.metrics.returns import Rewarded, collision_penalised
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Columns
from roadtest.judging.subjects import Task
from roadtest.judging.table import DETAILS, METRICS, Detail, Metric
from roadtest.judging.thresholds import Thresholds

# The order in which these columns were released. Any others follow them.
_RELEASED = """steps episode_return discounted_return safety_cost value_error value_bias driving_score success
goal_reached progress making_progress arrival_time arrival_time_ratio peak_speed peak_speed_ratio collided
collision_step collided_with collision_type collided_shrunk at_fault_collision at_fault_step
not_at_fault_collision vru_collision artefact_overlap collision_severity min_ttc ttc_ok low_ttc_share offroad
offroad_step wrong_way wrong_way_distance driving_direction comfortable comfort_share comfort_failure
mean_displacement final_displacement freezing_share min_headway peak_braking_needed lane_change_completed
lane_change_gap min_obstacle_clearance obstacles_passed min_vru_clearance max_speed_near_vru success_line_free
success_line_blocked straight_line_free offroad_method score_version human_fails"""


def judge(rollouts: Rollouts, thresholds: Thresholds, task: Task) -> Columns:
    """Every column, with one value for each scored track; then those of the human in its place."""
    measured, columns, humans = measure(rollouts, thresholds, task), returns(rollouts, thresholds), {}
    for name, entry in _entries():
        if entry.measure:
            values = entry.measure(measured)
            columns[name] = values[: measured.scored]
            if entry.for_human:
                humans[f"human_{name}"] = values[measured.human[: measured.scored]]
    incidents = score.incidents(measured)
    columns |= _diagnosed(rollouts, incidents)
    columns["collision_penalised"] = collision_penalised(rollouts, incidents.crash_frame)
    return columns | humans


def judge_natively(rollouts: Rollouts, thresholds: Thresholds) -> Columns:
    """The same for rollouts that carry their simulator's own figures."""
    columns = returns(rollouts, thresholds) | native_columns(rollouts)
    return columns | _diagnosed(rollouts, native_incidents(rollouts, columns))


def returns(rollouts: Rollouts, thresholds: Thresholds) -> Columns:
    rewarded = Rewarded(rollouts.scored_steps, rollouts.scored_spans, thresholds.gamma)
    entries = ((name, METRICS[name].from_rewards) for name, _ in _entries() if name in METRICS)
    return {name: from_rewards(rewarded) for name, from_rewards in entries if from_rewards}


def time_to_collision(rollouts: Rollouts, thresholds: Thresholds) -> np.ndarray:
    """Seconds, for each step of the scored tracks; NaN where no collision is in sight."""
    ttc = measure(rollouts, thresholds, Task()).poses["ttc"][: len(rollouts.scored_steps)]
    return np.where(np.isfinite(ttc), ttc, np.nan)


def _diagnosed(rollouts: Rollouts, incidents: Incidents) -> Columns:
    cause, impact_speed = diagnose(rollouts, incidents)
    return {"failure_cause": cause, "impact_speed": impact_speed}


def _entries() -> list[tuple[str, Metric | Detail]]:
    entries: dict[str, Metric | Detail] = {**METRICS, **DETAILS}
    return [(name, entries[name]) for name in dict.fromkeys([*_RELEASED.split(), *entries])]
