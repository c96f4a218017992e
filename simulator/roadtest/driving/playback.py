"""One stored episode as dense arrays, for drawing."""

from dataclasses import dataclass

import numpy as np

from roadtest.driving.external.rollouts import as_driven
from roadtest.engine.participants import choose_participants
from roadtest.engine.preparation import within_protocol
from roadtest.engine.protocols import EXTERNAL
from roadtest.engine.rules import Rules
from roadtest.judging.rollouts import Rollouts, join_records, signed_speed
from roadtest.judging.spans import Spans
from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.scene import Scene

_POSE = ("x", "y", "heading", "speed")


@dataclass(frozen=True)
class Playback:
    scene: Scene
    policy: str
    rules: Rules
    frames: np.ndarray  # (frames,) log frames, from the start to the end of the episode
    # (frames, objects), in the scene's own coordinates, NaN where the object is not in the simulated world:
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    speed: np.ndarray
    tracks: dict[int, np.ndarray]  # the STEP rows of each scored agent, by object index
    traffic: dict[int, np.ndarray]  # the same for unscored objects that left their log
    ego: int  # the recording car if it is scored, otherwise the first scored agent

    def rollouts(self) -> Rollouts:
        """The episode alone. Objects that were left out of the world get empty tracks."""
        absent = np.flatnonzero(np.isnan(self.x).all(axis=0)).tolist()
        paths = dict.fromkeys(absent, np.zeros(0, STEP)) | self.tracks | self.traffic
        tracks = np.zeros(len(paths), TRACK)
        tracks["agent"], tracks["count"] = list(paths), [len(rows) for rows in paths.values()]
        tracks["first"] = Spans(tracks["count"]).first
        tracks["scored"] = np.isin(tracks["agent"], list(self.tracks))
        return Rollouts([self.scene], tracks, join_records(paths.values(), STEP))


def logged_poses(scene: Scene, frames: np.ndarray) -> dict[str, np.ndarray]:
    """(frames, objects) x, y, heading and speed as the log has them, and NaN where it has nothing."""
    states = scene.objects.log.T[np.minimum(frames, scene.objects.frames - 1)]
    present = (states["valid"] != 0) & (frames < scene.objects.frames)[:, None]
    poses = {name: states[name] for name in _POSE[:3]}
    poses["speed"] = signed_speed(states["vx"], states["vy"], states["heading"])
    return {name: np.where(present, values.astype(np.float64), np.nan) for name, values in poses.items()}


def playback_of(rollouts: Rollouts, tracks: np.ndarray, policy: str, rules: Rules) -> Playback:
    """`tracks` are those of one scene and episode."""
    scene = within_protocol(rollouts.scenes[tracks["scene"][0]], rules).thinned()
    rows = {int(t["agent"]): rollouts.steps[t["first"] : t["first"] + t["count"]] for t in tracks}
    scored = {int(agent): rows[agent] for agent in tracks["agent"][tracks["scored"] != 0]}
    if rules.protocol is EXTERNAL:
        rules = as_driven(rules, scene, scored, min(int(track["step"][0]) for track in scored.values()))
    start = rules.values.init_steps
    frames = np.arange(start, max(track["step"][-1] for track in scored.values()) + 1)

    poses = logged_poses(scene, frames)
    absent = np.isnan(poses["x"])
    absent |= ~np.isin(np.arange(len(scene.objects)), choose_participants(scene, rules).objects)
    if not rules.protocol.as_recorded:  # PufferDrive never brings anyone back
        absent = np.logical_or.accumulate(absent, axis=0)
    absent[:, list(rows)] = True
    for name, values in poses.items():
        values[absent] = np.nan
        for agent, track in rows.items():
            shown = track[track["step"] <= frames[-1]]
            values[shown["step"] - start, agent] = shown[name]
    traffic = {agent: track for agent, track in rows.items() if agent not in scored}
    ego = scene.sdc if scene.sdc in scored else min(scored)
    x, y, heading, speed = (poses[name] for name in _POSE)
    return Playback(scene, policy, rules, frames, x, y, heading, speed, scored, traffic, ego)
