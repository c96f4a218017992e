"""Observing under `position_noise` and `dropped_partners`.

The world is falsified for the moment of the observation, so the kernels and the dialects need know nothing.
"""

from collections.abc import Sequence

import numpy as np

from roadtest.engine.simulator import Simulator
from roadtest.engine.streams import stream_key, uniform


class Senses:
    def __init__(self, simulator: Simulator, episodes: Sequence[tuple[str, int]]) -> None:
        """`episodes` has the scene's name and the episode's number for each of the simulator's scenes."""
        self._simulator, self._condition = simulator, simulator.rules.condition
        self._perfect = not (self._condition.position_noise or self._condition.dropped_partners)
        if self._perfect:
            return
        world, seed = simulator.world, simulator.rules.condition_seed
        self._scene = np.repeat(np.arange(len(world.scenes)), world.scenes["actors"])
        owners = zip(self._scene.tolist(), world.actors["object"].tolist(), strict=True)
        keys = [stream_key("senses", seed, *episodes[scene], index) for scene, index in owners]
        self._keys = np.array(keys, np.uint64)

    def observe(self, agents: np.ndarray, step: int) -> np.ndarray:
        simulator = self._simulator
        if self._perfect or not len(agents):
            return simulator.observe(agents)
        world, (errors, dropped) = simulator.world, self._draw(step)
        actors, observations = world.actors, np.empty((len(agents), simulator.rules.observation_size), "f4")
        x, y, unseen = actors["x"].copy(), actors["y"].copy(), actors["unseen"].copy()
        # An observer's own error misplaces the road and the goal. Its partners are moved along with it, so
        # that each is off by its own error only. So the agents of one scene observe in turn.
        turns = agents - world.scenes["first_agent"][simulator.agent_scene[agents]]
        for turn in np.unique(turns):
            observers = agents[turns == turn]
            own, carried = world.agents["actor"][observers], np.zeros(len(world.scenes), complex)
            carried[self._scene[own]] = errors[own]
            shifts = errors + carried[self._scene]
            shifts[own] = errors[own]
            actors["x"], actors["y"], actors["unseen"] = x + shifts.real, y + shifts.imag, unseen | dropped
            actors["unseen"][own] = unseen[own]
            observations[turns == turn] = simulator.observe(observers)
        actors["x"], actors["y"], actors["unseen"] = x, y, unseen
        return observations

    def _draw(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        """For each actor, the error in its position as x + iy, and whether it is missed."""
        radius, turn, chance = (uniform(self._keys, 3 * step + draw) for draw in range(3))
        normal = np.sqrt(-2 * np.log(radius)) * np.exp(2j * np.pi * turn)  # Box and Muller
        return self._condition.position_noise * normal, chance < self._condition.dropped_partners
