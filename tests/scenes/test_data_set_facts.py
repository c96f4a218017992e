"""The real samples of each data set, against the facts that their makers' own readers gave."""

import json
from collections import Counter

import numpy as np
import pytest

from builders import map_of
from roadtest import Scene, evaluate
from roadtest.errors import SceneError
from roadtest.kernels.maps import CROSSWALK, EDGE, LANE
from roadtest.scenes.signals import Light

REFUSED = {
    "log_map_archive_": "the map of an Argoverse 2 scenario",
    "scenario_0a0af725": "test split",
    "dataset_": "the index of a ScenarioNet data set",
    "one_example": "tf.Example",
    "binproto": "Sim Agents",
}


@pytest.fixture(scope="module")
def facts(data):
    return json.loads((data / "datasets/facts.json").read_text())


@pytest.fixture(scope="module")
def scenes(data, facts):
    names = [name for name in facts if not any(mark in name for mark in REFUSED)]
    return {name: Scene.load(data / "datasets" / name, name=name) for name in names}


def test_what_is_no_scene_is_named_for_what_it_is(data, facts):
    refused = [(name, cause) for name in facts for mark, cause in REFUSED.items() if mark in name]
    assert len(refused) == 15
    for name, cause in refused:
        with pytest.raises(SceneError, match=cause):
            Scene.load(data / "datasets" / name)


def test_objects_and_the_recording_car(scenes, facts):
    assert len(scenes) == 22
    for name, scene in scenes.items():
        fact, car = facts[name], scene.objects[scene.sdc]
        first = 10 if fact["format"] == "av2" else 0
        if not first:
            assert (len(scene.objects), scene.objects.frames) == (
                sum(fact["objects"].values()),
                fact["frames"],
            )
            assert (scene.objects.present.sum(), scene.sdc) == (
                fact["valid_states"],
                fact["recording_car_index"],
            )
            assert [car.width, car.length] == pytest.approx(sorted(fact["recording_car_size"]), abs=1e-3)
        for frame, state in fact["recording_car"].items():
            if 0 <= (at := int(frame) - first) < car.frames:
                assert [car.x[at], car.y[at]] == pytest.approx([state["x"], state["y"]], abs=1e-3), name
                assert np.cos(car.heading[at] - state["heading"]) > 1 - 1e-6
                if not ("nuscenes" in name and at == car.frames - 1):
                    assert np.hypot(car.vx[at], car.vy[at]) == pytest.approx(state["speed"], abs=1e-3)


def test_maps(scenes, facts):
    for name, scene in scenes.items():
        fact, kinds = facts[name], Counter(scene.roads["kind"].tolist())
        if fact["format"] == "av2":
            fact = facts[name.replace("scenario_", "log_map_archive_").replace(".parquet", ".json")]
            edges = [scene.road_points(road) for road in np.flatnonzero(scene.roads["kind"] == EDGE)]
            area = sum(x[:-1] @ y[1:] - y[:-1] @ x[1:] for x, y, _ in (edge.T for edge in edges)) / 2
            length = sum(np.linalg.norm(np.diff(edge, axis=0), axis=1).sum() for edge in edges)
            assert [area, length] == pytest.approx([fact["union_area_m2"], fact["union_outline_m"]], abs=0.06)
            assert len(edges) == fact["union_outer_rings"] + fact["union_holes"]
            assert (kinds[LANE], kinds[CROSSWALK]) == (sum(fact["lanes"].values()), fact["crosswalks"])
            continue
        assert kinds[LANE] == sum(
            count for kind, count in fact["roads"].items() if kind[:4].lower() == "lane"
        )
        if "nuscenes" not in name:
            assert len(scene.roads) == sum(fact["roads"].values())
        limits = Counter(str(round(limit / 0.44704, 1)) for limit in scene.speed_limits.tolist() if limit)
        assert limits == {mph: count for mph, count in fact["speed_limits_mph"].items() if float(mph)}


def test_signals(scenes, facts):
    for name, scene in scenes.items():
        if "eb4b91b1" in name:  # one of its signals has a lane of one point, so no direction
            assert len(scene.signals) == facts[name]["signals"] - 1 and "a single point (1)" in scene.notes[0]
            continue
        states = Counter(Light(light).name for light in scene.lights.ravel().tolist() if light)
        stated = facts[name].get("signal_states", {})
        stated = {word.upper().removeprefix("LANE_STATE_"): count for word, count in stated.items()}
        assert len(scene.signals) == facts[name].get("signals", 0)
        assert states == {word: count for word, count in stated.items() if word not in ("UNKNOWN", "NONE")}


def test_a_record_gives_the_map_of_its_json_twin(scenes):
    record = scenes["womd-scenario/motion_data_one_scenario.tfrecord"]
    assert map_of(record) == map_of(scenes["womd-scenario-as-json/637f20cafde22ff8.json"])


def test_the_recording_cars_own_log_is_clean(scenes):
    rows = evaluate(scenes.values(), "log_replay")
    assert len(rows) == 17 and all(
        "starts on its goal" in reason for reason in rows.attrs["excluded"].values()
    )
    assert rows.success.all() and not rows.collided.any() and (rows.offroad_method == "side").all()
    assert not rows.speeding.any()


def test_logged_vehicles_that_cross_on_red(scenes, facts):
    signalled = [scene for scene in scenes.values() if len(scene.signals)]
    rows = evaluate(signalled, "log_replay", env={"control_mode": "control_wosac"})
    flagged = rows[rows.human_red_light.eq(True)]
    stated = {
        name: facts[name].get("logged_vehicles", {}).get("red_by_recommended_rule", []) for name in scenes
    }
    expected = {(name, agent) for name, agents in stated.items() for agent in agents}
    assert set(zip(flagged.scene, flagged.agent, strict=True)) == expected and len(expected) == 2
