"""From scenes to the flat arrays of a world."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roadtest.engine.cast import SHRINK, Cast, NotDrivable, cast
from roadtest.engine.dialects import DRIVE_2
from roadtest.engine.rules import Rules
from roadtest.kernels import world as w
from roadtest.kernels.maps import LANE, LINE, LOG_FRAMES, thin_lines
from roadtest.kernels.tracks import STEP
from roadtest.scenes.scene import Scene


@dataclass(frozen=True)
class Staged:
    """A scene whose cast is chosen and whose map is measured."""

    scene: Scene  # with the roads that the dialect keeps
    cast: Cast
    survey: np.ndarray  # one SCENE record

    @property
    def size_bytes(self) -> int:
        """Roughly what it holds in memory once it is in a world."""
        survey = self.survey[0]
        log = 2 * self.scene.objects.nbytes
        return log + 4 * int(survey["columns"]) * int(survey["rows"]) + 80 * len(self.scene.points)


def stage(scene: Scene, rules: Rules) -> Staged:
    """Raises NotDrivable if the scene has nothing to drive."""
    actors = cast(scene, rules)
    version_2 = rules.interface.dialect == DRIVE_2
    if not version_2:
        scene = _with_drive_3_roads(scene, rules)
    survey = np.zeros(1, w.SCENE)
    w.survey(scene.objects, scene.roads, scene.points, int(not version_2), survey)
    if int(survey["columns"][0]) * int(survey["rows"][0]) > w.MOST_CELLS:
        raise NotDrivable(scene, "its roads span more than 400 square kilometres")
    return Staged(scene, actors, survey)


def _with_drive_3_roads(scene: Scene, rules: Rules) -> Scene:
    """drive-3.0 drops road lines as it loads a map, and thins lanes a second time."""
    area, span = rules.values["polyline_reduction_threshold"], rules.values["polyline_max_segment_length"]
    roads = scene.roads[scene.roads["kind"] != LINE]
    lines, counts = (
        scene.points[runs(roads["first"], roads["count"])].astype(np.float64),
        roads["count"].copy(),
    )
    kept = thin_lines(lines, counts, (roads["kind"] == LANE).astype(np.int32), area, span * span, 1)
    roads["first"], roads["count"], points = _starts(counts), counts, lines[:kept].astype(np.float32)
    return dataclasses.replace(scene, roads=roads, points=points)


def build_world(staged: Sequence[Staged], rules: Rules, motion: int | np.ndarray) -> w.World:
    """A world, not yet reset, whose agents move by `motion`: one for all, or one for each."""
    scenes = np.frombuffer(bytearray().join(item.survey.data for item in staged), w.SCENE)
    scenes["actors"] = [len(item.cast.objects) for item in staged]
    scenes["agents"] = [item.cast.agents for item in staged]
    cells = scenes["columns"] * scenes["rows"] + 1
    scenes["first_cell"], scenes["first_vertex"] = _starts(cells), _starts(scenes["vertices"])
    for name in ("actor", "agent", "segment", "lane"):
        scenes[f"first_{name}"] = _starts(scenes[f"{name}s"])
    scenes["first_frame"] = _starts(scenes["actors"]) * LOG_FRAMES
    # drive-2.0 spends its last call on ending the episode.
    scenes["last_step"] = rules.values["episode_length"] - (rules.full or rules.interface.dialect == DRIVE_2)
    if rules.full:
        scenes["last_step"] = np.minimum(scenes["last_step"], [item.scene.last_frame for item in staged])

    agents = np.zeros(scenes["agents"].sum(), w.AGENT)
    agents["scene"] = np.repeat(np.arange(len(scenes)), scenes["agents"])
    agents["actor"] = runs(scenes["first_actor"], scenes["agents"])
    agents["view_cell"] = -1
    actors = _actors(staged)
    actors["start_motion"][agents["actor"]] = motion
    world = w.World(
        scenes,
        actors,
        agents,
        moments=np.zeros(len(agents), STEP),
        views=np.zeros((len(agents), rules.values["observed_road_segments"]), np.int32),
        rules=_rules_record(rules, bool(np.any(motion == w.BY_IDM))),
        frames=np.empty(len(actors) * LOG_FRAMES, w.FRAME),
        cells=np.zeros(cells.sum(), np.int32),
        segments=np.empty(scenes["segments"].sum(), w.SEGMENT),
        lanes=np.empty(scenes["lanes"].sum(), w.RUN),
        vertices=np.empty(scenes["vertices"].sum(), w.VERTEX),
        spiral=_spiral(rules.view_cells),
    )
    for index, item in enumerate(staged):
        w.furnish(world, index, item.scene.objects, item.scene.roads, item.scene.points)
    return world


def runs(firsts: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """range(first, first + count) for each pair, joined."""
    return (np.repeat(firsts - _starts(counts), counts) + np.arange(counts.sum())).astype(np.int32)


def _starts(counts: np.ndarray) -> np.ndarray:
    return np.cumsum(counts) - counts


def _actors(staged: Sequence[Staged]) -> np.ndarray:
    def gather(field: str) -> np.ndarray:
        return np.concatenate([item.scene.objects[field][item.cast.objects] for item in staged])

    shrunk = np.concatenate([item.cast.shrunk for item in staged])
    frozen = np.concatenate([item.cast.frozen for item in staged])
    actors = np.zeros(len(shrunk), w.ACTOR)
    actors["object"] = np.concatenate([item.cast.objects for item in staged])
    actors["height"], actors["start_motion"] = gather("height"), np.where(frozen, w.FROZEN, w.BY_LOG)
    for size in ("length", "width"):
        actors[f"true_{size}"] = true = gather(size)
        actors[size] = np.where(shrunk, true * SHRINK, true)
    return actors


def _rules_record(rules: Rules, has_idm_agent: bool) -> np.ndarray:
    interface, values = rules.interface, rules.values
    choices = values | {
        "version": 2 if interface.dialect == DRIVE_2 else 3,
        "jerk": interface.dynamics_model == "jerk",
        "full": rules.full,
        "replay_velocity": rules.protocol != "pufferdrive-release",
        "reactive": rules.traffic == "reactive",
        "uses_idm": rules.traffic == "reactive" or has_idm_agent,
        "reward_collision": values["reward_vehicle_collision"],
        "reward_offroad": values["reward_offroad_collision"],
        "ego_size": interface.ego_size,
        "partners": values["observed_partners"],
        "nearest_partners": rules.full or interface.dialect != DRIVE_2,
        "conditioning": interface.reward_conditioning,
        "observed_coefficients": rules.observed_coefficients(),
    }
    if rules.full:
        choices |= {
            "goal_behavior": w.LEAVE,
            "collision_behavior": w.CARRY_ON,
            "offroad_behavior": w.CARRY_ON,
        }
        choices |= {"termination_mode": 0, "stopped_reset_threshold": 0}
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
