"""`Drive` as a Gymnasium environment and as a PettingZoo one. They need the `gym` extra."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from roadtest.engine.drive import Drive, TimeStep
from roadtest.errors import SettingsError
from roadtest.scenes.sources import Source

try:
    import gymnasium
    import pettingzoo
    from gymnasium import spaces
except ModuleNotFoundError as error:
    error.add_note("The adapters need roadtest's gym extra: pip install gymnasium pettingzoo")
    raise

__all__ = ["GymnasiumEnv", "PettingZooEnv"]

Info = dict[str, Any]
_NEEDS_RESET = "No episode is running: call reset()."


class GymnasiumEnv(gymnasium.Env):
    """One agent drives the recording car. The keywords are those of `Drive`."""

    def __init__(self, scenes: Source | Iterable[Source], render_mode: None = None, **options: Any) -> None:
        _refuse_rendering(render_mode)
        if _control_mode(options) not in (None, "control_sdc_only"):
            raise SettingsError("GymnasiumEnv drives the recording car alone; for more use PettingZooEnv.")
        self.drive = Drive(scenes, **options)
        self.observation_space, self.action_space = _observation_space(self.drive), _action_space(self.drive)
        self._scene: int | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[np.ndarray, Info]:
        """Start the scene `options["scene"]`, or one at random."""
        super().reset(seed=seed)
        now = _start(self.drive, self.np_random, options)
        self._scene = int(now.scenes[0])
        return now.observations[0], _info(now, 0)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if self._scene is None:
            raise gymnasium.error.ResetNeeded(_NEEDS_RESET)
        now = self.drive.step([action], self._scene)
        if now.done[0]:
            self._scene = None
        ended = bool(now.terminated[0]), bool(now.truncated[0])
        return now.observations[0], float(now.rewards[0]), *ended, _info(now, 0)


gymnasium.register("roadtest/Drive-v0", entry_point="roadtest.adapters:GymnasiumEnv")


class PettingZooEnv(pettingzoo.ParallelEnv):
    """Every controlled agent of one scene at a time, named `agent_<its index in the scene's objects>`."""

    def __init__(self, scenes: Source | Iterable[Source], render_mode: None = None, **options: Any) -> None:
        self.metadata, self.render_mode = {"name": "roadtest_v0", "render_modes": []}, None
        _refuse_rendering(render_mode)
        options["control_mode"] = _control_mode(options) or "control_vehicles"
        self.drive = Drive(scenes, **options)
        self.possible_agents = _names(np.unique(self.drive.agent_object))
        self.agents: list[str] = []
        self.observation_spaces = {name: _observation_space(self.drive) for name in self.possible_agents}
        self.action_spaces = {name: _action_space(self.drive) for name in self.possible_agents}
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> tuple[Info, Info]:
        """Start the scene `options["scene"]`, or one at random."""
        if seed is not None:
            self._random = np.random.default_rng(seed)
        now = _start(self.drive, self._random, options)
        self._scene, self.agents = int(now.scenes[0]), _names(now.agent)
        self._rows = {name: row for row, name in enumerate(self.agents)}
        observations, *_, infos = self._by_agent(now)
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[Info, Info, Info, Info, Info]:
        if not self.agents:
            raise gymnasium.error.ResetNeeded(_NEEDS_RESET)
        if missing := [name for name in self.agents if name not in actions]:
            raise ValueError(f"Expected an action for each agent, but {missing} have none.")
        if unknown := [name for name in actions if name not in self._rows]:
            raise ValueError(f"Scene {self._scene} has no agents {unknown}.")
        ignored = actions[self.agents[0]]  # an agent that has left keeps its row
        now = self.drive.step([actions.get(name, ignored) for name in self._rows], self._scene)
        results = self._by_agent(now)
        on_the_road = ~(now.terminated | now.truncated)
        self.agents = [name for name in self.agents if on_the_road[self._rows[name]]]
        return results

    def _by_agent(self, now: TimeStep) -> tuple[Info, Info, Info, Info, Info]:
        rows = [(name, self._rows[name]) for name in self.agents]
        return (
            {name: now.observations[row] for name, row in rows},
            {name: float(now.rewards[row]) for name, row in rows},
            {name: bool(now.terminated[row]) for name, row in rows},
            {name: bool(now.truncated[row]) for name, row in rows},
            {name: _info(now, row) for name, row in rows},
        )


def _refuse_rendering(render_mode: object) -> None:
    if render_mode is not None:
        raise SettingsError("The adapters do not render, so render_mode must be None.")


def _control_mode(options: Info) -> str | None:
    return options.get("control_mode") or (options.get("env") or {}).get("control_mode")


def _start(drive: Drive, random: np.random.Generator, options: Info | None) -> TimeStep:
    scene = (options or {}).get("scene", random.integers(len(drive.agent_counts)))
    return drive.reset([scene], seed=int(random.integers(2**63)))


def _names(objects: np.ndarray) -> list[str]:
    return [f"agent_{index}" for index in objects]


def _info(now: TimeStep, row: int) -> Info:
    return {"scene": int(now.scene[row]), "contact": int(now.contact[row])}


def _observation_space(drive: Drive) -> spaces.Space:
    largest = float(np.finfo(np.float32).max)  # nothing is clipped, and everything is finite
    return spaces.Box(-largest, largest, (drive.observation_size,), np.float32)


def _action_space(drive: Drive) -> spaces.Space:
    return spaces.Discrete(drive.action_count) if drive.action_count else spaces.Box(-1, 1, (2,), np.float32)
