"""Telling a drive from a mistake in how it was written down. The log shows where every drive must begin."""

import math
from collections.abc import Sequence

import numpy as np

from roadtest.driving.external.steps import BadTrajectory, Course
from roadtest.errors import TrajectoryError
from roadtest.kernels.maps import VEHICLE
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.scene import Scene

SAME_PLACE = 0.01  # metres; a CSV may be rounded to centimetres
START_SLACK = 1.0  # metres: room for a perturbed start, but less than from a rear axle to the centre
FIRST_MOVE_SLACK = 5.0  # for a course that begins one step after its start
_MOVING = 0.2  # metres in a step
_TURNED = 0.35  # the sine of the angle between a start and its log
_SHARPEST_TURN = 0.3  # radians in a metre


def who(scene: Scene, agent: int) -> str:
    return "the recording car" if agent == scene.sdc else f"agent {agent}"


def distances_to_log(scene: Scene, agent: int, steps: np.ndarray) -> np.ndarray:
    """From each step to where the log has the agent then; infinite where it does not."""
    states = scene.objects.log[agent].take(steps["step"])
    return np.where(states["valid"], np.hypot(steps["x"] - states["x"], steps["y"] - states["y"]), np.inf)


def check_place(scene: Scene, course: Course, has_moved: bool) -> None:
    """Raises BadTrajectory unless it begins where the log has it. It `has_moved` if its start is left out."""
    first, objects, name = course.steps[0], scene.objects, who(scene, course.agent)
    frame = int(first["step"]) - has_moved
    logged = objects.log[course.agent, frame]
    if not logged["valid"]:
        raise BadTrajectory(scene, f"{name} starts at step {frame}, where the log does not have it")
    lead = FRAME_SECONDS * has_moved
    dx, dy = first["x"] - logged["x"] - lead * logged["vx"], first["y"] - logged["y"] - lead * logged["vy"]
    if (distance := math.hypot(dx, dy)) <= (FIRST_MOVE_SLACK if has_moved else START_SLACK):
        return
    others = objects.log[:, first["step"]]
    there = (others["valid"] != 0) & (np.hypot(others["x"] - first["x"], others["y"] - first["y"]) < _MOVING)
    own = objects.log[course.agent]
    passes = np.where(own["valid"], np.hypot(own["x"] - first["x"], own["y"] - first["y"]), np.inf)
    if there.any():
        advice = f"Object {there.argmax()} is there: `agent` is an index into the scene's objects"
    elif distance < 2 * START_SLACK and dx * np.cos(logged["heading"]) + dy * np.sin(logged["heading"]) < 0:
        advice = "x and y are the centre of the box, not the rear axle"
    elif passes.min() <= START_SLACK:
        advice = f"The log is there at frame {passes.argmin()}: `step` is the log's frame"
    else:
        advice = "Is the origin another? x and y are metres in the scene's own coordinates"
    raise BadTrajectory(
        scene, f"{name} starts {distance:,.1f} m from its log, by ({dx:.1f}, {dy:.1f}). {advice}"
    )


def check_numbering(scene: Scene, course: Course) -> None:
    """Raises BadTrajectory if its first step is, to the centimetre, another frame of the log."""
    first, log = course.steps[0], scene.objects.log[course.agent]
    logged = log[first["step"]]
    if logged["valid"] and math.hypot(logged["x"] - first["x"], logged["y"] - first["y"]) <= _MOVING:
        return
    distances = np.where(log["valid"], np.hypot(log["x"] - first["x"], log["y"] - first["y"]), np.inf)
    if distances.min() < SAME_PLACE:
        raise BadTrajectory(
            scene,
            f"{who(scene, course.agent)} starts at step {first['step']} where the log has it at frame "
            f"{distances.argmin()}. `step` is the log's frame, counted from 0",
        )


def check_headings(scene: Scene, course: Course, has_moved: bool) -> None:
    """Plain degrees spoil the whole file, as they cannot be seen in every scene."""
    first, name = course.steps[0], who(scene, course.agent)
    logged = scene.objects.log[course.agent, first["step"] - has_moved]
    # Sines, because a car may reverse, and a log's heading may be off by half a turn.
    as_radians = abs(math.sin(first["heading"] - logged["heading"]))
    as_degrees = abs(math.sin(math.radians(first["heading"]) - logged["heading"]))
    along_x = abs(math.sin(logged["heading"])) < 0.15  # where the two units nearly agree
    if as_degrees < 0.02 and as_radians > 0.1 and not along_x:
        raise TrajectoryError(f"its headings are in degrees, as the scene {scene.name} shows. Give radians")
    if along_x and _travels_in_degrees(course.steps):
        raise BadTrajectory(scene, f"the headings of {name} fit its path only in degrees. Give radians")
    turned = has_moved * _SHARPEST_TURN * math.hypot(first["x"] - logged["x"], first["y"] - logged["y"])
    if as_radians > _TURNED + turned and scene.objects.kind[course.agent] == VEHICLE:
        raise BadTrajectory(
            scene,
            f"{name} starts with the heading {first['heading']:.2f}, and its log with "
            f"{logged['heading']:.2f}. Give radians, not degrees, counter-clockwise from the x axis",
        )


def _travels_in_degrees(steps: np.ndarray) -> bool:
    dx, dy = np.diff(steps["x"]), np.diff(steps["y"])
    moving = np.hypot(dx, dy) > _MOVING
    if np.count_nonzero(moving) < 10:
        return False
    travel, heading = np.arctan2(dy, dx)[moving], steps["heading"][1:][moving]
    as_radians, as_degrees = np.abs(np.sin([heading, np.radians(heading)] - travel)).mean(axis=1)
    return bool(as_radians > 0.1 and as_radians > 3 * as_degrees)


def first_pace(scene: Scene, course: Course) -> float | None:
    """Its first move's length over the log's, or 1 if a car could make it. None if that tells nothing."""
    steps, log = course.steps, scene.objects.log[course.agent]
    if len(steps) < 2 or steps["step"][0] < 0 or steps["step"][1] >= len(log):
        return None
    before, after = steps[0], steps[1]
    start, end, frames = log[before["step"]], log[after["step"]], int(after["step"] - before["step"])
    moved = math.hypot(after["x"] - before["x"], after["y"] - before["y"]) / frames
    by_velocity = math.hypot(start["vx"], start["vy"]) * FRAME_SECONDS
    by_position = math.hypot(end["x"] - start["x"], end["y"] - start["y"]) / frames
    if not (start["valid"] and end["valid"]) or min(by_velocity, by_position) < _MOVING:
        return None
    possible = min(abs(moved - by_velocity), abs(moved - by_position)) < 9 * FRAME_SECONDS**2  # 9 m/s²
    return 1.0 if possible else moved / by_position


def check_frame_rate(paces: Sequence[float]) -> None:
    """One odd start may be the driver's. The same in most scenes is another clock."""
    usual = float(np.median(paces)) if paces else 1.0
    is_a_rate = 0.08 < usual < 0.86 or 1.16 < usual < 12  # from 1 to 120 Hz
    if is_a_rate and np.mean(np.isclose(paces, usual, rtol=0.15)) > 0.5:
        raise TrajectoryError(
            f"its first moves are {usual:.2g} times as long as the log's, as at a frame rate of "
            f"{1 / (usual * FRAME_SECONDS):.0f} Hz. Give one row for each frame of the log, at 10 Hz"
        )
