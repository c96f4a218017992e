"""The one rollout loop: every policy, protocol and backend goes through it."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadtest.engine.actions import controls
from roadtest.engine.cast import NotDrivable
from roadtest.engine.native_metrics import native_metrics
from roadtest.engine.rules import Rules
from roadtest.engine.simulator import Simulator
from roadtest.engine.staging import Staged, stage
from roadtest.engine.streams import stream_key
from roadtest.errors import PolicyError, SettingsError
from roadtest.evaluation.choosing import choose
from roadtest.evaluation.recording import Recorder
from roadtest.evaluation.rollouts import Rollouts
from roadtest.kernels.world import BY_ACTIONS
from roadtest.policies.policy import Policy
from roadtest.scenes.scene import Scene

# Episodes run in waves of at most this size, so memory does not grow with the number of scenes.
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


class Attempt(NamedTuple):
    staged: Staged
    episode: int


class Wave(NamedTuple):
    rollouts: Rollouts
    # Under the PufferDrive protocols, its flags and metrics: one value for each scored track, in their order.
    verdicts: dict[str, np.ndarray]
    # If asked for, each scored track's observations and the actions between them.
    observations: list[np.ndarray]
    actions: list[np.ndarray]


def drive(
    scenes: Iterable[Scene],
    policy: Policy,
    rules: Rules,
    options: Options,
    exclude: Callable[[str, str], None],
) -> Iterator[Wave]:
    """Drive every scene, or pass its name and the reason why not to `exclude`."""
    policy = policy.prepared(rules, options.threads)
    others = _partner(rules, options)
    most_agents = WAVE_AGENTS_WITH_TRANSITIONS if options.keep_observations else WAVE_AGENTS
    wave: list[Attempt] = []
    agents = size = 0
    for scene in scenes:
        try:
            staged = stage(scene, rules)
        except NotDrivable as refusal:
            exclude(scene.name, refusal.reason)
            continue
        for episode in range(options.episodes):
            wave.append(Attempt(staged, episode))
            agents, size = agents + staged.cast.agents, size + staged.size_bytes
            if agents >= most_agents or size >= WAVE_BYTES:
                yield _roll_out(wave, policy, others, rules, options)
                wave, agents, size = [], 0, 0
    if wave:
        yield _roll_out(wave, policy, others, rules, options)


def _partner(rules: Rules, options: Options) -> Policy | None:
    others = options.others
    if others is None:
        return None
    if rules.values["control_mode"] == "control_sdc_only":
        raise SettingsError(
            "Setting others has nobody to drive under control_sdc_only; "
            "set env.control_mode to control_vehicles or control_agents."
        )
    if others.motion == BY_ACTIONS and others.interface != rules.interface:
        raise PolicyError(
            f"it cannot share a road with {others.name}, whose dialect, dynamics or actions differ"
        )
    with _blaming(others):
        return others.prepared(rules, options.threads)


@contextmanager
def _blaming(others: Policy) -> Iterator[None]:
    try:
        yield
    except PolicyError as error:
        raise PolicyError(f"{others.name}, which drives the others, failed: {error}") from error


def _roll_out(
    wave: list[Attempt], policy: Policy, others: Policy | None, rules: Rules, options: Options
) -> Wave:
    names = [(options.seed, staged.scene.name, episode) for staged, episode in wave]
    scored = np.concatenate([_scored(staged, others is not None) for staged, _ in wave])
    motions = np.where(scored, policy.motion, (others or policy).motion)
    simulator = Simulator(
        [staged for staged, _ in wave], rules, [stream_key(*name) for name in names], motions, options.threads
    )
    world, scene_of = simulator.world, simulator.agent_scene
    owners = zip(scene_of.tolist(), simulator.agent_object.tolist(), strict=True)
    keys = np.array([stream_key(*names[scene], agent) for scene, agent in owners], np.uint64)
    teams = [_Team(policy, np.flatnonzero(scored), options.keep_observations)]
    if others:
        teams.append(_Team(others, np.flatnonzero(~scored), False))

    recorder = Recorder(simulator)
    scenes = np.arange(len(wave), dtype=np.int32)
    recorder.traffic(scenes)
    for step in itertools.count():
        teams[0].act(simulator, recorder, options.sample, keys, step)
        if others:
            with _blaming(others):
                teams[1].act(simulator, recorder, options.sample, keys, step)
        simulator.step(scenes)
        recorder.traffic(scenes)
        # A scene runs for as long as it has a scored agent on the road.
        driving = (world.agents["finished"] == 0) & (world.scenes["done"][scene_of] == 0)
        running = np.zeros(len(wave), bool)
        running[scene_of[teams[0].agents[driving[teams[0].agents]]]] = True
        for team in teams:
            team.keep(driving & running[scene_of], simulator, recorder)
        scenes = np.flatnonzero(running).astype(np.int32)
        if not len(scenes):
            break

    distinct = list({id(staged): staged.scene for staged, _ in wave}.values())
    index = np.cumsum([0] + [a.staged is not b.staged for a, b in itertools.pairwise(wave)])
    tracks, steps = recorder.finish(scored, index, np.array([episode for _, episode in wave]))
    in_order = np.lexsort((simulator.agent_object, scene_of))
    in_order = in_order[scored[in_order]]
    verdicts = {} if rules.full else {name: values[in_order] for name, values in _verdicts(simulator).items()}
    return Wave(Rollouts(distinct, tracks, steps), verdicts, *teams[0].history(in_order))


class _Team:
    """The agents that one policy is still driving, and its memory of each."""

    def __init__(self, policy: Policy, agents: np.ndarray, keep_observations: bool) -> None:
        self.policy, self.agents = policy, agents.astype(np.int32)
        self.state = np.zeros((len(agents), policy.state_size), np.float32)
        self.seen: dict[int, list[np.ndarray]] = {int(a): [] for a in agents} if keep_observations else {}
        self.chosen: dict[int, list[np.ndarray]] = {agent: [] for agent in self.seen}

    def act(
        self, simulator: Simulator, recorder: Recorder, sample: bool, keys: np.ndarray, step: int
    ) -> None:
        rows = recorder.agents(self.agents)
        if not len(self.agents):
            return
        observations = simulator.observe(
            self.agents if self.policy.observes or self.seen else self.agents[:0]
        )
        self._remember(self.seen, self.agents, observations)
        if self.policy.motion != BY_ACTIONS:
            self._remember(self.chosen, self.agents, rows["action"])
            return
        decision = self.policy.act(observations, self.state)
        actions = choose(decision, sample, keys[self.agents], step)
        try:
            applied = controls(actions, self.policy.interface)
        except ValueError as error:
            raise PolicyError(f"its actions are impossible. {error}") from error
        simulator.control(self.agents, applied)
        if self.policy.state_size:
            self.state = decision.state
        rows["longitudinal"], rows["lateral"] = applied.T
        if actions.ndim == 1:
            rows["action"] = actions
        if decision.value is not None:
            rows["value"] = decision.value
        self._remember(self.chosen, self.agents, actions)

    def keep(self, going_on: np.ndarray, simulator: Simulator, recorder: Recorder) -> None:
        """Record the last rows of the agents whose episode has ended, and drop them."""
        stays = going_on[self.agents]
        if stays.all():
            return
        ended = self.agents[~stays]
        recorder.agents(ended)
        if self.seen:
            self._remember(self.seen, ended, simulator.observe(ended))
        self.agents, self.state = self.agents[stays], self.state[stays]

    def history(self, agents: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        kept = agents if self.seen else agents[:0]
        return [np.stack(self.seen[a]) for a in kept], [np.stack(self.chosen[a]) for a in kept]

    def _remember(self, lists: dict[int, list[np.ndarray]], agents: np.ndarray, rows: np.ndarray) -> None:
        if lists:
            for agent, row in zip(agents.tolist(), rows, strict=True):
                lists[agent].append(row)


def _scored(staged: Staged, cross_play: bool) -> np.ndarray:
    """Every agent; or in cross-play the recording car if it is controlled, otherwise the first agent."""
    agents = staged.cast.objects[: staged.cast.agents]
    return (np.arange(len(agents)) == np.argmax(agents == staged.scene.sdc)) | (not cross_play)


def _verdicts(simulator: Simulator) -> dict[str, np.ndarray]:
    metrics = {f"pd_{name}": values for name, values in native_metrics(simulator).items()}
    return metrics | {"collided_with": simulator.world.agents["first_hit"]}
