"""A scene under a condition. It follows from the scene and the rules alone, so it is never stored."""

import numpy as np

from roadtest.engine.participants import NotDrivable, choose_participants
from roadtest.engine.rules import Rules
from roadtest.engine.streams import stream_key
from roadtest.judging.measurements import measure
from roadtest.judging.rollouts import Rollouts, blank_steps
from roadtest.judging.subjects import MOTION, Task
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.maps import PEDESTRIAN
from roadtest.kernels.tracks import TRACK
from roadtest.scenes.changed import ChangedScene
from roadtest.scenes.changes import CannotApply, braked, find_leader, retimed, shifted_start
from roadtest.scenes.scene import Scene

CANNOT_APPLY = "the condition cannot apply: "  # starts the reason in excluded.parquet
BESIDE_THE_CAR = 1.5  # metres from its side, within which a pedestrian is in its path
LEAST_CROSSING = 1.5  # metres across that path; one who covers less is standing, or walking along it


def under_condition(scene: Scene, rules: Rules) -> Scene:
    """Raises NotDrivable if the scene lacks what the condition needs."""
    condition, start = rules.condition, rules.values.init_steps
    if not condition.world_keys:
        return scene
    choose_participants(scene, rules)  # a scene that cannot be driven at all keeps that reason
    changed, leader = scene, None
    try:
        if condition.lead_brakes:
            leader, frame = find_leader(scene, scene.sdc, start)
            if frame >= rules.values.episode_length - 1:
                raise CannotApply("it has no moving leader before the episode ends")
            changed = braked(changed, leader, frame, condition.lead_brakes)
        if condition.pedestrian_early:
            pedestrian = _find_pedestrian(scene, start, rules.values.episode_length)
            changed = retimed(changed, pedestrian, -condition.pedestrian_early, start)
        if condition.start_offset:
            changed = _started_aside(changed, start, condition.start_offset)
    except CannotApply as error:
        raise NotDrivable(scene, f"{CANNOT_APPLY}{error}") from None
    return ChangedScene.from_logged(scene, changed.objects, leader)


def changed_alike(scene: Scene, model: Scene) -> Scene:
    """`scene` with the changes of `model`, which is the same scene with other roads."""
    if isinstance(model, ChangedScene):
        return ChangedScene.from_logged(scene, model.objects, model.braking)
    return scene


def _find_pedestrian(scene: Scene, start: int, end: int) -> int:
    """Of those who walk into the human's path: the first behind it, or else the last ahead of it."""
    objects, lags = scene.objects, {}
    driven = start + np.flatnonzero(objects.present[scene.sdc, start:end])
    human, body = objects.log[scene.sdc, driven], objects.bodies[scene.sdc]
    path, direction = human["x"] + 1j * human["y"], np.exp(1j * human["heading"])
    for index in np.flatnonzero(objects.kind == PEDESTRIAN).tolist():
        frames = start + np.flatnonzero(objects.present[index, start:])
        walk = objects.x[index, frames] + 1j * objects.y[index, frames]
        offsets = (walk[:, None] - path) / direction  # (frames, driven): ahead of the human, and to its left
        level = abs(offsets.real) < body["length"] / 2
        meetings = np.argwhere(level & (abs(offsets.imag) < body["width"] / 2 + BESIDE_THE_CAR))
        if len(meetings) and np.ptp(offsets.imag[:, meetings[0, 1]]) >= LEAST_CROSSING:
            lags[index] = frames[meetings[0, 0]] - driven[meetings[0, 1]]
    if not lags:
        raise CannotApply("no pedestrian walks into the ego's path")
    return min(lags, key=lambda index: (lags[index] < 0, abs(lags[index])))


def _started_aside(scene: Scene, start: int, metres: float) -> Scene:
    """The scene's name chooses the side. Where there is no room on it, the other is taken."""
    first = 1 if stream_key(scene.name, "start_offset") % 2 else -1
    for side in (first, -first):
        shifted = shifted_start(scene, scene.sdc, start, side * metres)
        if _has_room(ChangedScene.from_logged(scene, shifted.objects), start):
            return shifted
    raise CannotApply("on either side the ego would start on a kerb or in another road user")


def _has_room(scene: ChangedScene, start: int) -> bool:
    track, step = np.zeros(1, TRACK), blank_steps(1)
    track["agent"], track["count"], track["scored"], step["step"] = scene.sdc, 1, 1, start
    for name in MOTION:
        step[name] = scene.objects[name][scene.sdc, start]
    measured = measure(Rollouts([scene], track, step), Thresholds(), Task(last_step=start))
    own, human = measured.poses[:2]
    # Some maps' edges put the human outside, and then tell nothing by their direction.
    outside = own["corner_outside"] and not human["corner_outside"]
    return not (outside or own["crosses_edge"] or measured.records["collision_step"][0] >= 0)
