"""The readers against public scenes and PufferDrive's own maps."""

import hashlib
import json

import numpy as np
import pytest

from builders import map_of
from roadtest import Scene
from roadtest.kernels.maps import LINE

# PufferDrive takes the kind of these maps' road lines from a serial number.
CORRECTED = ("sanity/goal_out_of_sight.json", "sanity/u_turn.json")
# The recording car, the last frame, and whether headings are in degrees.
DIALECTS = {
    "carla-town02-no-objects": (-1, 0, False),
    "carla-town02": (-1, 90, False),
    "carla-town10hd-editor": (-1, 90, False),
    "current-11-steps": (11, 10, False),
    "current-vbd": (14, 90, False),
    "gpudrive-2024-degrees": (6, 90, True),
    "gpudrive-2024-no-road-ids": (26, 90, True),
    "gpudrive-2024-radians": (64, 90, False),
    "nocturne-307": (20, 90, True),
    "nocturne-columns": (76, 90, True),
    "nocturne-example": (44, 90, True),
    "nocturne-hand-shifted": (2, 90, True),
    "scenario-dreamer-degrees": (0, 89, True),
    "scenario-dreamer-radians": (0, 89, False),
    "tiny-agent-agent-collision": (1, 0, True),
    "tiny-agent-road-edge-collision": (0, 0, False),
    "tiny-nocturne-scenario-test": (1, 0, True),
}


def test_conversion_is_pufferdrives_byte_for_byte(data, backend):
    entries = json.loads((data / "reference/bins/index.json").read_text())["converted"]
    assert len(entries) == 15
    for entry in entries:
        path = data / "scenarios" / entry["scenario"]
        scene = Scene.load(path)
        same = hashlib.sha256(map_of(scene, entry["map_id"])).hexdigest() == entry["sha256"]
        assert same != (entry["scenario"] in CORRECTED), entry["scenario"]
        words = [road["type"] for road in json.loads(path.read_bytes())["roads"]]
        assert (scene.roads["kind"] == LINE).tolist() == [word == "road_line" for word in words]


@pytest.mark.parametrize("name", DIALECTS)
def test_each_dialect(data, name):
    scene = Scene.load(data / f"scenarios/dialects/{name}.json")
    assert (scene.sdc, scene.last_frame, "degrees" in str(scene.notes)) == DIALECTS[name]
    assert set(scene.roads["kind"]) <= set(range(4, 11))
    objects = scene.objects
    moving = (objects["valid"] != 0) & (np.hypot(objects["vx"], objects["vy"]) > 2)
    error = (objects["heading"] - np.arctan2(objects["vy"], objects["vx"]))[moving]
    assert np.cos(error).sum() >= 0.85 * moving.sum()


def test_twins_agree(data):
    def load(name):
        return Scene.load(data / f"scenarios/{name}.json")

    old, new = load("dialects/gpudrive-2024-degrees"), load("womd/tfrecord-00004-of-00150_74e892ddfe3b9b8")
    valid = new.objects["valid"] != 0
    assert old.sdc == new.sdc
    assert np.array_equal(old.objects["valid"], valid) and np.array_equal(old.points, new.points)
    for field in ("x", "y", "vx", "vy", "heading"):
        assert np.array_equal(old.objects[field][valid], new.objects[field][valid]), field
    plain, extended = load("womd/tfrecord-00002-of-01000_407"), load("dialects/current-vbd")
    assert map_of(plain, 0) == map_of(extended, 0)


def test_pufferdrives_maps_are_written_back_unchanged(data, backend):
    paths = sorted((data / "reference/bins").rglob("*.bin"))
    assert len(paths) == 9
    for path in paths:
        scene = Scene.load(path)
        if path.name == "map_942.bin":  # the legacy layout; Waymo's own car is 5.286 m long
            assert scene.objects["length"][scene.sdc] == np.float32(5.286)
        else:
            words = np.fromfile(path, np.int32)
            map_id = words[words[1] + 4]  # the first word after the header
            assert map_of(scene, map_id) == path.read_bytes()
