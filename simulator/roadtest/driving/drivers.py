"""A policy at the wheel of some agents, with its memory of each."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from roadtest.driving.choosing import choose
from roadtest.driving.recording import Recorder
from roadtest.driving.senses import Senses
from roadtest.driving.waves import Options
from roadtest.engine.actions import controls
from roadtest.engine.participants import SOLO
from roadtest.engine.rules import Rules
from roadtest.engine.simulator import Simulator
from roadtest.errors import PolicyError, SettingsError
from roadtest.kernels.world import BY_ACTIONS
from roadtest.policies.policy import Policy


class Driver:
    def __init__(
        self, policy: Policy, agents: np.ndarray, keys: np.ndarray, sample: bool, senses: Senses | None
    ) -> None:
        """`keys` start the random stream of each of the simulator's agents.

        Only the scored policy has `senses`: a condition leaves whoever drives the others alone.
        """
        self.policy, self.keys, self.sample, self.senses = policy, keys, sample, senses
        self.scored = senses is not None
        self.pending: deque[np.ndarray] = deque()  # delayed controls, with a row for each of the simulator's
        self.agents = agents.astype(np.int32)  # those still on the road
        self.state = np.zeros((len(agents), policy.state_size), np.float32)

    def act(self, simulator: Simulator, recorder: Recorder, step: int) -> None:
        """Record where its agents are, and set their controls for the next step."""
        agents, policy = self.agents, self.policy
        rows = recorder.agents(agents)
        if not len(agents):
            return
        kept = self.scored and recorder.keeps_observations
        observations = self._observe(simulator, agents if policy.observes or kept else agents[:0], step)
        actions = rows["action"]
        if policy.motion == BY_ACTIONS:
            with _naming_others(None if self.scored else policy):
                actions = self._decide(simulator, observations, rows, step)
        if kept:
            recorder.transitions(agents, observations, actions)

    def _observe(self, simulator: Simulator, agents: np.ndarray, step: int) -> np.ndarray:
        return self.senses.observe(agents, step) if self.senses else simulator.observe(agents)

    def _delayed(self, chosen: np.ndarray, frames: int) -> np.ndarray:
        """The controls that were chosen so many frames ago. Until the first arrive, they are zero."""
        self.pending.append(np.zeros((len(self.keys), 2), np.float32))
        self.pending[-1][self.agents] = chosen
        return self.pending.popleft()[self.agents] if len(self.pending) > frames else np.zeros_like(chosen)

    def _decide(self, simulator: Simulator, seen: np.ndarray, rows: np.ndarray, step: int) -> np.ndarray:
        decision = self.policy.act(seen, self.state)
        actions = choose(decision, self.sample, self.keys[self.agents], step)
        try:
            applied = controls(actions, self.policy.interface)
        except ValueError as error:
            raise PolicyError(f"its actions are impossible. {error}") from error
        delay = simulator.rules.condition.action_delay if self.scored else 0
        simulator.control(self.agents, self._delayed(applied, delay) if delay else applied)
        if self.policy.state_size:
            self.state = decision.state
        rows["longitudinal"], rows["lateral"] = applied.T
        if actions.ndim == 1:
            rows["action"] = actions
        if decision.value is not None:
            rows["value"] = decision.value
        return actions

    def keep(self, going_on: np.ndarray, simulator: Simulator, recorder: Recorder, step: int) -> None:
        """Record the last rows of the agents whose episode has ended, and drop them."""
        stays = going_on[self.agents]
        if stays.all():
            return
        ended = self.agents[~stays]
        recorder.agents(ended)
        if self.scored and recorder.keeps_observations:
            recorder.transitions(ended, self._observe(simulator, ended, step), None)
        self.agents, self.state = self.agents[stays], self.state[stays]


def with_others_prepared(options: Options, rules: Rules) -> Options:
    """Ready the policy that drives the other agents in cross-play, if there is one."""
    others = options.others
    if others is None:
        return options
    if rules.values.control_mode == SOLO:
        raise SettingsError(
            "Setting others has nobody to drive under control_sdc_only; "
            "set env.control_mode to control_vehicles or control_agents."
        )
    if others.motion == BY_ACTIONS and others.interface != rules.interface:
        raise PolicyError(
            f"it cannot share a road with {others.name}, whose dialect, dynamics or actions differ"
        )
    with _naming_others(others):
        return replace(options, others=others.prepared(rules, options.threads))


@contextmanager
def _naming_others(others: Policy | None) -> Iterator[None]:
    try:
        yield
    except PolicyError as error:
        if others is None:
            raise
        raise PolicyError(f"{others.name}, which drives the others, failed: {error}") from error
