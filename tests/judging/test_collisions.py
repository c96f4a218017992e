"""Cars are 4 m by 2 m, and the ego drives along +x from the origin."""

import numpy as np
import pytest

from builders import TIME, mover, scene_of, straight_road
from judging.hand_driven import expect, judge, judged, path, rollouts_of
from roadtest.driving.playback import playback_of
from roadtest.engine.rules import Rules
from roadtest.judging.judge import time_to_collision
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN

pytestmark = pytest.mark.usefixtures("backend")

EGO = mover(speed=10)
TWO_LANES = straight_road((0.0, 3.7))


def test_an_empty_road_has_no_collision_and_nulls_for_its_details():
    row = judge(scene_of([EGO]))
    expect(row, collided=False, at_fault_collision=False, not_at_fault_collision=False, collided_shrunk=False)
    expect(row, collision_step=None, collided_with=None, collision_type=None, collision_severity=None)
    expect(row, min_ttc=None, ttc_ok=True, low_ttc_share=0, success=True, driving_score=1, human_fails=False)


def test_driving_into_a_stopped_car_is_at_fault():
    row = judge(scene_of([EGO, mover(x=200), mover(x=24.5)]))  # bumpers meet at x = 20.5
    expect(row, collided=True, collision_step=21, collided_with=2, collision_type="stopped_other")
    expect(row, at_fault_collision=True, at_fault_step=21, not_at_fault_collision=False, collision_severity=5)
    expect(row, vru_collision=False, min_ttc=0, goal_reached=True, success=False, driving_score=0)
    expect(row, artefact_overlap=False, human_at_fault_collision=True, score_version=3)


def test_running_into_a_slower_car_is_at_fault():
    row = judge(scene_of([EGO, mover(x=14.2, speed=6)]))  # 10.2 m closed at 4 m/s
    expect(row, collision_step=26, collision_type="front", at_fault_collision=True, collision_severity=2)


@pytest.mark.parametrize("speed", [10, 40])
def test_running_over_a_pedestrian_is_at_fault_wherever_the_frames_fall(speed):
    for tenths in range(0, 40, 3):
        x, y = 3 * speed + tenths / 10, -3
        walker = mover(x, y, speed=1, heading=np.pi / 2, kind=PEDESTRIAN, length=0.5, width=0.5)
        row = judge(scene_of([mover(speed=speed), walker], straight_road(end=500)))
        expect(row, collision_type="front", at_fault_collision=True, success=False)


def test_a_pedestrian_who_walks_into_the_side_is_not_run_over():
    walker = mover(29.5, -4.2, speed=1, heading=np.pi / 2, kind=PEDESTRIAN, length=0.5, width=0.5)
    expect(judge(scene_of([EGO, walker])), collision_type="side", at_fault_collision=False)


def test_being_hit_from_behind_is_not_at_fault():
    row = judge(scene_of([EGO, mover(x=-14.2, speed=14)]))
    expect(row, collided=True, collision_type="rear", at_fault_collision=False, not_at_fault_collision=True)
    expect(row, at_fault_step=None, success=True, driving_score=1)


def test_a_standing_ego_is_not_at_fault_even_when_hit_head_on():
    scene = scene_of([EGO, mover(x=20, speed=5, heading=np.pi)])
    expect(judge(scene, mover()), collision_type="stopped_ego", at_fault_collision=False)
    expect(judge(scene, mover(speed=0.1)), collision_type="front", at_fault_collision=True)
    expect(judge(scene, mover(speed=0.1), stopped_speed=0.2), collision_type="stopped_ego")


def test_reversing_into_a_stopped_car_is_at_fault():
    row = judge(scene_of([EGO, mover(x=-10)]), mover(speed=-2))
    expect(row, collision_type="stopped_other", at_fault_collision=True, human_collided=False)


@pytest.mark.parametrize(("y", "at_fault"), [(0.0, False), (1.0, False), (1.1, True)])
def test_a_side_contact_is_at_fault_only_when_straddling(y, at_fault):
    drifter = path(10 * TIME - 1, 3.7 - 0.5 * TIME, heading=0)
    row = judge(scene_of([EGO, drifter], TWO_LANES), mover(y=y, speed=10))  # its side is at y + 1
    expect(row, collision_type="side", at_fault_collision=at_fault, not_at_fault_collision=not at_fault)


def test_the_width_of_a_lane_and_the_angle_of_the_rear_are_settings():
    scene, ego = (
        scene_of([EGO, path(10 * TIME - 1, 3.7 - 0.5 * TIME, heading=0)], TWO_LANES),
        mover(y=1.1, speed=10),
    )
    expect(judge(scene, ego, lane_half_width=2.2), collision_type="side", at_fault_collision=False)
    # From the rear axle, 1.6 m behind the centre, the other is 0.6 m ahead and 2 m aside: 73 degrees.
    expect(judge(scene, ego, behind_degrees=70), collision_type="rear", at_fault_collision=False)
    expect(judge(scene, ego, behind_degrees=76), collision_type="side", at_fault_collision=True)


@pytest.mark.parametrize("kind", [PEDESTRIAN, CYCLIST])
def test_a_vru_contact_is_counted_whoever_is_at_fault(kind):
    walker = mover(y=-6, speed=1, heading=np.pi / 2, kind=kind, length=0.5, width=0.5)
    row = judge(scene_of([EGO, walker]), mover())
    expect(row, vru_collision=True, at_fault_collision=False, human_vru_collision=False)


