"""Argoverse 2, ScenarioNet and ScenarioMax, on files written here."""

import json
import os
import pickle

import numpy as np
import pytest

from roadtest import Scene, evaluate, read_scenes
from roadtest.errors import SceneError
from roadtest.kernels.maps import CROSSWALK, CYCLIST, EDGE, LINE, PEDESTRIAN, VEHICLE
from roadtest.scenes.signals import Light
from roadtest.scenes.sources import read_sources
from scenes.data_sets import scenario, scenarionet, write_argoverse, write_pickle, write_tfrecord


def lines(scene, kind):
    return [scene.road_points(road)[:, :2] for road in np.flatnonzero(scene.roads["kind"] == kind)]


def pieces(scene, kind):
    return np.concatenate([np.hypot(*np.diff(line, axis=0).T) for line in lines(scene, kind)])


def assert_log_is_clean(scene):
    row = evaluate(scene, "log_replay").iloc[0]
    assert row.success and not row.collided and not row.offroad and row.offroad_method == "side"


def test_argoverse_tracks(tmp_path):
    scene = Scene.load(write_argoverse(tmp_path))
    objects = scene.objects
    assert (scene.name, scene.sdc, scene.tracks_to_predict, objects.frames) == ("0a1b", 3, (0,), 91)
    assert objects.kind.tolist() == [VEHICLE, VEHICLE, CYCLIST, VEHICLE]
    assert objects.length.tolist() == [12, 1, 2, 4]
    assert objects.present.sum(axis=1).tolist() == [81, 91, 91, 91]  # `observed` is not validity
    assert (objects.x[3, 0], objects.goal_x[3], objects.expert[1]) == (0, 90, 1)
    assert all(word in " ".join(scene.notes) for word in ["sizes", "frames 10 to 100", "road edges"])
    assert_log_is_clean(scene)


