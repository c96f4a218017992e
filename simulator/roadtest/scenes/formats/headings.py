"""Telling degrees from radians, which no scene file states."""

from typing import Literal

import numpy as np

from roadtest.scenes.objects import Objects

HeadingUnit = Literal["auto", "radians", "degrees"]

MOVING = 2.0  # m/s; below it a logged velocity points anywhere
HALF_TURN = np.pi + 1e-3  # pi as files round it
MOST_RADIANS = 20.0  # unwrapped radians reach about 14 in recorded scenes


def unit_by_motion(headings: np.ndarray, objects: Objects) -> HeadingUnit | None:
    """The unit in which objects clearly face the way they move, if there is one."""
    vx, vy = objects.vx, objects.vy
    moving = objects.present & (np.hypot(vx, vy) > MOVING)
    if not moving.any():
        return None
    course, stated = np.arctan2(vy[moving], vx[moving]), headings[moving]
    # The floor keeps rounding from deciding where both units fit, as they do at a heading of zero.
    radians, degrees = (max(1 - np.cos(h - course).mean(), 1e-4) for h in (stated, np.radians(stated)))
    if min(radians, degrees) > min(0.3, max(radians, degrees) / 2):
        return None
    return "radians" if radians < degrees else "degrees"


def likely_unit(headings: np.ndarray, objects: Objects, has_metadata: bool) -> HeadingUnit | None:
    largest = np.abs(headings[objects.present]).max(initial=0)
    # Writers of `metadata` use radians. Their hand-edited scenes have velocities that say otherwise.
    if has_metadata and largest <= HALF_TURN:
        return "radians"
    if unit := unit_by_motion(headings, objects):
        return unit
    if largest > MOST_RADIANS:
        return "degrees"
    return "radians" if has_metadata or largest < 0.05 else None


def in_radians(degrees: np.ndarray, objects: Objects) -> np.ndarray:
    """Valid frames converted and wrapped to ±pi; the others keep their marker."""
    wrapped = (degrees.astype(np.float64) + 180) % 360 - 180
    return np.where(objects.present, np.radians(wrapped), degrees)
