"""Who is measured: each scored track, the human's drive in its place, and a straight line to its goal."""

import math
from dataclasses import dataclass

import numpy as np

from roadtest.judging.rollouts import Rollouts, blank_steps, join_records, signed_speed
from roadtest.judging.spans import Spans
from roadtest.kernels.judging import LEAST_SIZE, POSE, SUBJECT
from roadtest.kernels.maps import BODY, STATE
from roadtest.kernels.tracks import TRACK
from roadtest.scenes.changed import as_logged
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.limits import MOST_FRAMES

MOTION = ("x", "y", "heading", "vx", "vy")


@dataclass(frozen=True)
class Task:
    """What ends an episode. The human's drive is cut short by the same rules as the policy's."""

    goal_radius: float = 2.0
    goal_speeds: tuple[float, float] = (-math.inf, math.inf)  # an arrival counts between these
    last_step: int = MOST_FRAMES - 1


@dataclass(frozen=True)
class Humans:
    """The logs of the scored agents: one for each scene and agent, however often it was driven."""

    bodies: np.ndarray  # (humans,) BODY
    states: np.ndarray  # STATE, log after log
    spans: Spans  # of the states; a position is a frame


@dataclass(frozen=True)
class Subjects:
    """The scored tracks, then their humans, then a probe for each human.

    A probe drives the straight line to the goal at a steady speed, in the time that the human takes.
    """

    records: np.ndarray  # (subjects,) SUBJECT
    poses: np.ndarray  # POSE, subject after subject
    scene: np.ndarray  # (subjects,) index into the batch's scenes
    arrived: np.ndarray  # (subjects,) bool
    logs: Humans
    scored: int  # how many subjects are scored tracks

    @property
    def first_probe(self) -> int:
        return self.scored + len(self.logs.bodies)

    @property
    def human(self) -> np.ndarray:
        """(subjects,) the subject that is each one's human."""
        return self.records["human"]


def subjects_of(rollouts: Rollouts, task: Task) -> Subjects:
    tracks, spans, steps = rollouts.scored, rollouts.scored_spans, rollouts.scored_steps
    example, human = _distinct_agents(tracks)
    scene, agent = tracks["scene"][example], tracks["agent"][example]
    logs = _humans(rollouts, scene, agent)
    driven, arrived = _human_frames(logs, steps["step"][spans.first[example]], task)
    human_spans, humans = Spans(logs.spans.sum(driven).astype(np.int64)), np.arange(len(scene))

    records = np.zeros(len(tracks) + 2 * len(humans), SUBJECT)
    records["count"] = np.concatenate([spans.count, human_spans.count, human_spans.count])
    records["first"] = Spans(records["count"]).first
    records["agent"] = np.concatenate([tracks["agent"], agent, agent])
    records["human"] = len(tracks) + np.concatenate([human, humans, humans])
    records["probe"][len(tracks) + len(humans) :] = 1

    poses, states = np.zeros(records["count"].sum(), POSE), logs.states.compress(driven)
    own_poses, human_poses, probe_poses = np.split(poses, [len(steps), len(steps) + len(states)])
    for name in MOTION:
        own_poses[name], human_poses[name] = steps[name], states[name]
    own_poses["step"], human_poses["step"] = steps["step"], logs.spans.position[driven]
    human_poses["ground"] = states["z"] - human_spans.spread(
        np.maximum(logs.bodies["height"], LEAST_SIZE) / 2
    )
    _lay_straight(probe_poses, human_poses, human_spans, logs.bodies, task.goal_radius)
    heading, vx, vy = (poses[name].copy() for name in ("heading", "vx", "vy"))
    poses["cos"], poses["sin"] = cos, sin = np.cos(heading), np.sin(heading)
    poses["speed"] = np.copysign(np.sqrt(vx * vx + vy * vy), vx * cos + vy * sin)
    arrivals = np.concatenate([spans.any(steps["at_goal"] != 0), arrived, arrived])
    return Subjects(
        records, poses, np.concatenate([tracks["scene"], scene, scene]), arrivals, logs, len(tracks)
    )


