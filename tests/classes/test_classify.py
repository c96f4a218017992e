"""Each rule on both sides of its thresholds. The builders' vehicles are 4 m by 2 m."""

import csv
import re
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np
import pytest

from builders import TIME, line, mover, scene_of, straight_road
from roadtest.checking import checked
from roadtest.classes.ego_log import Evidence
from roadtest.classes.table import classify
from roadtest.classes.thresholds import ClassRules
from roadtest.errors import SettingsError
from roadtest.kernels.maps import CYCLIST, LANE, PEDESTRIAN
from roadtest.scenes.scene import Scene

LEAD_VEHICLE, LANE_CHANGE, DENSE_TRAFFIC = "lead_vehicle_interaction", "lane_change", "dense_traffic"
OBSTACLES, VRU = "obstacles", "vru_interaction"
RELEASED = LEAD_VEHICLE, LANE_CHANGE, DENSE_TRAFFIC, OBSTACLES, VRU
PAGE = (Path(__file__).parents[2] / "docs/classes.md").read_text()


def among(*others, speed=10):
    return scene_of([mover(speed=speed), *others])


def walker(x, y, **more):
    return mover(x, y, kind=PEDESTRIAN, length=1, width=1, **more)


def crowd(count=7, **more):
    """Vehicles that keep pace two lanes to either side of the car."""
    return [mover(6 * (k // 2) - 9, 7 * (-1) ** k, **{"speed": 10} | more) for k in range(count)]


def weaving(offsets, lanes=(0, 3.5), speed=10):
    """A car that is at these offsets at 0, 2, 4, 6 and 8 s."""
    car = mover(speed=speed)
    car["y"] = np.interp(TIME, [0, 2, 4, 6, 8], offsets)
    car["vy"] = np.gradient(car["y"], TIME)
    car["heading"] = np.arctan2(car["vy"], speed).clip(-0.3, 0.3)
    return scene_of([car], straight_road(lanes))


def across_the_centre_line():
    roads = [(LANE, line((-50, 0), (200, 0))), (LANE, line((200, 3.5), (-50, 3.5)))]
    return scene_of(weaving([0, 0, 3.5, 3.5, 3.5]).objects, roads)


def round_a_bend():
    """The car ends 19 m to the left of where it began, and never leaves its lane."""
    car, angle = mover(speed=10), np.linspace(-0.1, 1, 100)
    car["heading"] = TIME / 20
    car["x"], car["y"] = 200 * np.sin(TIME / 20), 200 - 200 * np.cos(TIME / 20)
    lanes = [np.column_stack([r * np.sin(angle), 200 - r * np.cos(angle)]) for r in (196.5, 200, 203.5)]
    return scene_of([car], [(LANE, lane) for lane in lanes])


CASES = {
    "a leader 2.9 s ahead": (among(mover(33, speed=10)), [LEAD_VEHICLE]),
    "a leader 3.1 s ahead": (among(mover(35, speed=10)), []),
    "a crawl 9 m behind a leader": (among(mover(13, speed=1), speed=1), [LEAD_VEHICLE]),
    "a crawl 11 m behind a leader": (among(mover(15, speed=1), speed=1), []),
    "a leader for 2 s": (among(mover(20, speed=10, valid=slice(20))), [LEAD_VEHICLE]),
    "a leader for 1.9 s": (among(mover(20, speed=10, valid=slice(19))), []),
    "two leaders for 1.5 s each": (
        among(*(mover(20, speed=10, valid=slice(k, k + 15)) for k in (0, 15))),
        [],
    ),
    "a follower": (among(mover(-10, speed=10)), []),
    "a car ahead in the next lane": (among(mover(15, 3.5, speed=10)), []),
    "an oncoming car": (among(mover(24, speed=1, heading=np.pi), speed=1), []),
    "a parked car ahead": (among(mover(16), speed=1), []),
    "a change to the left": (weaving([0, 0, 3.5, 3.5, 3.5]), [LANE_CHANGE]),
    "a change to the right": (weaving([3.5, 3.5, 3.5, 0, 0]), [LANE_CHANGE]),
    "overtaking": (weaving([0, 3.5, 3.5, 3.5, 0]), [LANE_CHANGE]),
    "a change that the log cuts off": (weaving([0, 0, 0, 0, 2.2]), [LANE_CHANGE]),
    "a swerve over the line and back": (weaving([0, 0, 2.2, 0, 0]), []),
    "a drift inside the lane": (weaving([0, 0, 1.5, 1.5, 1.5]), []),
    "straddling the line throughout": (weaving([1.5, 1.5, 2, 2, 2]), []),
    "a change at walking pace": (weaving([0, 0, 1.5, 3.5, 3.5], speed=1.5), []),
    "lanes that almost coincide": (weaving([0, 0, 2, 2, 2], lanes=(0, 2)), []),
    "lanes too far apart": (weaving([0, 0, 6, 6, 6], lanes=(0, 6)), []),
    "into the oncoming lane": (across_the_centre_line(), []),
    "a bend": (round_a_bend(), []),
    "seven vehicles around": (among(*crowd()), [DENSE_TRAFFIC]),
    "six vehicles around": (among(*crowd(6)), []),
    "the seventh 21 m away": (among(*crowd(6), mover(0, 21, speed=10)), []),
    "seven for 1.9 s": (among(*crowd(valid=slice(19))), []),
    "seven parked": (among(*crowd(speed=0), speed=1), []),
    "1.1 m past a parked car": (among(mover(40, 3.1)), [OBSTACLES]),
    "1.3 m past a parked car": (among(mover(40, 3.3)), []),
    "1.1 m past a slow car": (among(mover(40, 3.1, speed=0.6)), []),
    "1.1 m past a creeping car": (among(mover(40, 3.1, speed=0.2)), []),
    "creeping past a parked car": (among(mover(4, 3.1), speed=0.9), []),
    "stopping short of a parked car": (among(mover(94.5, 2.5)), []),
    "2.8 m past a pedestrian": (among(walker(40, 4.3)), [VRU]),
    "3.1 m past a pedestrian": (among(walker(40, 4.6)), []),
    "beside a cyclist": (among(mover(0, -3, speed=10, kind=CYCLIST, length=2, width=1)), [VRU]),
    "creeping beside a pedestrian": (among(walker(0, 4), speed=0.5), []),
    "creeping towards a pedestrian": (among(walker(14, 0), speed=0.5), [VRU]),
    "a pedestrian far ahead": (among(walker(16, 0), speed=0.5), []),
    "a pedestrian glimpsed for 0.2 s": (among(walker(40, 3, valid=slice(40, 42))), []),
    "a car that never moves": (among(walker(5, 0), speed=0), []),
    "an empty road": (among(), []),
    "no roads": (scene_of([mover(speed=10), mover(20, speed=10)], roads=[]), [LEAD_VEHICLE]),
    "no recording car": (scene_of([mover(speed=10), mover(20, speed=10)], sdc=-1), []),
    "several at once": (
        among(walker(60, -3), mover(40, 3), *crowd(), mover(20, speed=10)),
        [LEAD_VEHICLE, DENSE_TRAFFIC, OBSTACLES, VRU],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_classes_of(case):
    scene, expected = CASES[case]
    assert list(classify(scene)) == expected


@pytest.mark.parametrize(
    ("case", "setting"),
    [
        ("a leader 3.1 s ahead", {"lead_headway": 3.2}),
        ("a crawl 11 m behind a leader", {"lead_gap": 12}),
        ("a leader for 1.9 s", {"lead_seconds": 1.9}),
        ("a change at walking pace", {"lane_change_speed": 1}),
        ("lanes that almost coincide", {"lane_change_min_spacing": 1.5}),
        ("lanes too far apart", {"lane_change_max_spacing": 6.5}),
        ("straddling the line throughout", {"lane_change_settled": 1.55}),
        ("six vehicles around", {"dense_vehicles": 6}),
        ("the seventh 21 m away", {"dense_radius": 22}),
        ("seven for 1.9 s", {"dense_seconds": 1.9}),
        ("1.3 m past a parked car", {"obstacle_clearance": 1.4}),
        ("creeping past a parked car", {"obstacle_speed": 0.5}),
        ("1.1 m past a creeping car", {"parked_travel": 2}),
        ("1.1 m past a slow car", {"parked_speed": 1, "parked_travel": 6}),
        ("3.1 m past a pedestrian", {"vru_clearance": 3.5}),
        ("creeping beside a pedestrian", {"vru_speed": 0.2}),
        ("a pedestrian far ahead", {"vru_gap": 10}),
        ("a pedestrian far ahead", {"vru_headway": 20}),
        ("3.1 m past a pedestrian", {"vru_margin": 3.5}),
        ("a pedestrian glimpsed for 0.2 s", {"vru_seconds": 0.2}),
        ("a car that never moves", {"min_travel": 0}),
    ],
)
def test_a_wider_threshold_lets_in_a_scene_that_was_out(case, setting):
    scene, by_default = CASES[case]
    assert not by_default
    assert len(classify(scene, ClassRules(**setting))) == 1


def test_lanes_that_fork_at_an_angle_are_no_lane_change():
    roads = [(LANE, line((-50, 0), (200, 0))), (LANE, line((20, 0.8), (40, 6.2)))]  # 15 degrees apart
    scene = scene_of(weaving([0, 0, 3.5, 3.5, 3.5]).objects, roads)
    assert not classify(scene)
    assert list(classify(scene, ClassRules(lane_change_degrees=20))) == [LANE_CHANGE]


def test_evidence_names_the_steps_the_other_and_the_value():
    leader, further = mover(21, speed=10, valid=slice(10, 50)), mover(30, speed=10, valid=slice(10, 70))
    classes = classify(among(further, leader, mover(40.5, 2.75), walker(70, -4), *crowd(valid=slice(5, 35))))
    assert classes == {
        LEAD_VEHICLE: Evidence(10, 49, 2, 17.0),
        DENSE_TRAFFIC: Evidence(5, 34, None, 7.0),
        OBSTACLES: Evidence(37, 44, 3, 0.75),
        VRU: Evidence(66, 74, 4, 2.5),
    }
    assert classify(weaving([0, 0, 3.5, 3.5, 3.5])) == {
        LANE_CHANGE: Evidence(25, 35, None, pytest.approx(3.5, abs=0.2))
    }


def test_steps_are_log_frames_where_the_car_appears_late():
    scene = scene_of([mover(20, speed=10), mover(speed=10, valid=slice(30, 80))], sdc=1)
    assert classify(scene) == {LEAD_VEHICLE: Evidence(30, 79, 0, 16.0)}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"lead_gapp": 5}, "Did you mean class_rules.lead_gap"),
        ({"lead_gap": -1}, "class_rules.lead_gap: expected float >= 0"),
        ({"vru_speed": float("nan")}, "class_rules.vru_speed"),
        ({"dense_seconds": 1201}, "class_rules.dense_seconds: expected float <= 1200"),
        ({"lane_change_min_spacing": 5}, "is above lane_change_max_spacing"),
    ],
)
def test_an_impossible_threshold_is_refused(setting, cause):
    with pytest.raises(SettingsError, match=cause):
        checked(setting, ClassRules, "class_rules")


def test_the_docs_give_every_threshold_with_its_default():
    listed = re.findall(r"`(\w+)` \(([\d.]+)", PAGE)
    assert {name: float(default) for name, default in listed} == msgspec.structs.asdict(ClassRules())


def test_real_scenes_get_their_model_labels_and_few_more_from_json_and_bin_alike(data, tmp_path):
    with (data / "scenarios/classes.csv").open() as file:
        rows = list(csv.DictReader(file))
    given, agreed, extra, total = Counter(), Counter(), Counter(), Counter()
    for row in rows:
        scene = Scene.load(data / "scenarios" / row["file"])
        scene.save(tmp_path / "map.bin")
        ours = classify(scene, into=RELEASED)
        labels = {row["class"], *row["also_shows"].split(";")} & set(RELEASED)
        assert classify(Scene.load(tmp_path / "map.bin"), into=RELEASED) == ours
        assert labels or not ours, row["file"]
        given.update((name, row["confidence"]) for name in labels)
        agreed.update((name, row["confidence"]) for name in labels & ours.keys())
        extra.update(ours.keys() - labels)
        total.update(ours.keys())
    assert extra == {LEAD_VEHICLE: 5, LANE_CHANGE: 2, DENSE_TRAFFIC: 1, OBSTACLES: 2}
    for name in RELEASED:
        assert agreed[name, "clear"] >= 0.85 * given[name, "clear"] > 0
        clear, borderline = (f"{agreed[name, how]} of {given[name, how]}" for how in ("clear", "borderline"))
        assert f"| `{name}` | {clear} | {borderline} | {extra[name]} | {total[name]} |" in PAGE
