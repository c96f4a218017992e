"""Policies small enough to reason about."""

import numpy as np

from roadtest import Decision


class Sensitive:
    """Speeds up and steers. Its value is not finite, which the loop refuses, if anything it sees is not."""

    def act(self, observations, state):
        return Decision(actions=np.full(len(observations), 60), value=observations.sum(axis=1))
