"""Collecting what happens in a simulator into tracks."""

import numpy as np

from roadtest.engine.simulator import Simulator
from roadtest.kernels.maps import FAR, LOG_FRAMES
from roadtest.kernels.tracks import STEP, TRACK


def blank_steps(count: int) -> np.ndarray:
    return without_choice(np.zeros(count, STEP))


def without_choice(rows: np.ndarray) -> np.ndarray:
    rows["action"], rows["value"], rows["longitudinal"], rows["lateral"] = -1, np.nan, np.nan, np.nan
    return rows


class Recorder:
    def __init__(self, simulator: Simulator) -> None:
        self.world = world = simulator.world
        without_choice(world.moments)  # the kernels leave these fields alone
        self.actor_scene = np.repeat(np.arange(len(world.scenes)), world.scenes["actors"])
        self.actors: list[np.ndarray] = []
        self.rows: list[np.ndarray] = []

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

    def finish(
        self, scored: np.ndarray, scene_of: np.ndarray, episode_of: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Tracks and their steps. `scored` is by agent; the other two are by the world's scenes."""
        self._add_logged_beginnings()
        actors, rows = np.concatenate(self.actors), _joined(self.rows)
        objects = self.world.actors["object"]
        order = np.lexsort((rows["step"], objects[actors], self.actor_scene[actors]))
        order = order[rows["step"][order] >= 0]
        actors = actors[order]
        first = np.flatnonzero(np.diff(actors, prepend=-1))
        owner, tracks = actors[first], np.zeros(len(first), TRACK)
        tracks["first"], tracks["count"] = first, np.diff(first, append=len(order))
        tracks["scene"], tracks["episode"] = (
            scene_of[self.actor_scene[owner]],
            episode_of[self.actor_scene[owner]],
        )
        tracks["agent"], tracks["scored"] = objects[owner], np.isin(owner, self.world.agents["actor"][scored])
        return tracks, rows.take(order)

    def _add_logged_beginnings(self) -> None:
        """A track tells the whole episode, so traffic gets the part of its log that it kept to."""
        start = self.world.rules["init_steps"][0]
        for actor in np.flatnonzero(self.world.actors["left_log"] > start):
            scene = self.world.scenes[self.actor_scene[actor]]
            steps = np.arange(
                start, min(self.world.actors["left_log"][actor], scene["clock"] + 1, LOG_FRAMES)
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
        rows["heading"], rows["vx"], rows["vy"], rows["step"] = (
            poses["heading"],
            poses["vx"],
            poses["vy"],
            steps,
        )
        self.actors.append(actors)
        self.rows.append(rows)
        return rows


def signed_speed(vx: np.ndarray, vy: np.ndarray, heading: np.ndarray) -> np.ndarray:
    return np.copysign(np.hypot(vx, vy), vx * np.cos(heading) + vy * np.sin(heading))


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """np.concatenate would compare the dtypes field by field, and drop their alignment."""
    return np.frombuffer(bytearray().join(part.data for part in parts), STEP)
