"""One course as the judge takes it: with velocities, and ended at its goal or its first jump."""

import numpy as np

from roadtest.driving.external.columns import JUMP, STOP, WHOLE
from roadtest.driving.external.mistakes import SAME_PLACE, distances_to_log, who
from roadtest.driving.external.steps import FOREIGN_STEP, BadTrajectory, Course, foreign_steps
from roadtest.engine.rules import Values
from roadtest.judging.rollouts import blank_steps, join_records, signed_speed
from roadtest.scenes.content import FRAME_SECONDS
from roadtest.scenes.scene import Scene

# A move is a jump if it is faster than an earlier one by more than these allow together.
JUMP_SPEED, JUMP_ACCELERATION = 10.0, 10.0  # m/s, m/s²
LONGEST_REPLAYED_GAP = 10  # frames
_REPLAYED = 1e-3  # metres from the log


def with_logged(scene: Scene, course: Course, frames: np.ndarray) -> Course:
    """With these frames of its log among its steps."""
    states = scene.objects.log[course.agent].take(frames)
    logged = foreign_steps(frames, states["x"], states["y"], states["heading"])
    steps = join_records([logged, course.steps], FOREIGN_STEP)
    return course._replace(steps=steps.take(np.argsort(steps["step"], kind="stable")))


def with_gaps_replayed(scene: Scene, course: Course) -> Course:
    """A short gap between two logged poses is a replay of one in the log, which may have been repaired."""
    step, missing = course.steps["step"], []
    if step[-1] - step[0] < len(step):
        return course
    on_log = distances_to_log(scene, course.agent, course.steps) < SAME_PLACE
    present, lengths = scene.objects.log["valid"][course.agent], np.diff(step) - 1
    for row in np.flatnonzero((lengths > 0) & (lengths <= LONGEST_REPLAYED_GAP) & on_log[1:] & on_log[:-1]):
        missing += [frame for frame in range(step[row] + 1, step[row + 1]) if present[frame]]
    return with_logged(scene, course, np.array(missing, int))


def traffic_track(scene: Scene, course: Course) -> np.ndarray:
    """STEP records. Velocities come from positions, but are the log's own wherever the course replays it."""
    steps, rows = course.steps, blank_steps(len(course.steps))
    states = scene.objects.log[course.agent].take(steps["step"])
    for name in ("step", "x", "y", "heading", "reward", "value"):
        rows[name] = steps[name]
    rows["z"] = states["z"][0]
    # A simulator starts from the logged velocity, and moves with the velocity that it reports afterwards.
    replays = distances_to_log(scene, course.agent, steps) < _REPLAYED
    replays[1:] &= replays[:-1]
    replays[0] = True
    seconds = (steps["step"][1:] - steps["step"][:-1]) * FRAME_SECONDS
    for position, velocity in (("x", "vx"), ("y", "vy")):
        rows[velocity][1:] = (steps[position][1:] - steps[position][:-1]) / seconds
        np.copyto(rows[velocity], states[velocity], where=replays)
    rows["speed"] = signed_speed(rows["vx"], rows["vy"], rows["heading"])
    rows["reward"][0] = np.nan if np.isnan(steps["reward"]).all() else 0
    return rows


def scored_track(scene: Scene, course: Course, task: Values) -> tuple[np.ndarray, int]:
    """Its episode's STEP records, and whether that is WHOLE. Raises BadTrajectory if steps are missing."""
    rows, body = traffic_track(scene, course), scene.objects.bodies[course.agent]
    speed = np.abs(rows["speed"])
    arrived = np.hypot(rows["x"] - body["goal_x"], rows["y"] - body["goal_y"]) < task.goal_radius
    arrived &= speed <= task.max_goal_speed
    arrived[0] = False
    arrival, jump = _first(arrived), _first(_jumps(scene, course, speed))
    present = scene.objects.log["valid"][course.agent, : task.episode_length] != 0
    _refuse_gaps(scene, course.agent, rows["step"][: min(arrival, jump) + 1], present)
    if jump < len(rows) and jump <= arrival:
        return rows[:jump], JUMP
    if arrival < len(rows):
        rows["at_goal"][arrival] = 1
        return rows[: arrival + 1], WHOLE
    # Whoever notes the pose before each step lacks the very last frame.
    return rows, STOP if present[rows["step"][-1] + 2 :].any() else WHOLE


def _jumps(scene: Scene, course: Course, speed: np.ndarray) -> np.ndarray:
    """Whether each step was reached faster than anything on wheels could."""
    gained = speed - JUMP_ACCELERATION * FRAME_SECONDS * course.steps["step"]
    jumps = gained > np.minimum.accumulate(gained) + JUMP_SPEED
    if jumps.any():  # the log's own faults are not the driver's
        on_log = distances_to_log(scene, course.agent, course.steps) < SAME_PLACE
        jumps[1:] &= ~(on_log[1:] & on_log[:-1])
    return jumps


def _refuse_gaps(scene: Scene, agent: int, step: np.ndarray, present: np.ndarray) -> None:
    """A gap could hide a collision. Only the log's own gaps are fair."""
    if step[-1] - step[0] < len(step):
        return
    missing = np.setdiff1d(step[0] + np.flatnonzero(present[step[0] : step[-1]]), step)
    if len(missing):
        stride = np.diff(step)
        regular = len(stride) > 1 and (stride == stride[0]).all()
        advice = (
            f", as at a frame rate of {1 / (stride[0] * FRAME_SECONDS):.2g} Hz, not 10" if regular else ""
        )
        count = "a frame" if len(missing) == 1 else f"{len(missing)} frames"
        raise BadTrajectory(scene, f"{who(scene, agent)} is missing {count}, from frame {missing[0]}{advice}")


def _first(flags: np.ndarray) -> int:
    """The first that is set, or their number."""
    first = int(flags.argmax())
    return first if flags[first] else len(flags)
