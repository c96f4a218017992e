"""Red lights and speed limits, in the scenes that have them."""

from collections.abc import Iterator

import numpy as np

from roadtest.judging.measurements import Measurements, shared
from roadtest.judging.spans import only
from roadtest.kernels.maps import VEHICLE
from roadtest.scenes.crossings import Track, crossings, stops_traffic
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import Light

GRACE_FRAMES = 5  # of red before a crossing, since a logged light can change early
WORST_OVERSPEED = 2.23  # m/s; nuPlan's 5 mph


def red_light(measured: Measurements) -> np.ndarray:
    return only(_step_on_red(measured) >= 0, _has_lights(measured))


def red_light_step(measured: Measurements) -> np.ndarray:
    return only(_step_on_red(measured), _step_on_red(measured) >= 0)


@shared
def _has_lights(measured: Measurements) -> np.ndarray:
    """Signals whose states are all unknown tell nothing."""
    lit = [len(scene.signals) and scene.lights[scene.signals["bike"] == 0].any() for scene in measured.scenes]
    return np.array(lit, bool)[measured.scene] & (measured.kind == VEHICLE)


@shared
def _step_on_red(measured: Measurements) -> np.ndarray:
    steps = np.full(len(measured.records), -1, np.int32)
    for subject, frames in frames_on_red(measured).items():
        steps[subject] = frames[0]
    return steps


@shared
def frames_on_red(measured: Measurements) -> dict[int, list[int]]:
    """Each subject that crossed a stop line on red, with the frames at which it did."""
    crossed = {}
    for subject in np.flatnonzero(_has_lights(measured)[: measured.first_probe]).tolist():
        poses = measured.poses[measured.spans.first[subject] : measured.spans.last[subject] + 1]
        track = Track(poses["step"], poses["x"], poses["y"], poses["heading"], poses["ground"])
        if frames := list(_crossings_on_red(measured.scenes[measured.scene[subject]], track)):
            crossed[subject] = frames
    # Where the human crosses on red, the logged light is most likely wrong.
    return {
        subject: frames
        for subject, frames in crossed.items()
        if subject >= measured.scored or measured.human[subject] not in crossed
    }


def _crossings_on_red(scene: Scene, track: Track) -> Iterator[int]:
    for passages in crossings(scene, track):
        if all(_forbids(scene, passage.signal, track.frame[passage.row]) for passage in passages):
            yield int(track.frame[passages[0].row])


def _forbids(scene: Scene, signal: int, frame: int) -> bool:
    red = stops_traffic(scene, signal, Light.STOP, Light.ARROW_STOP)
    return int(red[max(frame - GRACE_FRAMES, 0) : frame + 1].sum()) > GRACE_FRAMES


def speeding(measured: Measurements) -> np.ndarray:
    """One less nuPlan's speed-limit compliance."""
    return _overspeed(measured)[0]


def peak_overspeed(measured: Measurements) -> np.ndarray:
    return _overspeed(measured)[1]


@shared
def _overspeed(measured: Measurements) -> tuple[np.ndarray, np.ndarray]:
    limited = np.array([len(scene.speed_limits) for scene in measured.scenes], bool)[measured.scene]
    limited &= measured.kind == VEHICLE
    mean, peak = np.zeros((2, len(limited)))
    if limited.any():
        spans, limit = measured.spans, measured.poses["speed_limit"]
        over = np.where(limit > 0, np.maximum(np.abs(measured.poses["speed"]) - limit, 0), 0)
        mean, peak = spans.sum(over) / spans.count, spans.most(over)
    return only(np.minimum(mean / WORST_OVERSPEED, 1), limited), only(peak, limited)
