"""Changes to a scene's log. Everyone stays on their own path, and moves along it as a vehicle can."""

import dataclasses
import math

import numpy as np

from roadtest.kernels.maps import VEHICLE
from roadtest.scenes.content import FRAME_SECONDS, snapped
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene

# A leader is the nearest vehicle on the human's path, within a distance or a headway, if it is moving.
LEADER_METRES, LEADER_SECONDS, LEADER_SPEED = 50.0, 4.0, 1.0
LEADER_OFFSET, LEADER_ANGLE = 1.5, math.radians(30)
SETTLING_FRAMES = 10  # a leader does not brake before the policy has had these to take over
ACCELERATION = 2.0  # m/s², with which a road user makes up the difference from its logged speed
# A shifted path rejoins the human's after this distance or this time, whichever is further.
REJOINING_METRES, REJOINING_SECONDS = 15.0, 2.5


class CannotApply(Exception):
    """The scene lacks what a change needs. The message says what."""


def find_leader(scene: Scene, ego: int, start: int) -> tuple[int, int]:
    """The first leader that the human has, and the frame from which it could brake."""
    for frame in range(start + SETTLING_FRAMES, scene.objects.frames - SETTLING_FRAMES):
        if (leader := leader_at(scene, ego, frame)) is not None:
            return leader, frame
    raise CannotApply("it has no moving leader")


def leader_at(scene: Scene, ego: int, frame: int) -> int | None:
    objects = scene.objects
    now, route = objects.log[:, frame], objects.log[ego, frame:]
    if not now["valid"][ego]:
        return None
    places, speeds = now["x"] + 1j * now["y"], np.hypot(now["vx"], now["vy"])
    reach = max(LEADER_METRES, LEADER_SECONDS * speeds[ego])
    near = (now["valid"] != 0) & (objects.kind == VEHICLE) & (abs(places - places[ego]) < reach)
    near[ego] = False
    (others,) = near.nonzero()

    # The path goes on straight where the log ends. Each vehicle is measured from its nearest point.
    route = route[route["valid"] != 0]
    path, direction = route["x"] + 1j * route["y"], np.exp(1j * route["heading"])
    nearest = abs(places[others, None] - path).argmin(axis=1)
    offset = (places[others] - path[nearest]) / direction[nearest]
    ahead = _arcs(route)[nearest] + offset.real
    aligned = np.cos(now["heading"][others] - route["heading"][nearest]) > math.cos(LEADER_ANGLE)
    leads = aligned & (abs(offset.imag) < LEADER_OFFSET) & (ahead > objects.length[ego] / 2) & (ahead < reach)
    if not leads.any():
        return None
    leader = int(others[leads][ahead[leads].argmin()])
    return leader if speeds[leader] > LEADER_SPEED else None


def braked(scene: Scene, index: int, frame: int, deceleration: float, seconds: float = math.inf) -> Scene:
    """From `frame` the object brakes, harder wherever its log does. After `seconds` it speeds up again."""
    if not deceleration:
        return scene
    log = scene.objects.log[index]
    known = frame + np.flatnonzero(log["valid"][frame:])
    later = np.arange(frame, len(log))
    logged_speeds = np.interp(later, known, np.hypot(log["vx"], log["vy"])[known])
    speeds = logged_speeds.copy()
    for k in range(1, len(speeds)):
        acceleration = -deceleration if k <= seconds / FRAME_SECONDS else ACCELERATION
        speeds[k] = min(max(speeds[k - 1] + acceleration * FRAME_SECONDS, 0), logged_speeds[k])
    arcs = np.cumsum(np.concatenate([[0], speeds[1:] + speeds[:-1]])) * FRAME_SECONDS / 2
    states = _at_times(log, np.interp(arcs, _arcs(log[known]), known, right=np.inf))
    states["vx"], states["vy"] = speeds * np.cos(states["heading"]), speeds * np.sin(states["heading"])
    return with_logs(scene, {index: np.concatenate([log[:frame], states], dtype=log.dtype)})


