"""A scene as one simulation takes it: its roads, the frames of its log, and who takes part."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from roadtest.engine.participants import NotDrivable, Participants, choose_participants
from roadtest.engine.rules import Rules
from roadtest.kernels.maps import LANE, LINE
from roadtest.kernels.world import MOST_CELLS, SCENE, size_scene
from roadtest.scenes.scene import Scene
from roadtest.scenes.thinning import Thinning, thin


@dataclass(frozen=True)
class PreparedScene:
    scene: Scene  # with the roads that the dialect keeps, and the frames that the protocol does
    participants: Participants
    sizes: np.ndarray  # one SCENE record

    @property
    def size_bytes(self) -> int:
        """Roughly what it holds in memory once it is in a world."""
        cells = int(self.sizes["columns"][0]) * int(self.sizes["rows"][0])
        return 2 * self.scene.objects.log.nbytes + 4 * cells + 80 * len(self.scene.points)


def prepare(scene: Scene, rules: Rules) -> PreparedScene:
    """Raises NotDrivable if the scene has nothing to drive."""
    scene = within_protocol(scene, rules)
    participants = choose_participants(scene, rules)
    scene = scene.thinned(rules.dialect.thinning)
    if rules.dialect.thins_on_loading:
        scene = _as_loaded(scene, rules)
    sizes = np.zeros(1, SCENE)
    size_scene(scene.objects.log, scene.roads, scene.points, int(rules.dialect.has_heights), sizes)
    if int(sizes["columns"][0]) * int(sizes["rows"][0]) > MOST_CELLS:
        raise NotDrivable(scene, "its roads span more than 400 square kilometres")
    return PreparedScene(scene, participants, sizes)


def within_protocol(scene: Scene, rules: Rules) -> Scene:
    """Without the frames that the protocol does not use."""
    return scene if rules.protocol.frames is None else scene.cut_to(rules.protocol.frames)


def _as_loaded(scene: Scene, rules: Rules) -> Scene:
    """Without road lines, and with lanes thinned a second time."""
    kept = scene.roads["kind"] != LINE
    roads, points = scene.roads[kept], scene.points[np.repeat(kept, scene.roads["count"])]
    area, span = rules.values.polyline_reduction_threshold, rules.values.polyline_max_segment_length
    roads, points = thin(roads, points, roads["kind"] == LANE, Thinning(area, span * span, True))
    signals, limits = scene.signals.copy(), scene.speed_limits
    signals["road"] = (np.cumsum(kept) - 1)[signals["road"]]
    limits = limits[kept] if len(limits) else limits
    return dataclasses.replace(scene, roads=roads, points=points, signals=signals, speed_limits=limits)
