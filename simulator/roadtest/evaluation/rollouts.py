"""What was driven in a batch of scenes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.scene import Scene


@dataclass(frozen=True)
class Rollouts:
    """Tracks, sorted by scene, episode and agent. Their records are in `roadtest.kernels.tracks`.

    In an episode, an object that has a track is where the track says, and absent at the frames that it
    lacks. Under `full`, every other object is on its log.
    """

    scenes: Sequence[Scene]
    tracks: np.ndarray  # (tracks,) TRACK
    steps: np.ndarray  # (rows,) STEP, track after track

    @classmethod
    def empty(cls) -> "Rollouts":
        return cls([], np.zeros(0, TRACK), np.zeros(0, STEP))
