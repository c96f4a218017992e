"""Scenes driven into a results folder by the real loop, and videos read back by the real ffmpeg."""

import imageio_ffmpeg
import numpy as np
import pyarrow as pa

from results.public_files import publish_drives, publish_maps
from roadtest.engine.rules import Rules
from roadtest.policies.loading import load_policy
from roadtest.render.panel import load_panels
from roadtest.results.layout import Layout
from roadtest.results.published import PublishedEpisodes

BEHAVIOUR = "class"


def store(results, scene, policy, rules=None):
    """Returns where the drive is to be had, and its episode rows."""
    policy, maps = load_policy(policy), pa.Table.from_pylist(publish_maps(results, BEHAVIOUR, [scene]))
    rows = publish_drives(results, policy.name, BEHAVIOUR, [scene], policy, rules or Rules(), {})
    return PublishedEpisodes(Layout(results), lambda *_: maps), pa.concat_tables(rows)


def panel_of(results, scene, policy="constant_velocity", rules=None, view="topdown"):
    episodes, rows = store(results, scene, policy, rules)
    (panel,) = load_panels(episodes, rows["policy"][0].as_py(), BEHAVIOUR, rows, {scene.name: 0}, view)
    return panel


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
