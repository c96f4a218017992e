"""Episodes run in waves of a bounded size, so that memory does not grow with the number of scenes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from roadtest.engine.participants import NotDrivable
from roadtest.engine.preparation import PreparedScene, prepare
from roadtest.engine.rules import Rules
from roadtest.engine.simulator import Simulator
from roadtest.policies.policy import Policy
from roadtest.scenes.scene import Scene

WAVE_AGENTS = 256
WAVE_BYTES = 96 * 2**20
WAVE_AGENTS_WITH_TRANSITIONS = 48


@dataclass(frozen=True)
class Options:
    sample: bool = False
    episodes: int = 1
    seed: int = 0
    threads: int = 1
    others: Policy | None = None  # in cross-play, drives every agent but the scored one
    keep_observations: bool = False


@dataclass(frozen=True)
class Wave:
    """Episodes that are simulated together. Any number of policies can drive it, each in a copy."""

    scenes: list[Scene]  # as they were given
    simulator: Simulator  # not yet started; each of its scenes is one episode
    scene_index: np.ndarray  # (episodes,) into `scenes`
    episode: np.ndarray  # (episodes,) the attempt's number

    def scored(self, cross_play: bool) -> np.ndarray:
        """(agents,) all; in cross-play the recording car if it is controlled, otherwise the first agent."""
        simulator = self.simulator
        scored = np.full(len(simulator.agent_object), not cross_play)
        if cross_play:
            agents = simulator.world.scenes[["first_agent", "agents"]].tolist()
            for index, (first, count) in zip(self.scene_index, agents, strict=True):
                is_sdc = simulator.agent_object[first : first + count] == self.scenes[index].sdc
                scored[first + np.argmax(is_sdc)] = True
        return scored


def waves(
    scenes: Iterable[Scene], rules: Rules, options: Options, exclude: Callable[[Scene, str], None]
) -> Iterator[Wave]:
    """A scene that cannot be driven goes to `exclude`, with the reason."""
    most_agents = WAVE_AGENTS_WITH_TRANSITIONS if options.keep_observations else WAVE_AGENTS
    attempts: list[tuple[Scene, PreparedScene, int]] = []
    agents = size = 0
    for scene in scenes:
        try:
            prepared = prepare(scene, rules)
        except NotDrivable as refusal:
            exclude(scene, refusal.reason)
            continue
        for episode in range(options.episodes):
            attempts.append((scene, prepared, episode))
            agents, size = agents + prepared.participants.agents, size + prepared.size_bytes
            if agents >= most_agents or size >= WAVE_BYTES:
                yield _wave(attempts, rules, options.threads)
                attempts, agents, size = [], 0, 0
    if attempts:
        yield _wave(attempts, rules, options.threads)


def _wave(attempts: list[tuple[Scene, PreparedScene, int]], rules: Rules, threads: int) -> Wave:
    scenes: list[Scene] = []
    scene_index = []
    for scene, _, episode in attempts:
        if episode == 0 or not scenes:
            scenes.append(scene)
        scene_index.append(len(scenes) - 1)
    simulator = Simulator([prepared for _, prepared, _ in attempts], rules, threads)
    return Wave(scenes, simulator, np.array(scene_index), np.array([episode for *_, episode in attempts]))
