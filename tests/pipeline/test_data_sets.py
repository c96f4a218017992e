"""Data sets through the pipeline, from the files as they are downloaded."""

import json

import pytest

from pipeline.project import Project
from roadtest import evaluate, hashing, read_scenes
from roadtest.cli.descriptions import describe
from roadtest.pipeline import watching
from roadtest.scenes.formats import tfrecord
from scenes.data_sets import (
    record,
    scenario,
    scenarionet,
    track,
    write_argoverse,
    write_pickle,
    write_tfrecord,
)


def test_every_format_is_scored_and_becomes_maps_without_gaps(tmp_path):
    project, data = Project(tmp_path, classes=[{"name": "a", "scenes": "data"}]), tmp_path / "data"
    damaged = record(scenario("damaged")).replace(b"lidar", b"radar")
    project.write("data/x.tfrecord", damaged + record(scenario("lit", lights=[4] * 91)))
    write_argoverse(data, "0a1b")
    write_argoverse(data, "0a1a", frames=50)
    write_pickle(data / "part/sd_1.pkl", scenarionet("nuscenes"))
    write_pickle(data / "dataset_mapping.pkl", {"sd_gone.pkl": "part"})
    project.run("tables", "maps")

    rows, direct = project.episodes(), evaluate(data, "log_replay").sort_values("scene", ignore_index=True)
    assert rows.scene.tolist() == ["0a1b", "lit", "sd_1"]
    assert rows.human_red_light.tolist() == [None, True, None]
    assert rows.speeding[1] > 0 and rows.speeding.equals(direct.speeding)
    assert set(project.table("excluded").scene) == {"damaged", "0a1a", "sd_gone"}
    maps = project.results / "maps/a"
    assert json.loads((maps / "manifest.json").read_text()) == {
        "map_000.bin": "x.tfrecord/lit",
        "map_001.bin": "scenario_0a1b.parquet",
        "map_002.bin": "sd_1.pkl",
    }
    assert project.table("scenes")["map"].dropna().tolist() == [f"maps/a/map_00{k}.bin" for k in range(3)]
    hashes = dict(zip(rows.scene, rows.scene_hash, strict=True))
    assert {scene.name: scene.content_hash() for scene in read_scenes(maps)} == hashes
    assert project.run("tables", "maps").rules == []


def test_only_the_scenes_that_changed_are_read_again(tmp_path):
    project, data = Project(tmp_path, classify="data"), tmp_path / "data"
    whole = record(scenario("a")) + record(scenario("b"))
    project.write("data/x.tfrecord", whole[:-2])
    city = write_argoverse(data) / "log_map_archive_0a1b.json"
    assert project.run().count("convert") == 3
    project.write("data/x.tfrecord", whole)
    assert project.run().count("convert") == 1
    assert set(project.episodes().scene) == {"a", "b", "0a1b"}
    write_tfrecord(data, scenario("new", [track(vx=8.0)]), scenario("b"), scenario("a"), name="x.tfrecord")
    city.write_text(city.read_text().replace("120", "125"))
    assert project.run().count("convert") == 2


def test_a_file_is_listed_once_and_max_scenes_decodes_only_what_it_keeps(tmp_path, monkeypatch):
    path = write_tfrecord(tmp_path / "data", *map(scenario, "abcdef"))
    project = Project(tmp_path, classes=[{"name": "a", "scenes": str(path)}], max_scenes=2)
    monkeypatch.setattr(hashing, "SETTLED_NANOSECONDS", -1)
    assert project.run().count("convert") == 2
    monkeypatch.setattr(tfrecord, "payloads", lambda file: pytest.fail("it was listed again"))
    project.set(max_scenes=3)
    assert project.run().count("convert") == 1


def test_watch_sees_a_file_arrive_in_a_subfolder(tmp_path, monkeypatch):
    city, watched = write_argoverse(tmp_path / "val") / "log_map_archive_0a1b.json", {}
    content = city.read_bytes()
    city.unlink()
    monkeypatch.setenv(watching.BATCH, "1")
    monkeypatch.setattr(
        watching, "tell", lambda _, place, state: watched.update({bytes.fromhex(place).decode(): state})
    )
    watching.notice_scenes(str(tmp_path))
    assert all(watching.state_of(place) == state for place, state in watched.items())
    city.write_bytes(content)
    assert any(watching.state_of(place) != state for place, state in watched.items())


def test_inspect_counts_a_file_of_many_and_describes_the_first(tmp_path):
    path = write_tfrecord(tmp_path, scenario("a", frames=11), scenario("b", lights=[6] * 91), scenario("c"))
    path.write_bytes(path.read_bytes()[:-1])
    facts = describe(path)
    assert (facts["scenes"], facts["scene"]) == ("3: a, b, c", "b")
    assert "cut short" in facts["refused"] and facts["signals"].startswith("1, ")
    assert describe(write_argoverse(tmp_path))["scene"] == "0a1b"
