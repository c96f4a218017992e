"""The .bin reader and writer, files, and folders."""

import dataclasses
import hashlib
import itertools
import operator
import os
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from builders import map_of, mover, scene_of
from drivers import Sensitive
from roadtest import Scene, evaluate
from roadtest.errors import SceneChanged, SceneError
from roadtest.kernels.maps import EDGE, LANE
from roadtest.scenes import limits
from roadtest.scenes.folders import manifest_text, map_name, scene_files
from roadtest.scenes.formats import pufferdrive_map

on_both_backends = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
ROADS = [(LANE, [(0, 0), (9, 1), (40, 0)]), (EDGE, [(0, -3), (40, -3)])]
SCENE = scene_of([mover(speed=5), mover(y=9, speed=4, heading=2.0)], ROADS)
CONTENT = map_of(SCENE, 3)
FIRST_ROAD = 16 + 2 * 2956


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "map.bin").write_bytes(content)
        return Scene.load(tmp_path / "map.bin", **options)

    return read


def patched(at, code, value, content=CONTENT):
    return content[:at] + struct.pack(code, value) + content[at + 4 :]


lines = st.lists(st.tuples(*[st.floats(-4000, 4000, width=32)] * 3), max_size=5)


@on_both_backends
@given(st.integers(0, 3), st.lists(st.tuples(st.integers(4, 200), lines), max_size=4), st.integers(0, 3))
def test_a_map_reads_back_as_written(backend, objects, roads, tracks):
    roads = [(kind, np.reshape(points, (-1, 3))) for kind, points in roads] or ROADS
    scene = scene_of([mover(y=k, speed=k) for k in range(objects)], roads, objects - 1)
    scene = dataclasses.replace(scene, tracks_to_predict=tuple(range(tracks)))
    back = pufferdrive_map.decode(map_of(scene))
    assert (back.sdc, back.tracks_to_predict) == (scene.sdc, scene.tracks_to_predict)
    for array in map(operator.attrgetter, ("objects.bodies", "objects.log", "roads", "points")):
        assert np.array_equal(array(back), array(scene))


def test_an_empty_scene_reads_back(backend, read):
    assert map_of(read(struct.pack("<4i", -1, 0, 0, 0)), 0) == struct.pack("<4i", -1, 0, 0, 0)


def test_the_legacy_layout(backend, read):
    starts = [16, 16 + 2956, FIRST_ROAD, FIRST_ROAD + 80, len(CONTENT)]
    records = [CONTENT[a + 4 : a + 8] + CONTENT[a + 12 : b] for a, b in itertools.pairwise(starts)]
    scene = read(CONTENT[8:16] + b"".join(records))
    assert scene.sdc == 1 and "legacy" in scene.notes[0]
    assert np.array_equal(scene.objects["y"], SCENE.objects["y"])
    assert np.array_equal(scene.points, SCENE.points)
    assert scene.roads["kind"].tolist() == [LANE, EDGE]


