"""Driving many versions of one scene, and judging only what the search needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from roadtest.driving.loop import roll_out
from roadtest.driving.waves import Options, waves
from roadtest.engine.rules import Rules
from roadtest.judging.measurements import measure
from roadtest.judging.metrics import collisions, road
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.subjects import Task
from roadtest.judging.thresholds import Thresholds
from roadtest.policies.policy import Policy
from roadtest.scenes.scene import Scene

Key = TypeVar("Key")


@dataclass(frozen=True)
class Trial:
    """One episode of the recording car."""

    scene: Scene
    paths: dict[int, np.ndarray]  # the STEP rows of the ego, and of the traffic that left its log
    fault_frame: int | None  # of its first at-fault collision or off-road
    collided: bool  # whoever's fault it was
    starts_on_edge: bool

    @property
    def steps(self) -> np.ndarray:
        return self.paths[self.scene.sdc]

    @property
    def unharmed(self) -> bool:
        return self.fault_frame is None and not self.collided

    @property
    def passed(self) -> bool:
        return self.fault_frame is None and bool(self.steps["at_goal"].any())


@dataclass(frozen=True)
class Tester:
    policy: Policy  # prepared for the rules
    rules: Rules
    options: Options
    thresholds: Thresholds

    def drive(self, scenes: Mapping[Key, Scene]) -> dict[Key, Trial]:
        """The first episode of each scene. One that cannot be driven is left out."""
        options, trials = replace(self.options, episodes=1, keep_observations=False), {}
        keys = {id(scene): key for key, scene in scenes.items()}
        for wave in waves(scenes.values(), self.rules, options, lambda *_: None):
            for trial in self._judged(roll_out(wave, self.policy, options).rollouts):
                trials[keys[id(trial.scene)]] = trial
        return trials

    def _judged(self, rollouts: Rollouts) -> list[Trial]:
        measured = measure(rollouts, self.thresholds, Task(self.rules.values.goal_radius))
        faults = np.ma.stack([collisions.at_fault_step(measured), road.offroad_step(measured)])
        fault_frames, collided = faults.min(axis=0).tolist(), collisions.collided(measured).tolist()
        starts = measured.poses[measured.spans.first]
        on_edge = ((starts["corner_outside"] | starts["crosses_edge"]) != 0).tolist()
        paths: list[dict[int, np.ndarray]] = [{} for _ in rollouts.scenes]
        for scene, agent, first, count in rollouts.tracks[["scene", "agent", "first", "count"]].tolist():
            paths[scene][agent] = rollouts.steps[first : first + count]
        return [
            Trial(scene, paths[k], fault_frames[k], collided[k], on_edge[k])
            for k, scene in enumerate(rollouts.scenes)
        ]
