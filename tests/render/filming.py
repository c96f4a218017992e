"""Scenes driven by the real loop, and videos read back by the real ffmpeg."""

import imageio_ffmpeg
import numpy as np
import pytest

from roadtest.driving.loop import run_episodes
from roadtest.driving.observed import observed
from roadtest.driving.playback import playback_of
from roadtest.driving.rows import episode_rows, labelled
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.judging.thresholds import Thresholds
from roadtest.policies.loading import load_policy
from roadtest.render.panel import Panel


def panel_of(scene, policy="constant_velocity", rules=None, view="topdown"):
    policy, rules = load_policy(policy), rules or Rules()
    (recording,) = run_episodes([scene], policy, rules, Options(), pytest.fail)
    rollouts = recording.rollouts
    rows = labelled(episode_rows(rollouts, rules, Thresholds()), policy.name, "class").to_pylist()
    playback = playback_of(rollouts, rollouts.tracks, policy.name, rules)
    seen = list(observed(playback, scene)) if view == "agent" else []
    return Panel(playback, {row["agent"]: row for row in rows}, seen)


def decode(path):
    """ffmpeg's description of a video, and its (frames, height, width, 3) pixels."""
    reader = imageio_ffmpeg.read_frames(
        str(path), output_params=["-fps_mode", "passthrough", "-threads", "1"]
    )
    about = next(reader)
    width, height = about["size"]
    return about, np.stack([np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader])


def where(picture, colour, tolerance=20):
    return (abs(picture.astype(np.int16) - np.array(colour, np.int16)) <= tolerance).all(axis=-1)
