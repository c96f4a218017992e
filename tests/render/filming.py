"""Scenes driven into a results folder by the real loop, and videos read back by the real ffmpeg."""

import imageio_ffmpeg
import numpy as np
import pyarrow as pa

from roadtest.driving.loop import drive
from roadtest.driving.rows import Labels, episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.files import file_name, policy_folder
from roadtest.judging.thresholds import Thresholds
from roadtest.policies.loading import load_policy
from roadtest.render.panel import load_panels
from roadtest.render.settings import Render
from roadtest.results.rollout_files import rollout_writer
from roadtest.scenes.formats.pufferdrive_map import encode_map

BEHAVIOUR = "class"


def store(results, scenes, policy, rules=None, behaviour=BEHAVIOUR, **options):
    """Returns the maps' paths, the episode rows and the waves."""
    policy, rules = load_policy(policy), rules or Rules()
    maps = {scene.name: results / "maps" / f"{file_name(scene.name)}.bin" for scene in scenes}
    (results / "maps").mkdir(parents=True, exist_ok=True)
    for scene in scenes:
        maps[scene.name].write_bytes(encode_map(scene, 0))
    labels = Labels(policy.name, behaviour)
    shard = f"{policy_folder(policy.name)}/{file_name(behaviour)}/0.parquet"
    waves = list(drive(scenes, policy, rules, Options(**options), lambda *_: None))
    with rollout_writer(results / "rollouts" / shard, results / "traffic" / shard, labels, rules) as append:
        for wave in waves:
            append(wave.rollouts)
    rows = [episode_rows(wave.rollouts, wave.verdicts, labels, rules, Thresholds(), {}) for wave in waves]
    return maps, pa.concat_tables(rows), waves


def panel_of(results, scene, policy="constant_velocity", rules=None, view="topdown"):
    maps, rows, _ = store(results, [scene], policy, rules)
    name = rows["policy"][0].as_py()
    (panel,) = load_panels(results, name, BEHAVIOUR, maps, rows, {scene.name: 0}, Render(view=view))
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