def test_every_truncation_is_refused(backend):
    for length in range(len(CONTENT)):
        with pytest.raises(SceneError, match="cut short"):
            pufferdrive_map.decode(CONTENT[:length])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (CONTENT + bytes(12), "12 bytes follow its last road"),
        (patched(4, "<i", 2**31 - 1), "2,147,483,647 tracks to predict"),
        (patched(8, "<I", 2**31), "-2,147,483,648 objects"),
        (patched(12, "<i", 2**31 - 1), "2,147,483,647 roads"),
        (patched(20, "<i", 9), "object 0 has type 9"),
        (patched(28, "<i", 2**31 - 1), "2147483647 frames"),
        (patched(FIRST_ROAD + 12, "<i", 2**31 - 1), "too short for the points"),
        (patched(FIRST_ROAD + 12, "<i", -1), "too short for the points"),
        (patched(36, "<f", np.nan), "x of object 0 at frame 1 is missing or not a number"),
        (patched(FIRST_ROAD + 20, "<f", 1e9), "x of a point of road 0 is 1e.09"),
        (patched(FIRST_ROAD + 16, "<f", 4e6), "roads lie 4,000,000 m from the origin.*too coarse"),
        (b"0a1b2c3d".ljust(16, b"\0") + CONTENT, "later PufferDrive .a scenario id.*reads the maps of"),
        (
            struct.pack("<7i", 3, 40, 2, 0, 0, 1, 201)
            + bytes(900)
            + struct.pack("128s32si", b"a1-b", b"nuplan", 7),
            "later PufferDrive .123Drive's format, from the data set 'nuplan'",
        ),
        (
            struct.pack("<7i", 3, 40, 2, 0, 0, 1, 201) + bytes(900),
            "later PufferDrive .it starts with the four",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_map_is_refused_with_its_cause(backend, read, content, cause):
    with pytest.raises(SceneError, match=f"map.bin: .*{cause}"):
        read(content)


places = st.integers(0, 8) | st.integers(0, len(CONTENT) // 4 - 1) | st.integers(-45, -1)
words = st.integers(-3, 100) | st.integers(-(2**31), 2**31 - 1) | st.sampled_from([0x7FC00000, 0x7F800000])


@settings(on_both_backends, max_examples=150)
@given(st.dictionaries(places, words, min_size=1, max_size=2))
def test_any_damage_is_refused_or_drives(backend, read, changes):
    content = np.frombuffer(CONTENT, np.int32).copy()
    content[list(changes)] = list(changes.values())
    try:
        scene = read(content.tobytes())
    except SceneError as error:
        assert "map.bin: " in str(error)
        return
    for records in (scene.objects.bodies, scene.objects.log, scene.roads):
        assert all(np.isfinite(records[name]).all() for name in records.dtype.names)
    assert np.abs(scene.points).max(initial=0) <= limits.FARTHEST
    rows = evaluate(scene, Sensitive(), env={"episode_length": 6})
    assert len(rows) + len(rows.attrs["excluded"]) == 1


def test_degrees_that_pufferdrive_copied_into_a_map_are_converted_once(read):
    objects = SCENE.objects.copy()
    objects["heading"] = np.degrees(objects["heading"])
    content = map_of(dataclasses.replace(SCENE, objects=objects), 0)
    assert read(content).objects["heading"][1, 0] == pytest.approx(2.0)
    assert "degrees" in read(content).notes[0]
    assert read(content, heading_unit="radians").objects["heading"][1, 0] > 100
    assert read(CONTENT, heading_unit="degrees").objects["heading"][1, 0] == 2.0


def test_a_file_that_changed_or_vanished_is_told_from_a_bad_one(read, tmp_path):
    digest = hashlib.sha256(CONTENT).hexdigest()
    assert read(CONTENT, sha256=digest, name="given").name == "given"
    with pytest.raises(SceneChanged, match="changed"):
        read(CONTENT[:-4], sha256=digest)
    with pytest.raises(SceneChanged, match="vanished"):
        Scene.load(tmp_path / "gone.bin", sha256=digest)
    with pytest.raises(SceneError, match=r"gone.bin: it cannot be read \(No such file"):
        Scene.load(tmp_path / "gone.bin")


def test_a_huge_file_is_refused_unread(tmp_path):
    (path := tmp_path / "huge.json").touch()
    os.truncate(path, 2**40)
    with pytest.raises(SceneError, match="and the limit is 134,217,728"):
        Scene.load(path)


def test_saving(tmp_path):
    SCENE.save(tmp_path / "new/a.bin", map_id=3)
    assert map_of(Scene.load(tmp_path / "new/a.bin"), 3) == CONTENT
    with pytest.raises(SceneError, match=r"must end in \.bin"):
        SCENE.save(tmp_path / "a.json")


def scene_names(folder):
    return [file.name for file in scene_files(folder)]


def test_stray_files_are_ignored_and_names_are_stems(tmp_path):
    strays = [".DS_Store", "._a.json", "notes.txt", "a.json~", "a.json.tmp", "manifest.json"]
    for name in ["b.v2.JSON", "a.json", "é $(x).json", os.fsdecode(b"\xe9.json"), *strays]:
        (tmp_path / name).touch()
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "link.json").symlink_to(tmp_path / "gone")
    assert scene_names(tmp_path) == ["a", "b.v2", "link", "é $(x)", "\\xe9"]
    with pytest.raises(SceneError, match="missing cannot be read"):
        scene_files(tmp_path / "missing")


def test_a_manifest_names_the_maps(tmp_path):
    for index in (0, 1, 1000):
        (tmp_path / map_name(index)).touch()
    text = manifest_text({"map_000.bin": "left.turn.json", "map_1000.bin": "z.json"})
    assert text == '{\n  "map_000.bin": "left.turn.json",\n  "map_1000.bin": "z.json"\n}'
    (tmp_path / "manifest.json").write_text(text, "utf-8-sig")
    assert scene_names(tmp_path) == ["left.turn", "map_001", "z"]
    (tmp_path / "z.json").touch()
    with pytest.raises(SceneError, match=r"map_1000.bin and .*z.json are both the scene 'z'"):
        scene_names(tmp_path)
    (tmp_path / "manifest.json").write_text(text[:20])
    with pytest.raises(SceneError, match=r"manifest\.json should map"):
        scene_names(tmp_path)
