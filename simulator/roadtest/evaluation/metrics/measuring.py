"""Every metric of the `full` protocol, for the policy and for the human in its place."""

import math

import numpy as np

from roadtest.evaluation.metrics.collisions import collisions
from roadtest.evaluation.metrics.comfort import comfort
from roadtest.evaluation.metrics.drives import Ending, drives_of
from roadtest.evaluation.metrics.progress import against_log, progress
from roadtest.evaluation.metrics.road import offroad, wrong_way
from roadtest.evaluation.metrics.score import SCORE_VERSION, driving_score, success
from roadtest.evaluation.metrics.situations import following, lane_change, passing
from roadtest.evaluation.metrics.spans import Columns, Spans, only
from roadtest.evaluation.metrics.survey import survey
from roadtest.evaluation.playback import Playback
from roadtest.evaluation.rollouts import Rollouts
from roadtest.evaluation.thresholds import Thresholds
from roadtest.kernels.maps import LOG_FRAMES
from roadtest.kernels.tracks import STEP, TRACK

ANY_SPEED = (-math.inf, math.inf)


def measure(
    rollouts: Rollouts,
    thresholds: Thresholds,
    goal_radius: float,
    *,
    goal_speeds: tuple[float, float] = ANY_SPEED,
    last_step: int = LOG_FRAMES - 1,
) -> Columns:
    """One value for each scored track. The last three arguments say where the human's drive ends."""
    found = survey(rollouts, drives_of(rollouts, Ending(goal_radius, goal_speeds, last_step)), thresholds)
    every = progress(found, thresholds) | collisions(found, thresholds) | offroad(found)
    every |= wrong_way(found, thresholds) | comfort(found, thresholds) | against_log(found, thresholds)
    every |= following(found) | lane_change(found, thresholds) | passing(found)

    own, human = slice(found.scored), found.subjects["human"]
    blocked = (
        every["at_fault_collision"] | every["not_at_fault_collision"] | np.ma.filled(every["offroad"], False)
    )
    free = ~blocked[human + len(found.logs)]
    succeeded, method = success(every), every.pop("offroad_method")
    every = {"success": succeeded} | every
    every |= {"success_line_free": only(succeeded, free), "success_line_blocked": only(succeeded, ~free)}

    columns = {name: values[own] for name, values in every.items()}
    humans = {f"human_{name}": values[human[own]] for name, values in every.items()}
    rows = columns | humans
    return {
        "driving_score": driving_score(rows),
        **columns,
        "straight_line_free": free[own],
        "offroad_method": method[own],
        "score_version": np.full(found.scored, SCORE_VERSION, np.int32),
        "human_fails": ~humans["human_success"],
        "human_driving_score": driving_score(rows, "human_"),
        **humans,
    }


def time_to_collision(playback: Playback, thresholds: Thresholds) -> np.ndarray:
    """Seconds, for each row of the ego's track; NaN where no collision is in sight."""
    paths = playback.tracks | playback.traffic
    # Under the PufferDrive protocols some objects are left out of the world: they get tracks without rows.
    absent = np.flatnonzero(np.isnan(playback.x).all(axis=0)).tolist()
    paths = dict.fromkeys(absent, np.zeros(0, STEP)) | paths
    tracks = np.zeros(len(paths), TRACK)
    tracks["agent"], tracks["count"] = list(paths), [len(rows) for rows in paths.values()]
    tracks["first"], tracks["scored"] = Spans(tracks["count"]).first, tracks["agent"] == playback.ego
    rollouts = Rollouts([playback.scene], tracks, np.concatenate(list(paths.values()), dtype=STEP))
    drives = drives_of(rollouts, Ending(playback.goal_radius, ANY_SPEED, LOG_FRAMES - 1))
    ttc = survey(rollouts, drives, thresholds).poses["ttc"][: len(paths[playback.ego])]
    return np.where(np.isfinite(ttc), ttc, np.nan)
