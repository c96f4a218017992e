"""What was driven in a batch of scenes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from roadtest.judging.spans import Spans
from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.scene import Scene


@dataclass(frozen=True)
class Rollouts:
    """Tracks and their steps, whose records are in `roadtest.kernels.tracks`.

    In an episode, an object that has a track is where the track says, and absent at the frames that it
    lacks. Every other object is on its log.
    """

    scenes: Sequence[Scene]
    tracks: np.ndarray  # (tracks,) TRACK
    steps: np.ndarray  # (rows,) STEP, track after track
    # The simulator's own figures, where those stand in place of the judge's: one for each scored track.
    native: Mapping[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def empty(cls) -> "Rollouts":
        return cls([], np.zeros(0, TRACK), np.zeros(0, STEP))

    @classmethod
    def together(cls, parts: Sequence["Rollouts"]) -> "Rollouts":
        """Drives of the same scenes as further episodes, so that the human is judged only once."""
        tracks, rows, episodes = [], 0, 0
        for part in parts:
            shifted = part.tracks.copy()
            shifted["first"] += rows
            shifted["episode"] += episodes
            tracks.append(shifted)
            rows, episodes = rows + len(part.steps), shifted["episode"].max(initial=episodes) + 1
        native = {name: np.concatenate([part.native[name] for part in parts]) for name in parts[0].native}
        steps = join_records((part.steps for part in parts), STEP)
        return cls(parts[0].scenes, join_records(tracks, TRACK), steps, native)

    @cached_property
    def scored(self) -> np.ndarray:
        """The tracks that get a row."""
        return self.tracks[self.tracks["scored"] != 0]

    @cached_property
    def scored_spans(self) -> Spans:
        return Spans(self.scored["count"])

    @cached_property
    def scored_steps(self) -> np.ndarray:
        return self.steps.take(self.scored_spans.rows_from(self.scored["first"]))


def blank_steps(count: int) -> np.ndarray:
    return without_choice(np.zeros(count, STEP))


def without_choice(steps: np.ndarray) -> np.ndarray:
    steps["action"], steps["value"], steps["longitudinal"], steps["lateral"] = -1, np.nan, np.nan, np.nan
    return steps


def signed_speed(vx: np.ndarray, vy: np.ndarray, heading: np.ndarray) -> np.ndarray:
    return np.copysign(np.hypot(vx, vy), vx * np.cos(heading) + vy * np.sin(heading))


def join_records(parts: Iterable[np.ndarray], dtype: np.dtype) -> np.ndarray:
    """np.concatenate would compare the dtypes field by field, and drop their alignment."""
    return np.frombuffer(bytearray().join(part.data for part in parts), dtype)
