"""The rules for turns, junctions, signs, lights, cut-ins and speeds, on both sides of their thresholds."""

import dataclasses
from collections import Counter

import numpy as np
import pytest

from builders import TIME, line, map_of, mover, objects_of, scene_of, straight_road
from roadtest.classes.ego_log import Evidence
from roadtest.classes.table import CLASSES, OTHER, classify
from roadtest.classes.thresholds import ClassRules
from roadtest.kernels.maps import LANE, STOP_SIGN
from roadtest.scenes.formats import pufferdrive_map
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import SIGNAL, Light

RELEASED, NEWER = list(CLASSES)[:5], list(CLASSES)[5:]
LEFT, RIGHT, STRAIGHT, UNPROTECTED = (
    "left_turn",
    "right_turn",
    "straight_through_junction",
    "unprotected_turn",
)
OWN_LANE = LANE, line((-50, 0), (300, 0))
ONCOMING_LANE = LANE, line((300, 3.5), (-50, 3.5))


def curve(degrees, radius=10, start=(20, 0), heading=0):
    """60 m straight to `start`, an arc to the left, and 60 m straight on."""
    arc = np.radians(abs(degrees)) * radius
    distance = np.arange(-60, arc + 60, 0.5)
    angle = np.radians(heading) + np.sign(degrees) * np.clip(distance, 0, arc) / radius
    points = np.cumsum(0.5 * np.exp(1j * angle))
    points += complex(*start) - points[120]
    return np.column_stack([points.real, points.imag])


def along(points, speed=5, first=40):
    """A vehicle that starts `first` metres along a line."""
    known = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    speeds = np.broadcast_to(speed, TIME.shape)
    distance = first + np.append(0, (speeds[1:] * 0.1).cumsum())
    behind, place, ahead = (np.interp(distance + k, known, points @ [1, 1j]) for k in (-0.5, 0, 0.5))
    body, heading = mover(), np.angle(ahead - behind)
    body["x"], body["y"], body["heading"] = place.real, place.imag, heading
    body["vx"], body["vy"] = speeds * np.cos(heading), speeds * np.sin(heading)
    return body


def paced(*speeds):
    """A car in its lane with these speeds at even times."""
    return along(OWN_LANE[1], np.interp(TIME, np.linspace(0, 9, len(speeds)), speeds), first=50)


def turning(degrees, *others, radius=10, speed=5):
    """The car leaves a road that goes on. It is 3.5 m to the left of it at 5.7 s."""
    way = curve(degrees, radius)
    return scene_of([along(way, speed), *others], [OWN_LANE, ONCOMING_LANE, (LANE, way)])


def bend(degrees, radius):
    lanes = [curve(degrees, radius), curve(degrees, radius + 3.5, start=(20, -3.5))[::-1]]
    return scene_of([along(lanes[0])], [(LANE, lane) for lane in lanes])


def oncoming(passes):
    """It is where a left turn crosses its lane at this time."""
    return mover(27.6 + 8 * passes, 3.5, speed=8, heading=np.pi)


def crossed(x=40, height=0, degrees=90):
    reach = 30 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    lane = line(-reach, reach) + np.array([x, 0])
    return scene_of([mover(speed=8)], [OWN_LANE, (LANE, np.column_stack([lane, np.full(len(lane), height)]))])


def signed(car, *sign):
    side_street = LANE, line((30, 40), (30, 6))
    return scene_of([car], [OWN_LANE, ONCOMING_LANE, side_street, (STOP_SIGN, [sign])])


def lit(scene, x, y=0, heading=0, turn=0, light=Light.GO, bike=0):
    signals = np.array([(x, y, heading, turn, 0, bike)], SIGNAL)
    return dataclasses.replace(scene, signals=signals, lights=np.full((1, len(TIME)), light, np.uint8))


def sliding(x, offsets, speed=10):
    """A vehicle that is at these offsets at 0, 2, 4, 6 and 8 s."""
    body = mover(x, speed=speed)
    body["y"] = np.interp(TIME, [0, 2, 4, 6, 8], offsets)
    body["heading"] = np.arctan2(np.gradient(body["y"], TIME), speed)
    return body


