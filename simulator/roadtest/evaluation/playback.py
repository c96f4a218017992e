"""One stored episode as dense arrays, for drawing."""

from dataclasses import dataclass

import numpy as np

from roadtest.scenes.scene import Scene


@dataclass(frozen=True)
class Playback:
    scene: Scene
    policy: str
    protocol: str
    goal_radius: float
    frames: np.ndarray  # (frames,) log frames, from the start to the end of the episode
    # (frames, objects), in the scene's own coordinates, NaN where the object is not in the simulated world:
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    speed: np.ndarray
    tracks: dict[int, np.ndarray]  # the STEP rows of each scored agent, by object index
    traffic: dict[int, np.ndarray]  # the same for unscored objects that left their log
    ego: int  # the recording car if it is scored, otherwise the first scored agent
    dynamics_model: str  # classic or jerk: what `longitudinal` and `lateral` mean
