"""The `topdown` and `follow` views: the world as it was, with everyone at true size."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from roadtest.driving.playback import Playback
from roadtest.kernels.maps import CYCLIST, PEDESTRIAN, STOP_SIGN
from roadtest.render import colours, symbols
from roadtest.render.cameras import ego_positions, goal_of, human_path
from roadtest.render.canvas import Camera, Canvas, corners
from roadtest.render.outcome import in_contact, incidents, place
from roadtest.render.panel import Panel
from roadtest.render.roads import draw_roads
from roadtest.scenes.changed import as_logged
from roadtest.scenes.signals import COLOURS, stop_bars

ALARM_FRAMES = 12  # how long the ring and the label of an incident stay
TRAIL_FRAMES = 300
_LARGEST_BACKDROP = 4  # times the picture's area
_JUMP_METRES = 10.0  # further than anyone drives in a step: a respawn


def backdrops(
    panel: Panel, camera: Camera, offsets: np.ndarray, size: np.ndarray, unit: float
) -> Iterator[np.ndarray]:
    """What does not move, at each frame: windows on a few large pictures."""
    playback, start = panel.playback, 0
    while start < len(offsets):
        low, high = np.minimum.accumulate(offsets[start:]), np.maximum.accumulate(offsets[start:])
        count = int(((high - low + size).prod(axis=1) <= _LARGEST_BACKDROP * size.prod()).sum())
        low, high = low[count - 1], high[count - 1]
        middle = camera.moved((low + high) / 2)
        canvas = Canvas(draw_roads(playback.scene, middle, high - low + size, unit), middle)
        others = [goal_of(playback, agent) for agent in playback.tracks if agent != playback.ego]
        canvas.circles(np.array(others), 4 * unit, colours.GOAL, 1.5 * unit)
        symbols.dots(canvas, human_path(playback, playback.ego), colours.HUMAN, unit)
        symbols.goal(canvas, goal_of(playback, playback.ego), playback.rules.values.goal_radius, unit)
        for left, top in offsets[start : start + count] - low:
            yield canvas.image[top : top + size[1], left : left + size[0]]
        start += count


def _human_corners(playback: Playback) -> dict[int, np.ndarray]:
    """(4, 2) for each frame that the ego's log has."""
    log = as_logged(playback.scene).objects[playback.ego]
    boxes = np.column_stack(np.broadcast_arrays(log.x, log.y, log.length, log.width, log.heading))
    return dict(zip(np.flatnonzero(log.present).tolist(), corners(boxes[log.present]), strict=True))


