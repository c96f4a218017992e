"""The thresholds that define the classes."""

from typing import Annotated

import msgspec
from msgspec import Meta

from roadtest.judging.thresholds import OBSTACLE_CLEARANCE
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.limits import MOST_FRAMES

Metres = Annotated[float, Meta(ge=0, le=1000)]
Speed = Annotated[float, Meta(ge=0, le=100)]
Headway = Annotated[float, Meta(ge=0, le=60)]
Duration = Annotated[float, Meta(ge=0, le=MOST_FRAMES * FRAME_SECONDS)]
Degrees = Annotated[float, Meta(ge=0, le=90)]


class ClassRules(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The `class_rules:` settings, in metres, seconds and m/s. Clearances and gaps are box to box."""

    min_travel: Metres = 2.0  # a recording car that covers less is in no class
    parked_speed: Speed = 0.5  # a parked vehicle is never faster than this,
    parked_travel: Metres = 1.0  # and ends nearer than this to where it began

    lead_gap: Metres = 10.0  # a leader counts within this gap,
    lead_headway: Headway = 3.0  # or within this many seconds at the car's speed,
    lead_seconds: Duration = 2.0  # for this long without a break

    lane_change_min_spacing: Metres = 2.5  # between the centres of the two lanes
    lane_change_max_spacing: Metres = 4.5
    lane_change_degrees: Degrees = 10.0  # between the two lanes
    lane_change_speed: Speed = 2.0  # the least, at the crossing
    lane_change_settled: Metres = 0.9  # the car comes this near a lane centre before and after

    dense_vehicles: Annotated[int, Meta(ge=1)] = 7  # this many that are not parked,
    dense_radius: Metres = 20.0  # with centres this near,
    dense_seconds: Duration = 2.0  # for this long in total

    obstacle_clearance: Metres = OBSTACLE_CLEARANCE  # the most, when level with a parked vehicle
    obstacle_speed: Speed = 1.0  # the least, at that moment

    vru_clearance: Metres = 3.0  # a pedestrian or cyclist counts this near,
    vru_speed: Speed = 1.0  # if the car is faster than this;
    vru_gap: Metres = 8.0  # or ahead within this gap,
    vru_headway: Headway = 2.0  # or within this many seconds at the car's speed,
    vru_margin: Metres = 1.0  # and this near the strip that the car would sweep;
    vru_seconds: Duration = 0.3  # for this long in total

    turn_degrees: Annotated[float, Meta(ge=15, le=180)] = 35.0  # the heading changes by this much,
    turn_length: Metres = 40.0  # within this much of the path
    unprotected_seconds: Duration = 5.0  # between the car and another vehicle at the same place

    junction_length: Metres = 20.0  # lanes that cross the path this near each other make one junction
    junction_margin: Metres = 10.0  # from this far before it to this far after,
    straight_degrees: Degrees = 20.0  # going straight changes the heading by this at most

    traffic_light_distance: Metres = 20.0  # the car comes this near to its stop line
    stop_sign_distance: Metres = 12.0  # the car is this near to its sign,
    stop_sign_speed: Speed = 2.0  # and no faster than this

    cut_in_from: Metres = 2.5  # a vehicle's centre comes from this far beside the car's path,
    cut_in_to: Metres = 1.0  # to this near it,
    cut_in_gap: Metres = 15.0  # and enters within this gap,
    cut_in_headway: Headway = 2.0  # or within this many seconds at the car's speed

    standing_speed: Speed = 0.5  # starting and stopping take the car between this speed
    moving_speed: Speed = 2.0  # and this one
    high_speed: Speed = 15.0  # the least,
    high_speed_seconds: Duration = 2.0  # for this long in total

    def __post_init__(self) -> None:
        if self.lane_change_min_spacing > self.lane_change_max_spacing:
            raise ValueError("lane_change_min_spacing is above lane_change_max_spacing")
