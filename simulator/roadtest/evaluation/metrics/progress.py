"""How far and how fast, against the human."""

import numpy as np

from roadtest.evaluation.metrics.spans import Columns, only, ratio
from roadtest.evaluation.metrics.survey import Survey
from roadtest.evaluation.thresholds import Thresholds
from roadtest.kernels.maps import LOG_FRAMES
from roadtest.scenes.scene import FRAME_SECONDS


def progress(survey: Survey, thresholds: Thresholds) -> Columns:
    spans, poses, human = survey.spans, survey.poses, survey.subjects["human"]
    gained, floor = poses["arc"][spans.last], thresholds.progress_floor
    share = np.minimum(np.maximum(gained, floor) / np.maximum(gained[human], floor), 1)
    share = np.where(survey.arrived, 1, np.where(gained < -floor, 0, share))
    seconds = only((poses["step"][spans.last] - poses["step"][spans.first]) * FRAME_SECONDS, survey.arrived)
    peak = spans.most(np.abs(poses["speed"]))
    return {
        "goal_reached": survey.arrived,
        "progress": share,
        "making_progress": share >= thresholds.min_progress,
        "arrival_time": seconds,
        "arrival_time_ratio": ratio(seconds, seconds[human]),
        "peak_speed": peak,
        "peak_speed_ratio": ratio(peak, peak[human]),
    }


def against_log(survey: Survey, thresholds: Thresholds) -> Columns:
    """Comparisons with where the log is at the same frame."""
    spans, poses, logs = survey.spans, survey.poses, survey.logs
    log = spans.spread(survey.subjects["human"] - survey.scored)
    at = log * LOG_FRAMES + np.minimum(poses["step"], LOG_FRAMES - 1)
    x, y, vx, vy, valid = (logs[name].ravel()[at] for name in ("x", "y", "vx", "vy", "valid"))
    logged = (valid != 0) & (poses["step"] < LOG_FRAMES) & (spans.position > 0)
    distance = np.sqrt((poses["x"] - x) ** 2 + (poses["y"] - y) ** 2)
    last = spans.most(np.where(logged, np.arange(len(poses)), -1))
    flowing = logged & (vx * vx + vy * vy > thresholds.flowing_speed**2)
    return {
        "mean_displacement": spans.mean(distance, logged),
        "final_displacement": only(distance[last], last >= 0),
        "freezing_share": spans.mean(np.abs(poses["speed"]) < thresholds.standing_speed, flowing),
    }
