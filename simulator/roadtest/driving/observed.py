"""What an agent saw in a stored episode, worked out again from the poses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from roadtest.driving.playback import Playback
from roadtest.driving.senses import Senses
from roadtest.engine.preparation import prepare
from roadtest.engine.rules import Rules
from roadtest.engine.simulator import Simulator
from roadtest.kernels.maps import FAR, LANE
from roadtest.kernels.world import LEAVE, NEW_GOAL, RESPAWN
from roadtest.scenes.scene import Scene


class Seen(NamedTuple):
    """An observation, in metres in the observer's frame: x forward, y left."""

    goal: np.ndarray | None  # (2,); None once PufferDrive has drawn a new goal, as those are not stored
    length: float
    width: float
    partners: np.ndarray  # (n, 5): x, y, length, width, heading
    roads: np.ndarray  # (m, 5): x0, y0, x1, y1, kind


def observed(playback: Playback, scene: Scene, episode: int = 0) -> Iterator[Seen]:
    """The simulator's own observation at each of the ego's rows. `scene` has the roads of its dialect."""
    rules = playback.rules
    simulator = Simulator([prepare(scene, rules)], rules)
    simulator.start([0])
    senses = Senses(simulator, [(scene.name, episode)])
    actors, centre = simulator.world.actors, simulator.world.scenes["centre"][0]
    ego = np.flatnonzero(simulator.agent_object == playback.ego).astype(np.int32)
    poses = {name: values[:, actors["object"]] for name, values in _as_observed(playback, rules).items()}
    track = playback.tracks[playback.ego]
    goal_moves = rules.values.goal_behavior == NEW_GOAL
    for at, arrivals in zip(track["step"] - playback.frames[0], track["at_goal"].cumsum(), strict=True):
        for axis, name in enumerate("xyz"):
            actors[name] = np.nan_to_num(poses[name][at] - centre[axis], nan=float(FAR))
        actors["cos"], actors["sin"] = np.cos(poses["heading"][at]), np.sin(poses["heading"][at])
        actors["unseen"] = poses["unseen"][at]
        seen = _decode(senses.observe(ego, int(at))[0], rules)
        yield seen._replace(goal=None) if goal_moves and arrivals else seen


def _as_observed(playback: Playback, rules: Rules) -> dict[str, np.ndarray]:
    """(frames, objects) poses. A row is stored as it was judged, and observed after arrivals take effect."""
    log, start = playback.scene.objects, playback.frames[0]
    poses = {name: getattr(playback, name).copy() for name in ("x", "y", "heading")}
    poses["z"] = log["z"].T[np.minimum(playback.frames, log.frames - 1)].astype(np.float64)
    poses["unseen"] = np.zeros(playback.x.shape, bool)
    for agent, track in (playback.tracks | playback.traffic).items():
        rows = track[track["step"] <= playback.frames[-1]]
        at, arrived = rows["step"] - start, rows["at_goal"] != 0
        poses["z"][at, agent] = rows["z"]
        if rules.values.goal_behavior == LEAVE:
            poses["unseen"][at, agent] = arrived
        elif rules.values.goal_behavior == RESPAWN:
            poses["unseen"][at, agent] = (arrived | (rows["ghost"] != 0)) & rules.dialect.hides_respawned
            for name in ("x", "y", "z", "heading"):
                poses[name][at[arrived], agent] = log[name][agent, 0]
    return poses


def _decode(observation: np.ndarray, rules: Rules) -> Seen:
    interface, z = rules.interface, int(rules.dialect.has_heights)
    rows = observation[interface.ego_size :].reshape(-1, interface.row_size)
    partners, roads = np.split(np.delete(rows, [2] * z, axis=1), [rules.values.observed_partners])
    partners, roads = partners[partners.any(axis=1)], roads[roads.any(axis=1)]
    middle, half = roads[:, :2] / rules.values.road_obs_norm, roads[:, 4:6] * roads[:, 2:3] * 100
    boxes = [partners[:, 3] * 30, partners[:, 2] * 15, np.arctan2(partners[:, 5], partners[:, 4])]
    return Seen(
        observation[:2] * 200,
        float(observation[4 + z] * 30),
        float(observation[3 + z] * 15),
        np.column_stack([partners[:, :2] / rules.values.partner_obs_norm, *boxes]),
        np.column_stack([middle - half, middle + half, roads[:, 6] + LANE]),
    )
