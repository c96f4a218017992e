"""What the rollout loop asks of a policy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roadtest.engine.conditions import Condition
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import Rules
from roadtest.kernels.world import BY_ACTIONS


@dataclass(frozen=True, kw_only=True)
class Decision:
    """A policy's answer, with one row for each agent. Give `logits`, or `mean` (and `std`), or `actions`."""

    logits: Any = None  # (agents, 91) with classic dynamics, (agents, 12) with jerk
    mean: Any = None  # (agents, 2)
    std: Any = None  # (agents, 2)
    actions: Any = None  # (agents,) integers or (agents, 2) floats, taken as they are
    value: Any = None  # (agents,) the critic's estimate of the discounted return
    state: Any = None  # (agents, state_size), handed back at the next step


def from_outputs(outputs: np.ndarray, value: np.ndarray | None, state: np.ndarray | None) -> Decision:
    """The decision that a PufferDrive actor means: logits, or two means and two scales."""
    if outputs.shape[1] != 4:
        return Decision(logits=outputs, value=value, state=state)
    std = np.logaddexp(outputs[:, 2:], np.float32(0)) + np.float32(1e-4)
    return Decision(mean=outputs[:, :2], std=std, value=value, state=state)


class Policy:
    """A loaded policy, as `load_policy` returns it."""

    name: str
    interface: Interface
    state_size = 0  # floats of memory for each agent, zero at the start of an episode
    motion = BY_ACTIONS
    observes = True

    def prepared(self, rules: Rules, threads: int) -> "Policy":
        """This policy, ready for the observations that `rules` give. Raises PolicyError if it cannot be."""
        return self

    def unfelt(self, condition: Condition) -> list[str]:
        """The condition's keys that cannot reach it, as it takes no observations or gives no actions."""
        keys = [] if self.observes else ["position_noise", "dropped_partners"]
        keys += [] if self.motion == BY_ACTIONS else ["action_delay"]
        return [key for key in condition.sizes if key in keys]

    def act(self, observations: np.ndarray, state: np.ndarray) -> Decision:
        raise NotImplementedError
