"""Repairing the faults of real logs. docs/scenes.md says what is repaired, and what is not."""

import dataclasses

import numpy as np

from roadtest.kernels.repair import bridge_gaps, repair_headings, repair_velocities
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene

# Each repair's note, which takes the number of objects.
NOTES = {
    "gaps": "objects with gaps in their tracks ({}) had them bridged",
    "velocities": "objects whose velocities contradict their positions ({}) take their motion from those",
    "headings": "objects whose headings are off by half a turn ({}) were turned round",
}


def repaired(scene: Scene) -> Scene:
    """With a note for each kind of repair. A clean scene, or one repaired before, comes back itself."""
    bodies, before = scene.objects.bodies, scene.objects.log
    bridged, remeasured, turned = changed = np.zeros((len(NOTES), len(bodies)), np.int32)
    while bridge_gaps(bodies, before, log := _copy(before), bridged):
        before = log
    repair_velocities(log, remeasured)
    repair_headings(bodies, scene.roads, scene.points, log, turned)

    counts = changed.sum(axis=1).tolist()
    if not any(counts):
        return scene
    notes = [note.format(count) for note, count in zip(NOTES.values(), counts, strict=True) if count]
    return dataclasses.replace(scene, objects=Objects(bodies, log), notes=(*scene.notes, *notes))


def _copy(log: np.ndarray) -> np.ndarray:
    """As bytes, since numpy copies records field by field."""
    return log.view(np.uint8).copy().view(log.dtype)
