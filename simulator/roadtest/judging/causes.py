"""Why an episode failed: the values of `failure_cause`. `diagnosis.py` has the rules that choose one."""

from typing import Literal, NamedTuple


class Cause(NamedTuple):
    label: str  # completes "It ..."
    kind: Literal["crash", "offroad", "no_goal"]
    definition: str


CAUSES: dict[str, Cause] = {
    "hit_pedestrian_or_cyclist": Cause("hit a pedestrian or cyclist", "crash", "The other is one of those."),
    "reversed_into_car": Cause("reversed into a car", "crash", "The ego was reversing."),
    "ran_into_leader": Cause(
        "ran into a leader",
        "crash",
        "Its front met the back of a vehicle facing its way, squarely or in the human's path.",
    ),
    "hit_parked_car": Cause(
        "hit a parked car", "crash", "The other never moves, and is not waiting in the human's path."
    ),
    "sideswiped": Cause(
        "sideswiped a car", "crash", "It met the side or a corner of a vehicle facing its way."
    ),
    "hit_crossing_traffic": Cause("hit crossing traffic", "crash", "The other was heading across its path."),
    "hit_oncoming_traffic": Cause("hit oncoming traffic", "crash", "The other was heading towards it."),
    "was_hit": Cause(
        "was hit",
        "crash",
        "It was standing, or was struck from behind. Only PufferDrive's protocols count that as a failure.",
    ),
    "other_collision": Cause("collided", "crash", "The other is not where the log or its track has it."),
    "cut_corner": Cause("cut a corner", "offroad", "It left the road on the inside of a turn."),
    "ran_wide": Cause("ran wide", "offroad", "It left the road on the outside of a turn."),
    "veered_off_road": Cause(
        "veered off the road", "offroad", "It left the road where the route is straight."
    ),
    "reversed_off_road": Cause("reversed off the road", "offroad", "It left the road backwards."),
    "passed_goal": Cause(
        "passed the goal",
        "no_goal",
        "It drew level with the goal without arriving, and may then have left the road.",
    ),
    "left_route": Cause(
        "left the route", "no_goal", "It ended, or left the road, far from the human's path."
    ),
    "went_backwards": Cause(
        "went backwards", "no_goal", "It ended reversing, or heading back along the route."
    ),
    "stalled": Cause("stalled", "no_goal", "It ended standing, short of the goal."),
    "too_slow": Cause("ran out of time", "no_goal", "It was still on its way when the episode ended."),
    "cut_short": Cause("was cut short", "no_goal", "A trajectory from elsewhere stopped early, or jumped."),
}