def human_rollouts(rollouts: Rollouts, task: Task) -> tuple[Rollouts, np.ndarray]:
    """The humans' drives as tracks of their own, and the one that belongs to each scored track."""
    example, human = _distinct_agents(rollouts.scored)
    tracks = np.zeros(len(example), TRACK)
    tracks["scene"], tracks["agent"] = rollouts.scored["scene"][example], rollouts.scored["agent"][example]
    logs = _humans(rollouts, tracks["scene"], tracks["agent"])
    driven, arrived = _human_frames(logs, rollouts.steps["step"][rollouts.scored["first"][example]], task)
    spans, states = Spans(logs.spans.sum(driven).astype(np.int64)), logs.states.compress(driven)
    tracks["first"], tracks["count"], tracks["scored"] = spans.first, spans.count, 1
    steps = blank_steps(len(states))
    for name in (*MOTION, "z"):
        steps[name] = states[name]
    steps["step"], steps["at_goal"][spans.last] = logs.spans.position[driven], arrived
    steps["speed"] = signed_speed(steps["vx"], steps["vy"], steps["heading"])
    return Rollouts([as_logged(scene) for scene in rollouts.scenes], tracks, steps), human


def _distinct_agents(tracks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One track of each scene and agent, and for every track the place of its own among those."""
    owner = tracks["scene"].astype(np.int64) << 32 | tracks["agent"]
    return np.unique(owner, return_index=True, return_inverse=True)[1:]


def _humans(rollouts: Rollouts, scenes: np.ndarray, agents: np.ndarray) -> Humans:
    bodies, logs = [], []
    for scene, agent in zip(scenes.tolist(), agents.tolist(), strict=True):
        objects = as_logged(rollouts.scenes[scene]).objects
        bodies.append(objects.bodies[agent : agent + 1])
        logs.append(objects.log[agent])
    spans = Spans(np.array([len(log) for log in logs], np.int64))
    return Humans(join_records(bodies, BODY), join_records(logs, STATE), spans)


def _human_frames(logs: Humans, start: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Whether each state is part of the human's drive, and whether each drive ends at the goal."""
    states, spans = logs.states, logs.spans
    frame, start = spans.position, spans.spread(start)
    later = (states["valid"] != 0) & (frame > start) & (frame <= task.last_step)
    goal_x, goal_y = spans.spread(logs.bodies["goal_x"]), spans.spread(logs.bodies["goal_y"])
    near = np.hypot(states["x"] - goal_x, states["y"] - goal_y) < task.goal_radius
    speed, (slowest, fastest) = np.hypot(states["vx"], states["vy"]), task.goal_speeds
    arrival = spans.first_row(later & near & (speed > slowest) & (speed <= fastest))
    last_row = np.where(arrival >= 0, arrival, spans.last)
    return (frame == start) | (later & (np.arange(len(states)) <= spans.spread(last_row))), arrival >= 0


def _lay_straight(
    probes: np.ndarray, humans: np.ndarray, spans: Spans, bodies: np.ndarray, radius: float
) -> None:
    start, frames = humans[spans.first], humans["step"][spans.last] - humans["step"][spans.first]
    dx, dy = bodies["goal_x"] - start["x"], bodies["goal_y"] - start["y"]
    heading = np.arctan2(dy, dx)
    speed = np.maximum(np.hypot(dx, dy) - radius, 0) / (np.maximum(frames, 1) * FRAME_SECONDS)
    vx, vy = spans.spread(speed * np.cos(heading)), spans.spread(speed * np.sin(heading))
    seconds = (humans["step"] - spans.spread(start["step"])) * FRAME_SECONDS
    probes["x"] = spans.spread(start["x"]) + vx * seconds
    probes["y"] = spans.spread(start["y"]) + vy * seconds
    probes["step"], probes["heading"] = humans["step"], spans.spread(heading)
    probes["vx"], probes["vy"] = vx, vy
