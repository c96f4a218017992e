"""How far and how fast, against the human."""

from typing import NamedTuple

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.judging.metrics import waiting
from roadtest.judging.spans import only, ratio
from roadtest.scenes.content import FRAME_SECONDS


def goal_reached(measured: Measurements) -> np.ndarray:
    return measured.arrived


def progress(measured: Measurements) -> np.ndarray:
    gained, floor = measured.poses["arc"][measured.spans.last], measured.thresholds.progress_floor
    share = np.minimum(np.maximum(gained, floor) / np.maximum(gained[measured.human], floor), 1)
    return np.where(measured.arrived | waiting.waited(measured), 1, np.where(gained < -floor, 0, share))


def making_progress(measured: Measurements) -> np.ndarray:
    return progress(measured) >= measured.thresholds.min_progress


def arrival_time(measured: Measurements) -> np.ndarray:
    step, spans = measured.poses["step"], measured.spans
    return only((step[spans.last] - step[spans.first]) * FRAME_SECONDS, measured.arrived)


def arrival_time_ratio(measured: Measurements) -> np.ndarray:
    seconds = arrival_time(measured)
    return ratio(seconds, seconds[measured.human])


@shared
def peak_speed(measured: Measurements) -> np.ndarray:
    return measured.spans.most(np.abs(measured.poses["speed"]))


def peak_speed_ratio(measured: Measurements) -> np.ndarray:
    return ratio(peak_speed(measured), peak_speed(measured)[measured.human])


def mean_displacement(measured: Measurements) -> np.ndarray:
    log = _beside_log(measured)
    return measured.spans.mean(log.distance, log.present)


def final_displacement(measured: Measurements) -> np.ndarray:
    log = _beside_log(measured)
    last = measured.spans.most(np.where(log.present, np.arange(len(log.present)), -1))
    return only(log.distance[last], last >= 0)


def freezing_share(measured: Measurements) -> np.ndarray:
    standing = np.abs(measured.poses["speed"]) < measured.thresholds.standing_speed
    return measured.spans.mean(standing & ~waiting.held_up(measured), _beside_log(measured).flowing)


class _BesideLog(NamedTuple):
    """For each pose, where the log is at the same frame."""

    present: np.ndarray  # and the episode has begun
    distance: np.ndarray
    flowing: np.ndarray


@shared
def _beside_log(measured: Measurements) -> _BesideLog:
    spans, poses, logs = measured.spans, measured.poses, measured.logs
    human = measured.human - measured.scored
    row, last = spans.spread(logs.spans.first[human]) + poses["step"], spans.spread(logs.spans.last[human])
    states = logs.states.take(np.minimum(row, last))
    present = (states["valid"] != 0) & (row <= last) & (spans.position > 0)
    distance = np.sqrt((poses["x"] - states["x"]) ** 2 + (poses["y"] - states["y"]) ** 2)
    flowing = states["vx"] ** 2 + states["vy"] ** 2 > measured.thresholds.flowing_speed**2
    return _BesideLog(present, distance, present & flowing)
