"""Writes version_1.tar.xz: a working directory and its results, as the first release leaves them.

Run it at commit d178d33, with `PYTHONPATH=simulator:tests python tests/release/make_version_1.py`.
Later code would write its own formats, and the archive would prove nothing.
"""

import json
import lzma
import math
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from networks import random_network, saved
from roadtest import Scene

STUDY = Path("/tmp/study")  # scenes.parquet records it, so it names no checkout
ARCHIVE = Path(__file__).with_name("version_1.tar.xz")
LEFT_OUT = (".snakemake", "results/logs", "results/report", "results/plots")
CONFIG = """\
classes:
  - {name: following, scenes: data/following}
  - {name: ready, scenes: data/ready, score: true, render: false, episode_length: 91}
checkpoints:
  - {path: "experiments/*/model_*.pt", steps_per_epoch: 1000}
keep_history: true
baselines: [log_replay]
groups: {seeds: [run]}
traffic: reactive
env: {init_steps: 50}
eval: {backend: c, transitions: true}
render: {maps: 1, width: 320, height: 240}
track: {tensorboard: true, videos: 1}
"""


def mover(x, y, speed, heading=0.0, kind="vehicle", length=4.0, width=2.0):
    """A clean log: no gaps, and the velocity is that of the positions."""
    vx, vy = round(speed * math.cos(heading), 6), round(speed * math.sin(heading), 6)
    path = [{"x": round(x + vx * k / 10, 6), "y": round(y + vy * k / 10, 6), "z": 0.0} for k in range(91)]
    log = {"position": path, "velocity": [{"x": vx, "y": vy}] * 91, "heading": [heading] * 91}
    size = {"length": length, "width": width, "height": 1.5}
    return {"type": kind, **log, "valid": [True] * 91, **size, "goalPosition": path[-1]}


def scene(objects, sdc=0):
    """Two lanes along +x, between edges that have the road on their left."""
    lines = [("lane", 0.0, 1), ("lane", 3.5, 1), ("road_edge", -2.1, 1), ("road_edge", 5.6, -1)]
    roads = [
        {"type": kind, "geometry": [{"x": x, "y": y, "z": 0.0} for x in range(-40, 121, 5)][::way]}
        for kind, y, way in lines
    ]
    return {
        "objects": [body | {"id": number} for number, body in enumerate(objects)],
        "roads": [road | {"id": number} for number, road in enumerate(roads)],
        "metadata": {"sdc_track_index": sdc, "tracks_to_predict": []},
    }


def write_inputs():
    walker = mover(24, -3, 1, math.pi / 2, "pedestrian", 0.6, 0.6)
    between = scene([mover(0, 0, 5), mover(18, 0, 5), mover(-12, 0, 5)])
    documents = {
        "following/between": between,
        "following/overtaken": scene([mover(0, 0, 4), mover(14, 0, 4), mover(-15, 3.5, 8)]),
        "following/without_ego": scene([mover(0, 0, 5)], sdc=-1),  # for a row in excluded.parquet
        "ready/between": between,
        "ready/crossing": scene([mover(0, 0, 3), mover(12, 3.5, 0), walker]),
    }
    for name, document in documents.items():
        path = STUDY / "data" / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))

    manifest = {}
    for number, source in enumerate(sorted((STUDY / "data/ready").iterdir())):
        manifest[name := f"map_{number:03}.bin"] = source.name
        Scene.load(source).save(source.with_name(name))
        source.unlink()
    (STUDY / "data/ready/manifest.json").write_text(json.dumps(manifest))

    for step in (1, 2, 3):
        saved(random_network(seed=step, width=8, hidden=8), STUDY / f"experiments/run/model_{step:06}.pt")
    (STUDY / "roadtest.yaml").write_text(CONFIG)


def run():
    subprocess.run([sys.executable, "-m", "roadtest", "run", "--cores", "2"], cwd=STUDY, check=True)


def packed(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name in LEFT_OUT else member


def main():
    STUDY.mkdir()
    write_inputs()
    run()
    (STUDY / "experiments/run/model_000001.pt").unlink()
    run()
    with tarfile.open(ARCHIVE, "w:xz", preset=9 | lzma.PRESET_EXTREME) as archive:
        for path in sorted(STUDY.iterdir()):
            archive.add(path, path.name, filter=packed)
    shutil.rmtree(STUDY)  # or the tests could pass by reading it


if __name__ == "__main__":
    main()
