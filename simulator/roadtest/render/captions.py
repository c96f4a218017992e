"""Everything around the map: names, outcome, timeline, read-outs, scale bar and legend."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from roadtest.engine.protocols import EXTERNAL
from roadtest.render import colours, symbols
from roadtest.render.agent_view import ROADS
from roadtest.render.canvas import Camera, Canvas, corners, fill
from roadtest.render.outcome import clock, incidents, outcome
from roadtest.render.panel import Panel
from roadtest.render.text import Font, stamp
from roadtest.scenes.signals import COLOURS

# Heights and the side margin, in design pixels.
HEADER, FOOTER, LEGEND, MARGIN = 58, 36, 28, 14

_BODIES = {
    "ego": colours.EGO,
    "other agent": colours.AGENT,
    "vehicle": colours.VEHICLE,
    "road user": colours.VEHICLE,
    "respawned": colours.RESPAWNED,
    "contact flag": colours.CONTACT,
}


def header(image: np.ndarray, panel: Panel, unit: float) -> None:
    row, result = panel.row, outcome(panel)
    left, right = MARGIN * unit, image.shape[1] - MARGIN * unit
    room, small = right - left, Font(round(13 * unit))
    headline = Font(round(14 * unit), bold=True).mask(result.headline, room * 0.6)
    pill_left = right - headline.shape[1] - 20 * unit
    symbols.pill(image, headline, pill_left, 19 * unit, result.colour, unit)
    name = Font(round(17 * unit), bold=True).mask(panel.playback.policy, pill_left - 2 * left)
    stamp(image, name, left, 19 * unit, colours.INK)

    clauses = result.detail.split(" · ")
    while len(clauses) > 1 and small.mask(" · ".join(clauses)).shape[1] > room * 0.7:
        clauses[-2:] = [f"{clauses[-2]} …"]
    detail = small.mask(" · ".join(clauses), room * 0.7)
    stamp(image, detail, right - detail.shape[1], 44 * unit, colours.INK)
    about = [row["behaviour"]] * panel.names_class + [panel.scene_name]
    about += [f"episode {row['episode']}"] * (row["episode"] > 0)
    about += [panel.playback.rules.protocol_name] * panel.playback.rules.protocol.native_metrics
    room -= detail.shape[1] + left
    if (
        panel.names_class and small.mask(" · ".join(about)).shape[1] > room
    ):  # the scene's name matters more than its class
        del about[0]
    stamp(image, small.mask(" · ".join(about), room), left, 44 * unit, colours.MUTED)


def readouts(panel: Panel, frame: int) -> tuple[str, str]:
    """The ego's speed, and the action that it chose at this frame."""
    playback = panel.playback
    track = playback.tracks[playback.ego]
    row = track[panel.ego_step(frame)]
    speed = f"{row['speed']:z.1f} m/s"
    if frame >= track["step"][-1]:
        action = f"episode ended at {clock(track['step'][-1])}"
    elif np.isnan(row["longitudinal"]):
        action = "driven elsewhere" if playback.rules.protocol is EXTERNAL else "follows the logged path"
    elif playback.rules.interface.dynamics_model == "jerk":
        action = f"jerk {row['longitudinal']:+z.1f}, lateral {row['lateral']:+z.1f} m/s³"
    else:
        action = f"accel {row['longitudinal']:+z.1f} m/s²   steer {row['lateral']:+z.2f} rad"
    return speed.replace("-", "−"), action.replace("-", "−")


