"""The simulator as a library."""

import operator
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta
from numpy.typing import ArrayLike

from roadtest.checking import checked
from roadtest.engine.actions import controls
from roadtest.engine.dialects import DIALECTS, DRIVE_2, DialectName, Interface
from roadtest.engine.participants import NotDrivable
from roadtest.engine.preparation import PreparedScene, prepare
from roadtest.engine.protocols import ProtocolName
from roadtest.engine.rules import Rules, library_rules
from roadtest.engine.settings import Env, Traffic, given
from roadtest.engine.simulator import Simulator
from roadtest.engine.streams import stream_key
from roadtest.errors import SceneError
from roadtest.kernels.maps import FAR
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.repair import repaired
from roadtest.scenes.sources import Source, read_sources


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
        scenes: Source | Iterable[Source],
        *,
        protocol: ProtocolName = "full",
        dialect: DialectName = DRIVE_2,
        traffic: Traffic = "replay",
        rewards: Mapping[str, float] | None = None,
        seed: int = 0,
        threads: int = 1,
        skip_undrivable: bool = False,
        heading_unit: HeadingUnit = "auto",
        repair_logs: bool = True,
        env: Mapping[str, Any] | None = None,
        **env_keys: Any,
    ) -> None:
        """`scenes` are Scene objects, files or folders. PufferDrive's [env] keys go in `env`, or as keywords.

        A scene that cannot be read or driven raises SceneError, or with `skip_undrivable` goes to `excluded`.
        """
        env = given(checked(env or {}, Env, "env")) | env_keys
        settings, traits = checked(env, Env, "env"), DIALECTS[checked(dialect, DialectName, "dialect")]
        interface = Interface(
            dialect,
            settings.dynamics_model or traits.dynamics_model,
            settings.action_type or "discrete",
            traits.has_coefficients and settings.reward_conditioning != 0,
        )
        rules = library_rules(protocol, interface, env, rewards, traffic)
        repair = checked(repair_logs, bool, "repair_logs") and rules.protocol.repairs_logs
        prepared, self.excluded = _prepare_all(scenes, rules, heading_unit, repair, skip_undrivable)
        self.names = [item.scene.name for item in prepared]
        threads = checked(threads, Annotated[int, Meta(ge=1)], "threads")
        self._simulator = Simulator(prepared, rules, threads)
        self._simulator.start(self._keys(seed, range(len(prepared))))
        self._unread = np.zeros(len(prepared), bool)  # stepped, and not yet received
        self._turn = np.arange(len(prepared))  # its place in the queue for `recv`, or -1
        self._turns = len(prepared)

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
        chosen = self._chosen(scenes)
        self._send(np.asarray(actions), chosen, self._simulator.agents_of(chosen))

    def _send(self, actions: np.ndarray, chosen: np.ndarray, agents: np.ndarray) -> None:
        simulator = self._simulator
        if actions.ndim == 0:
            raise ValueError(
                f"Expected a sequence of {len(agents)} actions, found the single value {actions}."
            )
        if len(actions) != len(agents):
            raise ValueError(
                f"Expected {len(agents)} actions, found {len(actions)}: scenes {chosen} "
                f"have {self.agent_counts[chosen]} agents."
            )
        if self._unread[chosen].any():
            raise ValueError(f"Scenes {chosen[self._unread[chosen]]} were sent actions and not yet received.")
        if not len(chosen):
            return
        simulator.control(agents, controls(actions, simulator.rules.interface))
        over = simulator.world.scenes["done"][chosen] != 0
        simulator.step(chosen[~over])
        if over.any():
            simulator.reset(chosen[over])
        self._unread[chosen] = True
        self._turn[chosen] = self._turns + np.arange(len(chosen))
        self._turns += len(chosen)

    def recv(self, scenes: ArrayLike | None = None, *, batch_size: int | None = None) -> TimeStep:
        """The state of `scenes`; by default of those that await it, oldest first, up to `batch_size`."""
        if batch_size is not None and (scenes is not None or batch_size < 1):
            raise ValueError("Give recv either scenes or a batch_size of at least 1.")
        if scenes is None:
            waiting = np.flatnonzero(self._turn >= 0)
            scenes = waiting[np.argsort(self._turn[waiting])][:batch_size]
        chosen = self._chosen(scenes)
        return self._recv(chosen, self._simulator.agents_of(chosen))

    def _recv(self, chosen: np.ndarray, agents: np.ndarray) -> TimeStep:
        self._unread[chosen], self._turn[chosen] = False, -1
        simulator, world = self._simulator, self._simulator.world
        scene, done = simulator.agent_scene.take(agents), world.scenes["done"] != 0
        early = done & (world.scenes["clock"] < world.scenes["last_step"])
        rows = agents.astype(np.intp)  # numpy would convert them at each use
        terminated = (world.agents["finished"][rows] != 0) | early.take(scene)
        return TimeStep(
            simulator.observe(agents),
            world.agents["reward"][rows],
            terminated,
            done.take(scene) & ~terminated,
            world.agents["contact"][rows],
            scene,
            simulator.agent_object[rows],
            chosen,
            done[chosen],
        )

    def step(self, actions: ArrayLike, scenes: ArrayLike | None = None) -> TimeStep:
        """`send`, then `recv` of the same scenes."""
        chosen = self._chosen(scenes)
        agents = self._simulator.agents_of(chosen)
        self._send(np.asarray(actions), chosen, agents)
        return self._recv(chosen, agents)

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
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        twin._simulator = self._simulator.copy()
        twin._unread, twin._turn = self._unread.copy(), self._turn.copy()
        return twin

    __copy__ = copy

    def _keys(self, seed: int, scenes: Iterable[int]) -> np.ndarray:
        return np.array([stream_key(operator.index(seed), self.names[k], 0) for k in scenes], np.uint64)

    def _chosen(self, scenes: ArrayLike | None) -> np.ndarray:
        count = len(self.names)
        if scenes is None:
            return np.arange(count, dtype=np.int32)
        chosen = np.atleast_1d(scenes)
        if chosen.ndim != 1 or (len(chosen) and chosen.dtype.kind not in "iu"):
            raise ValueError(f"Scenes are named by their indices, not by {chosen}.")
        if len(chosen) and not 0 <= chosen.min() <= chosen.max() < count:
            raise ValueError(f"This Drive has scenes 0 to {count - 1}, not {chosen}.")
        if len(set(chosen.tolist())) != len(chosen):
            raise ValueError(f"Name each scene once, not as in {chosen}: pass a TimeStep's `scenes`.")
        return chosen.astype(np.int32)


def _prepare_all(
    sources: Source | Iterable[Source], rules: Rules, heading_unit: HeadingUnit, repair: bool, skip: bool
) -> tuple[list[PreparedScene], dict[str, str]]:
    """The scenes that can be driven, and the reasons why the others cannot."""
    prepared, excluded = [], {}

    def exclude(name: str, reason: str) -> None:
        if not skip:
            raise SceneError(
                f"{name}: {reason}. With skip_undrivable=True such scenes are left out."
            ) from None
        excluded[name] = reason

    for scene in read_sources(sources, heading_unit, exclude):
        try:
            prepared.append(prepare(repaired(scene) if repair else scene, rules))
        except NotDrivable as refusal:
            exclude(scene.name, refusal.reason)
    if not prepared:
        first = "".join(f" ({name}: {reason})" for name, reason in list(excluded.items())[:1])
        raise SceneError(f"A Drive needs at least one scene that can be driven{first}.")
    return prepared, excluded
