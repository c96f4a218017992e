"""The JSON reader, on documents written here."""

import json
import math
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from builders import map_of
from drivers import Sensitive
from roadtest import Scene, evaluate
from roadtest.errors import SceneError, SettingsError
from roadtest.kernels.maps import CROSSWALK, EDGE, FAR, LANE, LINE, STOP_SIGN, VEHICLE
from roadtest.scenes.describe import describe_scene
from roadtest.scenes.formats import gpudrive_json

on_both_backends = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def car(heading=0.7, speed=8.0, frames=91, y=0.0, **changes):
    vx, vy = speed * math.cos(heading), speed * math.sin(heading)
    places = [{"x": vx * t / 10, "y": y + vy * t / 10, "z": 1.0} for t in range(frames)]
    return {
        "type": "vehicle",
        "id": 7,
        "position": places,
        "velocity": [{"x": vx, "y": vy} for _ in places],
        "heading": [heading] * frames,
        "valid": [True] * frames,
        "length": 4.5,
        "width": 2.0,
        "height": 1.5,
        "goalPosition": dict(places[-1]),
    } | changes


def road(points, kind="lane", **more):
    return {"type": kind, "geometry": [dict(zip("xyz", p, strict=False)) for p in points]} | more


def document(objects=None, roads=None, **more):
    roads = [road([(0, 0), (60, 50)]), road([(0, -9), (60, 41)], "road_edge")] if roads is None else roads
    objects = [car(), car(y=20.0)] if objects is None else objects
    whole = {"objects": objects, "roads": roads, "metadata": {"sdc_track_index": 0}} | more
    return {key: value for key, value in whole.items() if value is not None}


def read(content, **options):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "scene.json").write_text(json.dumps(content))
        return Scene.load(Path(folder, "scene.json"), **options)


def test_the_bytes_of_a_small_scene(backend):
    body = car(frames=1, speed=0.0, heading=0.5, type="cyclist", mark_as_expert=True)
    metadata = {"sdc_track_index": 0, "tracks_to_predict": [{"track_index": 0}, {}]}
    scene = read(document([body], [road([(1, 2, 3), (4, 5)], "road_edge", id=9)], metadata=metadata))

    def log(first, code="f"):
        return struct.pack(f"<91{code}", first, *[0] * 90)

    expected = struct.pack("<6i", 0, 2, 0, -1, 1, 1) + struct.pack("<4i", 5, 3, 7, 91)
    expected += log(0) + log(0) + log(1) + log(0) * 3 + log(0.5) + log(1, "i")
    expected += struct.pack("<6fi", 2, 4.5, 1.5, 0, 0, 1, 1)
    expected += struct.pack("<4i6f6fi", 5, 6, 9, 2, 1, 4, 2, 5, 3, 0, *[0] * 7)
    assert map_of(scene, 5) == expected


def thinned_slowly(points, span, axes):
    points = [np.array(point, float) for point in points]
    while True:
        before, anchor = len(points), 0
        while anchor + 2 < len(points):
            u, v = ((points[anchor + k] - points[anchor]) * axes for k in (1, 2))
            if np.linalg.norm(np.cross(u, v)) / 2 < 0.1 and v @ v <= span:
                del points[anchor + 1]
            anchor += 1
        if len(points) == before:
            return points


@pytest.mark.parametrize(("dialect", "span", "z"), [("drive-2.0", 250, 0), ("drive-3.0", 25, 1)])
def test_thinning_matches_an_obvious_version(backend, dialect, span, z):
    random = np.random.default_rng(0)
    kinds = ["lane", "crosswalk", "road_line", "lane", "road_edge", "lane", "lane"]
    lines = [np.cumsum(random.normal([1, 0, 0], 0.06, (n, 3)), axis=0) for n in (60, 30, 11, 0, 90, 10, 45)]
    scene = read(document(roads=list(map(road, [line.tolist() for line in lines], kinds))), dialect=dialect)
    for index, (line, kind) in enumerate(zip(lines, kinds, strict=True)):
        thinned = len(line) > 10 and kind != "crosswalk"
        expected = thinned_slowly(line, span, [1, 1, z]) if thinned else line
        assert np.array_equal(scene.road_points(index), np.array(expected, np.float32))
        assert (len(expected) < len(line)) == thinned