class Footer:
    def __init__(self, panel: Panel, frames: np.ndarray, unit: float) -> None:
        self.panel, self.frames, self.unit = panel, frames, unit
        self.indent = 10 * max(len(clock(frames[-1])) - len(clock(0)), 0)  # room for a long log's clock
        self.marks = [incident.frame for incident in incidents(panel) if incident.agent == panel.playback.ego]

    def draw(self, image: np.ndarray, frame: int) -> None:
        unit, bar = self.unit, max(round(4 * self.unit), 2)
        fill(image, colours.PAPER)
        fill(image[:bar], colours.RULE)
        if played := self._column(image, min(frame, self.panel.playback.frames[-1])):
            fill(image[:bar, :played], colours.EGO)
        for mark in self.marks:
            column = self._column(image, mark)
            image[: 2 * bar, max(column - bar, 0) : column + 1] = colours.CONTACT
        speed, action = readouts(self.panel, frame)
        bold, y = Font(round(15 * unit), bold=True), 22 * unit
        for text, right in ((clock(frame), 62 + self.indent), (speed, 164 + self.indent)):
            mask = bold.figures(text)
            stamp(image, mask, max(right * unit - mask.shape[1], 0), y, colours.INK)
        stamp(image, Font(round(14 * unit)).figures(action), (188 + self.indent) * unit, y, colours.INK)

    def _column(self, image: np.ndarray, frame: int) -> int:
        return round(image.shape[1] * (frame - self.frames[0]) / max(len(self.frames) - 1, 1))


def scale_bar(image: np.ndarray, scale: float, unit: float) -> None:
    """The longest round distance that fits in 130 design pixels, at the bottom left."""
    most = 130 * unit / scale
    decade = 10 ** math.floor(math.log10(most))
    metres = max(step * decade for step in (1, 2, 5) if step * decade <= most * 1.001)
    left, y, thick = round(MARGIN * unit), image.shape[0] - round(14 * unit), max(round(2 * unit), 1)
    right = left + round(metres * scale)
    # A veil, so that it can be read over parked cars.
    behind = image[y - round(20 * unit) : y + 3 * thick, max(left - 3 * thick, 0) : right + 3 * thick]
    behind[:] = cv2.addWeighted(behind, 0.25, fill(np.empty_like(behind), colours.GROUND), 0.75, 0)
    image[y : y + thick, left:right] = colours.INK
    for end in (left, right - thick):
        image[y - 2 * thick : y, end : end + thick] = colours.INK
    label = Font(round(13 * unit)).figures(f"{metres:g} m")
    stamp(image, label, (left + right - label.shape[1]) / 2, y - 11 * unit, colours.INK)


def legend(image: np.ndarray, names: Sequence[str], unit: float) -> None:
    """As many of the entries as fit on one line."""
    x, y = MARGIN * unit, image.shape[0] / 2 - 2 * unit
    for name in names:
        label = Font(round(12 * unit)).mask(name)
        end = x + 30 * unit + label.shape[1]
        if end > image.shape[1]:
            break
        middle = (np.array(image.shape[1::-1]) - 1) / 2
        camera = Camera(np.zeros(2), 5 * unit).moved(middle - [x + 12 * unit, y])
        _sample(Canvas(image, camera), name, unit)
        stamp(image, label, x + 30 * unit, y, colours.MUTED)
        x = end + 16 * unit


def _sample(canvas: Canvas, name: str, unit: float) -> None:
    origin, car = np.zeros(2), np.array([[0, 0, 4.6, 2.2, 0]])
    if name in _BODIES:
        symbols.bodies(canvas, car, _BODIES[name])
    elif name in ROADS:
        _, colour, width = ROADS[name]
        canvas.lines(np.array([[[-2.3, 0], [2.3, 0]]]), colour, width * unit)
    elif name == "human":
        canvas.lines(corners(car), colours.HUMAN, unit, closed=True)
        canvas.circles(np.array([[-1.3, 0], [0, 0], [1.3, 0]]), unit, colours.HUMAN)
    elif name == "goal":
        symbols.goal(canvas, origin, 1.5, unit)
    elif name == "pedestrian":
        symbols.bodies(canvas, np.array([[0, 0, 1.0, 1.0, 0]]), colours.PEDESTRIAN)
        symbols.halos(canvas, car, colours.PEDESTRIAN, unit)
    elif name == "cyclist":
        symbols.bodies(canvas, np.array([[0, 0, 3.0, 1.3, 0]]), colours.CYCLIST)
    elif name == "stop sign":
        symbols.stop_sign(canvas, origin, 1.4)
    elif name == "logged lights":
        for shown, x in zip(COLOURS, (-1.5, 0.2, 1.7), strict=True):
            symbols.lights(canvas, np.array([[[x, -1.3], [x, 1.3]]]), shown, unit)
    else:
        symbols.cross(canvas, origin, unit)
