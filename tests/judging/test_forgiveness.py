"""A start across an edge is nobody's fault, and the human's offence excuses only the same one."""

import numpy as np
import pandas as pd
import pytest

from builders import TIME, line, scene_of, straight_road
from judging.hand_driven import expect, judge, path
from roadtest.judging.metrics.score import driving_score
from roadtest.kernels.maps import EDGE, LANE

X = 10 * TIME
pytestmark = pytest.mark.usefixtures("backend")


def along(*places):
    """A drive at 10 m/s through these (x, y), facing along the road, whose edge is at y = -2.1."""
    body = path(X, np.interp(X, *zip(*places, strict=True)), heading=0)
    body["vy"] = 0
    return body


def row_for(human, ego=None, roads=None):
    row = judge(scene_of([human], roads), ego)
    table = pd.DataFrame([row])
    assert driving_score(table) == [row["driving_score"]]
    assert driving_score(table, "human_") == [row["human_driving_score"]]
    return row


OVER_THE_KERB, IN_A_DRIVEWAY = along((0, -1.8), (10, 0)), along((0, -5), (4, -5), (20, 0))
UNDIRECTED = [(kind, points[::-1] if kind == EDGE else points) for kind, points in straight_road()]


@pytest.mark.parametrize("human", [OVER_THE_KERB, IN_A_DRIVEWAY])
@pytest.mark.parametrize(("roads", "method"), [(None, "side"), (UNDIRECTED, "crossing")])
def test_the_way_on_to_the_road_is_free_and_the_rest_is_judged(human, roads, method):
    if (method, human["y"][0]) != ("crossing", -5):  # without sides, nothing shows that it starts outside
        expect(row_for(human, roads=roads), offroad=False, success=True, offroad_method=method)
    ego = human.copy()
    ego["y"][50:60] = -1.8
    expect(row_for(human, ego, roads), offroad=True, success=False, driving_score=0)


def test_pulling_out_may_take_longer_than_it_took_the_human_but_not_for_ever():
    expect(row_for(OVER_THE_KERB, along((0, -1.8), (15, -1.8), (20, 0))), offroad=False, success=True)
    expect(row_for(OVER_THE_KERB, along((0, -1.8), (70, -1.8), (80, 0))), offroad_step=22, driving_score=0)


def test_a_start_over_the_kerb_is_no_licence_for_the_pavement():
    expect(row_for(OVER_THE_KERB, along((0, -1.8), (10, -6), (20, 0))), offroad=True, driving_score=0)


def test_a_car_that_is_put_down_over_the_kerb_is_not_blamed_though_the_human_was_not():
    expect(row_for(along((0, 0)), OVER_THE_KERB), offroad=False, success=True)


@pytest.mark.parametrize(
    ("ego", "forgiven"),
    [
        (along((22, 0), (27, -1.9), (33, -1.9), (38, 0)), True),
        (along((50, 0), (55, -1.8), (60, -1.8), (65, 0)), False),
        (along((20, 0), (25, -1.8), (60, -1.8), (65, 0)), False),
        (along((20, 0), (25, -4), (30, -4), (35, 0)), False),
    ],
    ids=["the same", "elsewhere", "for longer", "further out"],
)
def test_leaving_the_road_is_forgiven_only_where_the_human_left_it(ego, forgiven):
    row = row_for(along((20, 0), (25, -1.8), (30, -1.8), (35, 0)), ego)
    expect(row, offroad=True, human_offroad=True, offroad_forgiven=forgiven, driving_score=float(forgiven))


@pytest.mark.parametrize(("start", "forgiven"), [(12, True), (50, False)])
def test_so_is_driving_the_wrong_way(start, forgiven):
    def overtaking(x):
        return along((x, 0), (x + 5, 4), (x + 20, 4), (x + 25, 0))

    roads = [*straight_road(half_width=7), (LANE, line((300, 4), (-50, 4)))]
    row = row_for(overtaking(10), overtaking(start), roads)
    expect(row, driving_direction=0, wrong_way_forgiven=forgiven, driving_score=float(forgiven))
    expect(row_for(overtaking(10), along((0, 0)), roads), wrong_way_forgiven=None, offroad_forgiven=None)
