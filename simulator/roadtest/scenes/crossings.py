"""Where a vehicle's path passes stop lines, and whose light counts there. The judge and `idm` share this."""

import math
from typing import NamedTuple

import numpy as np

from roadtest.kernels.judging import OTHER_LEVEL
from roadtest.scenes.content import Content
from roadtest.scenes.signals import HALF_STOP_LINE, Light

_ALIGNED_COS = math.cos(math.radians(45))
_RIGHT_TURN = math.radians(-45)
_SAME_JUNCTION = 5.0  # metres between stop points that make one crossing
_PAST_THE_LINE, _COMMITTED = 2.0, 15.0  # metres from a crossing; by the second, the path shows its lane


class Track(NamedTuple):
    """(rows,) each, for the frames at which the vehicle is there."""

    frame: np.ndarray
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray
    ground: np.ndarray  # the road's height; NaN if unknown


class Passage(NamedTuple):
    """The vehicle's centre passes a signal's line at `share` of the way from the row before to `row`."""

    row: int
    share: float
    signal: int


def crossings(scene: Content, track: Track) -> list[list[Passage]]:
    """For each crossing, the passages that decide it: it is on red only if all of them are."""
    groups: list[list[Passage]] = []
    for passage in _passages(scene, track):
        if groups and _belongs(scene, passage, groups[-1]):
            groups[-1].append(passage)
        else:
            groups.append([passage])
    return [deciding for group in groups if (deciding := _deciding(scene, track, group))]


def stops_traffic(scene: Content, signal: int, round_light: Light, arrow: Light) -> np.ndarray:
    """(frames,) whether the signal shows one of these. A right turn is allowed on a round red or amber."""
    lights = scene.lights[signal]
    return (lights == arrow) | ((lights == round_light) & (scene.signals["turn"][signal] >= _RIGHT_TURN))


def _passages(scene: Content, track: Track) -> list[Passage]:
    signals = scene.signals
    cos, sin = np.cos(signals["heading"], dtype=float), np.sin(signals["heading"], dtype=float)
    dx, dy = track.x[:, None] - signals["x"], track.y[:, None] - signals["y"]  # (rows, signals)
    along, across = dx * cos + dy * sin, dy * cos - dx * sin
    passing = (
        (along[:-1] < 0) & (along[1:] >= 0) & (np.diff(track.frame) == 1)[:, None] & (signals["bike"] == 0)
    )
    passages = []
    for before, signal in np.argwhere(passing).tolist():
        row = before + 1
        share = along[before, signal] / (along[before, signal] - along[row, signal])
        aside = across[before, signal] + share * (across[row, signal] - across[before, signal])
        aligned = math.cos(track.heading[row] - signals["heading"][signal]) >= _ALIGNED_COS
        if abs(aside) <= HALF_STOP_LINE and aligned and not _on_other_level(scene, signal, track.ground[row]):
            passages.append(Passage(row, share, signal))
    return passages


def _lane(scene: Content, signal: int) -> np.ndarray:
    return scene.road_points(scene.signals["road"][signal])


def _on_other_level(scene: Content, signal: int, ground: float) -> bool:
    heights = _lane(scene, signal)[:, 2]
    return bool(heights.any() and np.abs(heights - ground).min() > OTHER_LEVEL)


def _belongs(scene: Content, passage: Passage, group: list[Passage]) -> bool:
    stop, first = scene.signals[passage.signal], scene.signals[group[0].signal]
    near = math.hypot(stop["x"] - first["x"], stop["y"] - first["y"]) <= _SAME_JUNCTION
    return near and all(passage.signal != other.signal for other in group)


def _deciding(scene: Content, track: Track, group: list[Passage]) -> list[Passage]:
    row, share, _ = group[0]
    path = np.stack([track.x[row - 1 :], track.y[row - 1 :]], axis=-1)
    path[0] += share * (path[1] - path[0])
    away = np.hypot(*(path - path[0]).T)
    if away.max() < _PAST_THE_LINE:
        return []
    if away.max() < _COMMITTED or len(group) == 1:
        return group
    stretch = path[: np.argmax(away >= _COMMITTED) + 1]
    driven = np.hypot(*np.diff(stretch, axis=0).T)  # as weights, so that waiting somewhere does not count
    distances = [_distances(stretch[1:], _lane(scene, passage.signal)[:, :2]) @ driven for passage in group]
    return [group[int(np.argmin(distances))]]


def _distances(points: np.ndarray, line: np.ndarray) -> np.ndarray:
    offsets, pieces = points[:, None] - line[:-1], np.diff(line, axis=0)
    shares = (offsets * pieces).sum(axis=-1) / np.maximum((pieces * pieces).sum(axis=-1), 1e-12)
    return np.linalg.norm(offsets - shares.clip(0, 1)[..., None] * pieces, axis=-1).min(axis=1)
