import json
from pathlib import Path

import numpy as np
import pytest

from roadtest import Scene, evaluate
from roadtest.classes.table import classify
from roadtest.errors import SettingsError
from roadtest.scenes.demo import STREET_CLASSES, demo_scene

CHECKPOINTS = sorted((Path(__file__).parents[2] / "examples/checkpoints/demo").iterdir())


@pytest.fixture(scope="module")
def scenes(demo_scenes):
    return {
        kind: [Scene.load(path) for path in sorted((demo_scenes / kind).iterdir())] for kind in STREET_CLASSES
    }


def shape(value):
    """The keys and types of a JSON value, judged by the first item of each list."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items()}
    return [shape(item) for item in value[:1]] if isinstance(value, list) else type(value)


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_a_seed_gives_the_same_scene_however_it_is_asked_for(demo_scenes, kind):
    assert json.loads((demo_scenes / kind / f"{kind}_007.json").read_text()) == demo_scene(kind, 7)


def test_an_unknown_class_is_refused():
    with pytest.raises(SettingsError, match="Did you mean obstacles"):
        demo_scene("obstacle", 0)


def test_a_scene_has_the_keys_and_types_of_a_recorded_one(data):
    real = json.loads((data / "scenarios/womd/tfrecord-00002-of-01000_407.json").read_text())
    real["metadata"]["objects_of_interest"].clear()  # many recorded scenes name none
    assert shape(demo_scene("lane_change", 0)) == shape(real)


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_every_scene_falls_into_its_own_class(scenes, kind):
    assert [scene.name for scene in scenes[kind] if kind not in classify(scene)] == []


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_a_map_has_the_classes_and_evidence_of_its_json(scenes, kind, tmp_path):
    scenes[kind][0].save(tmp_path / "map_000.bin")
    assert classify(Scene.load(tmp_path / "map_000.bin")) == classify(scenes[kind][0])


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_scenes_vary(scenes, kind):
    cars = np.array([scene.objects.log[scene.sdc] for scene in scenes[kind]])
    assert np.ptp(np.hypot(cars["vx"], cars["vy"])[:, 0]) > 3
    assert np.ptp(np.sin(cars["heading"][:, -1] - cars["heading"][:, 0])) > 0.4
    assert len({scene.sdc for scene in scenes[kind]}) > 6
    assert len({len(scene.roads) for scene in scenes[kind]}) >= 3  # no junction, a T and a crossroads


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_velocities_and_headings_agree_with_positions(scenes, kind):
    objects = np.concatenate([scene.objects.log for scene in scenes[kind]])
    position, velocity = objects["x"] + 1j * objects["y"], objects["vx"] + 1j * objects["vy"]
    both = (objects["valid"][:, 1:] & objects["valid"][:, :-1]) != 0
    assert abs(np.diff(position) / 0.1 - (velocity[:, 1:] + velocity[:, :-1]) / 2)[both].max() < 0.3
    assert abs((velocity * np.exp(-1j * objects["heading"])).imag)[objects["valid"] != 0].max() < 0.01


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_the_human_drives_cleanly_and_coasting_does_not(scenes, kind):
    human = evaluate(scenes[kind], "log_replay")
    assert len(human) == 24
    assert human["goal_reached"].all()
    assert not human[["collided", "offroad", "wrong_way"]].any(axis=None)
    assert human["comfortable"].mean() > 0.9
    assert evaluate(scenes[kind], "constant_velocity")["success"].mean() < 0.25


def test_the_checkpoints_are_small_and_get_better_in_every_class(scenes):
    assert all(path.stat().st_size < 1e6 for path in CHECKPOINTS)
    goals = []
    for kind in STREET_CLASSES:
        early, middle, late = (evaluate(scenes[kind], path) for path in CHECKPOINTS)
        assert early["success"].mean() < middle["success"].mean() < late["success"].mean(), kind
        assert early["driving_score"].mean() + 0.1 < late["driving_score"].mean(), kind
        goals.extend(late["goal_reached"])
    assert np.mean(goals) > 0.8
