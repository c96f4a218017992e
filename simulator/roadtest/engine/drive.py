"""The simulator as a library."""

import copy
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from roadtest.checking import checked
from roadtest.engine.actions import controls
from roadtest.engine.dialects import DRIVE_2, DRIVE_3, DialectName, Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import DEFAULTS, Env, Protocol, Rewards, Traffic, given
from roadtest.engine.simulator import Simulator
from roadtest.engine.staging import stage
from roadtest.engine.streams import stream_key
from roadtest.errors import SettingsError
from roadtest.kernels.maps import FAR
from roadtest.scenes.scene import Scene


class TimeStep(NamedTuple):
    """Some scenes' agents, scene after scene. Every field but `scenes` has one row for each agent."""

    observations: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray  # it has arrived and left the world, or ended the episode by its own doing
    truncated: np.ndarray  # the episode ran out of time
    contact: np.ndarray  # 0 none, 1 collision, 2 off-road, as the dialect judges
    scene: np.ndarray  # index of its scene in the Drive
    agent: np.ndarray  # index in that scene's objects
    scenes: np.ndarray  # the scenes in this batch, each once, in order
    done: np.ndarray  # for each of `scenes`: its episode is over


class Drive:
    """A batch of scenes with different numbers of agents, on flat per-agent arrays.

    A scene keeps all its agents' rows for the whole episode; the actions of those that have left are ignored.
    Sending to a scene whose episode is over restarts it instead, as in EnvPool and PufferDrive.
    """

    def __init__(
        self,
        scenes: Scene | Sequence[Scene],
        *,
        protocol: Protocol = "full",
        dialect: DialectName = DRIVE_2,
        traffic: Traffic = "replay",
        rewards: Mapping[str, float] | None = None,
        seed: int = 0,
        threads: int = 1,
        **env: Any,
    ) -> None:
        """`env` takes PufferDrive's [env] keys. Raises SceneError for a scene with nothing to drive."""
        if isinstance(scenes, Scene):
            scenes = [scenes]
        if not scenes or not all(isinstance(scene, Scene) for scene in scenes):
            raise ValueError("A Drive takes one or more Scene objects. Scene.load reads one from a file.")
        settings, later = checked(env, Env, "env"), checked(dialect, DialectName, "dialect") == DRIVE_3
        interface = Interface(
            dialect,
            settings.dynamics_model or ("jerk" if later else "classic"),
            settings.action_type or "discrete",
            later and settings.reward_conditioning != 0,
        )
        rules = library_rules(protocol, interface, env, rewards, traffic)
        self._names = [scene.name for scene in scenes]
        staged = [stage(scene, rules) for scene in scenes]
        threads = checked(threads, Annotated[int, Meta(ge=1)], "threads")
        self._simulator = Simulator(staged, rules, self._keys(seed, range(len(scenes))), threads=threads)
        self._unread = np.zeros(len(scenes), bool)  # stepped, and not yet received
        self._turn = np.arange(len(scenes))  # its place in the queue for `recv`, or -1
        self._turns = len(scenes)

        self.observation_size = rules.observation_size
        self.action_count = interface.action_count if interface.action_type == "discrete" else None
        self.agent_counts = self._simulator.world.scenes["agents"].copy()  # for each scene
        self.agent_scene = self._simulator.agent_scene.copy()  # for each agent
        self.agent_object = self._simulator.agent_object.copy()  # its index in that scene's objects

    def reset(self, scenes: ArrayLike | None = None, *, seed: int | None = None) -> TimeStep:
        """Restart `scenes` (by default all). Without a `seed`, their random streams run on."""
        chosen = self._chosen(scenes)
        if seed is not None:
            self._simulator.world.scenes["random"][chosen] = self._keys(seed, chosen)
        self._simulator.reset(chosen)
        return self.recv(chosen)

    def send(self, actions: ArrayLike, scenes: ArrayLike | None = None) -> None:
        """Step `scenes` (by default all) with one action for each of their agents, in the same order."""
        simulator, chosen, actions = self._simulator, self._chosen(scenes), np.asarray(actions)
        agents = simulator.agents_of(chosen)
        if actions.shape[:1] != agents.shape:
            raise ValueError(
                f"Expected {len(agents)} actions, found {len(np.atleast_1d(actions))}: scenes {chosen} "
                f"have {self.agent_counts[chosen]} agents."
            )
        if self._unread[chosen].any():
            raise ValueError(f"Scenes {chosen[self._unread[chosen]]} were sent actions and not yet received.")
        if not len(chosen):
            return
        simulator.controls[agents] = controls(actions, simulator.rules.interface)
        over = simulator.world.scenes["done"][chosen] != 0
        simulator.step(chosen[~over])
        if over.any():
            simulator.reset(chosen[over])
        self._unread[chosen] = True
        self._turn[chosen] = self._turns + np.arange(len(chosen))
        self._turns += len(chosen)

    def recv(self, scenes: ArrayLike | None = None, *, batch_size: int | None = None) -> TimeStep:
        """The state of `scenes`; by default of those that await it, oldest first, up to `batch_size`."""
        simulator = self._simulator
        if batch_size is not None and (scenes is not None or batch_size < 1):
            raise ValueError("Give recv either scenes or a batch_size of at least 1.")
        if scenes is None:
            waiting = np.flatnonzero(self._turn >= 0)
            scenes = waiting[np.argsort(self._turn[waiting])][:batch_size]
        chosen = self._chosen(scenes)
        self._unread[chosen], self._turn[chosen] = False, -1
        world, agents = simulator.world, simulator.agents_of(chosen)
        scene = simulator.agent_scene[agents]
        done, clock, last_step = (world.scenes[name] for name in ("done", "clock", "last_step"))
        over, late = done[scene] != 0, clock[scene] >= last_step[scene]
        terminated = (world.agents["finished"][agents] != 0) | (over & ~late)
        return TimeStep(
            simulator.observe(agents),
            world.agents["reward"][agents],
            terminated,
            over & ~terminated,
            world.agents["contact"][agents],
            scene,
            simulator.agent_object[agents],
            chosen,
            done[chosen] != 0,
        )

    def step(self, actions: ArrayLike, scenes: ArrayLike | None = None) -> TimeStep:
        """`send`, then `recv` of the same scenes."""
        chosen = self._chosen(scenes)
        self.send(actions, chosen)
        return self.recv(chosen)

    def poses(self, scenes: ArrayLike | None = None) -> np.ndarray:
        """(agents, 4): x, y, heading and signed speed, in each scene's own coordinates. NaN once removed."""
        world, agents = self._simulator.world, self._simulator.agents_of(self._chosen(scenes))
        actors = world.actors[world.agents["actor"][agents]]
        poses = np.stack([actors[name] for name in ("x", "y", "heading", "speed")], axis=1, dtype=np.float64)
        poses[:, :2] += world.scenes["centre"][self.agent_scene[agents], :2]
        poses[actors["x"] == FAR] = np.nan
        return poses

    def copy(self) -> "Drive":
        """An independent Drive in the same state. Maps and logs are shared, so this is cheap."""
        twin = copy.copy(self)
        twin._simulator = self._simulator.copy()
        twin._unread, twin._turn = self._unread.copy(), self._turn.copy()
        return twin

    def _keys(self, seed: int, scenes: Iterable[int]) -> np.ndarray:
        return np.array([stream_key(operator.index(seed), self._names[k], 0) for k in scenes], np.uint64)

    def _chosen(self, scenes: ArrayLike | None) -> np.ndarray:
        count = len(self._names)
        chosen = np.arange(count) if scenes is None else np.atleast_1d(scenes)
        if chosen.ndim != 1 or (len(chosen) and chosen.dtype.kind not in "iu"):
            raise ValueError(f"Scenes are named by their indices, not by {chosen}.")
        if len(chosen) and not 0 <= chosen.min() <= chosen.max() < count:
            raise ValueError(f"This Drive has scenes 0 to {count - 1}, not {chosen}.")
        if len(set(chosen.tolist())) != len(chosen):
            raise ValueError(f"Name each scene once, not as in {chosen}: pass a TimeStep's `scenes`.")
        return chosen.astype(np.int32)


def library_rules(
    protocol: Any,
    interface: Interface,
    env: Mapping[str, Any],
    rewards: Mapping[str, float] | None,
    traffic: Any,
) -> Rules:
    """Rules from a caller's plain arguments. A key that the one policy would not read is an error."""
    settings = checked(dict(env), Env, "env")
    unread = [f"env.{key}" for key in given(settings) if key not in DEFAULTS[interface.dialect]]
    if rewards and interface.dialect == DRIVE_2:
        unread.append("rewards")
    if unread:
        raise SettingsError(f"Setting {unread[0]} has no effect on {interface.dialect}.")
    coefficients = checked(dict(rewards or {}), Rewards, "rewards")
    return Rules(
        checked(protocol, Protocol, "protocol"),
        interface,
        settings,
        coefficients,
        checked(traffic, Traffic, "traffic"),
    )
