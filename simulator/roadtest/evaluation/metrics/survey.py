"""Running the kernels over a batch of drives, each in the world that it drove in."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from roadtest.evaluation.metrics.drives import Drives
from roadtest.evaluation.metrics.spans import Spans
from roadtest.evaluation.rollouts import Rollouts
from roadtest.evaluation.thresholds import Thresholds
from roadtest.kernels.judging import KNOWN_HEIGHT_RANGE, LIMITS, PIECE, follow_routes, meet_traffic, read_road
from roadtest.kernels.maps import LANE, LOG_FRAMES


@dataclass(frozen=True)
class Survey(Drives):
    """Drives whose subjects and poses the kernels have filled in."""

    spans: Spans  # of the poses
    edges: np.ndarray  # (subjects,) what `read_road` made of the scene's edges
    has_lanes: np.ndarray  # (subjects,) bool
    kind: np.ndarray  # (subjects,) vehicle, pedestrian or cyclist
    moved: np.ndarray  # (poses,) metres since the frame before; 0 if it was absent then


def survey(rollouts: Rollouts, drives: Drives, thresholds: Thresholds) -> Survey:
    subjects, poses, limits = drives.subjects, drives.poses, _limits(thresholds)
    follow_routes(subjects, poses)
    scratch = np.empty(
        2 * max((int(scene.roads["count"].sum()) for scene in rollouts.scenes), default=0), PIECE
    )
    edges, tracks_in = np.zeros(len(subjects), np.int32), dict(_grouped(rollouts.tracks["scene"]))
    subject_of = (np.cumsum(rollouts.tracks["scored"] != 0) - 1).astype(np.int32)
    for index, chosen in _grouped(drives.scene):
        scene = rollouts.scenes[index]
        logs = scene.objects
        edges[chosen] = read_road(subjects, chosen, poses, logs, scene.roads, scene.points, limits, scratch)
        for cast, world in _worlds(rollouts, drives, logs, chosen, tracks_in[index], subject_of):
            meet_traffic(subjects, cast, poses, logs, world, limits)

    spans = Spans(subjects["count"])
    dx, dy, frames = (np.diff(poses[name], prepend=0) for name in ("x", "y", "step"))
    moved = np.where((frames == 1) & (spans.position > 0), np.sqrt(dx * dx + dy * dy), 0)
    kind = drives.logs["kind"][subjects["human"] - drives.scored]
    has_lanes = np.array([LANE in scene.roads["kind"] for scene in rollouts.scenes], bool)[drives.scene]
    return Survey(**vars(drives), spans=spans, edges=edges, has_lanes=has_lanes, kind=kind, moved=moved)


def _worlds(
    rollouts: Rollouts,
    drives: Drives,
    logs: np.ndarray,
    chosen: np.ndarray,
    track_numbers: np.ndarray,
    subject_of: np.ndarray,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """One scene's subjects, in groups that shared the road, and where everyone was for each group."""
    if len(track_numbers) == 1:
        yield chosen, logs
        return
    for _, members in _grouped(rollouts.tracks["episode"][track_numbers]):
        numbers = track_numbers[members]
        tracks = rollouts.tracks[numbers]
        yield subject_of[numbers[tracks["scored"] != 0]], _with_paths(logs, tracks, rollouts.steps)
    # Humans leave at their goals, as they do when `log_replay` drives them all.
    humans = chosen[(chosen >= drives.humans.start) & (chosen < drives.humans.stop)]
    yield humans, _with_paths(logs, drives.subjects[humans], drives.poses)
    yield chosen[chosen >= drives.probes.start], logs


def _with_paths(logs: np.ndarray, tracks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The objects, with these tracks in place of their logs."""
    if len(tracks) == 1:  # nobody meets themselves
        return logs
    spans, world = Spans(tracks["count"]), logs.copy()
    rows, agent = rows.take(spans.spread(tracks["first"]) + spans.position), spans.spread(tracks["agent"])
    rows, agent = rows[rows["step"] < LOG_FRAMES], agent[rows["step"] < LOG_FRAMES]
    at = agent, rows["step"]
    # Not every simulator follows the ground, so a height is known only near the logged position.
    near = np.hypot(rows["x"] - logs["x"][at], rows["y"] - logs["y"][at]) < KNOWN_HEIGHT_RANGE
    world["z"][at] = np.where(near & (logs["valid"][at] != 0), logs["z"][at], np.nan)
    world["valid"][tracks["agent"]] = 0
    world["valid"][at] = 1
    for name in ("x", "y", "heading", "vx", "vy"):
        world[name][at] = rows[name]
    return world


def _grouped(keys: np.ndarray) -> Iterable[tuple[int, np.ndarray]]:
    """Each distinct key, with the places where it stands."""
    order = np.argsort(keys, kind="stable").astype(np.int32)
    distinct, starts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts)[1:], strict=True)


def _limits(thresholds: Thresholds) -> np.ndarray:
    limits = np.zeros(1, LIMITS)
    for name in LIMITS.names or ():
        value = getattr(thresholds, name.replace("_cos", "_degrees"))
        limits[name] = math.cos(math.radians(value)) if name.endswith("_cos") else value
    return limits
