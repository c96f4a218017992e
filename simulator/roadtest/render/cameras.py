"""Where the camera of the `topdown` and `follow` views is. Panels side by side share it if they can.

Each view returns a camera, and how far each panel moves it at each frame: (panels, frames, 2) pixels.
"""

from collections.abc import Sequence

import numpy as np

from roadtest.driving.playback import Playback
from roadtest.render.canvas import Camera
from roadtest.render.panel import Panel
from roadtest.scenes.changed import as_logged

MARGIN_METRES = 12.0
# The closest that each view comes: metres across a square with the area of all panels.
TOPDOWN_METRES = 66.0
FOLLOW_METRES = 58.0
WIDEST_METRES = 600.0  # in a picture of more than this, cars are too small to make out
_LONG_METRES = 60.0


def human_path(playback: Playback, agent: int) -> np.ndarray:
    """(points, 2): the agent's log from the starting frame."""
    log = as_logged(playback.scene).objects[agent]
    valid = log.present & (np.arange(log.frames) >= playback.frames[0])
    return np.column_stack([log.x, log.y])[valid]


def goal_of(playback: Playback, agent: int) -> np.ndarray:
    log = playback.scene.objects[agent]
    return np.array([log.goal_x, log.goal_y], np.float64)


def topdown(panels: Sequence[Panel], frames: np.ndarray, size: np.ndarray) -> tuple[Camera, np.ndarray]:
    """A still camera that holds every scored drive. Where it cannot, it follows the ego."""
    playback = panels[0].playback
    parts = [human_path(playback, playback.ego), goal_of(playback, playback.ego)[None]]
    parts += [_driven(panel.playback, agent) for panel in panels for agent in panel.playback.tracks]
    points, egos = np.concatenate(parts), [_driven(panel.playback, panel.playback.ego) for panel in panels]
    camera = Camera(points[0], 1.0, _angle(playback, size))
    offsets = camera.offsets(points)
    low, high = offsets.min(axis=0), offsets.max(axis=0)
    if np.ptp(camera.offsets(np.concatenate(parts[:2] + egos)), axis=0).max() > WIDEST_METRES:
        return follow(panels, frames, size)
    scale = min(*(size / (high - low + 2 * MARGIN_METRES)), _side(panels, size) / TOPDOWN_METRES)
    still = np.zeros((len(panels), len(frames), 2), int)
    return Camera(camera.moved((low + high) / 2).centre, scale, camera.angle), still


def follow(panels: Sequence[Panel], frames: np.ndarray, size: np.ndarray) -> tuple[Camera, np.ndarray]:
    """A camera that stays between the egos. It moves by whole pixels, so the roads are drawn only once."""
    egos = np.stack([ego_positions(panel, frames) for panel in panels])
    camera = Camera(egos[0, 0], 1.0, _angle(panels[0].playback, size))
    offsets = camera.offsets(egos)
    low, high = offsets.min(axis=0), offsets.max(axis=0)
    apart = (high - low).max(axis=0)
    scale = _side(panels, size) / FOLLOW_METRES
    if apart.max() <= WIDEST_METRES:  # otherwise each panel follows its own ego
        scale = min(*(size / (apart + 2 * MARGIN_METRES)), scale)
        offsets[:] = (low + high) / 2
    return Camera(camera.centre, scale, camera.angle), np.rint(offsets * scale).astype(int)


def ego_positions(panel: Panel, frames: np.ndarray) -> np.ndarray:
    """(frames, 2), carried through gaps and held after the ego has left."""
    playback = panel.playback
    x, y = playback.x[:, playback.ego], playback.y[:, playback.ego]
    there = np.isfinite(x)
    return np.column_stack([np.interp(frames, playback.frames[there], axis[there]) for axis in (x, y)])


def forward_angle(size: np.ndarray) -> float:
    """Forward is along the picture's longer side: to the right, or up."""
    return 0.0 if size[0] > 1.25 * size[1] else -np.pi / 2


def _side(panels: Sequence[Panel], size: np.ndarray) -> float:
    return float(np.sqrt(len(panels) * size.prod()))


def _angle(playback: Playback, size: np.ndarray) -> float:
    """Turn the map so that the journey runs along the picture. A short one starts square to it."""
    log, first = playback.scene.objects[playback.ego], playback.frames[0]
    heading = float(log.heading[first])
    journey = complex(*goal_of(playback, playback.ego) - [log.x[first], log.y[first]])
    if abs(journey) > _LONG_METRES:
        return float(np.angle(journey)) + forward_angle(size)
    turn = np.angle(journey * np.exp(-1j * heading))
    return heading + round(turn / (np.pi / 2)) * np.pi / 2 + forward_angle(size)


def _driven(playback: Playback, agent: int) -> np.ndarray:
    points = np.column_stack([playback.x[:, agent], playback.y[:, agent]])
    return points[np.isfinite(points[:, 0])]
