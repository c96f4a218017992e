"""What reinforcement learning reports, from the rewards and values that a policy saw.

These need no measurements, and have one value for each scored track.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Spans, only
from roadtest.kernels.tracks import COLLISION, NO_CONTACT


@dataclass(frozen=True)
class Rewarded:
    steps: np.ndarray  # STEP, of the scored tracks
    spans: Spans
    gamma: float

    @cached_property
    def realised(self) -> np.ndarray:
        """The return from each step. A reward was earned on the way to its row, so it starts at the next."""
        spans, reward = self.spans, self.steps["reward"].astype(np.float64)
        realised, waited = np.zeros(len(reward)), self.gamma ** np.maximum(np.diff(self.steps["step"]) - 1, 0)
        for back in range(1, spans.count.max(initial=0)):
            at = spans.last[spans.count > back] - back
            realised[at] = waited[at] * (reward[at + 1] + self.gamma * realised[at + 1])
        return realised


def steps(rewarded: Rewarded) -> np.ndarray:
    return rewarded.steps["step"][rewarded.spans.last] - rewarded.steps["step"][rewarded.spans.first]


def episode_return(rewarded: Rewarded) -> np.ndarray:
    return rewarded.spans.sum(rewarded.steps["reward"].astype(np.float64))


def discounted_return(rewarded: Rewarded) -> np.ndarray:
    return rewarded.realised[rewarded.spans.first]


def safety_cost(rewarded: Rewarded) -> np.ndarray:
    in_contact = (rewarded.steps["contact"] != NO_CONTACT) & (rewarded.spans.position > 0)
    return rewarded.spans.sum(in_contact).astype(np.int32)


def value_error(rewarded: Rewarded) -> np.ndarray:
    value = rewarded.steps["value"]
    return rewarded.spans.mean(np.abs(value - rewarded.realised), np.isfinite(value))


def value_bias(rewarded: Rewarded) -> np.ndarray:
    value = rewarded.steps["value"]
    return rewarded.spans.mean(value - rewarded.realised, np.isfinite(value))


def collision_penalised(rollouts: Rollouts, crash_frame: np.ndarray) -> np.ndarray:
    """Whether the policy's own simulator, whose boxes may be smaller, saw a collision from that frame on."""
    spans, rows = rollouts.scored_spans, rollouts.scored_steps
    flagged = (rows["contact"] == COLLISION) & (rows["step"] >= spans.spread(crash_frame))
    return only(spans.any(flagged), crash_frame >= 0)