def test_a_known_word_decides_the_kind_of_a_road_and_otherwise_its_code():
    cases = [("road_line", 19), ("road_line", None), ("Crosswalk ", 2), ("stop_sign", None), ("lane", 15)]
    cases += [("other", 15), ("other", 7), ("other", 142), (None, 4)]
    scene = read(document(roads=[road([(0, 0)], word, map_element_id=code) for word, code in cases]))
    assert scene.roads["kind"].tolist() == [LINE, LINE, CROSSWALK, STOP_SIGN, LANE, EDGE, LINE, 142, LANE]
    assert "unknown type 'other' (3)" in scene.notes[0]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("true", "1").encode(),
        lambda text: text.replace('"id": 7', '"id": "7", "extra": [NaN, {"é": null}]').encode(),
    ],
    ids=["bom", "crlf", "utf-16", "flags as numbers", "unknown keys"],
)
def test_however_it_is_saved_it_is_the_same_scene(tmp_path, save):
    path = tmp_path / "a {b}.c's.JSON"
    path.write_bytes(save(json.dumps(document(), indent=1)))
    scene = Scene.load(path)
    assert (scene.name, scene.notes) == ("a {b}.c's", ())
    assert map_of(scene, 0) == map_of(read(document()), 0)


@pytest.mark.parametrize("count", [0, 15, 16, 2**16 - 1, 2**16])
def test_any_number_of_points_is_read_exactly(count):
    points = np.random.default_rng(0).integers(-999, 999, (count, 3)).tolist()
    assert read(document(roads=[road(points, "crosswalk")])).points.tolist() == points


def test_columns_read_as_lists_of_points_do():
    body = car()
    for key in ("position", "velocity"):
        body[key] = {axis: [point[axis] for point in body[key]] for axis in body[key][0]}
    assert map_of(read(document([body])), 0) == map_of(read(document([car()])), 0)


@pytest.mark.parametrize(
    ("marker", "kept"), [(-1e4, -1e4), (1e-4, 1e-4), (0, 0), (math.nan, FAR), (None, FAR)]
)
def test_a_frame_that_is_not_valid_may_hold_any_marker(backend, marker, kept):
    body = car()
    body["valid"][5], body["heading"][5] = False, marker
    body["position"][5] = body["velocity"][5] = {"x": marker, "y": marker}
    marked = read(document([body], metadata=None)).objects[0]
    assert marked["valid"].sum() == 90
    assert [marked[name][5] for name in ("x", "vy", "heading")] == [np.float32(kept)] * 3
    assert marked["heading"][6] == np.float32(0.7)


def test_a_log_keeps_its_length_with_a_note_if_a_map_would_not():
    short, long = read(document([car(frames=11)])), read(document([car(frames=199)]))
    assert (short.last_frame, short.notes) == (
        10,
        ("the log lasts under 3 s, which is too short to tell anything",),
    )
    assert long.last_frame == 198
    assert long.notes == ("the log has 199 frames, of which a map and PufferDrive's protocols keep 91",)


@pytest.mark.parametrize(
    ("changes", "note"),
    [
        ({"heading": [0.7] * 50}, "lack a position or heading"),
        ({"goalPosition": None}, "without a goalPosition"),
        ({"velocity": []}, "without a velocity"),
        ({"valid": []}, "fewer `valid` flags"),
        ({"width": 0}, "without a length or a width"),
        ({"type": "other"}, "replayed as vehicles"),
    ],
)
def test_what_is_filled_in_is_noted(changes, note):
    scene = read(document([car(), car() | changes]))
    assert len(scene.notes) == 1 and note in scene.notes[0]
    assert scene.objects["kind"].tolist() == [VEHICLE, VEHICLE]


@pytest.mark.parametrize(
    ("more", "sdc"),
    [
        ({"metadata": {"sdc_track_index": 1}, "ego_idx": 2}, 1),
        ({"metadata": None}, 2),
        ({"metadata": None, "ego_idx": 2}, 0),
        ({"metadata": {"sdc_index": -1}}, -1),
        ({"metadata": {"sdc_track_index": 3}}, -1),
        ({"metadata": {"sdc_track_index": -2}}, -1),
    ],
)
def test_the_recording_car(more, sdc):
    assert read(document([car()] * 3, **more)).sdc == sdc


def test_an_index_that_names_no_object_is_noted_and_written_back():
    scene = read(document(metadata={"sdc_track_index": 32}))
    assert "index, 32, names none" in scene.notes[0]
    assert struct.unpack_from("<i", map_of(scene, 0)) == (32,)


@pytest.mark.parametrize("angle", [0.04, 0.7, -2.5, 4.0, 10.0])
@pytest.mark.parametrize("stated", [float, math.degrees])
def test_motion_tells_the_heading_unit(angle, stated):
    scene = read(document([car(angle) | {"heading": [stated(angle)] * 91}], metadata=None))
    assert np.exp(1j * scene.objects["heading"]) == pytest.approx(np.exp(1j * angle), abs=1e-6)


