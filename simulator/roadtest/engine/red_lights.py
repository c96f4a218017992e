"""Where and when signals hold up the agents that follow their logged paths by IDM."""

from collections.abc import Iterator, Sequence

import numpy as np

from roadtest.kernels.maps import VEHICLE
from roadtest.kernels.world import BY_IDM, STOP_LINE, World
from roadtest.scenes.crossings import Track, crossings, stops_traffic
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import Light

# The hardest braking in m/s² with which a driver stops for each colour. One that needs more drives on.
_BRAKING = {(Light.STOP, Light.ARROW_STOP): 6.0, (Light.CAUTION, Light.ARROW_CAUTION): 3.0}


def with_stop_lines(world: World, signalled: Sequence[tuple[int, Scene]]) -> World:
    """`signalled` has the index of each of the world's scenes that has signals, and that scene."""
    lines: list[tuple[float, float, int, int]] = []
    for index, scene in signalled:
        own = world.scenes[index]
        frames = world.frames[own["first_frame"] :][: own["frames"] * own["actors"]].reshape(
            own["frames"], -1
        )
        for place in range(own["agents"]):
            actor, agent = world.actors[own["first_actor"] + place], world.agents[own["first_agent"] + place]
            if actor["start_motion"] == BY_IDM and scene.objects.kind[actor["object"]] == VEHICLE:
                agent["first_stop_line"] = len(lines)
                lines += _stop_lines(scene, actor["object"], frames["arc"][:, place])
                agent["stop_lines"] = len(lines) - agent["first_stop_line"]
    return world._replace(stop_lines=np.array(lines, STOP_LINE))


def _stop_lines(scene: Scene, index: int, arcs: np.ndarray) -> Iterator[tuple[float, float, int, int]]:
    frames = np.flatnonzero(scene.objects.log["valid"][index])
    log, arcs = scene.objects.log[index, frames], arcs[frames]
    track = Track(frames, log["x"], log["y"], log["heading"], log["z"] - scene.objects.height[index] / 2)
    for passages in crossings(scene, track):
        row, share, _ = passages[0]
        arc = arcs[row - 1] + share * (arcs[row] - arcs[row - 1])
        for colour, braking in _BRAKING.items():
            shown = np.all([stops_traffic(scene, passage.signal, *colour) for passage in passages], axis=0)
            changes = np.flatnonzero(np.diff(shown, prepend=False, append=False))
            for start, end in changes.reshape(-1, 2).tolist():
                yield arc, braking, start, end
