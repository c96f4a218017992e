"""The column `events`: every event of an episode, by the rules of the other columns."""

import numpy as np
import pytest

from builders import TIME, mover, scene_of, straight_road
from judging.hand_driven import judge, path
from roadtest import evaluate
from roadtest.judging.events import read_events
from roadtest.kernels.maps import PEDESTRIAN


def test_each_object_touched_is_an_event_with_its_own_kind_and_fault():
    walker = mover(x=40, kind=PEDESTRIAN, length=0.5, width=0.5)
    rear = mover(x=-8, speed=16, valid=slice(8))
    appearing = mover(x=20, valid=slice(20, None))
    row = judge(scene_of([mover(speed=10), walker, rear, appearing]))
    assert row["events"].split("; ") == [
        "7 collision vehicle 2 not_at_fault",
        "20 collision vehicle 3 artefact",
        "38 collision pedestrian 1 at_fault",
        "89 goal",
    ]
    assert row["human_events"] == row["events"]


def test_two_objects_in_one_frame_are_two_events():
    row = judge(scene_of([mover(speed=10), mover(x=20.5, y=1), mover(x=20.5, y=-1)]))
    assert [event[::3] for event in read_events(row["events"])[:2]] == [(17, 1), (17, 2)]


def test_leaving_the_road_again_is_an_event_but_flickering_is_not():
    y = np.zeros(len(TIME))
    y[[10, 11, 14, 15, 50]] = 30
    row = judge(scene_of([mover(speed=10)], straight_road()), path(5 * TIME, y, heading=0))
    assert row["events"] == "10 offroad; 50 offroad; 90 missed_goal"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"traffic": "reactive"},
        {"env": {"control_mode": "control_vehicles"}},
        {"protocol": "pufferdrive", "env": {"control_mode": "control_vehicles"}},
        {"protocol": "pufferdrive-release"},
    ],
    ids=str,
)
def test_on_real_scenes_the_events_agree_with_the_other_columns(data, options):
    rows = evaluate(data / "scenarios/womd", "constant_velocity", **options).replace({np.nan: None})
    assert rows["collided"].any()
    assert rows["offroad"].any()
    for row in rows.to_dict("records"):
        events = read_events(row["events"])
        assert [event.frame for event in events] == sorted(event.frame for event in events)
        first = {event.name: event for event in reversed(events)}
        assert ("goal" in first, "missed_goal" in first) == (row["goal_reached"], not row["goal_reached"])
        assert ("offroad" in first, "collision" in first) == (bool(row["offroad"]), row["collided"])
        if row["collided"]:
            assert first["collision"][::3] == (row["collision_step"], row["collided_with"])
        if "at_fault_step" in row:
            faults = {event.fault: event.frame for event in reversed(events)}
            assert faults.get("at_fault") == row["at_fault_step"]
            assert ("not_at_fault" in faults) == row["not_at_fault_collision"]
            assert ("artefact" in faults) == row["artefact_overlap"]
            hurt = {event.kind for event in events if event.fault != "artefact"}
            assert bool(hurt & {"pedestrian", "cyclist"}) == row["vru_collision"]
            assert ("offroad" in first and first["offroad"].frame) == (row["offroad_step"] or False)
