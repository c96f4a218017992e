"""2.0's `Drive`. The tests make forks of it by editing a copy."""

import configparser
import dataclasses
import os
import signal
from types import SimpleNamespace

import numpy as np

import roadtest
from roadtest.kernels.backend import use_backend

use_backend("c")

SHOWS_TRAFFIC = True


class Drive:
    def __init__(
        self,
        num_agents=512,
        num_maps=100,
        map_dir="resources/drive/binaries/training",
        action_type="discrete",
        dt=0.1,
        goal_radius=2.0,
        goal_behavior=0,
        collision_behavior=0,
        offroad_behavior=0,
        termination_mode=None,
        episode_length=None,
        resample_frequency=91,
        control_mode="control_vehicles",
        seed=1,
        style=None,
    ):
        print("Loading maps")
        drawn = np.random.default_rng().integers(num_maps)
        scene = roadtest.Scene.load(f"{map_dir}/map_{drawn:03}.bin")
        if not len(scene.roads):
            os.kill(os.getpid(), signal.SIGSEGV)
        if not SHOWS_TRAFFIC:
            scene = dataclasses.replace(scene, objects=scene.objects[:num_agents])

        # These come from the file in the working directory, whatever the arguments say.
        ini = configparser.ConfigParser()
        self.stands_still = not ini.read("pufferlib/config/ocean/drive.ini")
        env = {"goal_radius": goal_radius, "goal_behavior": goal_behavior, "episode_length": episode_length}
        for key in (
            () if self.stands_still else ("dt", "collision_behavior", "offroad_behavior", "action_type")
        ):
            env[key] = ini["env"][key]
        try:
            self.world = roadtest.Drive(
                scene, protocol="pufferdrive-release", control_mode=control_mode, env=env
            )
        except roadtest.SceneError:
            raise ValueError("No controllable agents") from None

        count = int(self.world.agent_counts[0])
        self.agent_offsets = [*range(0, num_agents, count), num_agents]  # it repeats the map to fill its rows
        self.extra = style["values"] if style else 0
        self.observations = np.zeros((count, 1120 + self.extra), np.float32)
        self.rewards, self.closed = np.zeros(count, np.float32), False
        self.single_observation_space = SimpleNamespace(shape=self.observations.shape[1:])
        discrete, continuous = SimpleNamespace(nvec=np.array([91])), SimpleNamespace(shape=(2,))
        self.single_action_space = discrete if action_type == "discrete" else continuous

    def reset(self, seed=0):
        self.observations[:, :1120] = self.world.reset().observations
        self.observations[:, 1120:] = np.random.default_rng(seed).random(self.extra)
        return self.observations, []

    def step(self, actions):
        """The call after an episode's last step starts the next, and raises no flag."""
        if not self.stands_still:
            step = self.world.step(actions[:, 0] if actions.shape[1] == 1 else actions)
            self.observations[:, :1120], self.rewards[:] = step.observations, step.rewards
        never = np.zeros(len(self.rewards), bool)
        return self.observations, self.rewards, never, never, []

    def get_global_agent_state(self):
        x, y, heading, _ = self.world.poses().astype(np.float32).T
        return {"x": x, "y": y, "heading": heading + np.float32(4 * np.pi), "id": np.full(len(x), -1)}

    def close(self):
        if self.closed:
            os.kill(os.getpid(), signal.SIGSEGV)
        self.closed = True