def two_lanes(car, other):
    return scene_of([car, other], straight_road((0, 3.5)))


def side_by_side_in_a_bend():
    lanes = [curve(90, 40), curve(90, 43.5, start=(20, -3.5))]
    return scene_of([along(lanes[0], 10), along(lanes[1], 10, first=55)], [(LANE, lane) for lane in lanes])


def reversing_round_a_corner():
    """Slowly, or the repair of logs would take its heading for a flipped one."""
    way = curve(90, radius=5)
    scene = scene_of([along(way, speed=1.5, first=57)], [OWN_LANE, (LANE, way)])
    scene.objects["heading"] += np.pi
    return scene


CRUISE, INTO_LANE, HALTING = scene_of([mover(speed=8)]), [3.5, 3.5, 0, 0, 0], paced(5, 5, 1, 1)
CASES = {
    "a left turn": (turning(90), [LEFT]),
    "a right turn": (turning(-90), [RIGHT]),
    "a U-turn": (turning(180, radius=5), [LEFT]),
    "a fork of 40°": (turning(40), [LEFT]),
    "a fork of 30°": (turning(30), []),
    "a long slip road": (turning(45, radius=75, speed=10), []),
    "a long curve with no map": (scene_of([along(curve(45, 75), 10)], []), []),
    "a turn that the log cuts short": (turning(90, speed=3.2), [LEFT]),
    "a turn into a driveway": (scene_of([along(curve(-90, 6))], [OWN_LANE]), [RIGHT]),
    "a turn with no map": (scene_of([along(curve(90))], []), [LEFT]),
    "a bend": (bend(90, 25), []),
    "a hairpin": (bend(170, 7), []),
    "reversing round a corner": (reversing_round_a_corner(), []),
    "across a road": (crossed(), [STRAIGHT]),
    "across a road at 50°": (crossed(degrees=50), [STRAIGHT]),
    "over a lane that merges": (crossed(degrees=35), []),
    "under a bridge": (crossed(height=6), []),
    "ending just inside a junction": (crossed(x=70), []),
    "ending before a junction": (crossed(x=80), []),
    "a left turn 2 s behind an oncoming car": (turning(90, oncoming(3.7)), [LEFT, UNPROTECTED]),
    "a left turn 2 s before one": (turning(90, oncoming(7.7)), [LEFT, UNPROTECTED]),
    "a left turn 5.5 s behind one": (turning(90, oncoming(0.5), speed=4), [LEFT]),
    "a right turn beside an oncoming car": (turning(-90, oncoming(5)), [RIGHT]),
    "a right turn into traffic": (
        turning(-90, mover(30, 20, speed=8, heading=-np.pi / 2)),
        [RIGHT, UNPROTECTED],
    ),
    "a turn behind a car that turns too": (turning(90, along(curve(90), first=50)), [LEFT]),
    "a turn before a car that goes on": (turning(90, mover(-12, speed=5)), [LEFT]),
    "a left turn on green": (
        lit(turning(90, oncoming(3.7)), 18, turn=1.5),
        [LEFT, UNPROTECTED, "traffic_light"],
    ),
    "a left turn on a green arrow": (
        lit(turning(90, oncoming(3.7)), 18, turn=1.5, light=Light.ARROW_GO),
        [LEFT, "traffic_light"],
    ),
    "a left turn on an arrow to the right": (
        lit(turning(90, oncoming(3.7)), 18, turn=-1.5, light=Light.ARROW_GO),
        [LEFT, UNPROTECTED, "traffic_light"],
    ),
    "through a light": (lit(CRUISE, 40), ["traffic_light"]),
    "through a light that was not seen": (lit(CRUISE, 40, light=Light.UNKNOWN), ["traffic_light"]),
    "ending 19 m before a light": (lit(CRUISE, 91), ["traffic_light"]),
    "ending 21 m before a light": (lit(CRUISE, 93), []),
    "beginning beyond a light": (lit(CRUISE, -6), []),
    "the oncoming lane's light": (lit(CRUISE, 40, 3, heading=np.pi), []),
    "the cross street's light": (lit(CRUISE, 40, heading=np.pi / 2), []),
    "a parallel road's light": (lit(CRUISE, 40, 8), []),
    "a bike lane's light": (lit(CRUISE, 40, -2, bike=1), []),
    "halting at a stop sign": (signed(HALTING, 28, -4), ["stop_sign"]),
    "halting far from it": (signed(HALTING, 41, -4), []),
    "passing it at 3 m/s": (signed(paced(3, 3), 20, -4), []),
    "the oncoming lane's stop sign": (signed(HALTING, 22, 6), []),
    "the side street's stop sign": (signed(HALTING, 27, 8), []),
    "a cut-in 12 m ahead": (two_lanes(mover(speed=10), sliding(16, INTO_LANE)), ["cut_in"]),
    "a cut-in from the right": (
        two_lanes(mover(0, 3.5, speed=10), sliding(16, [0, 0, 3.5, 3.5, 3.5])),
        ["cut_in"],
    ),
    "a lane change 25 m ahead": (two_lanes(mover(speed=10), sliding(29, INTO_LANE)), []),
    "a lane change behind": (two_lanes(mover(speed=10), sliding(-12, INTO_LANE)), []),
    "a cut-out": (two_lanes(mover(speed=10), sliding(16, [0, 0, 3.5, 3.5, 3.5])), []),
    "a wobble in the next lane": (two_lanes(mover(speed=10), sliding(16, [3.5, 3.5, 1.5, 3.5, 3.5])), []),
    "the car moves in behind another": (two_lanes(sliding(0, INTO_LANE), mover(12, speed=10)), []),
    "a car crosses ahead": (two_lanes(mover(speed=10), mover(50, -30, speed=8, heading=np.pi / 2)), []),
    "side by side in a bend": (side_by_side_in_a_bend(), []),
    "pulling away": (scene_of([paced(0, 0, 6)]), ["starting"]),
    "creeping off": (scene_of([paced(0, 0, 1.8)]), []),
    "coming to rest": (scene_of([paced(6, 0, 0)]), ["stopping"]),
    "slowing to a crawl": (scene_of([paced(6, 0.8, 0.8)]), []),
    "stop and go": (scene_of([paced(6, 0, 0, 6)]), ["starting", "stopping"]),
    "16 m/s": (scene_of([mover(speed=16)]), ["high_speed"]),
    "14 m/s": (scene_of([mover(speed=14)]), []),
    "16 m/s for a moment": (scene_of([paced(8, 16, 8)]), []),
    "a car that is there for one frame": (scene_of([mover(speed=16, valid=slice(1))]), []),
}


