"""A world and the kernels that act on it: what both the rollout loop and `Drive` step."""

import copy
from collections.abc import Sequence

import numpy as np

from roadtest.engine.preparation import PreparedScene
from roadtest.engine.red_lights import with_stop_lines
from roadtest.engine.rules import Rules
from roadtest.engine.world_building import build_world, runs
from roadtest.kernels import world as w
from roadtest.kernels.threads import in_parallel

_AGENT_FIELDS = w.AGENT.names or ()
_FIRST_CLEARED_BYTE = sum(w.AGENT[name].itemsize for name in _AGENT_FIELDS[: _AGENT_FIELDS.index("a_long")])


class Simulator:
    """Scenes and agents are named by int32 indices into `world.scenes` and `world.agents`."""

    def __init__(self, prepared: Sequence[PreparedScene], rules: Rules, threads: int = 1) -> None:
        self.rules, self.threads = rules, threads
        self.world = build_world(prepared, rules)
        self.signalled = [
            (index, item.scene) for index, item in enumerate(prepared) if len(item.scene.signals)
        ]
        self.controls = np.zeros((len(self.world.agents), 2), np.float32)  # what the next step applies
        self.agent_scene = self.world.agents["scene"].copy()
        self.agent_object = self.world.actors["object"][self.world.agents["actor"]]

    def start(self, keys: Sequence[int] | np.ndarray, motion: int | np.ndarray = w.BY_ACTIONS) -> None:
        """Begin the first episodes. `keys` seed the scenes, and `motion` says how each agent moves."""
        world = self.world
        world.scenes["random"] = np.array(keys, np.uint64)
        world.actors["start_motion"][world.agents["actor"]] = motion
        if np.any(motion == w.BY_IDM):
            world.rules["uses_idm"] = True
            self.world = with_stop_lines(world, self.signalled)
        self.reset(np.arange(len(world.scenes), dtype=np.int32))

    def agents_of(self, scenes: np.ndarray) -> np.ndarray:
        return runs(self.world.scenes["first_agent"][scenes], self.world.scenes["agents"][scenes])

    def reset(self, scenes: np.ndarray) -> None:
        as_bytes = self.world.agents.view(np.uint8).reshape(-1, w.AGENT.itemsize)
        as_bytes[self.agents_of(scenes), _FIRST_CLEARED_BYTE:] = 0
        w.reset(self.world, scenes)

    def control(self, agents: np.ndarray, controls: np.ndarray) -> None:
        """Set these agents' controls. Taken as single values, the pairs are placed much faster."""
        pairs = np.ascontiguousarray(controls, np.float32).view(np.uint64)
        self.controls.view(np.uint64).put(agents, pairs)

    def step(self, scenes: np.ndarray) -> None:
        in_parallel(lambda part: w.step(self.world, scenes[part], self.controls), len(scenes), self.threads)

    def observe(self, agents: np.ndarray) -> np.ndarray:
        out = np.empty((len(agents), self.rules.observation_size), np.float32)
        in_parallel(lambda part: w.observe(self.world, agents[part], out[part]), len(agents), self.threads)
        return out

    def copy(self) -> "Simulator":
        """An independent simulator that shares this one's maps and logs."""
        twin = copy.copy(self)
        changing = ("scenes", "actors", "agents", "moments", "views", "rules")
        twin.world = self.world._replace(**{name: getattr(self.world, name).copy() for name in changing})
        twin.controls = self.controls.copy()
        return twin
