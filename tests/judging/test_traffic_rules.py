"""Red lights and speed limits. The stop line is at x = 30.5, which a car at 10 m/s passes in frame 31."""

from dataclasses import replace

import numpy as np
import pytest

from builders import TIME, line, mover, scene_of, signalled, straight_road
from judging.hand_driven import expect, judge, path
from roadtest.kernels.maps import CYCLIST, LANE
from roadtest.scenes.signals import Light

STOP = 30.5
RED, GREEN = np.full(91, Light.STOP), np.full(91, Light.GO)
THROUGH = line((STOP, 0), (STOP + 30, 0))
FAST, SLOW = mover(speed=10), mover(speed=5)


def bend(distance, side):
    """Straight to the stop line, a quarter circle of 10 m, then straight on. `side` is 1 for left."""
    angle = np.clip((distance - STOP) / 10, 0, np.pi / 2)
    onwards = np.maximum(distance - STOP - 5 * np.pi, 0)
    return np.minimum(distance, STOP) + 10 * np.sin(angle), side * (10 - 10 * np.cos(angle) + onwards)


def turning_lane(side):
    return np.transpose(bend(STOP + np.arange(0, 17, 0.5), side))


def red_between(start, end, red=Light.STOP):
    return np.where((np.arange(91) >= start) & (np.arange(91) < end), red, Light.GO)


def junction(*lanes, human=SLOW):
    """Each of `lanes` is a line and its lights. The slow human passes the stop line in frame 61."""
    return signalled(scene_of([human], straight_road()), *lanes)


@pytest.mark.parametrize(
    ("lights", "step"),
    [
        (red_between(0, 50), 31),
        (red_between(0, 50, Light.ARROW_STOP), 31),
        (red_between(26, 32), 31),
        (red_between(27, 50), None),  # it had only just changed
        (red_between(0, 31), None),
        *((red_between(0, 50, light), None) for light in (Light.UNKNOWN, Light.CAUTION, Light.FLASHING_STOP)),
    ],
)
def test_a_light_forbids_once_it_has_been_red_for_half_a_second(lights, step):
    row = judge(junction((THROUGH, lights)), FAST)
    expect(row, red_light=step is not None, red_light_step=step, human_red_light=False)


def test_neither_rule_touches_success_or_the_score():
    scene = junction((THROUGH, red_between(0, 50)))
    scene = replace(scene, speed_limits=np.full(len(scene.roads), 5, np.float32))
    row, lawless = judge(scene, FAST), judge(scene_of([SLOW], straight_road()), FAST)
    expect(row, red_light=True, speeding=1, success=True, driving_score=lawless["driving_score"])
    expect(
        lawless, red_light=None, red_light_step=None, speeding=None, human_red_light=None, human_speeding=None
    )


def test_a_driver_is_excused_where_the_human_crosses_on_red():
    row = judge(junction((THROUGH, RED)), FAST)
    expect(row, red_light=False, red_light_step=None, human_red_light=True, human_red_light_step=61)


@pytest.mark.parametrize(
    ("lane", "ego"),
    [
        (THROUGH + np.array([0, 2.1]), FAST),
        (line((STOP, 0), (0, 0)), FAST),
        (line((STOP, 0), (STOP + 10, 11)), FAST),
        (THROUGH, path(np.minimum(10 * TIME, STOP + 1.9), heading=0)),
        (np.column_stack([THROUGH, np.full(len(THROUGH), -6)]), FAST),
    ],
    ids=["the next lane's", "oncoming", "across", "stops just past it", "under a bridge"],
)
def test_what_is_no_crossing(lane, ego):
    expect(judge(junction((lane, red_between(0, 50))), ego), red_light=False)


@pytest.mark.parametrize(
    ("side", "red", "flagged"), [(-1, Light.STOP, False), (-1, Light.ARROW_STOP, True), (1, Light.STOP, True)]
)
def test_only_a_right_turn_on_a_round_red_is_allowed(side, red, flagged):
    scene = junction((turning_lane(side), red_between(0, 50, red)))
    expect(judge(scene, path(*bend(10 * TIME, side))), red_light=flagged)


@pytest.mark.parametrize(
    ("side", "reach", "through", "flagged"),
    [(1, 99, GREEN, True), (0, 99, GREEN, False), (1, 9, GREEN, False), (1, 9, red_between(0, 50), True)],
)
def test_where_lanes_fork_the_one_that_is_taken_decides(side, reach, through, flagged):
    scene = junction((turning_lane(1), red_between(0, 50, Light.ARROW_STOP)), (THROUGH, through))
    distance = np.minimum(10 * TIME, STOP + reach)
    expect(judge(scene, path(*bend(distance, 1)) if side else FAST), red_light=flagged)


def test_lights_that_tell_nothing_give_null():
    for_bikes = junction((THROUGH, RED))
    for_bikes.signals["bike"] = 1
    cyclist = junction((THROUGH, RED), human=mover(speed=5, kind=CYCLIST))
    for scene in (for_bikes, cyclist, junction((THROUGH, np.zeros(91)))):
        expect(judge(scene), red_light=None, human_red_light=None)


@pytest.mark.parametrize(
    ("lanes", "over", "share"),
    [
        ([(0, 1, 9)], 1, 1),
        ([(0, 1, 9), (1.9, 1, 11)], 0, 1),  # the highest counts
        ([(0, 1, 9), (2.1, 1, 11), (0, -1, 11)], 1, 1),  # but not a neighbour's, or an oncoming lane's
        ([(0, 1, 0), (5, 1, 3)], 0, 1),
        ([(0, 0.14, 6)], 4, 45 / 90),  # the lane ends at x = 42
    ],
)
def test_speeding_is_one_less_nuplans_compliance(backend, lanes, over, share):
    roads = [(LANE, line((-50 * np.sign(way), y), (300 * way, y))) for y, way, _ in lanes]
    limits = np.array([limit for *_, limit in lanes], np.float32)
    row = judge(replace(scene_of([mover(speed=10, goal=(90.5, 0))], roads), speed_limits=limits))
    expect(row, speeding=over * share / 2.23, peak_overspeed=over, human_speeding=over * share / 2.23)
