"""Traffic lights. A signal governs one lane through a junction, from a stop line across that lane."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np


class Light(IntEnum):
    """What a signal shows, by Waymo's names and numbers."""

    UNKNOWN = 0
    ARROW_STOP = 1
    ARROW_CAUTION = 2
    ARROW_GO = 3
    STOP = 4
    CAUTION = 5
    GO = 6
    FLASHING_STOP = 7
    FLASHING_CAUTION = 8


COLOURS = {
    "red": (Light.ARROW_STOP, Light.STOP, Light.FLASHING_STOP),
    "amber": (Light.ARROW_CAUTION, Light.CAUTION, Light.FLASHING_CAUTION),
    "green": (Light.ARROW_GO, Light.GO),
}
SIGNAL = np.dtype(
    [
        ("x", "f8"),  # the middle of the stop line
        ("y", "f8"),
        ("heading", "f4"),  # of the lane there
        ("turn", "f4"),  # radians by which the lane turns from there to its end; left is positive
        ("road", "i4"),  # the lane's index in `roads`
        ("bike", "i4"),  # not zero for a bike lane's signal
    ]
)
HALF_STOP_LINE = 2.0  # metres to each side of the stop point
BIKE_LANE = 3  # Waymo's number for that type of lane
_LIGHTS = {word: light for light in Light for word in (light.name.lower(), str(light.value))}
_LIGHTS |= {"red": Light.STOP, "yellow": Light.CAUTION, "green": Light.GO, "none": Light.UNKNOWN}
_STRANGE_STATES = "some states of its signals are none that roadtest knows, so count as unknown"
_BAR_LENGTH, _BAR_GAP, _SAME_STOP = 3.2, 0.2, 1.0  # metres
_LEAST_PIECE = 1e-3  # metres; a shorter piece of a lane has no direction


class LoggedSignal(NamedTuple):
    """A signal as a file gives it."""

    road: int  # its lane's index in `roads`, or -1 if the map lacks that lane
    stop: tuple[float, float] | None  # None: where the lane starts
    lights: np.ndarray  # (frames,) Light
    bike: bool = False


def lights_named(states: Iterable[tuple[int, object]], frames: int, notes: list[str]) -> np.ndarray:
    """(frames,) Light, from pairs of a frame and any data set's word for what is shown in it."""
    lights = np.zeros(frames, np.uint8)
    for frame, state in states:
        word = str(state).lower().removeprefix("lane_state_").removeprefix("traffic_light_")
        if word not in _LIGHTS and _STRANGE_STATES not in notes:
            notes.append(_STRANGE_STATES)
        if 0 <= frame < frames:
            lights[frame] = _LIGHTS.get(word, Light.UNKNOWN)
    return lights


def placed(
    logged: Sequence[LoggedSignal], roads: np.ndarray, points: np.ndarray, frames: int, notes: list[str]
) -> tuple[np.ndarray, np.ndarray]:
    """A scene's `signals` and `lights`, in the order of their lanes. Give it roads that are not thinned."""
    signals, lights = [], []
    for signal in sorted(logged, key=lambda signal: signal.road):
        if signal.road < 0:
            continue
        first, count = roads["first"][signal.road], roads["count"][signal.road]
        lane = points[first : first + count, :2]
        stop = lane[:1].ravel() if signal.stop is None else np.array(signal.stop, float)
        if np.isfinite(stop).all() and (course := _course(lane, stop)):
            signals.append((*stop, *course, signal.road, signal.bike))
            lights.append(signal.lights)
    if lost := len(logged) - len(signals):
        notes.append(f"signals whose lane is missing or a single point ({lost}) are left out")
    return np.array(signals, SIGNAL), np.array(lights, np.uint8).reshape(len(signals), frames)


def _course(lane: np.ndarray, stop: np.ndarray) -> tuple[float, float] | None:
    """The lane's heading at the stop point, and its turn from there on."""
    pieces = np.diff(lane, axis=0)
    directed = np.hypot(*pieces.T) > _LEAST_PIECE
    if not directed.any():
        return None
    nearest = np.hypot(*(lane[:-1][directed] - stop).T).argmin()
    dx, dy = pieces[directed][nearest:].T
    headings = np.unwrap(np.arctan2(dy, dx))
    return headings[0], headings[-1] - headings[0]


def stop_bars(signals: np.ndarray) -> np.ndarray:
    """(signals, 2, 2): the ends of each stop line, as it is drawn.

    Lanes that fork share a line, so each gets a part of it, with the left turn's on the left.
    """
    bars, stops = np.zeros((len(signals), 2, 2)), np.stack([signals["x"], signals["y"]], axis=-1)
    for index, signal in enumerate(signals):
        sharing = np.flatnonzero(np.hypot(*(stops - stops[index]).T) < _SAME_STOP).tolist()
        sharing.sort(key=lambda other: signals["turn"][other])
        part = _BAR_LENGTH / len(sharing)
        middle = (sharing.index(index) + 0.5) * part - _BAR_LENGTH / 2
        leftwards = middle + np.array([-0.5, 0.5]) * (part - _BAR_GAP)
        bars[index] = stops[index] + np.outer(
            leftwards, [-np.sin(signal["heading"]), np.cos(signal["heading"])]
        )
    return bars
