"""Each class's own metrics. Cars are 4 m by 2 m, and the human drives along +x at 10 m/s."""

import numpy as np
import pytest

from builders import TIME, line, mover, scene_of, straight_road
from judging.hand_driven import expect, judge, path
from roadtest.classes.table import CLASSES
from roadtest.kernels.maps import LANE, PEDESTRIAN
from roadtest.scenes.demo import STREET_CLASSES

pytestmark = pytest.mark.usefixtures("backend")

EGO = mover(speed=10)
TWO_LANES = straight_road((0.0, 3.7))


def changing_lane(start, speed=10, to=3.7):
    """Takes two seconds."""
    return path(speed * TIME, to * (1 - np.cos(np.pi * np.clip((TIME - start) / 2, 0, 1))) / 2)


def test_they_are_null_on_an_empty_road_except_for_the_shares_of_steps():
    row = judge(scene_of([EGO]))
    names = [name for kind in STREET_CLASSES for name in CLASSES[kind].metrics]
    filled = {name: row[name] for name in names if row[name] is not None}
    assert filled == {"low_ttc_share": 0, "freezing_share": 0}


def test_headway_and_braking_are_to_the_nearest_leader():
    scene = scene_of([EGO, mover(x=44, speed=10), mover(x=24, speed=10)])
    expect(judge(scene), min_headway=2, peak_braking_needed=0)
    row = judge(scene, mover(speed=12))  # at its goal after 7.4 s, with 5.2 m left
    expect(row, min_headway=5.2 / 12, peak_braking_needed=2**2 / (2 * 5.2), human_min_headway=2)
    expect(judge(scene, leader_range=15), min_headway=None, peak_braking_needed=None)
    expect(judge(scene, mover(speed=0.5)), min_headway=None)
    expect(judge(scene, mover(speed=20)), peak_braking_needed=10)


@pytest.mark.parametrize(
    "other",
    [
        mover(x=24, y=2.1, speed=10),
        mover(x=-24, speed=10),
        mover(x=190, speed=10, heading=np.pi),
        mover(x=24, speed=10, kind=PEDESTRIAN),
        mover(x=100, y=1.8),
    ],
    ids=["next lane", "behind", "oncoming", "not a vehicle", "parked at the side"],
)
def test_who_is_not_a_leader(other):
    expect(judge(scene_of([EGO, other])), min_headway=None)


def test_a_car_that_stands_squarely_ahead_is_a_leader():
    expect(judge(scene_of([EGO, mover(x=103)])), min_headway=1, peak_braking_needed=5)


@pytest.mark.parametrize(
    ("ego", "completed"),
    [
        (changing_lane(3), True),
        (changing_lane(6), True),
        (changing_lane(1, speed=3), True),  # it ends before the place where the human crosses
        (mover(speed=3), False),
        (EGO, False),
        (changing_lane(3, to=2.7), False),
        (changing_lane(3, to=2.9), True),
    ],
)
def test_a_lane_change_is_complete_in_the_lane_where_the_human_ends(ego, completed):
    cut_up = [(LANE, line((x, y), (x + 20, y))) for x in range(-20, 120, 20) for y in (0, 3.7)]
    row = judge(scene_of([changing_lane(3)], cut_up), ego)
    expect(row, lane_change_completed=completed, human_lane_change_completed=True)


def test_a_lane_change_counts_if_under_way_at_the_start_but_not_if_the_human_never_settles():
    under_way = scene_of([changing_lane(-0.8)], TWO_LANES)
    expect(judge(under_way), lane_change_completed=True)
    expect(judge(under_way, mover(y=1.3, speed=10)), lane_change_completed=False)
    expect(judge(scene_of([changing_lane(7.8)], TWO_LANES)), lane_change_completed=None)


def test_the_tolerance_of_a_lane_change_is_a_setting():
    scene, short = scene_of([changing_lane(3)], TWO_LANES), changing_lane(3, to=2.7)
    expect(judge(scene, short, lane_change_tolerance=1.1), lane_change_completed=True)


def test_the_gap_at_a_lane_change_is_in_the_time_of_whoever_is_behind():
    def gap(*others):
        return judge(scene_of([changing_lane(3.05), *others], TWO_LANES))["lane_change_gap"]

    leader, old_leader = mover(x=24, y=3.7, speed=10), mover(x=9, speed=10)
    follower = mover(x=41 - 14 - 8 * 4.1, y=3.7, speed=8)  # 10 m behind at the crossing, in frame 41
    assert gap(leader, old_leader) == pytest.approx(20 / np.hypot(10, 3.7 * np.pi / 4), abs=2e-3)
    assert gap(leader, follower) == pytest.approx(10 / 8, abs=1e-3)
    assert gap(old_leader) is None
    expect(judge(scene_of([EGO, leader], TWO_LANES)), lane_change_gap=None, lane_change_completed=None)


def test_freezing_is_standing_while_the_human_flows():
    ego = mover(speed=5)
    ego["vx"][61:] = 0.2
    expect(judge(scene_of([EGO]), ego), freezing_share=30 / 90, human_freezing_share=0)
    expect(judge(scene_of([EGO]), ego, standing_speed=0.1), freezing_share=0)
    expect(judge(scene_of([mover(speed=1.5)]), mover()), freezing_share=None)
    expect(judge(scene_of([mover(speed=1.5)]), mover(), flowing_speed=1), freezing_share=1)


def test_obstacles_are_the_parked_cars_that_the_human_squeezes_past():
    parked = [mover(x=20, y=-2.8), mover(x=60, y=-2.5), mover(x=40, y=3.4)]
    scene = scene_of([EGO, *parked, mover(x=-20, y=2.2, speed=15)], [])
    expect(judge(scene), min_obstacle_clearance=0.5, obstacles_passed=1)
    expect(judge(scene, mover(speed=3)), min_obstacle_clearance=0.8, obstacles_passed=0.5)
    expect(judge(scene, mover(speed=3), obstacle_clearance=1.5), obstacles_passed=1 / 3)
    expect(judge(scene, mover(y=-0.6, speed=10)), min_obstacle_clearance=0, obstacles_passed=0.5)
    expect(judge(scene, mover()), min_obstacle_clearance=None, obstacles_passed=0)


def test_clearance_is_from_corner_to_corner():
    scene = scene_of([EGO, mover(x=7, y=6)])
    expect(judge(scene, mover()), min_obstacle_clearance=5)
    expect(judge(scene, mover(), clearance_range=4.9), min_obstacle_clearance=None)


def test_vru_clearance_and_speed():
    scene = scene_of([EGO, mover(x=50, y=3.5, kind=PEDESTRIAN, length=1, width=1)])
    expect(judge(scene), min_vru_clearance=2, max_speed_near_vru=10, min_obstacle_clearance=None)
    expect(judge(scene, mover(y=-1.5, speed=8)), min_vru_clearance=3.5, max_speed_near_vru=None)
    expect(judge(scene, mover(y=-1.5, speed=8), vru_near=4), max_speed_near_vru=8)
    expect(judge(scene, mover(x=50)), min_vru_clearance=None, max_speed_near_vru=0)
    expect(judge(scene, mover(speed=1)), min_vru_clearance=None, max_speed_near_vru=None)
