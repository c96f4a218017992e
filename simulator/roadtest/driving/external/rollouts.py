"""Scenes and their foreign steps in, rollouts out. `episode_rows` judges those like any others."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from roadtest.checking import checked
from roadtest.driving.external import mistakes
from roadtest.driving.external.columns import CUT_SHORT
from roadtest.driving.external.courses import split_courses
from roadtest.driving.external.steps import BadTrajectory, Course
from roadtest.driving.external.tracks import scored_track, traffic_track, with_gaps_replayed, with_logged
from roadtest.engine.participants import SOLO, NotDrivable, choose_participants
from roadtest.engine.protocols import EXTERNAL
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.judging.rollouts import Rollouts, join_records
from roadtest.judging.spans import Spans
from roadtest.kernels.tracks import STEP, TRACK
from roadtest.scenes.scene import Scene

# Raise it when the same scene, steps and settings would give other rollouts.
EXTERNAL_VERSION = 1
TASK_KEYS = ("control_mode", "init_steps", "episode_length", "goal_radius", "goal_speed")
EVERYONE = "control_wosac"
BATCH_STEPS, BATCH_BYTES = 30_000, 96 * 2**20


def external_rules(env: Mapping[str, Any]) -> Rules:
    """Of the env keys, only TASK_KEYS bear on a drive that is over."""
    return Rules(EXTERNAL.name, env=checked({key: env[key] for key in TASK_KEYS if key in env}, Env, "env"))


def as_driven(rules: Rules, scene: Scene, agents: Iterable[int], start: int) -> Rules:
    """With what only the trajectories tell: the starting frame, and who may be scored unless that is set."""
    alone = all(agent == scene.sdc for agent in agents)
    return _starting_at(rules, start, rules.env.control_mode or (SOLO if alone else EVERYONE))


def external_rollouts(scene: Scene, steps: np.ndarray, rules: Rules) -> Rollouts:
    """`steps` are FOREIGN_STEP records in any order, and `rules` come from `external_rules`.

    Raises NotDrivable if this scene cannot be scored, and TrajectoryError if no scene should be.
    """
    return _rollouts(scene, split_courses(scene, steps), rules)


def external_batches(
    driven: Iterable[tuple[Scene, np.ndarray | None]], rules: Rules, exclude: Callable[[Scene, str], None]
) -> Iterator[Rollouts]:
    """The same for many scenes, in batches of a bounded size. A scene that was left out has None for steps.

    Another frame rate shows only across scenes, so TrajectoryError may come after the last batch.
    """
    batch: list[Rollouts] = []
    paces, rows, size = [], 0, 0
    for scene, steps in driven:
        try:
            if steps is None:
                choose_participants(scene, rules)  # nobody misses a scene that has nothing to drive
                raise BadTrajectory(scene, "it is left out")
            courses = split_courses(scene, steps)
            if (pace := mistakes.first_pace(scene, _lead(scene, courses))) is not None:
                paces.append(pace)
            batch.append(_rollouts(scene, courses, rules))
        except NotDrivable as refusal:
            exclude(scene, refusal.reason)
            continue
        rows, size = rows + len(batch[-1].steps), size + scene.objects.log.nbytes + scene.points.nbytes
        if rows >= BATCH_STEPS or size >= BATCH_BYTES:
            yield _side_by_side(batch)
            batch, rows, size = [], 0, 0
    mistakes.check_frame_rate(paces)
    if batch:
        yield _side_by_side(batch)


def _rollouts(scene: Scene, courses: list[Course], rules: Rules) -> Rollouts:
    _check_within_log(scene, courses)
    courses = _from_their_starts(scene, courses, rules.values.init_steps, rules.values.episode_length)
    start = min(int(course.steps["step"][0]) for course in courses)
    rules = as_driven(rules, scene, [course.agent for course in courses], start)
    participants = choose_participants(scene, rules)
    controlled = set(participants.objects[: participants.agents].tolist())
    driven = {course.episode for course in courses if course.agent in controlled}
    if not driven:
        raise BadTrajectory(scene, f"none of its agents is one to score under {rules.values.control_mode}")

    tracks, steps, causes = [], [], []
    for course in (with_gaps_replayed(scene, course) for course in courses if course.episode in driven):
        if scored := course.agent in controlled:
            if course.steps["step"][0] > start:
                name = mistakes.who(scene, course.agent)
                raise BadTrajectory(
                    scene, f"{name} is missing frames, from frame {start} where the others start"
                )
            rows, cause = scored_track(scene, course, rules.values)
            causes.append(cause)
        else:
            rows = traffic_track(scene, course)
        tracks.append((0, course.episode, course.agent, 0, len(rows), scored))
        steps.append(rows)
    records = np.array(tracks, TRACK)
    records["first"] = Spans(records["count"]).first
    return Rollouts([scene], records, join_records(steps, STEP), {CUT_SHORT: np.array(causes, np.int8)})


def _check_within_log(scene: Scene, courses: list[Course]) -> None:
    first = min(course.steps["step"][0] for course in courses)
    last, end = max(course.steps["step"][-1] for course in courses), scene.objects.frames - 1
    if first < 0 or last > end:
        raise BadTrajectory(
            scene,
            f"its `step` goes from {first} to {last}, and the log's frames from 0 to {end}. "
            "`step` is the log's frame, at a frame rate of 10 Hz",
        )


def _from_their_starts(scene: Scene, courses: list[Course], start: int, length: int) -> list[Course]:
    """Each must begin on its log. Replayed steps before `start` are dropped, and a missing `start` added."""
    lead, begun = _lead(scene, courses), []
    for course in courses:
        steps, log = course.steps, scene.objects.log[course.agent]
        has_moved = bool(steps["step"][0] == start + 1 and log["valid"][start])
        if course is lead:
            mistakes.check_numbering(scene, course)
        mistakes.check_place(scene, course, has_moved)
        if course is lead:
            mistakes.check_headings(scene, course, has_moved)
        if has_moved:
            steps = with_logged(scene, course, np.array([start])).steps
        elif steps["step"][0] < start:
            history = mistakes.distances_to_log(scene, course.agent, steps[steps["step"] <= start])
            if (history[np.isfinite(history)] < mistakes.SAME_PLACE).all():
                steps = steps[steps["step"] >= start]
        if len(steps := steps[: np.searchsorted(steps["step"], length)]):
            begun.append(course._replace(steps=steps))
    if min((course.steps["step"][0] for course in begun), default=length) >= length - 1:
        raise BadTrajectory(scene, "none of its moves lies between env.init_steps and env.episode_length")
    return begun


def _lead(scene: Scene, courses: list[Course]) -> Course:
    """The one that is searched for mistakes of the whole file. The recording car's log is the cleanest."""
    return next((course for course in courses if course.agent == scene.sdc), courses[0])


@functools.lru_cache(256)
def _starting_at(rules: Rules, start: int, control_mode: str) -> Rules:
    return replace(rules, env=replace(rules.env, init_steps=start, control_mode=control_mode))


def _side_by_side(parts: list[Rollouts]) -> Rollouts:
    """Rollouts of one scene each, as one batch."""
    tracks = join_records((part.tracks for part in parts), TRACK)
    tracks["scene"] = np.repeat(np.arange(len(parts)), [len(part.tracks) for part in parts])
    tracks["first"] = Spans(tracks["count"]).first
    steps = join_records((part.steps for part in parts), STEP)
    causes = np.concatenate([part.native[CUT_SHORT] for part in parts])
    return Rollouts([part.scenes[0] for part in parts], tracks, steps, {CUT_SHORT: causes})
