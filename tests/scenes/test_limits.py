"""The largest scenes that are taken, the smallest that are refused, and what a map keeps of them."""

import json

import numpy as np
import pytest

from builders import map_of, mover, scene_from, scene_of
from long_logs import UTM, overtaking
from roadtest import Drive, Scene, evaluate
from roadtest.errors import SceneError, SettingsError
from roadtest.kernels.maps import LANE

CAR = {"length": 4, "width": 2, "goalPosition": {"x": 9, "y": 0}}


def standing(frames):
    return CAR | {"position": [{"x": 0, "y": 0}] * frames, "heading": [0] * frames, "valid": [True] * frames}


def test_a_log_of_twenty_minutes_is_the_longest():
    assert evaluate(scene_from({"objects": [standing(12_000)]}), "log_replay")["steps"].item() == 11_999
    with pytest.raises(SceneError, match="12,001 frames, and the limit is 12,000"):
        scene_from({"objects": [standing(12_001)]})
    with pytest.raises(SettingsError, match=r"env\.episode_length: expected int <= 12000"):
        Drive(scene_of([mover(speed=5)]), episode_length=12_001)


def test_one_long_log_among_many_objects_is_refused_before_room_is_made_for_them_all():
    with pytest.raises(SceneError, match="4,004,000 objects × frames, and the limit is 4,000,000"):
        scene_from({"objects": [standing(4000), *[CAR] * 1000]})


def test_any_utm_coordinate_is_taken_and_none_beyond():
    assert scene_from(overtaking(origin=19_999_000.125j)).objects.y[1, 0] == 19_999_000.125
    with pytest.raises(SceneError, match=r"y of object 0 at frame 0 is 2.0001e.07, .* ±20,000,000 m"):
        scene_from(overtaking(origin=20_001_000j))


@pytest.mark.parametrize(("width", "driven"), [(10_000, True), (10_600, False)])
def test_roads_40_km_long_are_driven_unless_they_span_too_wide_an_area(width, driven):
    scene = scene_of(
        [mover(speed=5)], [(LANE, [(0, 0), (100, 0)]), (LANE, [(39_900, width), (40_000, width)])]
    )
    rows = evaluate(Scene.of(scene, "wide"), "log_replay")
    assert len(rows) == driven
    assert rows.attrs["excluded"] == (
        {} if driven else {"wide": "its roads span more than 400 square kilometres"}
    )


def test_a_far_scenes_map_is_moved_to_a_nearby_origin_with_a_note(tmp_path):
    (tmp_path / "far.json").write_text(json.dumps(overtaking(origin=UTM)))
    scene = Scene.load(tmp_path / "far.json")
    assert scene.notes == ("a map cannot hold its coordinates, so has its origin at 587,000, 4,478,000",)
    assert scene.objects.x[1, 0] == UTM.real + 40

    scene.save(tmp_path / "map.bin")
    moved, origin = Scene.load(tmp_path / "map.bin"), np.array([587_000, 4_478_000, 0])
    np.testing.assert_allclose(moved.points + origin, scene.thinned().points, rtol=0, atol=1e-4)
    for name, shift in zip(("x", "y", "goal_x", "goal_y"), np.tile(origin[:2], 2), strict=True):
        np.testing.assert_allclose(moved.objects[name] + shift, scene.objects[name], rtol=0, atol=1e-4)
    assert moved.notes == () and map_of(moved) == map_of(scene)


def test_a_centimetre_changes_a_far_scenes_hash_though_float32_would_lose_it():
    scene, shifted = (scene_from(overtaking(origin=UTM + shift)) for shift in (0, 0.01j))
    assert scene.content_hash() != shifted.content_hash()