def test_without_motion_the_unit_is_asked_for():
    parked = document([car(3.0, speed=0.0)], metadata=None)
    with pytest.raises(SceneError, match="radians or degrees; set `heading_unit`"):
        read(parked)
    assert read(parked, heading_unit="radians").objects["heading"][0, 0] == 3
    assert read(parked, heading_unit="degrees").objects["heading"][0, 0] == np.float32(math.radians(3))
    with pytest.raises(SettingsError, match="heading_unit"):
        read(parked, heading_unit="deg")


def with_point(value, key="position"):
    body = car()
    body[key][4]["y"] = value
    return document([car(), body])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_point(math.nan), "y of object 1 at frame 4 is missing or not a number"),
        (with_point(None), "y of object 1 at frame 4 is missing or not a number"),
        (document([car(position={"x": [0, 1], "y": [0]})]), "y of object 0 at frame 1 is missing"),
        (with_point(1e9), "y of object 1 at frame 4 is 1e.09, and the limit is"),
        (with_point(1e300), "y of object 1 at frame 4 is 1e.300"),
        (with_point(math.inf, "velocity"), "vy of object 1 at frame 4 is inf"),
        (with_point("far"), r"got str at objects\[1\].position\[4\].y"),
        (document([car(heading=0.0) | {"heading": [math.nan] * 91}]), "heading of object 0 at frame 0"),
        (document([car(length=1e5)]), "length of object 0 is 100000"),
        (document([car(goalPosition={"x": 1})]), "goal_y of object 0 is missing"),
        (document([car(id=2**31)]), r"objects\[0\].id"),
        (document([car(type="tram")]), "object 0 has the type 'tram'"),
        (document([car(type=4)]), "object 0 has the type 4"),
        (document([{}] * 4097), "4,097 objects, and the limit is 4,096"),
        (document(roads=[road([(0, 0)]), road([]), road([(1e9, 0)])]), "x of a point of road 2 is 1e.09"),
        (document(roads=[road([(0, 0), (0, 40_001)])]), "span 40,001 m, and the limit is 40,000 m"),
        ({"map_000.bin": "a.json"}, "neither `objects` nor `roads`"),
        ([1, 2], "expected object, got array"),
    ],
)
def test_a_bad_scene_is_refused_with_its_cause(backend, content, cause):
    with pytest.raises(SceneError, match=f"scene.json: .*{cause}"):
        read(content)


@pytest.mark.parametrize("content", [b'{"objects": [{"id": 1', b"\xff\x00\x01", b'{"x":' + b"[" * 100_000])
def test_broken_json_is_refused(content):
    with pytest.raises(SceneError, match="cut short or not JSON"):
        gpudrive_json.decode(content)


def test_a_scene_without_roads_or_without_objects_is_described():
    facts = describe_scene(read({"objects": [car(0.0), car(0.0, type="pedestrian")]}))
    assert (facts["objects"], facts["roads"]) == ("2 (1 vehicle, 1 pedestrian)", "none")
    assert facts["recording car"] == "object 1, starting in frame 0 at 8.0 m/s, 72.0 m from its goal"
    facts = describe_scene(read(document([], metadata=None)))
    assert (facts["recording car"], facts["road points"]) == ("none", "4 over 60 × 59 m")


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=4,
)


@settings(on_both_backends, max_examples=150)
@given(st.lists(st.integers(0, 99), min_size=5, max_size=5), st.integers(1, 5), st.floats() | anything)
def test_any_value_anywhere_is_refused_or_drives(backend, turns, depth, value):
    node = content = document([car(frames=6), car(frames=6, y=9.0)])
    for turn in turns[:depth]:
        if isinstance(node, dict | list):
            parent, key = node, list(node)[turn % len(node)] if isinstance(node, dict) else turn % len(node)
            node = parent[key]
    parent[key] = value
    try:
        scene = read(content)
    except SceneError as error:
        assert "scene.json: " in str(error)
        return
    for records in (scene.objects.bodies, scene.objects.log):
        assert all(np.isfinite(records[name]).all() for name in records.dtype.names)
    rows = evaluate(scene, Sensitive(), protocol="pufferdrive")
    assert len(rows) + len(rows.attrs["excluded"]) == 1


@pytest.mark.parametrize("length", [0.0, 1e-40])
def test_a_car_without_a_length_excludes_its_scene_and_not_the_policy(length):
    rows = evaluate(read(document([car(length=length)])), Sensitive())
    assert "no length" in rows.attrs["excluded"]["scene"]
