"""Drivers to compare checkpoints with. They go through the same loop, but need no observations."""

import numpy as np

from roadtest.engine.dialects import Interface
from roadtest.kernels.world import BY_ACTIONS, BY_IDM, BY_LOG, CAREFULLY
from roadtest.policies.policy import Decision, Policy

MOTIONS = {"log_replay": BY_LOG, "constant_velocity": BY_ACTIONS, "idm": BY_IDM, "careful": CAREFULLY}
COAST = 45  # no acceleration and no steering


class Baseline(Policy):
    interface = Interface()
    observes = False

    def __init__(self, name: str) -> None:
        self.name, self.motion = name, MOTIONS[name]

    def act(self, observations: np.ndarray, state: np.ndarray) -> Decision:
        return Decision(actions=np.full(len(state), COAST))
