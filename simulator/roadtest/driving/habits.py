"""How a policy used its controls in each episode, so that nobody has to read the rollouts again to tell."""

import numpy as np

from roadtest.engine.actions import CONTROLS
from roadtest.engine.dialects import Interface
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Columns, Spans, ratio

FULL = 0.95  # of a control's limit; a squashed continuous action never quite reaches it


def action_habits(rollouts: Rollouts, interface: Interface) -> Columns:
    """Shares of the frames at which an action was chosen, and null where none was."""
    spans, steps = rollouts.scored_spans, rollouts.scored_steps
    along, across = steps["longitudinal"].copy(), steps["lateral"].copy()
    controls, chosen = CONTROLS[interface.dynamics_model], spans.sum(np.isfinite(along))
    (brake, _), (throttle, lock) = FULL * controls.min(axis=0), FULL * controls.max(axis=0)
    steers = interface.dynamics_model == "classic"
    return {
        "full_throttle_share": ratio(spans.sum(along >= throttle), chosen),
        "full_brake_share": ratio(spans.sum(along <= brake), chosen),
        # Two of the three lateral jerks are the largest, and neither says where the wheel is.
        "full_lock_share": ratio(spans.sum(np.abs(across) >= lock), chosen * steers),
        "same_action_share": ratio(_commonest(along, across, spans), chosen),
    }


def _commonest(along: np.ndarray, across: np.ndarray, spans: Spans) -> np.ndarray:
    """How often each track took its commonest action. NaN differs from itself, so each counts once."""
    order = np.lexsort((across, along, spans.spread(np.arange(len(spans.count)))))
    along, across, starts = along[order], across[order], spans.position == 0
    starts[1:] |= (along[1:] != along[:-1]) | (across[1:] != across[:-1])
    run = np.cumsum(starts)
    return spans.most(np.bincount(run)[run]).astype(np.float64)
