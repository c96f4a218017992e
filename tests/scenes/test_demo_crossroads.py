import hashlib

import numpy as np
import pytest

from builders import scene_from
from roadtest import evaluate
from roadtest.classes.table import classify
from roadtest.pipeline.discovery.scenes import demo_classes
from roadtest.scenes.demo import STREET_CLASSES, demo_scene
from roadtest.scenes.signals import Light


@pytest.fixture(scope="module")
def scenes():
    """The demo's own eight, and as many again."""
    return [scene_from(demo_scene("traffic_light", seed), str(seed)) for seed in range(16)]


def test_the_demo_turns_both_ways_and_waits_at_red(scenes):
    classes = [set(classify(scene)) for scene in scenes]
    assert all("traffic_light" in own for own in classes)
    turns = {"left_turn", "right_turn", "unprotected_turn", "straight_through_junction", "stopping"}
    assert turns <= set.union(*classes[:8])


def test_nobody_passes_a_red_light_and_no_two_streets_have_the_way_at_once(scenes):
    for scene in scenes:
        signals, objects = scene.signals[:, None, None], scene.objects
        seen = (objects.x - signals["x"] + 1j * (objects.y - signals["y"])) * np.exp(-1j * signals["heading"])
        in_lane = objects.present & (abs(seen.imag) < 1)
        passes = (seen.real[..., :-1] < 0) & (seen.real[..., 1:] >= 0) & in_lane[..., :-1] & in_lane[..., 1:]
        red = scene.lights == Light.STOP
        assert passes[:, scene.sdc].any()
        assert not (passes & red[:, None, 1:]).any()
        assert (red[0] | red[-1]).all()


def test_the_human_drives_cleanly(scenes):
    assert evaluate(scenes, "log_replay")[["success", "comfortable"]].all(axis=None)


def test_the_streets_are_still_those_of_the_first_release(demo_scenes):
    digest = hashlib.sha256()
    for kind in STREET_CLASSES:
        for path in sorted((demo_scenes / kind).iterdir()):
            digest.update(path.read_bytes())
    assert digest.hexdigest()[:16] == "0e364fc9b64a83b4"


def test_a_demo_folder_without_the_crossroads_is_used_as_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for kind in STREET_CLASSES:
        (tmp_path / "demo/scenes" / kind).mkdir(parents=True)
    assert tuple(entry.name for entry in demo_classes()) == STREET_CLASSES
    (tmp_path / "demo/scenes/traffic_light").mkdir()
    assert demo_classes()[-1].name == "traffic_light"