def retimed(scene: Scene, index: int, seconds: float, start: int) -> Scene:
    """The object passes each point of its path that much later, or earlier if `seconds` is negative.

    A log has nothing before its first state or after its last. So one that is later sets off slowly from
    where it started, and one that is earlier slows down so as to end where it ended.
    """
    log = scene.objects.log[index]
    known = start + np.flatnonzero(log["valid"][start:])
    if not seconds or len(known) < 2:
        return scene
    frames, shift = np.arange(start, len(log)), seconds / FRAME_SECONDS
    edge = known[0] if shift > 0 else known[-1]
    since_edge = (frames - edge) * math.copysign(1, shift)
    lag, rates = _falling_behind(since_edge, abs(shift), math.hypot(log["vx"][edge], log["vy"][edge]))
    states = _at_times(log, frames - np.copysign(lag, shift))
    for name in ("vx", "vy", "vz"):
        states[name] *= rates
    return with_logs(scene, {index: np.concatenate([log[:start], states], dtype=log.dtype)})


def shifted_start(scene: Scene, ego: int, start: int, metres: float) -> Scene:
    """The ego starts that far to the left, or to the right if negative. Its log then rejoins the human's."""
    if not metres:
        return scene
    log = scene.objects.log[ego].copy()
    known = np.flatnonzero(log["valid"])
    states, first = log[known], np.searchsorted(known, start)
    length = max(REJOINING_METRES, REJOINING_SECONDS * math.hypot(log["vx"][start], log["vy"][start]))
    arcs = _arcs(states)
    phase = np.pi * np.clip((arcs - arcs[first]) / length, 0, 1)
    sideways = 1j * np.exp(1j * states["heading"]) * metres * (1 + np.cos(phase)) / 2
    turn = np.arctan(-metres * np.pi * np.sin(phase) / (2 * length))
    velocity = (states["vx"] + 1j * states["vy"]) * np.exp(1j * turn)
    states["x"], states["y"] = snapped(states["x"] + sideways.real), snapped(states["y"] + sideways.imag)
    states["vx"], states["vy"] = velocity.real, velocity.imag
    states["heading"] = np.angle(np.exp(1j * (states["heading"] + turn)))
    log[known] = states
    return with_logs(scene, {ego: log})


def with_logs(scene: Scene, logs: dict[int, np.ndarray]) -> Scene:
    """With these objects' logs in place of their own."""
    whole = scene.objects.log
    log = whole.view(np.uint8).copy().view(whole.dtype)  # as bytes, since numpy copies records field by field
    for index, states in logs.items():
        log[index] = states
    return dataclasses.replace(scene, objects=Objects(scene.objects.bodies, log))


def _falling_behind(frames: np.ndarray, lag: float, speed: float) -> tuple[np.ndarray, np.ndarray]:
    """Frames of lag at these frames since the start, and the share of the logged speed.

    It starts slower, or waits, and speeds up steadily until it is at its logged speed and `lag` behind.
    """
    from_rest = max(speed / ACCELERATION / FRAME_SECONDS, 1)  # frames that speeding up takes
    waiting, speeding_up = max(lag - from_rest / 2, 0), min(math.sqrt(2 * lag * from_rest), from_rest)
    left = np.clip(waiting + speeding_up - frames, 0, speeding_up)
    behind = lag - left * left / (2 * from_rest) - np.maximum(waiting - frames, 0)
    return np.where(frames > 0, behind, 0), 1 - left / from_rest


def _at_times(log: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The log between its frames. The object is absent at times that the log does not cover."""
    frames, times = np.arange(len(log)), np.round(times, 6)
    known, states = np.flatnonzero(log["valid"]), np.zeros(len(times), log.dtype)
    present = np.interp(times, frames, log["valid"] != 0, left=0, right=0) == 1
    for name in ("x", "y", "z", "vx", "vy", "vz"):
        states[name] = snapped(np.interp(times, known, log[name][known]))
    headings = np.interp(times, known, np.unwrap(log["heading"][known]))
    states["heading"], states["valid"] = np.angle(np.exp(1j * headings)), present
    return states


def _arcs(states: np.ndarray) -> np.ndarray:
    return np.cumsum(np.concatenate([[0], np.hypot(np.diff(states["x"]), np.diff(states["y"]))]))
