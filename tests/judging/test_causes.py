"""Each cause of failure, on a scene built for it."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from builders import TIME, mover, scene_of, straight_road
from judging.hand_driven import expect, judge, judged, path, rollouts_of, rows_from
from roadtest.judging.causes import CAUSES
from roadtest.judging.judge import judge_natively
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.maps import CYCLIST, EDGE, LANE, PEDESTRIAN
from roadtest.kernels.tracks import COLLISION, OFFROAD

WIDE = straight_road(lanes=(-4.0, 0.0, 4.0, 8.0, 12.0))
HUMAN = mover(speed=10)
RADIUS = 30.0


def on_wide_road(*others, human=HUMAN):
    return scene_of([human, *others], WIDE)


def bend(radius, side=1):
    """Points of a quarter turn about (0, RADIUS), to the left or the right."""
    angle = TIME / TIME[-1] * math.pi / 2
    return radius * np.sin(angle), side * (RADIUS - radius * np.cos(angle))


def in_a_bend(side):
    lane, inner, outer = (np.column_stack(bend(RADIUS + offset, side)) for offset in (0, -2.5, 2.5))
    edges = (outer, inner[::-1]) if side > 0 else (inner, outer[::-1])
    return scene_of([path(*bend(RADIUS, side))], [(LANE, lane), *((EDGE, edge) for edge in edges)])


STOPS = path(np.minimum(10 * TIME, 20), heading=0.0)
CASES = [
    ("hit_pedestrian_or_cyclist", on_wide_road(mover(40, -4, 1, math.pi / 2, PEDESTRIAN, 1, 1)), HUMAN),
    ("hit_pedestrian_or_cyclist", on_wide_road(mover(20, 0, 4, 0, CYCLIST, 2, 1)), HUMAN),
    ("reversed_into_car", on_wide_road(mover(-10)), mover(speed=-2)),
    ("ran_into_leader", on_wide_road(mover(15, speed=10)), mover(speed=20)),
    # A car that waits at a light for the whole log is not parked.
    ("ran_into_leader", on_wide_road(mover(27, 1), human=STOPS), mover(speed=10, y=2.5)),
    ("hit_parked_car", on_wide_road(mover(40, -4)), mover(speed=10, heading=-0.1)),
    ("sideswiped", on_wide_road(mover(0, 4, 10)), mover(speed=10, heading=0.05)),
    # It clips the back corner of a car in the next lane.
    ("sideswiped", on_wide_road(mover(20, 4, 5)), mover(speed=15, y=2.2)),
    ("hit_crossing_traffic", on_wide_road(mover(40, -40, 10, math.pi / 2)), HUMAN),
    ("hit_oncoming_traffic", on_wide_road(mover(80, 4, 10, math.pi)), mover(speed=10, heading=0.1)),
    *(("cut_corner", in_a_bend(side), mover(speed=5, heading=side * math.pi / 4)) for side in (1, -1)),
    *(("ran_wide", in_a_bend(side), mover(speed=5)) for side in (1, -1)),
    ("veered_off_road", on_wide_road(), mover(speed=10, heading=-0.2)),
    ("reversed_off_road", on_wide_road(), mover(speed=-3, heading=0.5)),
    ("passed_goal", on_wide_road(), mover(y=4, speed=12)),
    # The goal lies beyond the end of the log.
    ("too_slow", on_wide_road(human=mover(speed=5, goal=(90, 0))), mover(speed=7)),
    ("passed_goal", on_wide_road(), mover(speed=20, heading=-0.035)),  # and then off the road
    ("left_route", on_wide_road(), mover(speed=7, heading=0.18)),
    ("left_route", scene_of([HUMAN], straight_road(half_width=20)), mover(speed=10, heading=0.5)),
    ("went_backwards", on_wide_road(), mover(speed=-2)),
    ("stalled", on_wide_road(), STOPS),
    ("too_slow", on_wide_road(), mover(speed=5)),
]


@pytest.mark.parametrize(("cause", "scene", "ego"), CASES, ids=[case[0] for case in CASES])
def test_each_cause(cause, scene, ego):
    expect(judge(scene, ego), success=False, failure_cause=cause)


def test_every_cause_has_a_case():
    elsewhere = {"was_hit", "other_collision", "cut_short"}  # below, and with trajectories from elsewhere
    assert {case[0] for case in CASES} | elsewhere == set(CAUSES)


def test_a_success_has_no_cause_though_it_was_hit():
    row = judge(on_wide_road(mover(-20, speed=15)))
    expect(row, success=True, collided=True, failure_cause=None, impact_speed=None)


def test_the_first_incident_is_the_cause():
    row = judge(on_wide_road(mover(60, -12)), mover(speed=10, heading=-0.2))
    expect(row, at_fault_collision=True, failure_cause="veered_off_road", impact_speed=10)


def test_a_collision_that_is_not_its_fault_is_passed_over():
    scene = on_wide_road(mover(-10, speed=20), mover(60, -6, 1, math.pi / 2, PEDESTRIAN, 1, 1))
    expect(judge(scene), collided_with=1, failure_cause="hit_pedestrian_or_cyclist")


def test_the_other_is_where_it_drove_and_not_where_it_was_logged():
    scene = on_wide_road(mover(80, 8))
    rollouts = rollouts_of(scene, {0: HUMAN, 1: mover(80, 0, 10, math.pi)}, unscored=[1])
    expect(judged(rollouts)[0], failure_cause="hit_oncoming_traffic", impact_speed=20)


@pytest.mark.parametrize(
    ("other", "contact", "cause"),
    [
        (mover(13, speed=5), COLLISION, "ran_into_leader"),
        (mover(-13, speed=15), COLLISION, "was_hit"),
        (mover(20, speed=20), COLLISION, "other_collision"),  # frozen at its start, far from its log
        (mover(0, 8), OFFROAD, "veered_off_road"),
    ],
)
def test_under_pufferdrives_protocols_its_flags_are_the_incidents(other, contact, cause):
    rollouts = rollouts_of(on_wide_road(other), {0: HUMAN})
    rollouts.steps["contact"][20] = contact
    flags = {"pd_collision_rate": [contact == COLLISION], "pd_offroad_rate": [contact == OFFROAD]}
    columns = judge_natively(replace(rollouts, native=flags | {"collided_with": [1]}), Thresholds())
    expect(rows_from(columns)[0], success=False, failure_cause=cause)


def test_the_docs_define_each_cause_as_the_table_does():
    page = (Path(__file__).parents[2] / "docs/explain.md").read_text()
    defined = dict(re.findall(r"^\| `(\w+)` \| (.*) \|$", page, re.MULTILINE))
    assert defined == {name: cause.definition for name, cause in CAUSES.items()}
