"""Running the kernels over a batch of subjects, each in the world that it drove in."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from roadtest.judging.rollouts import Rollouts
from roadtest.judging.spans import Spans
from roadtest.judging.subjects import MOTION, Subjects, Task, subjects_of
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels.judging import (
    HIT,
    KNOWN_HEIGHT_RANGE,
    LIMITS,
    PIECE,
    follow_routes,
    meet_traffic,
    read_road,
)
from roadtest.kernels.maps import LANE
from roadtest.scenes.changed import ChangedScene
from roadtest.scenes.content import snapped
from roadtest.scenes.scene import Scene

Result = TypeVar("Result")


@dataclass(frozen=True)
class Measurements(Subjects):
    """Subjects whose records and poses the kernels have filled in. Every metric is a function of this."""

    thresholds: Thresholds
    scenes: list[Scene]
    spans: Spans  # of the poses
    edges: np.ndarray  # (subjects,) what `read_road` made of the scene's edges
    has_lanes: np.ndarray  # (subjects,) bool
    kind: np.ndarray  # (subjects,) vehicle, pedestrian or cyclist
    hits: np.ndarray  # HIT, one for each subject and object that it touched
    memo: dict[Any, Any] = field(default_factory=dict)


def shared(function: Callable[[Measurements], Result]) -> Callable[[Measurements], Result]:
    """For what several metrics build on: it is worked out once for a batch."""

    @functools.wraps(function)
    def remembered(measured: Measurements) -> Result:
        if function not in measured.memo:
            measured.memo[function] = function(measured)
        return measured.memo[function]

    return remembered


def measure(rollouts: Rollouts, thresholds: Thresholds, task: Task) -> Measurements:
    """Whatever a driver was shown, it is judged on roads with the standard thinning."""
    subjects, scenes = subjects_of(rollouts, task), [scene.thinned() for scene in rollouts.scenes]
    records, poses, limits = subjects.records, subjects.poses, _limits(thresholds)
    follow_routes(records, poses)
    scratch = np.empty(2 * max((len(scene.points) for scene in scenes), default=0), PIECE)
    edges, worlds = np.zeros(len(records), np.int32), _Worlds(rollouts, subjects)
    hits = []
    for index, chosen in _grouped(subjects.scene).items():
        scene = scenes[index]
        bodies, roadway = scene.objects.bodies, (scene.roads, scene.points, scene.speed_limits)
        edges[chosen] = read_road(records, chosen, poses, bodies, *roadway, limits, scratch)
        for group, logged, world in worlds.of(index, chosen, scene):
            room = np.empty(len(group) * len(bodies), HIT)
            if count := meet_traffic(records, group, poses, bodies, logged, world, limits, room):
                hits.append(room[:count].tobytes())
    return Measurements(
        **vars(subjects),
        thresholds=thresholds,
        scenes=scenes,
        spans=Spans(records["count"]),
        edges=edges,
        has_lanes=np.array([LANE in scene.roads["kind"] for scene in scenes], bool)[subjects.scene],
        kind=subjects.logs.bodies["kind"][subjects.human - subjects.scored],
        hits=np.frombuffer(b"".join(hits), HIT),
    )


class _Worlds:
    """Who shared the road with whom."""

    def __init__(self, rollouts: Rollouts, subjects: Subjects) -> None:
        self.rollouts, self.subjects = rollouts, subjects
        tracks = rollouts.tracks
        self.subject_of = (np.cumsum(tracks["scored"] != 0) - 1).astype(np.int32)
        # For each scene, the tracks of each of its episodes.
        self.episodes: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for number, (scene, episode) in enumerate(tracks[["scene", "episode"]].tolist()):
            self.episodes[scene][episode].append(number)

    def of(self, index: int, chosen: np.ndarray, scene: Scene) -> Iterator[tuple[np.ndarray, ...]]:
        """A scene's subjects in groups that shared the road, each with its log and where everyone was."""
        episodes, subjects, log = self.episodes[index].values(), self.subjects, scene.objects.log
        alone = all(len(numbers) == 1 for numbers in episodes)
        if alone and not isinstance(scene, ChangedScene):
            yield chosen, log, log
            return
        for numbers in episodes:
            tracks = self.rollouts.tracks[numbers]
            world = _with_paths(log, tracks, self.rollouts.steps)
            yield self.subject_of[numbers][tracks["scored"] != 0], log, world
        references = chosen[chosen >= subjects.scored]
        if isinstance(scene, ChangedScene):
            # The human never saw the change. Running blindly into it would excuse the policy's own faults.
            yield references, scene.logged.log, scene.logged.log
            return
        # Humans leave at their goals, as they do when `log_replay` drives them all.
        humans = references[references < subjects.first_probe]
        yield humans, log, _with_paths(log, subjects.records[humans], subjects.poses)
        yield references[references >= subjects.first_probe], log, log


def _with_paths(log: np.ndarray, tracks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The log, with these tracks in place of their objects' own."""
    if len(tracks) == 1:  # nobody meets themselves
        return log
    spans, world = Spans(tracks["count"]), log.copy()
    rows, agent = rows.take(spans.rows_from(tracks["first"])), spans.spread(tracks["agent"])
    logged = rows["step"] < log.shape[1]
    rows, at = rows[logged], (agent[logged], rows["step"][logged])
    # Not every simulator follows the ground, so a height is known only near the logged position.
    near = np.hypot(rows["x"] - log["x"][at], rows["y"] - log["y"][at]) < KNOWN_HEIGHT_RANGE
    world["z"][at] = np.where(near & (log["valid"][at] != 0), log["z"][at], np.nan)
    world["valid"][tracks["agent"]] = 0
    world["valid"][at] = 1
    for name in MOTION:
        world[name][at] = snapped(rows[name])
    return world


def _grouped(keys: np.ndarray) -> dict[int, np.ndarray]:
    """Each distinct key, with the places where it stands."""
    order = np.argsort(keys, kind="stable").astype(np.int32)
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


def _limits(thresholds: Thresholds) -> np.ndarray:
    limits = np.zeros(1, LIMITS)
    for name in LIMITS.names or ():
        value = getattr(thresholds, name.replace("_cos", "_degrees"))
        limits[name] = math.cos(math.radians(value)) if name.endswith("_cos") else value
    return limits
