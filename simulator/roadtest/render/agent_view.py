"""The `agent` view: only what the policy observes, in its own frame and at the sizes it is told."""

from collections.abc import Sequence

import numpy as np

from roadtest.kernels.maps import EDGE, LANE, LINE
from roadtest.render import colours, symbols
from roadtest.render.cameras import forward_angle
from roadtest.render.canvas import Camera, Canvas
from roadtest.render.panel import Panel
from roadtest.render.text import Font, stamp

ROADS = {
    "lane centre": (LANE, colours.AGENT, 1.5),
    "road line": (LINE, colours.VEHICLE, 1.5),
    "road edge": (EDGE, colours.INK, 2.5),
}
_LEAST_REACH_METRES = 20.0


def agent_camera(panels: Sequence[Panel], size: np.ndarray) -> Camera:
    """On the ego, and as close as still shows every partner and the middle of every segment ever observed."""
    camera = Camera(np.zeros(2), 1.0, forward_angle(size))
    points = [np.full((1, 2), _LEAST_REACH_METRES)]
    for seen in (seen for panel in panels for seen in panel.seen):
        points += [seen.partners[:, :2], (seen.roads[:, :2] + seen.roads[:, 2:4]) / 2]
    reach = abs(camera.offsets(np.concatenate(points))).max(axis=0) + 2
    return Camera(camera.centre, float((size / 2 / reach).min()), camera.angle)


class AgentView:
    def __init__(self, panel: Panel, unit: float) -> None:
        self.panel, self.unit = panel, unit
        self.contact = panel.playback.tracks[panel.playback.ego]["contact"] != 0

    def legend(self) -> list[str]:
        return ["ego", "goal", "road user", *ROADS, *["contact flag"] * bool(self.contact.any())]

    def draw(self, canvas: Canvas, frame: int) -> None:
        step, origin = self.panel.ego_step(frame), np.zeros(2)
        seen = self.panel.seen[step]
        note = Font(round(13 * self.unit)).mask("What the policy observes")
        stamp(canvas.image, note, 14 * self.unit, 18 * self.unit, colours.MUTED)
        for kind, colour, width in ROADS.values():
            segments = seen.roads[seen.roads[:, 4] == kind, :4].reshape(-1, 2, 2)
            canvas.lines(segments, colour, width * self.unit)
        if seen.goal is not None:
            symbols.goal(canvas, seen.goal, self.panel.playback.rules.values.goal_radius, self.unit)
            symbols.goal_pointer(canvas, seen.goal, origin, self.unit)
        symbols.bodies(canvas, seen.partners, colours.VEHICLE)
        ego = np.array([[*origin, seen.length, seen.width, 0]])
        symbols.bodies(canvas, ego, colours.CONTACT if self.contact[step] else colours.EGO)
        if self.contact[step]:
            canvas.circles(origin, 4 * canvas.camera.scale + 8 * self.unit, colours.CONTACT, 4 * self.unit)
