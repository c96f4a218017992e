"""Episodes from a results folder, as they were scored."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roadtest.engine.cast import cast
from roadtest.engine.dialects import DRIVE_2
from roadtest.engine.rules import Rules
from roadtest.engine.simulator import Simulator
from roadtest.engine.staging import stage
from roadtest.evaluation.playback import Playback
from roadtest.evaluation.recording import signed_speed
from roadtest.evaluation.rollout_files import read_rollouts, stored_rules
from roadtest.evaluation.rollouts import Rollouts
from roadtest.files import file_name, policy_folder
from roadtest.kernels.maps import FAR, LANE, LOG_FRAMES
from roadtest.kernels.world import NEW_GOAL, RESPAWN
from roadtest.scenes.folders import scene_files, scene_names
from roadtest.scenes.reading import read_scene

_POSE = ("x", "y", "heading", "speed")


class Seen(NamedTuple):
    """An observation, in metres in the observer's frame: x forward, y left."""

    goal: np.ndarray | None  # (2,); None once PufferDrive has drawn a new goal, as those are not stored
    length: float
    width: float
    partners: np.ndarray  # (n, 5): x, y, length, width, heading
    roads: np.ndarray  # (m, 5): x0, y0, x1, y1, kind


def load_playbacks(
    results: Path,
    policy: str,
    behaviour: str,
    maps: Mapping[str, Path],
    episodes: Mapping[str, int] | None = None,
) -> Iterator[Playback]:
    """One episode (by default the first) of each scene in `maps` that the policy drove."""
    for path in _shards(results, policy, behaviour):
        rules, traffic = stored_rules(path), results / "traffic" / path.relative_to(results / "rollouts")
        for wave in read_rollouts(path, traffic, lambda name: read_scene(Path(maps[name]), name=name), maps):
            for index, scene in enumerate(wave.scenes):
                episode = (episodes or {}).get(scene.name, 0)
                chosen = (wave.tracks["scene"] == index) & (wave.tracks["episode"] == episode)
                if chosen.any():
                    yield playback_of(wave, wave.tracks[chosen], policy, rules)


def playback_of(rollouts: Rollouts, tracks: np.ndarray, policy: str, rules: Rules) -> Playback:
    """`tracks` are those of one scene and episode."""
    scene = rollouts.scenes[tracks["scene"][0]]
    rows = {int(t["agent"]): rollouts.steps[t["first"] : t["first"] + t["count"]] for t in tracks}
    scored = {int(agent): rows[agent] for agent in tracks["agent"][tracks["scored"] != 0]}
    start = rules.values["init_steps"]
    frames = np.arange(start, max(track["step"][-1] for track in scored.values()) + 1)

    log = {
        name: scene.objects[name].T[np.minimum(frames, LOG_FRAMES - 1)]
        for name in (*_POSE[:3], "vx", "vy", "valid")
    }
    log["speed"] = signed_speed(log["vx"], log["vy"], log["heading"])
    present = (log["valid"] != 0) & (frames < LOG_FRAMES)[:, None]
    present &= np.isin(np.arange(len(scene.objects)), cast(scene, rules).objects)
    if not rules.full:  # PufferDrive never brings anyone back
        present = np.logical_and.accumulate(present, axis=0)
    dense = {name: np.where(present, log[name].astype(np.float64), np.nan) for name in _POSE}
    for agent, track in rows.items():
        shown = track[track["step"] <= frames[-1]]
        for name, values in dense.items():
            values[:, agent] = np.nan
            values[shown["step"] - start, agent] = shown[name]
    return Playback(
        scene,
        policy,
        rules.protocol,
        rules.values["goal_radius"],
        frames,
        dense["x"],
        dense["y"],
        dense["heading"],
        dense["speed"],
        scored,
        {agent: track for agent, track in rows.items() if agent not in scored},
        scene.sdc if scene.sdc in scored else min(scored),
        rules.interface.dynamics_model,
    )