@pytest.mark.parametrize(
    "areas",
    [
        None,
        [[(-20, -4), (50, -4), (50, 5), (-20, 5)], [(50, -4), (50, 1), (50, 5), (120, 5), (120, -4)]],
        [[(-20, -4), (-20, 5), (120, 5), (120, -4)], [(0, -1), (0, 1), (9, 1), (9, -1)]],
    ],
    ids=["tiles", "unlike corners", "one within another"],
)
def test_argoverse_edges_are_the_outline_of_the_areas(tmp_path, areas):
    scene = Scene.load(write_argoverse(tmp_path, areas=areas))
    (ring,) = lines(scene, EDGE)
    x, y = ring.T
    assert (x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2 == pytest.approx(140 * 9)  # anticlockwise
    assert pieces(scene, EDGE).sum() == pytest.approx(2 * 149) and pieces(scene, EDGE).max() < 0.501
    assert len(lines(scene, LINE)) == 1 and not scene.points[:, 2].any()
    assert lines(scene, CROSSWALK)[0].tolist() == [[52, -4], [52, 4], [55, 4], [55, -4]]


def test_an_argoverse_split_accounts_for_every_folder(tmp_path):
    write_argoverse(tmp_path / "val", "good")
    write_argoverse(tmp_path / "test", "withheld", frames=50)
    (write_argoverse(tmp_path / "val", "mapless") / "log_map_archive_mapless.json").unlink()
    (write_argoverse(tmp_path / "val", "trackless") / "scenario_trackless.parquet").unlink()
    (write_argoverse(tmp_path / "val", "cut") / "scenario_cut.parquet").write_bytes(b"PAR1")
    refused = {}
    assert [scene.name for scene in read_sources(tmp_path, "auto", refused.__setitem__)] == ["good"]
    causes = {
        "withheld": "test split",
        "mapless": "mapless.json beside it",
        "trackless": "No such",
        "cut": "cut short",
    }
    assert {name: causes[name] in reason for name, reason in refused.items()} == dict.fromkeys(causes, True)
    with pytest.raises(SceneError, match="the map of an Argoverse 2 scenario, not a scene"):
        Scene.load(tmp_path / "val/good/log_map_archive_good.json")


@pytest.mark.parametrize("protocol", [3, 4, 5])
def test_scenarionets_waymo(tmp_path, protocol):
    scene = Scene.load(write_pickle(tmp_path / "sd_waymo_1.pkl", scenarionet(), protocol))
    objects = scene.objects
    assert (scene.name, scene.sdc, scene.tracks_to_predict) == ("sd_waymo_1", 1, (2,))
    assert objects.kind.tolist() == [VEHICLE, VEHICLE, PEDESTRIAN] and objects.id.tolist() == [0, 1, 31]
    assert np.abs(objects.heading).max() < 1e-6 and objects.z[2, 0] == 1
    assert scene.speed_limits[0] == pytest.approx(11.176)
    assert scene.lights[0, :3].tolist() == [Light.UNKNOWN, Light.ARROW_GO, Light.STOP]
    assert_log_is_clean(scene)


@pytest.mark.parametrize("data_set", ["nuscenes", "nuplan", "av2"])
def test_the_other_converters_faults_are_corrected(tmp_path, data_set):
    content = scenarionet(data_set, frames=110 if data_set == "av2" else 91)
    scene = Scene.load(write_pickle(tmp_path / "sd_1.pkl", content))
    car = scene.objects[scene.sdc]
    assert (car.length, car.width, car.vx[-1], car.frames) == (4, 2, 10, 91)
    assert not scene.points[:, 2].any() and not scene.objects.z.any()
    assert scene.points[:, 0].max() < 300 and pieces(scene, EDGE).max() < 0.501
    assert len(lines(scene, EDGE)) == 2 and not lines(scene, LINE)
    assert scene.speed_limits[:1].tolist() == [8] * (data_set == "nuplan")
    assert scene.signals["x"].tolist() == [50] * (data_set == "nuplan")
    assert_log_is_clean(scene)


def test_a_data_set_is_found_through_subfolders_and_its_mapping(tmp_path):
    merged = tmp_path / "merged"
    for path in [merged / "part_0/deeper/sd_a.pkl", tmp_path / "other/sd_b.pkl", tmp_path / "other/sd_c.pkl"]:
        write_pickle(path, scenarionet())
    mapping = {"sd_a.pkl": "part_0/deeper", "sd_b.pkl": "../other", "sd_gone.pkl": "part_1"}
    write_pickle(merged / "dataset_mapping.pkl", mapping)
    write_pickle(merged / "part_0/deeper/dataset_mapping.pkl", {"sd_a.pkl": ""})
    write_pickle(merged / "dataset_summary.pkl", {})
    write_pickle(merged / "notes.pkl", [])
    write_tfrecord(merged, scenario("record"))
    write_tfrecord(merged / "part_0", scenario("ignored"))
    (merged / "part_0/loop").symlink_to(merged)
    refused = {}
    assert [scene.name for scene in read_sources(merged, "auto", refused.__setitem__)] == [
        "record",
        "sd_a",
        "sd_b",
    ]
    assert list(refused) == ["sd_gone"]


class Planted:
    def __init__(self, folder):
        self.folder = folder

    def __reduce__(self):
        return os.mkdir, (str(self.folder),)


@pytest.mark.parametrize("name", ["sd_a.pkl", "dataset_mapping.pkl"])
def test_nothing_in_a_pickle_is_run(tmp_path, name):
    write_pickle(tmp_path / name, scenarionet() | {"id": Planted(tmp_path / "ran")})
    with pytest.raises(SceneError, match=r"mkdir.*runs nothing"):
        list(read_scenes(tmp_path))
    assert not (tmp_path / "ran").exists()


def changed(**metadata):
    content = scenarionet(frames=11)
    return pickle.dumps(content | {"metadata": content["metadata"] | metadata})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (changed(current_time_index=10), "test split"),
        (changed(ts=np.arange(11) / 2), "0.5 s apart"),
        (changed(extra=np.array([{}])), "type 'O8'"),
        (changed()[:-40], "cut short"),
        (pickle.dumps(scenarionet() | {"length": 90}), r"position of track a1f has the shape \(91, 3\)"),
        (pickle.dumps({"weights": 1}), "not a ScenarioNet scene"),
        (b"cscenariomax.core.unified_scenario\nUnifiedScenario\n.", "ScenarioMax's own pickles"),
        (b"]r\xff\xff\xff\x7f.", "claims a size"),
    ],
    ids=range(8),
)
def test_a_bad_pickle_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "scene.pkl").write_bytes(content)
    with pytest.raises(SceneError, match=f"scene.pkl: .*{cause}"):
        list(read_scenes(tmp_path))