@pytest.mark.parametrize(
    ("other", "step"),
    [(mover(x=3), 0), (mover(x=31, valid=slice(30, None)), 30), (mover(x=31, valid=np.r_[:10, 30:91]), 30)],
)
def test_an_overlap_in_the_frame_where_an_object_appears_is_an_artefact(other, step):
    row = judge(scene_of([EGO, other]))
    expect(row, collided=True, artefact_overlap=True, collision_step=step, collision_type="artefact")
    expect(row, at_fault_collision=False, not_at_fault_collision=False, collision_severity=None, success=True)


def test_an_object_is_not_there_while_its_log_is_invalid():
    expect(judge(scene_of([EGO, mover(x=50, valid=slice(40))])), collided=False)


def test_each_object_is_judged_at_its_own_first_contact():
    row = judge(scene_of([EGO, mover(x=64.5), mover(x=-6.1, speed=14)]))
    expect(row, collision_step=6, collided_with=2, collision_type="rear", not_at_fault_collision=True)
    expect(row, at_fault_collision=True, at_fault_step=61, collision_severity=5)


@pytest.mark.parametrize(
    ("y", "true", "shrunk"), [(2.1, False, False), (1.9, True, False), (1.3, True, True)]
)
def test_shrunk_boxes_hide_a_graze(y, true, shrunk):
    expect(judge(scene_of([EGO, mover(x=30, y=y)])), collided=true, collided_shrunk=shrunk)


@pytest.mark.parametrize(("y", "collided"), [(3.1, True), (3.15, False)])
def test_boxes_are_oriented(y, collided):
    expect(judge(scene_of([EGO, mover(x=30, y=y, heading=np.pi / 4)])), collided=collided)  # 1 + 3 / √2


@pytest.mark.parametrize("size", [0.0, -3.0])
def test_an_object_without_a_size_is_a_speck(size):
    expect(judge(scene_of([EGO, mover(x=30, y=0.9, length=size, width=size)])), collided=True)
    expect(judge(scene_of([EGO, mover(x=30, y=1.2, length=size, width=size)])), collided=False)


@pytest.mark.parametrize(("height", "collided"), [(1.0, True), (6.0, False)])
def test_traffic_on_a_bridge_is_not_hit(height, collided):
    other = mover(x=30)
    other["z"] = height
    expect(judge(scene_of([EGO, other])), collided=collided)


def test_time_to_collision_is_the_gap_over_the_closing_speed_in_whole_frames():
    scene = scene_of([EGO, mover(x=53.5, speed=5)])  # at the goal, in frame 89, 5 m remain
    expect(judge(scene), min_ttc=1.0, ttc_ok=True, low_ttc_share=0, driving_score=1)
    expect(judge(scene, ttc_bound=1.25), min_ttc=1.0, ttc_ok=False, low_ttc_share=3 / 90)
    expect(judge(scene, ttc_horizon=1.0), min_ttc=None)

    rollouts = rollouts_of(scene, {0: EGO})
    series = time_to_collision(
        playback_of(rollouts, rollouts.tracks, "hand", Rules()).ego_rollouts(), Thresholds()
    )
    np.testing.assert_allclose(series, np.r_[np.full(70, np.nan), 2.9 - TIME[:20]])


def test_time_to_collision_looks_sideways_only_when_straddling():
    def closing_in(y):  # 0.7 m aside, at 0.5 m/s, and gone after the first frame
        return scene_of([EGO, path(10 * TIME, y + 2.7 - 0.5 * TIME, heading=0, valid=slice(1))], TWO_LANES)

    expect(judge(closing_in(0)), min_ttc=None)
    expect(judge(closing_in(0), ahead_degrees=65), min_ttc=1.4)  # its bearing is 59 degrees
    expect(judge(closing_in(1.5), mover(y=1.5, speed=10)), min_ttc=1.4)


def test_a_standing_ego_has_no_time_to_collision():
    expect(judge(scene_of([EGO, mover(x=52, speed=5, heading=np.pi)]), mover()), min_ttc=None)


def test_agents_meet_where_they_drove_and_only_in_their_own_episode():
    scene = scene_of([EGO, mover(x=24.5, speed=10)])
    logged, stalled = dict(enumerate(scene.objects)), {0: EGO, 1: mover(x=24.5)}
    rows = judged(rollouts_of(scene, stalled, logged))
    assert [row["collision_type"] for row in rows] == ["stopped_other", "stopped_ego", None, None]
    assert [row["collided_with"] for row in rows] == [1, 0, None, None]
    assert not any(row["human_collided"] for row in rows)


def test_traffic_that_left_its_log_is_where_its_track_says():
    scene = scene_of([EGO, mover(x=-20, speed=10)])
    expect(judge(scene, mover()), collided=True)
    braked = rollouts_of(
        scene, {0: mover(), 1: path(-20 + np.minimum(10 * TIME, 12), heading=0)}, unscored=[1]
    )
    (row,) = judged(braked)
    expect(row, collided=False)


def test_an_agent_that_reached_its_goal_has_left_the_road():
    scene = scene_of([EGO, path(np.minimum(30 + 10 * TIME, 50), heading=0)])
    expect(judge(scene), collided=True, human_collided=True, human_fails=True)
    rows = judged(rollouts_of(scene, dict(enumerate(scene.objects))))
    expect(rows[0], collided=False, human_collided=False)