def moved(scene, angle, shift):
    def there(x, y, shift=shift):
        point = (x + 1j * y) * np.exp(1j * angle) + shift
        return point.real, point.imag

    objects, points, signals = scene.objects.copy(), scene.points.copy(), scene.signals.copy()
    objects["x"], objects["y"] = there(objects.x, objects.y)
    objects["vx"], objects["vy"] = there(objects.vx, objects.vy, 0)
    objects["heading"] = np.angle(np.exp(1j * (objects.heading + angle)))
    points[:, 0], points[:, 1] = there(points[:, 0], points[:, 1])
    signals["x"], signals["y"] = there(signals["x"], signals["y"])
    signals["heading"] += angle
    return dataclasses.replace(scene, objects=objects, points=points, signals=signals)


@pytest.mark.parametrize("case", CASES)
def test_classes_wherever_the_scene_lies_and_from_its_map(case):
    scene, expected = CASES[case]
    for angle, shift in (0, 0), (2.6, 9000 - 300j), (-1.3, 4e5 + 5e6j):
        assert list(classify(moved(scene, angle, shift), into=NEWER)) == expected
    if not len(scene.signals):
        from_map = Scene.of(pufferdrive_map.decode(map_of(scene), "auto"), "map")
        assert list(classify(from_map, into=NEWER)) == expected


