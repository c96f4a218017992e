"""From scenes to the flat arrays of a world."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from roadtest.engine.participants import SHRINK
from roadtest.engine.preparation import PreparedScene
from roadtest.engine.rules import Rules
from roadtest.kernels import world as w
from roadtest.kernels.maps import BODY
from roadtest.kernels.tracks import STEP


def build_world(prepared: Sequence[PreparedScene], rules: Rules) -> w.World:
    """A world that has yet to be reset."""
    scenes = np.frombuffer(bytearray().join(item.sizes.data for item in prepared), w.SCENE)
    scenes["actors"] = [len(item.participants.objects) for item in prepared]
    scenes["agents"] = [item.participants.agents for item in prepared]
    scenes["frames"] = [item.scene.objects.frames for item in prepared]
    cells, frames = scenes["columns"] * scenes["rows"] + 1, scenes["actors"] * scenes["frames"]
    scenes["first_cell"], scenes["first_frame"] = _starts(cells), _starts(frames)
    scenes["first_actor"], scenes["first_agent"] = _starts(scenes["actors"]), _starts(scenes["agents"])
    scenes["first_segment"], scenes["first_lane"] = _starts(scenes["segments"]), _starts(scenes["lanes"])
    scenes["first_vertex"] = _starts(scenes["vertices"])
    if rules.protocol.as_recorded:
        log_ends = [item.scene.last_frame for item in prepared]
        scenes["last_step"] = np.minimum(rules.values.episode_length - 1, log_ends)
    else:
        scenes["last_step"] = rules.values.episode_length - rules.dialect.idle_steps

    agents = np.zeros(scenes["agents"].sum(), w.AGENT)
    agents["scene"] = np.repeat(np.arange(len(scenes)), scenes["agents"])
    agents["actor"] = runs(scenes["first_actor"], scenes["agents"])
    agents["view_cell"] = -1
    actors = _actors(prepared)
    actors["start_motion"][agents["actor"]] = w.BY_ACTIONS
    world = w.World(
        scenes,
        actors,
        agents,
        moments=np.zeros(len(agents), STEP),
        views=np.zeros((len(agents), rules.values.observed_road_segments), np.int32),
        rules=_rules_record(rules),
        frames=np.empty(frames.sum(), w.FRAME),
        cells=np.zeros(cells.sum(), np.int32),
        segments=np.empty(scenes["segments"].sum(), w.SEGMENT),
        lanes=np.empty(scenes["lanes"].sum(), w.RUN),
        vertices=np.empty(scenes["vertices"].sum(), w.VERTEX),
        spiral=_spiral(rules.view_cells),
        stop_lines=np.zeros(0, w.STOP_LINE),
    )
    for index, item in enumerate(prepared):
        objects = item.scene.objects
        w.load_scene(world, index, objects.bodies, objects.log, item.scene.roads, item.scene.points)
    return world


def runs(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """range(first, first + count) for each pair, joined."""
    return (np.repeat(firsts - _starts(counts), counts) + np.arange(counts.sum())).astype(np.int32)


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


def _actors(prepared: Sequence[PreparedScene]) -> np.ndarray:
    taken = (item.scene.objects.bodies.take(item.participants.objects).data for item in prepared)
    bodies = np.frombuffer(b"".join(taken), BODY)
    shrunk = np.concatenate([item.participants.shrunk for item in prepared])
    frozen = np.concatenate([item.participants.frozen for item in prepared])
    actors = np.zeros(len(bodies), w.ACTOR)
    actors["object"] = np.concatenate([item.participants.objects for item in prepared])
    actors["height"], actors["start_motion"] = bodies["height"], np.where(frozen, w.FROZEN, w.BY_LOG)
    for size in ("length", "width"):
        actors[f"true_{size}"] = bodies[size]
        actors[size] = np.where(shrunk, bodies[size] * SHRINK, bodies[size])
    return actors


def _rules_record(rules: Rules) -> np.ndarray:
    interface, values = rules.interface, rules.values
    choices = dataclasses.asdict(values) | {
        "version": rules.dialect.version,
        "jerk": interface.dynamics_model == "jerk",
        "as_recorded": rules.protocol.as_recorded,
        "replay_velocity": rules.protocol.replays_velocity,
        "reactive": rules.traffic == "reactive",
        "uses_idm": rules.traffic == "reactive",
        "reward_collision": values.reward_vehicle_collision,
        "reward_offroad": values.reward_offroad_collision,
        "ego_size": interface.ego_size,
        "partners": values.observed_partners,
        "nearest_partners": rules.protocol.as_recorded or rules.dialect.nearest_partners,
        "conditioning": interface.reward_conditioning,
        "observed_coefficients": rules.observed_coefficients(),
    }
    record = np.zeros(1, w.RULES)
    for name in w.RULES.names or ():
        record[name] = choices[name] if name in choices else getattr(rules.rewards, name)
    return record


@functools.cache
def _spiral(width: int) -> np.ndarray:
    offsets = [(0, 0)]
    for r in range(1, width // 2 + 1):
        offsets += [(r, row) for row in range(1 - r, r + 1)]
        offsets += [(column, r) for column in range(r - 1, -r - 1, -1)]
        offsets += [(-r, row) for row in range(r - 1, -r - 1, -1)]
        offsets += [(column, -r) for column in range(1 - r, r + 1)]
    return np.array(offsets[: width * width], np.int32)