def observed(results: Path, behaviour: str, playback: Playback) -> Iterator[Seen]:
    """What the ego saw at each of its rows: the simulator's own observation of the stored poses."""
    rules, scene = stored_rules(_shards(results, playback.policy, behaviour)[0]), playback.scene
    own_maps = results / f"maps-{rules.interface.dialect}" / file_name(behaviour)
    if rules.interface.dialect != DRIVE_2 and own_maps.is_dir():
        files = scene_files(own_maps)
        if path := dict(zip(scene_names(files), files, strict=True)).get(scene.name):  # a ready map has none
            scene = read_scene(path)
    simulator = Simulator([stage(scene, rules)], rules, [0])
    actors, centre = simulator.world.actors, simulator.world.scenes["centre"][0]
    ego = np.flatnonzero(simulator.agent_object == playback.ego).astype(np.int32)
    poses = {name: values[:, actors["object"]] for name, values in _as_observed(playback, rules).items()}
    track = playback.tracks[playback.ego]
    goal_moves = not rules.full and rules.values["goal_behavior"] == NEW_GOAL
    for at, arrivals in zip(track["step"] - playback.frames[0], track["at_goal"].cumsum(), strict=True):
        for axis, name in enumerate("xyz"):
            actors[name] = np.nan_to_num(poses[name][at] - centre[axis], nan=float(FAR))
        actors["cos"], actors["sin"] = np.cos(poses["heading"][at]), np.sin(poses["heading"][at])
        actors["unseen"] = poses["unseen"][at]
        seen = _decode(simulator.observe(ego)[0], rules)
        yield seen._replace(goal=None) if goal_moves and arrivals else seen


def _as_observed(playback: Playback, rules: Rules) -> dict[str, np.ndarray]:
    """(frames, objects) poses. A row is stored as it was judged, and observed after arrivals take effect."""
    log, start = playback.scene.objects, playback.frames[0]
    poses = {name: getattr(playback, name).copy() for name in _POSE[:3]}
    poses["z"] = log["z"].T[np.minimum(playback.frames, LOG_FRAMES - 1)].astype(np.float64)
    poses["unseen"] = np.zeros(playback.x.shape, bool)
    for agent, track in (playback.tracks | playback.traffic).items():
        rows = track[track["step"] <= playback.frames[-1]]
        at, arrived = rows["step"] - start, rows["at_goal"] != 0
        poses["z"][at, agent] = rows["z"]
        if rules.full:
            poses["unseen"][at, agent] = arrived
        elif rules.values["goal_behavior"] == RESPAWN:
            poses["unseen"][at, agent] = (arrived | (rows["ghost"] != 0)) & (
                rules.interface.dialect == DRIVE_2
            )
            for name in ("x", "y", "z", "heading"):
                poses[name][at[arrived], agent] = log[name][agent, 0]
    return poses


def _decode(observation: np.ndarray, rules: Rules) -> Seen:
    interface, z = rules.interface, int(rules.interface.dialect != DRIVE_2)
    rows = observation[interface.ego_size :].reshape(-1, interface.row_size)
    partners, roads = np.split(np.delete(rows, [2] * z, axis=1), [rules.values["observed_partners"]])
    partners, roads = partners[partners.any(axis=1)], roads[roads.any(axis=1)]
    middle, half = roads[:, :2] / rules.values["road_obs_norm"], roads[:, 4:6] * roads[:, 2:3] * 100
    boxes = [partners[:, 3] * 30, partners[:, 2] * 15, np.arctan2(partners[:, 5], partners[:, 4])]
    return Seen(
        observation[:2] * 200,
        float(observation[4 + z] * 30),
        float(observation[3 + z] * 15),
        np.column_stack([partners[:, :2] / rules.values["partner_obs_norm"], *boxes]),
        np.column_stack([middle - half, middle + half, roads[:, 6] + LANE]),
    )


def _shards(results: Path, policy: str, behaviour: str) -> list[Path]:
    return sorted((results / "rollouts" / policy_folder(policy) / file_name(behaviour)).glob("*.parquet"))
