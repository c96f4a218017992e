"""The default road has one lane along +x, with edges at y = ±2.1. Cars are 4 m by 2 m."""

import numpy as np
import pytest

from builders import TIME, line, mover, scene_of, straight_road
from judging.hand_driven import expect, judge, path
from roadtest.kernels.maps import EDGE, LANE, PEDESTRIAN

pytestmark = pytest.mark.usefixtures("backend")

EGO = mover(speed=10)
DRIFTING = path(10 * TIME, 0.3 * TIME, heading=0)  # its side is 0.3 m over the edge at y = 1.4, in frame 46.7
LANE_LINE, RIGHT_EDGE, LEFT_EDGE = straight_road()
TWO_WAY = [LANE_LINE, (LANE, line((301, 3.7), (-50, 3.7))), *straight_road((0.0, 3.7))[2:]]


def backwards(road):
    return road[0], road[1][::-1]


def lifted(roads, height):
    return [(kind, np.column_stack([points, np.full(len(points), height)])) for kind, points in roads]


@pytest.mark.parametrize("side", [1, -1])
def test_a_corner_may_overhang_by_the_tolerance(side):
    scene = scene_of([EGO])
    expect(judge(scene, mover(y=1.35 * side, speed=10)), offroad=False, offroad_step=None, success=True)
    expect(judge(scene, mover(y=1.45 * side, speed=10)), offroad=True, success=False, driving_score=0)
    expect(judge(scene, mover(y=1.35 * side, speed=10), offroad_tolerance=0.2), offroad=True)


def test_offroad_names_its_first_frame():
    expect(judge(scene_of([EGO]), DRIFTING), offroad_step=47, offroad_method="side", human_offroad=False)


def test_distance_is_to_segments_however_long():
    ends_only = [(kind, points[[0, -1]]) for kind, points in straight_road()]
    expect(judge(scene_of([EGO], ends_only), DRIFTING), offroad_step=47, offroad_method="side")


def test_leaving_between_two_frames_is_still_offroad():
    expect(judge(scene_of([EGO]), path(10 * TIME, 40.0 * (TIME > 2.95), heading=0)), offroad_step=30)


@pytest.mark.parametrize(
    "roads",
    [
        [LANE_LINE, backwards(RIGHT_EDGE), backwards(LEFT_EDGE)],
        [LANE_LINE, RIGHT_EDGE, backwards(LEFT_EDGE)],
        [RIGHT_EDGE, LEFT_EDGE],
    ],
    ids=["both reversed", "one reversed", "no lanes to tell by"],
)
def test_unreliable_edges_fall_back_to_crossing(roads):
    scene = scene_of([EGO], roads)
    expect(judge(scene, mover(y=1.0, speed=10)), offroad=False, offroad_method="crossing")
    expect(judge(scene, DRIFTING), offroad_step=47, offroad_method="crossing")


def test_an_agent_logged_outside_the_edges_is_judged_by_crossing():
    scene = scene_of([mover(y=10, speed=10)])
    expect(judge(scene), offroad=False, offroad_method="crossing")
    expect(judge(scene, path(10 * TIME, 10 - TIME)), offroad=True)


def test_the_road_goes_round_the_sharp_nose_of_an_island():
    island = (EDGE, [(120, -0.5), (60, 0), (120, 0.5), (120, -0.5)])
    scene = scene_of([mover(y=3.7, speed=10)], [*straight_road((-3.7, 3.7)), island])
    for y in (0.8, -0.8):  # stops short of the nose, between the lanes
        expect(judge(scene, mover(y=y, speed=6)), offroad=False, offroad_method="side")


@pytest.mark.parametrize(("height", "offroad"), [(0.0, True), (6.0, False), (-6.0, False)])
def test_the_edges_of_an_overpass_do_not_count(height, offroad):
    across = [(kind, points[:, ::-1] * (-1, 1) + (40, 0)) for kind, points in straight_road()]
    expect(judge(scene_of([EGO], straight_road() + lifted(across, height))), offroad=offroad)


