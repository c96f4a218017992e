"""The one rollout loop: every policy, protocol and backend goes through it."""

import itertools
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from roadtest.driving.drivers import Driver, with_others_prepared
from roadtest.driving.recording import Recorder, Recording
from roadtest.driving.senses import Senses
from roadtest.driving.waves import Options, Wave, waves
from roadtest.engine.rules import Rules
from roadtest.engine.simulator import Simulator
from roadtest.engine.streams import stream_key
from roadtest.policies.policy import Policy
from roadtest.scenes.scene import Scene

# Raise it when the same scene, policy, settings and seed would give other rollouts or transitions.
# That includes what a condition makes of a scene, and how `careful` drives.
DRIVE_VERSION = 3


def run_episodes(
    scenes: Iterable[Scene],
    policy: Policy,
    rules: Rules,
    options: Options,
    exclude: Callable[[str, str], None],
) -> Iterator[Recording]:
    """Drive every scene, or pass its name and the reason why not to `exclude`."""
    policy, options = policy.prepared(rules, options.threads), with_others_prepared(options, rules)
    for wave in waves(scenes, rules, options, lambda scene, reason: exclude(scene.name, reason)):
        yield roll_out(wave, policy, options)


def roll_out(wave: Wave, policy: Policy, options: Options) -> Recording:
    """The policies must be prepared for the wave's rules."""
    simulator, scored = wave.simulator.copy(), wave.scored(cross_play=options.others is not None)
    drivers = _start(simulator, wave, scored, policy, options)
    recorder = Recorder(simulator, options.keep_observations)
    world, scene_of = simulator.world, simulator.agent_scene
    running = np.arange(len(world.scenes), dtype=np.int32)
    recorder.traffic(running)

    for step in itertools.count():
        for driver in drivers:
            driver.act(simulator, recorder, step)
        simulator.step(running)
        recorder.traffic(running)

        # A scene runs for as long as it has a scored agent on the road.
        on_road = (world.agents["finished"] == 0) & (world.scenes["done"][scene_of] == 0)
        goes_on = np.zeros(len(world.scenes), bool)
        goes_on[scene_of[drivers[0].agents[on_road[drivers[0].agents]]]] = True
        for driver in drivers:
            driver.keep(on_road & goes_on[scene_of], simulator, recorder, step + 1)
        running = np.flatnonzero(goes_on).astype(np.int32)
        if not len(running):
            break

    return recorder.finish(wave, scored)


def _start(
    simulator: Simulator, wave: Wave, scored: np.ndarray, policy: Policy, options: Options
) -> list[Driver]:
    """Each episode and each agent draws from a stream of its own, whatever else is in the wave."""
    attempts = zip(wave.scene_index.tolist(), wave.episode.tolist(), strict=True)
    seeds = [(options.seed, wave.scenes[index].name, episode) for index, episode in attempts]
    others = options.others or policy
    simulator.start([stream_key(*seed) for seed in seeds], np.where(scored, policy.motion, others.motion))
    agents = zip(simulator.agent_scene.tolist(), simulator.agent_object.tolist(), strict=True)
    keys = np.array([stream_key(*seeds[scene], agent) for scene, agent in agents], np.uint64)
    senses = Senses(simulator, [(name, episode) for _, name, episode in seeds])
    drivers = [Driver(policy, np.flatnonzero(scored), keys, options.sample, senses)]
    if options.others:
        drivers.append(Driver(others, np.flatnonzero(~scored), keys, options.sample, senses=None))
    return drivers
