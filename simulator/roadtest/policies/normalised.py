"""Observation statistics from training, applied and never updated."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.engine.rules import Rules
from roadtest.errors import PolicyError
from roadtest.policies.policy import Decision, Policy


class Normalised(Policy):
    """Shows `policy` clip((observation - mean) / std). The file holds mean, std or var, epsilon and clip."""

    def __init__(self, policy: Policy, statistics: Mapping[str, Any] | Path | str) -> None:
        self.name, self.interface, self.state_size = policy.name, policy.interface, policy.state_size
        self.policy = policy
        if not policy.observes:
            raise PolicyError("a baseline observes nothing, so there is nothing to normalise")
        try:
            found = dict(statistics if isinstance(statistics, Mapping) else np.load(statistics))
            std = (
                found["std"] if "std" in found else np.sqrt(np.add(found["var"], found.get("epsilon", 1e-8)))
            )
            self.mean, self.std = (np.array(v, np.float32).ravel() for v in (found["mean"], std))
            self.clip = np.float32(found.get("clip", np.inf))
        except Exception as error:
            raise PolicyError(f"its statistics must be an .npz of mean and std or var ({error!r})") from error
        if not (np.isfinite(self.mean).all() and (self.std > 0).all() and self.clip > 0):
            raise PolicyError("its statistics need a finite mean, and a positive std and clip")

    def prepared(self, rules: Rules, threads: int) -> Policy:
        if not self.mean.shape == self.std.shape == (rules.observation_size,):
            raise PolicyError(
                f"expected statistics of {rules.observation_size} values, "
                f"found {len(self.mean)} means and {len(self.std)} deviations"
            )
        wrapper = copy.copy(self)
        wrapper.policy = self.policy.prepared(rules, threads)
        return wrapper

    def act(self, observations: np.ndarray, state: np.ndarray) -> Decision:
        return self.policy.act(np.clip((observations - self.mean) / self.std, -self.clip, self.clip), state)