def scenariomax(metadata, types=("vehicle.car",), ids=(0,), **keys):
    def points(*places):
        return [{"x": x, "y": y, "z": 1.5} for x, y in places]

    objects = [
        {
            "id": own_id,
            "type": kind,
            "position": points(*((frame, 9 * index) for frame in range(91))),
            "velocity": points(*[(10, 0)] * 91),
            "heading": [0] * 91,
            "valid": [True] * 91,
            "length": 2,
            "width": 4,
            "goalPosition": {"x": 90, "y": 9 * index},
            "is_sdc": index == 0,
        }
        for index, (kind, own_id) in enumerate(zip(types, ids, strict=True))
    ]
    roads = [{"type": "lane", "id": 2**40, "geometry": points((-20, 0), (120, 0))}]
    roads += [{"type": "road_edge", "geometry": points((-20, 4), (120, 4), (120, -4), (-20, -4), (-20, 4))}]
    return json.dumps({"objects": objects, "roads": roads, "metadata": metadata, **keys})


def test_scenariomaxs_nuscenes(tmp_path):
    types = ["vehicle.car", "vehicle.bicycle", "human.pedestrian.adult", "movable_object.debris"]
    metadata = {"dataset": "nuscenes", "tracks_to_predict": {"8a2f": {"track_index": 3}}}
    (tmp_path / "a.json").write_text(scenariomax(metadata, types, [0, 3, 4, 1234567890123456]))
    scene = Scene.load(tmp_path / "a.json")
    assert scene.objects.kind.tolist() == [VEHICLE, CYCLIST, PEDESTRIAN, VEHICLE]
    assert (scene.sdc, scene.tracks_to_predict, scene.objects.length[0], scene.objects.id[3]) == (
        0,
        (1,),
        4,
        3,
    )
    assert "32 bits" in scene.notes[0]
    assert_log_is_clean(scene)


@pytest.mark.parametrize(("metadata", "stop"), [({}, -12), ({"initial_lidar_timestamp": 1}, -20)])
def test_signals_in_json_go_by_their_frames(tmp_path, metadata, stop):
    signal = {
        "state": ["go", "purple", "stop"],
        "x": [-12] * 3,
        "y": [0] * 3,
        "z": [],
        "time_index": [2, 3, 90],
    }
    (tmp_path / "a.json").write_text(scenariomax(metadata, tl_states={str(2**40): signal, "99": signal}))
    scene = Scene.load(tmp_path / "a.json").thinned()
    assert scene.signals["x"].tolist() == [stop]
    assert {frame: light for frame, light in enumerate(scene.lights[0]) if light} == {
        2: Light.GO,
        90: Light.STOP,
    }
    assert "count as unknown" in scene.notes[-2] and "(1) are left out" in scene.notes[-1]


def test_unreadable_signals_cost_only_themselves(tmp_path):
    (tmp_path / "a.json").write_text(scenariomax({}, tl_states={"1": {"state": 3}}))
    assert "its signals are left out" in Scene.load(tmp_path / "a.json").notes[-1]
