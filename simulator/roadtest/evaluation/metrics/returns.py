"""What reinforcement learning usually reports, from the rewards and values that the policy saw."""

import numpy as np

from roadtest.evaluation.metrics.spans import Columns, Spans
from roadtest.evaluation.rollouts import Rollouts
from roadtest.evaluation.thresholds import Thresholds
from roadtest.kernels.tracks import NO_CONTACT


def returns(rollouts: Rollouts, thresholds: Thresholds) -> Columns:
    """One value for each scored track."""
    tracks = rollouts.tracks[rollouts.tracks["scored"] != 0]
    spans = Spans(tracks["count"])
    rows = rollouts.steps.take(spans.spread(tracks["first"]) + spans.position)
    step, reward, value = rows["step"], rows["reward"].astype(np.float64), rows["value"]

    # A row's reward was earned on the way to it, so the return from a row starts with the next row's.
    realised, waited = np.zeros(len(rows)), thresholds.gamma ** np.maximum(np.diff(step) - 1, 0)
    for back in range(1, spans.count.max(initial=0)):
        at = spans.last[spans.count > back] - back
        realised[at] = waited[at] * (reward[at + 1] + thresholds.gamma * realised[at + 1])
    error, estimated = value - realised, np.isfinite(value)
    return {
        "steps": step[spans.last] - step[spans.first],
        "episode_return": spans.sum(reward),
        "discounted_return": realised[spans.first],
        "safety_cost": spans.sum((rows["contact"] != NO_CONTACT) & (spans.position > 0)).astype(np.int32),
        "value_error": spans.mean(np.abs(error), estimated),
        "value_bias": spans.mean(error, estimated),
    }
