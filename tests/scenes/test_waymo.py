"""Waymo's TFRecords, on files written here."""

import gzip
import tracemalloc

import numpy as np
import pytest

from builders import map_of
from roadtest import Scene, evaluate, read_scenes
from roadtest.errors import SceneError
from roadtest.kernels.maps import CROSSWALK, EDGE, FAR, LANE, PEDESTRIAN, STOP_SIGN, VEHICLE
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.listing import list_scenes
from roadtest.scenes.sources import read_sources
from scenes.data_sets import message, record, scenario, track, write_tfrecord


def read(folder, payload):
    return Scene.load(write_tfrecord(folder, payload))


def outcome(path):
    """The names of the scenes that are read, and the reason for each that is not."""
    refused = {}
    return [scene.name for scene in read_sources(path, "auto", refused.__setitem__)], refused


def test_tracks_follow_gpudrives_conventions(tmp_path):
    tracks = [
        track(5, valid=()),
        track(6, kind=2, y=9.0, heading=17.0, valid=range(3, 41)),
        track(7, kind=4, y=-9.0),
        track(8),
    ]
    scene = read(tmp_path, scenario("abc", tracks, sdc=3, predict=[0, 1]))
    objects, walker = scene.objects, scene.objects[0]
    assert (scene.name, scene.sdc, scene.tracks_to_predict) == ("abc", 2, (0,))
    assert objects.id.tolist() == [6, 7, 8]
    assert objects.kind.tolist() == [PEDESTRIAN, VEHICLE, VEHICLE]
    assert objects.expert.tolist() == [0, 1, 0]
    assert np.flatnonzero(walker.present).tolist() == list(range(3, 41))
    assert [walker.length, walker.goal_x, walker.heading[3]] == pytest.approx([4.4, 40, 17 - 6 * np.pi])
    assert walker.x[0] == walker.z[0] == walker.heading[41] == FAR
    assert "never valid (1)" in scene.notes[0]


def test_the_map_keeps_its_order_limits_and_lights(tmp_path):
    scene = read(tmp_path, scenario(lights=[None, 6, 99, 4]))
    assert scene.roads["kind"].tolist() == [LANE, LANE, LANE, EDGE, EDGE, STOP_SIGN, CROSSWALK]
    assert scene.road_points(2).tolist() == [[5, 3, 0]]  # written out of order, and without its z
    assert scene.speed_limits == pytest.approx([11.176, 6.7056, 0, 0, 0, 0, 0])  # none for the bike lane
    assert scene.signals[["x", "y", "heading", "turn", "road"]].tolist() == [(50, 0, 0, 0, 1)]
    assert scene.lights[0, :5].tolist() == [0, 6, 0, 4, 0]


@pytest.mark.parametrize(
    ("other", "experts"),
    [
        (track(2, y=2.5), [0, 0]),
        (track(2, y=3.5, vx=0.0), [0, 1]),  # on the edge
        (track(2, x=9.0, vy=1.0), [0, 1]),  # crosses it
        (track(2, x=9.0, vy=1.0, z=7.0), [0, 0]),  # on a bridge
        (track(2, x=9.0, vy=1.0, valid=[*range(30), *range(60, 91)]), [0, 0]),  # crosses unseen
        (track(2, x=1.0, vx=0.0, valid=range(80, 91)), [1, 1]),  # starts where the other did
        (track(2, kind=2, x=1.0, vy=1.0), [0, 0]),
    ],
    ids=range(7),
)
def test_whoever_cannot_avoid_a_penalty_is_an_expert(tmp_path, other, experts):
    assert read(tmp_path, scenario(tracks=[track(), other])).objects.expert.tolist() == experts


def test_a_long_log_is_driven_whole_and_its_map_has_a_goal_within_reach(tmp_path):
    scene = read(tmp_path, scenario(tracks=[track(vx=5.0, frames=199)], frames=199, now=0))
    assert scene.objects.goal_x[0] == 99
    assert evaluate(scene, "log_replay")["steps"][0] > 190
    assert pufferdrive_map.decode(map_of(scene)).objects.goal_x[0] == 45
    assert evaluate(scene, "log_replay", protocol="pufferdrive")["goal_reached"][0]


RECORDS = [record(scenario(name)) for name in "abc"]


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("middle", "cause"),
    [
        (flipped(RECORDS[1], 5000), "content fails the checksum"),
        (flipped(RECORDS[1], 1), "header fails the checksum"),
        (RECORDS[1][:-700], "content fails the checksum"),
        (RECORDS[1][:900] + bytes(2**20) + RECORDS[1][900:], "content fails the checksum"),
        (record(b"\xff" * 9), "not a Scenario"),
        (record(scenario("b", frames=11)), "test split"),
        (record(scenario("b", step=0.5)), "0.5 s apart"),
        (record(scenario("b", [track(frames=90)])), "90 states for 91 frames"),
        (record(scenario("b", [track(x=float("nan"))])), "x of object 0 at frame 0 is missing"),
    ],
    ids=range(9),
)
@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_bad_record_costs_its_scene_and_no_more(tmp_path, middle, cause, packed):
    (tmp_path / "x.tfrecord").write_bytes(packed(RECORDS[0] + middle + RECORDS[2]))
    names, refused = outcome(tmp_path)
    (reason,) = refused.values()
    assert names == ["a", "c"]
    assert cause in reason and "x.tfrecord, record at byte" in reason


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_download_that_stopped_keeps_its_whole_records(tmp_path, packed):
    (tmp_path / "x.tfrecord.gz").write_bytes(packed(b"".join(RECORDS))[:-60])
    names, refused = outcome(tmp_path)
    assert names == ["a", "b"]
    assert ["cut short" in reason for reason in refused.values()] == [True]


def test_a_length_that_starts_as_gzip_does_is_not_unpacked(tmp_path):
    payload = scenario()
    payload += message((13, bytes(0x8B1F - len(payload) - 4)))
    assert record(payload)[:2] == b"\x1f\x8b"
    assert read(tmp_path, payload).name == "abc"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            record(message((1, message((1, message((1, b"roadgraph_samples/xyz"))))))) * 3,
            "tf.Example.*scenario/",
        ),
        (b"<html>Access denied</html>", "not a TFRecord"),
        (b"", "it is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    ],
    ids=range(4),
)
def test_a_look_alike_is_named_once(tmp_path, content, cause):
    (tmp_path / "x.tfrecord").write_bytes(content)
    assert len(outcome(tmp_path)[1]) == 1
    with pytest.raises(SceneError, match=f"x.tfrecord.*{cause}"):
        list(read_scenes(tmp_path))


def test_scenes_are_named_by_their_ids_and_told_apart(tmp_path):
    first = write_tfrecord(tmp_path, scenario("a"), scenario("a"), scenario("../b"), name="1.tfrecord")
    write_tfrecord(tmp_path, scenario("a"), name="2.tfrecord")
    assert [listed.name for listed in list_scenes(tmp_path)] == ["a", "a-2", "1.tfrecord_2", "a-3"]
    with pytest.raises(SceneError, match=r"several scenes.*read_scenes"):
        Scene.load(first)


def test_memory_does_not_grow_with_the_file(tmp_path):
    path = write_tfrecord(tmp_path, *[scenario() + message((13, bytes(2**20)))] * 30)
    next(read_scenes(path))
    tracemalloc.start()
    count = sum(1 for _ in read_scenes(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 30 and peak < 6 * 2**20
