"""What is measured: each scored track, the human's drive in its place, and a straight line to its goal."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from roadtest.evaluation.metrics.spans import Spans
from roadtest.evaluation.rollouts import Rollouts
from roadtest.kernels.judging import LEAST_SIZE, POSE, SUBJECT
from roadtest.kernels.maps import LOG_FRAMES, OBJECT
from roadtest.scenes.scene import FRAME_SECONDS

_MOTION = ("x", "y", "heading", "vx", "vy")


class Ending(NamedTuple):
    """What ends an episode. The human's drive is cut short by the same rules as the policy's."""

    goal_radius: float
    goal_speeds: tuple[float, float]  # an arrival counts between these speeds
    last_step: int


@dataclass(frozen=True)
class Drives:
    """Subjects and their poses: the scored tracks, then one human for each scene and agent, then its probe.

    A probe drives the straight line to the goal at a steady speed, in the time that the human takes.
    """

    subjects: np.ndarray  # SUBJECT
    poses: np.ndarray  # POSE, subject after subject
    scene: np.ndarray  # (subjects,) index into the batch's scenes
    arrived: np.ndarray  # (subjects,) bool
    logs: np.ndarray  # (humans,) OBJECT
    scored: int  # how many subjects are scored tracks

    @property
    def humans(self) -> slice:
        return slice(self.scored, self.scored + len(self.logs))

    @property
    def probes(self) -> slice:
        return slice(self.humans.stop, None)


def drives_of(rollouts: Rollouts, ending: Ending) -> Drives:
    tracks = rollouts.tracks[rollouts.tracks["scored"] != 0]
    spans = Spans(tracks["count"])
    steps = rollouts.steps.take(spans.spread(tracks["first"]) + spans.position)

    # Episodes of one scene share their human.
    owner = tracks["scene"].astype(np.int64) << 32 | tracks["agent"]
    _, example, human = np.unique(owner, return_index=True, return_inverse=True)
    scene, agent = tracks["scene"][example], tracks["agent"][example]
    records = (rollouts.scenes[s].objects[a : a + 1].data for s, a in zip(scene, agent, strict=True))
    logs = np.frombuffer(bytearray().join(records), OBJECT)
    driven, arrived = _human_frames(logs, steps["step"][spans.first[example]], ending)
    human_spans = Spans(driven.sum(axis=1))

    subjects = np.zeros(len(tracks) + 2 * len(logs), SUBJECT)
    subjects["count"] = np.concatenate([spans.count, human_spans.count, human_spans.count])
    subjects["first"] = Spans(subjects["count"]).first
    subjects["agent"] = np.concatenate([tracks["agent"], agent, agent])
    subjects["human"] = len(tracks) + np.concatenate([human, np.arange(len(logs)), np.arange(len(logs))])
    subjects["probe"][len(tracks) + len(logs) :] = 1

    poses = np.zeros(subjects["count"].sum(), POSE)
    own, humans, probes = np.split(poses, [len(steps), len(steps) + driven.sum()])
    for name in _MOTION:
        own[name], humans[name] = steps[name], logs[name][driven]
    own["step"], humans["step"] = steps["step"], np.nonzero(driven)[1]
    humans["ground"] = logs["z"][driven] - human_spans.spread(np.maximum(logs["height"], LEAST_SIZE) / 2)
    _lay_straight(probes, humans, human_spans, logs, ending.goal_radius)
    heading, vx, vy = (poses[name].copy() for name in ("heading", "vx", "vy"))
    poses["cos"], poses["sin"] = cos, sin = np.cos(heading), np.sin(heading)
    poses["speed"] = np.copysign(np.sqrt(vx * vx + vy * vy), vx * cos + vy * sin)
    return Drives(
        subjects,
        poses,
        np.concatenate([tracks["scene"], scene, scene]),
        np.concatenate([spans.any(steps["at_goal"] != 0), arrived, arrived]),
        logs,
        len(tracks),
    )


def _human_frames(logs: np.ndarray, start: np.ndarray, ending: Ending) -> tuple[np.ndarray, np.ndarray]:
    """(humans, frames) whether a frame is part of the drive, and (humans,) whether it ends at the goal."""
    frames, start = np.arange(LOG_FRAMES), start[:, None]
    later = (logs["valid"] != 0) & (frames > start) & (frames <= ending.last_step)
    distance = np.hypot(logs["x"] - logs["goal_x"][:, None], logs["y"] - logs["goal_y"][:, None])
    speed, (slowest, fastest) = np.hypot(logs["vx"], logs["vy"]), ending.goal_speeds
    at_goal = later & (distance < ending.goal_radius) & (speed > slowest) & (speed <= fastest)
    gone = np.cumsum(at_goal, axis=1) > at_goal
    return (frames == start) | (later & ~gone), at_goal.any(axis=1)


def _lay_straight(
    probes: np.ndarray, humans: np.ndarray, spans: Spans, logs: np.ndarray, radius: float
) -> None:
    start, frames = humans[spans.first], humans["step"][spans.last] - humans["step"][spans.first]
    dx, dy = logs["goal_x"] - start["x"], logs["goal_y"] - start["y"]
    heading = np.arctan2(dy, dx)
    speed = np.maximum(np.hypot(dx, dy) - radius, 0) / (np.maximum(frames, 1) * FRAME_SECONDS)
    vx, vy = spans.spread(speed * np.cos(heading)), spans.spread(speed * np.sin(heading))
    seconds = (humans["step"] - spans.spread(start["step"])) * FRAME_SECONDS
    probes["x"] = spans.spread(start["x"]) + vx * seconds
    probes["y"] = spans.spread(start["y"]) + vy * seconds
    probes["step"], probes["heading"] = humans["step"], spans.spread(heading)
    probes["vx"], probes["vy"] = vx, vy