class WorldView:
    def __init__(self, panel: Panel, unit: float) -> None:
        self.panel, self.playback, self.unit = panel, panel.playback, unit
        playback, objects = self.playback, panel.playback.scene.objects
        poses = np.broadcast_arrays(playback.x, playback.y, objects.length, objects.width, playback.heading)
        self.boxes = np.stack(poses, axis=-1)  # (frames, objects, 5)
        self.touching = in_contact(panel)
        self.incidents = [(incident, place(panel, incident)) for incident in incidents(panel)]
        self.ego_path = ego_positions(panel, playback.frames)
        self.jumps = (np.flatnonzero(np.hypot(*np.diff(self.ego_path, axis=0).T) > _JUMP_METRES) + 1).tolist()
        self.human = _human_corners(playback)
        self.on_foot = objects.kind == PEDESTRIAN
        self.is_ego = np.arange(len(objects)) == playback.ego
        cycling = objects.kind == CYCLIST
        driven = np.isin(np.arange(len(objects)), list(playback.tracks))
        self.traffic = {
            colours.VEHICLE: ~(self.on_foot | cycling | driven),
            colours.AGENT: driven & ~(self.on_foot | cycling | self.is_ego),
            colours.CYCLIST: cycling & ~self.is_ego,
            colours.PEDESTRIAN: self.on_foot & ~self.is_ego,
        }
        self.stop_bars = stop_bars(playback.scene.signals)
        self.ghosts = np.zeros(playback.x.shape, bool)
        for agent, track in playback.tracks.items():
            self.ghosts[track["step"] - playback.frames[0], agent] = track["ghost"]

    def legend(self) -> list[str]:
        names = {colours.AGENT: "other agent", colours.VEHICLE: "vehicle"}
        names |= {colours.PEDESTRIAN: "pedestrian", colours.CYCLIST: "cyclist"}
        present = np.isfinite(self.playback.x).any(axis=0)
        kinds = [name for colour, name in names.items() if (self.traffic[colour] & present).any()]
        extras = {
            "incident": bool(self.incidents),
            "respawned": self.ghosts.any(),
            "logged lights": self.playback.scene.lights.any(),
            "stop sign": STOP_SIGN in self.playback.scene.roads["kind"],
        }
        return ["ego", "human", "goal", *kinds, *(name for name, needed in extras.items() if needed)]

    def draw(self, canvas: Canvas, frame: int) -> None:
        at = self.panel.index(frame)
        boxes, touching, ghosts = self.boxes[at], self.touching[at], self.ghosts[at]
        shown = canvas.sees(boxes[:, :2], boxes[:, 2] + 1)
        self._lights(canvas, int(self.playback.frames[at]))
        self._trail(canvas, at)
        self._human(canvas, int(self.playback.frames[at]))
        symbols.bodies(canvas, boxes[shown & ghosts], colours.RESPAWNED)
        solid = shown & ~ghosts
        unharmed = solid & ~touching
        for colour, members in self.traffic.items():
            symbols.bodies(canvas, boxes[unharmed & members], colour)
        symbols.bodies(canvas, boxes[solid & self.is_ego], colours.EGO)
        symbols.bodies(canvas, boxes[shown & touching & ~self.is_ego], colours.CONTACT)
        outlined = shown & (self._just_hit(frame) | (touching & self.is_ego))
        if outlined.any():
            canvas.lines(corners(boxes[outlined]), colours.CONTACT, 3 * self.unit, closed=True)
        symbols.halos(canvas, boxes[shown & self.on_foot], colours.PEDESTRIAN, self.unit)
        if shown[self.playback.ego] and len(self.playback.tracks) > 1:  # it would be lost in the crowd
            ego = boxes[self.playback.ego]
            canvas.circles(
                ego[:2], ego[2] * canvas.camera.scale / 2 + 6 * self.unit, colours.EGO, 2 * self.unit
            )
        self._incidents(canvas, frame)
        symbols.goal_pointer(canvas, goal_of(self.playback, self.playback.ego), self.ego_path[at], self.unit)

    def _just_hit(self, frame: int) -> np.ndarray:
        """Whom a scored agent has just hit. A graze can be over in one frame, too soon to see who it was."""
        hit = np.zeros_like(self.is_ego)
        for incident, _ in self.incidents:
            if incident.other is not None and 0 <= frame - incident.frame < ALARM_FRAMES:
                hit[incident.other] = True
        return hit

    def _lights(self, canvas: Canvas, frame: int) -> None:
        lights = self.playback.scene.lights
        if len(lights) and frame < lights.shape[1]:
            for colour, states in COLOURS.items():
                symbols.lights(canvas, self.stop_bars[np.isin(lights[:, frame], states)], colour, self.unit)

    def _trail(self, canvas: Canvas, at: int) -> None:
        first = max(at - TRAIL_FRAMES, 0)
        cuts = [first, *(jump for jump in self.jumps if first < jump <= at), at + 1]
        canvas.lines(
            [self.ego_path[start:end] for start, end in pairwise(cuts)], colours.EGO, 2.5 * self.unit
        )

    def _human(self, canvas: Canvas, frame: int) -> None:
        """An empty box where the human was at this time."""
        if frame in self.human:
            canvas.lines(self.human[frame][None], colours.HUMAN, self.unit, closed=True)

    def _incidents(self, canvas: Canvas, frame: int) -> None:
        tags = []
        # In a pile-up, one ring gives way to the next.
        latest = {(past.agent, past.name): past for past, _ in self.incidents if past.frame <= frame}
        for incident, point in self.incidents:
            age, own = frame - incident.frame, incident.agent == self.playback.ego
            if age < 0 or not canvas.sees(point, 5):
                continue
            if age < ALARM_FRAMES and incident is latest[incident.agent, incident.name]:
                radius = (4 * canvas.camera.scale + 8 * self.unit) * (1 + age / ALARM_FRAMES / 2)
                canvas.circles(point, radius, colours.CONTACT, (4 if own else 2) * self.unit)
                if own:
                    x, y = canvas.pixels(point)
                    y += (radius + 15 * self.unit) * (-1 if incident.name == "collision" else 1)
                    tags.append((incident.name, x, y))
            if age > 2:  # earlier it would hide the very thing that it marks
                symbols.cross(canvas, point, self.unit)
        for name, x, y in tags:  # last, so that no other incident's mark covers one
            symbols.tag(canvas.image, name, x, y, colours.CONTACT, self.unit)
