"""Collecting what happens in a simulator into tracks."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from roadtest.driving.waves import Wave
from roadtest.engine.native_metrics import native_metrics
from roadtest.engine.simulator import Simulator
from roadtest.judging.rollouts import Rollouts, blank_steps, join_records, signed_speed, without_choice
from roadtest.kernels.maps import FAR
from roadtest.kernels.tracks import STEP, TRACK


class Recording(NamedTuple):
    """One policy's drive through one wave. The tracks are sorted by scene, episode and agent."""

    rollouts: Rollouts
    # If they were kept, each scored track's observations and the actions between them.
    observations: list[np.ndarray]
    actions: list[np.ndarray]


class Recorder:
    def __init__(self, simulator: Simulator, keeps_observations: bool) -> None:
        self.simulator, self.world, self.keeps_observations = simulator, simulator.world, keeps_observations
        without_choice(self.world.moments)  # the kernels leave these fields alone
        self.actor_scene = np.repeat(np.arange(len(self.world.scenes)), self.world.scenes["actors"])
        self.actors: list[np.ndarray] = []
        self.rows: list[np.ndarray] = []
        self.observations: dict[int, list[np.ndarray]] = defaultdict(list)
        self.actions: dict[int, list[np.ndarray]] = defaultdict(list)

    def transitions(self, agents: np.ndarray, observations: np.ndarray, actions: np.ndarray | None) -> None:
        """What these agents saw, and what they chose unless their episode has ended."""
        for row, agent in enumerate(agents.tolist()):
            self.observations[agent].append(observations[row])
            if actions is not None:
                self.actions[agent].append(actions[row])

    def agents(self, agents: np.ndarray) -> np.ndarray:
        """Record where these agents are. Returns their rows, for the caller to add what they chose."""
        self.actors.append(self.world.agents["actor"][agents])
        self.rows.append(self.world.moments.take(agents))
        return self.rows[-1]

    def traffic(self, scenes: np.ndarray) -> None:
        """Record the background of these scenes that has left its log."""
        chosen = np.flatnonzero(self.world.actors["left_log"] >= 0)
        if not len(chosen):
            return
        chosen = chosen[np.isin(self.actor_scene[chosen], scenes)]
        clock = self.world.scenes["clock"][self.actor_scene[chosen]]
        actors = self.world.actors[chosen]
        rows = self._add(
            chosen, actors, np.where((actors["x"] == FAR) | (clock < actors["left_log"]), -1, clock)
        )
        rows["speed"] = actors["speed"]

    def finish(self, wave: Wave, scored: np.ndarray) -> Recording:
        """`scored` has a flag for each agent."""
        simulator, native = self.simulator, {}
        agents = np.lexsort((simulator.agent_object, simulator.agent_scene))
        agents = agents[scored[agents]]
        if simulator.rules.protocol.native_metrics:
            native = {f"pd_{name}": values[agents] for name, values in native_metrics(simulator).items()}
            native["collided_with"] = self.world.agents["first_hit"][agents]
        kept = agents.tolist() if self.keeps_observations else []
        return Recording(
            Rollouts(wave.scenes, *self._tracks(wave, scored), native),
            [np.stack(self.observations[agent]) for agent in kept],
            [np.stack(self.actions[agent]) for agent in kept],
        )

    def _tracks(self, wave: Wave, scored: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self._add_logged_beginnings()
        actors, rows = np.concatenate(self.actors), join_records(self.rows, STEP)
        objects = self.world.actors["object"]
        order = np.lexsort((rows["step"], objects[actors], self.actor_scene[actors]))
        order = order[rows["step"][order] >= 0]
        actors = actors[order]
        first = np.flatnonzero(np.diff(actors, prepend=-1))
        owner, tracks = actors[first], np.zeros(len(first), TRACK)
        tracks["first"], tracks["count"] = first, np.diff(first, append=len(order))
        tracks["scene"] = wave.scene_index[self.actor_scene[owner]]
        tracks["episode"] = wave.episode[self.actor_scene[owner]]
        tracks["agent"], tracks["scored"] = objects[owner], np.isin(owner, self.world.agents["actor"][scored])
        return tracks, rows.take(order)

    def _add_logged_beginnings(self) -> None:
        """A track tells the whole episode, so traffic gets the part of its log that it kept to."""
        start = self.world.rules["init_steps"][0]
        for actor in np.flatnonzero(self.world.actors["left_log"] > start):
            scene = self.world.scenes[self.actor_scene[actor]]
            steps = np.arange(
                start, min(self.world.actors["left_log"][actor], scene["clock"] + 1, scene["frames"])
            )
            frames = self.world.frames[
                scene["first_frame"] + steps * scene["actors"] + actor - scene["first_actor"]
            ]
            rows = self._add(np.full(len(steps), actor), frames, np.where(frames["valid"] != 0, steps, -1))
            rows["speed"] = signed_speed(frames["vx"], frames["vy"], frames["heading"])

    def _add(self, actors: np.ndarray, poses: np.ndarray, steps: np.ndarray) -> np.ndarray:
        rows, centre = blank_steps(len(actors)), self.world.scenes["centre"][self.actor_scene[actors]]
        for axis, name in enumerate("xyz"):
            rows[name] = poses[name].astype(np.float64) + centre[:, axis]
        for name in ("heading", "vx", "vy"):
            rows[name] = poses[name]
        rows["step"] = steps
        self.actors.append(actors)
        self.rows.append(rows)
        return rows
