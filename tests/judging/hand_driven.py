"""Rollouts written down by hand, with no simulator."""

import numpy as np
import pytest

from builders import TIME, mover
from roadtest.judging.judge import judge as judge_rollouts
from roadtest.judging.rollouts import Rollouts, blank_steps
from roadtest.judging.subjects import Task
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.tracks import STEP, TRACK

GOAL_RADIUS = 2.0


def path(x, y=0.0, heading=None, **others):
    """An object through these positions, one for each frame. It points the way that it moves."""
    body = mover(**others)
    x, y = np.broadcast_to(x, TIME.shape), np.broadcast_to(y, TIME.shape)
    vx, vy = np.gradient(x, TIME, edge_order=2), np.gradient(y, TIME, edge_order=2)
    body["x"], body["y"], body["vx"], body["vy"] = x, y, vx, vy
    body["heading"] = np.arctan2(vy, vx) if heading is None else heading
    body["goal_x"], body["goal_y"] = x[-1], y[-1]
    return body


def rows_of(body, log):
    """The track of an agent that moves like `body`, and leaves at the goal of `log`."""
    frames = np.flatnonzero(body["valid"])
    rows = blank_steps(len(frames))
    rows["step"] = frames
    for name in ("x", "y", "z", "heading", "vx", "vy"):
        rows[name] = body[name][frames]
    rows["at_goal"][1:] = (np.hypot(rows["x"] - log["goal_x"], rows["y"] - log["goal_y"]) < GOAL_RADIUS)[1:]
    return rows[: rows["at_goal"].argmax() + 1] if rows["at_goal"].any() else rows


def rollouts_of(scene, *episodes, unscored=()):
    """Each episode maps agents to the objects that they move like."""
    drives = [
        (number, agent, episode[agent])
        for number, episode in enumerate(episodes)
        for agent in sorted(episode)
    ]
    rows = [rows_of(body, scene.objects[agent]) for _, agent, body in drives]
    tracks = np.zeros(len(drives), TRACK)
    tracks["episode"], tracks["agent"] = [drive[0] for drive in drives], [drive[1] for drive in drives]
    tracks["count"], tracks["scored"] = [len(track) for track in rows], ~np.isin(tracks["agent"], unscored)
    tracks["first"] = np.cumsum(tracks["count"]) - tracks["count"]
    return Rollouts([scene], tracks, np.concatenate(rows, dtype=STEP))


def rows_from(columns):
    """Dicts, with None for null."""
    lists = {name: values.tolist() for name, values in columns.items()}
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def judged(rollouts, thresholds=None, **task):
    """A row for each scored track."""
    task = Task(**{"goal_radius": GOAL_RADIUS} | task)
    return rows_from(judge_rollouts(rollouts, thresholds or Thresholds(), task))


def judge(scene, ego=None, **thresholds):
    """The row of object 0, if it moves like `ego` or, by default, as logged."""
    rollouts = rollouts_of(scene, {0: scene.objects[0] if ego is None else ego})
    (row,) = judged(rollouts, Thresholds(**thresholds))
    return row


def expect(row, **expected):
    actual = {name: row[name] for name in expected}
    assert actual == pytest.approx(expected, abs=1e-3), f"found {actual}, expected {expected}"