def test_the_road_is_followed_uphill_by_an_ego_that_keeps_its_first_height():
    hill = [(kind, np.column_stack([points, 0.15 * points[:, 0]])) for kind, points in TWO_WAY]
    human, parked = mover(speed=10), mover(x=80, y=3.7)
    human["z"], parked["z"] = 0.15 * human["x"] + 0.75, 12.75
    late = path(10 * TIME, np.where(TIME > 6, 3.7, 0), heading=0)
    expect(judge(scene_of([human, parked], hill), late), wrong_way=True, collided=True, offroad=False)


def test_a_map_without_heights_serves_objects_that_have_them():
    human = mover(speed=10)
    human["z"] = 120
    expect(judge(scene_of([human]), DRIFTING), offroad_step=47, offroad_method="side")


def test_road_metrics_are_null_without_roads_and_for_pedestrians():
    for scene in (scene_of([EGO], []), scene_of([mover(speed=1, y=2, kind=PEDESTRIAN)])):
        row = judge(scene)
        expect(row, offroad=None, offroad_method=None, wrong_way=None, wrong_way_distance=None)
        expect(row, success=True, driving_score=1)


@pytest.mark.parametrize(("speed", "multiplier"), [(1.9, 1), (2.1, 0.5), (5.9, 0.5), (6.1, 0)])
def test_wrong_way_is_the_distance_against_a_lane_in_one_second(speed, multiplier):
    row = judge(scene_of([EGO], TWO_WAY), mover(y=3.7, speed=speed))
    expect(row, wrong_way_distance=speed, driving_direction=multiplier, wrong_way=multiplier < 1)
    expect(row, human_wrong_way=False, human_wrong_way_distance=0)


def test_the_wrong_way_distances_are_settings():
    scene, ego = scene_of([EGO], TWO_WAY), mover(y=3.7, speed=4)
    expect(judge(scene, ego, wrong_way_minor=5), wrong_way=False, driving_direction=1)
    expect(judge(scene, ego, wrong_way_major=3), wrong_way=True, driving_direction=0)


def test_a_short_stay_in_the_oncoming_lane_counts_only_its_own_distance():
    ego = path(10 * TIME, np.where((TIME > 1.95) & (TIME < 2.35), 3.7, 0), heading=0)
    expect(judge(scene_of([EGO], TWO_WAY), ego), wrong_way_distance=3 + np.hypot(1, 3.7))


def test_straddling_and_shared_lanes_are_not_the_wrong_way():
    expect(judge(scene_of([EGO], TWO_WAY), mover(y=1.85, speed=10)), wrong_way_distance=0)
    expect(judge(scene_of([EGO], [*straight_road(), backwards(LANE_LINE)])), wrong_way_distance=0)


def test_the_straight_line_is_blocked_by_a_parked_car_or_a_bend():
    expect(judge(scene_of([EGO])), straight_line_free=True, success_line_free=True, success_line_blocked=None)
    expect(judge(scene_of([EGO]), mover()), straight_line_free=True, success_line_free=False)

    swerve = path(10 * TIME, 3.7 * np.sin(np.pi * TIME / 9) ** 2)
    row = judge(scene_of([swerve, mover(x=45)], straight_road((0.0, 3.7))))
    expect(row, straight_line_free=False, success_line_free=None, success_line_blocked=True)

    turn = np.linspace(-0.2, 2, 45)
    lane, outer, inner = (np.column_stack([r * np.sin(turn), 50 - r * np.cos(turn)]) for r in (50, 53, 47))
    bend = [(LANE, lane), (EDGE, outer), (EDGE, inner[::-1])]
    row = judge(scene_of([path(50 * np.sin(TIME / 6), 50 - 50 * np.cos(TIME / 6))], bend))
    expect(row, straight_line_free=False, offroad=False, success_line_blocked=True)