@pytest.mark.parametrize(
    ("case", "setting", "name"),
    [
        ("a fork of 30°", {"turn_degrees": 25}, LEFT),
        ("a long curve with no map", {"turn_length": 60}, LEFT),
        ("a left turn 5.5 s behind one", {"unprotected_seconds": 6}, UNPROTECTED),
        ("ending 21 m before a light", {"traffic_light_distance": 22}, "traffic_light"),
        ("halting far from it", {"stop_sign_distance": 16}, "stop_sign"),
        ("passing it at 3 m/s", {"stop_sign_speed": 3.5}, "stop_sign"),
        ("a lane change 25 m ahead", {"cut_in_headway": 3}, "cut_in"),
        ("a lane change 25 m ahead", {"cut_in_gap": 30}, "cut_in"),
        ("a wobble in the next lane", {"cut_in_to": 1.7}, "cut_in"),
        ("creeping off", {"moving_speed": 1.5}, "starting"),
        ("slowing to a crawl", {"standing_speed": 1}, "stopping"),
        ("14 m/s", {"high_speed": 13}, "high_speed"),
        ("16 m/s for a moment", {"high_speed_seconds": 0.5}, "high_speed"),
    ],
)
def test_a_wider_threshold_lets_in_a_scene_that_was_out(case, setting, name):
    scene, by_default = CASES[case]
    assert name not in by_default
    assert name in classify(scene, ClassRules(**setting))


@pytest.mark.parametrize(
    ("case", "name", "evidence"),
    [
        ("a left turn", LEFT, Evidence(41, 70, None, 90)),
        ("across a road at 50°", STRAIGHT, Evidence(50, 51, None, 8)),
        ("a left turn 2 s behind an oncoming car", UNPROTECTED, Evidence(41, 70, 1, 1.1)),
        ("ending 19 m before a light", "traffic_light", Evidence(89, 90, None, 19)),
        ("halting at a stop sign", "stop_sign", Evidence(53, 90, None, 1)),
        ("a cut-in 12 m ahead", "cut_in", Evidence(25, 35, 1, 11.86)),
        ("pulling away", "starting", Evidence(48, 60, None, 6)),
        ("coming to rest", "stopping", Evidence(30, 42, None, 6)),
        ("16 m/s", "high_speed", Evidence(0, 90, None, 16)),
    ],
)
def test_evidence(case, name, evidence):
    assert classify(CASES[case][0])[name] == evidence


def test_a_turn_is_found_late_in_a_long_log():
    way = curve(90, start=(2000, 0))
    way[0] = 0, 0
    pieces = objects_of([along(way, first=45.5 * piece) for piece in range(45)])
    objects = Objects(pieces.bodies[:1], pieces.log.reshape(1, -1))
    scene = scene_of([mover()], [(LANE, line((0, 0), (2100, 0))), (LANE, way)])
    assert classify(dataclasses.replace(scene, objects=objects)) == {LEFT: Evidence(4001, 4030, None, 90)}


def test_real_scenes_that_nobody_picked_are_sorted_with_no_catch_all(data):
    scenes = [Scene.load(path) for path in sorted((data / "scenarios/more").glob("*.bin"))]
    cars = [scene.objects[scene.sdc] for scene in scenes]
    drivable = [
        scene
        for scene, car in zip(scenes, cars, strict=True)
        if np.hypot(car.goal_x - car.x[0], car.goal_y - car.y[0]) >= 2
    ]
    counts = Counter(name for scene in drivable for name in classify(scene) or [OTHER])
    assert counts[OTHER] <= 0.15 * len(drivable)
    assert max(counts[name] for name in NEWER) <= 0.4 * len(drivable)
    assert [counts[name] for name in RELEASED] == [27, 2, 0, 3, 10]
