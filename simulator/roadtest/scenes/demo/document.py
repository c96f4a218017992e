"""From generated traffic to the JSON document that a recording car would have left."""

from typing import Any

import numpy as np

from roadtest.kernels.maps import FAR
from roadtest.scenes.demo.motion import FRAMES
from roadtest.scenes.demo.traffic import Traffic, User
from roadtest.scenes.signals import Light


def document(traffic: Traffic, name: str, rng: np.random.Generator) -> dict[str, Any]:
    """The scene at an arbitrary place and angle in the world, with its objects in an arbitrary order."""
    turn = np.exp(1j * rng.uniform(-np.pi, np.pi))
    origin, ground = complex(*rng.uniform(-8000, 8000, 2)), rng.uniform(-20, 150)
    ego, first_id = traffic.users[0], int(rng.integers(100, 3000))
    tracked = [(user, valid) for user in traffic.users if (valid := _in_sight(user, ego, rng)).any()]
    order = rng.permutation(len(tracked)).tolist()
    objects = [
        _object(user, valid, turn, origin, ground) | {"id": first_id + place, "mark_as_expert": False}
        for place, (user, valid) in enumerate(tracked[index] for index in order)
    ]
    roads = [
        {
            "geometry": _points(origin + turn * traffic.street.place(points), np.full(len(points), ground)),
            "type": kind,
            "map_element_id": code,
            "id": index + 1,
        }
        for index, ((kind, code), points) in enumerate(traffic.street.roads())
    ]
    # The users that a situation is about come right after the recording car.
    featured = [place for place, index in enumerate(order) if index <= 2 and tracked[index][1][0]]
    return {
        "name": f"{name}.json",
        "scenario_id": rng.bytes(8).hex(),
        "objects": objects,
        "roads": roads,
        "tl_states": {
            str(lane["id"]): _signal(lane, lights)
            for lane, lights in zip(roads, traffic.street.lights(), strict=False)
        },
        "metadata": {
            "sdc_track_index": order.index(0),
            "objects_of_interest": [],
            "tracks_to_predict": [{"track_index": place, "difficulty": 0} for place in featured],
        },
    }


def _in_sight(user: User, ego: User, rng: np.random.Generator) -> np.ndarray:
    """The frames at which the recording car tracks a user. Far ones are sometimes lost for a moment."""
    distance = abs(user.position - ego.position)
    valid = user.on_map & (distance < rng.uniform(55, 75))
    if rng.uniform() < 0.25:
        lost = abs(np.arange(FRAMES) - rng.integers(FRAMES)) < rng.integers(1, 5)
        valid &= ~(lost & (distance > 40))
    return valid


def _object(user: User, valid: np.ndarray, turn: complex, origin: complex, ground: float) -> dict[str, Any]:
    missing, body = float(FAR), user.body
    position = _points(
        np.where(valid, origin + turn * user.position, complex(missing, missing)),
        np.where(valid, ground + body.height / 2, missing),
    )
    velocity = np.where(valid, turn * user.velocity, complex(missing, missing)).round(3)
    heading = np.where(valid, np.angle(turn * np.exp(1j * user.heading)), missing)
    return {
        "position": position,
        "width": round(float(body.width), 3),
        "length": round(float(body.length), 3),
        "height": round(float(body.height), 3),
        "heading": heading.round(5).tolist(),
        "velocity": [{"x": v.real, "y": v.imag} for v in velocity.tolist()],
        "valid": valid.tolist(),
        "goalPosition": dict(position[np.flatnonzero(valid)[-1]]),
        "type": body.type,
    }


def _signal(lane: dict[str, Any], lights: np.ndarray) -> dict[str, list[Any]]:
    stop_point = {axis: [value] * FRAMES for axis, value in lane["geometry"][0].items()}
    states = [Light(light).name.lower() for light in lights.tolist()]
    return {
        "state": states,
        **stop_point,
        "time_index": list(range(FRAMES)),
        "lane_id": [lane["id"]] * FRAMES,
    }


def _points(points: np.ndarray, heights: np.ndarray) -> list[dict[str, float]]:
    pairs = zip(points.round(3).tolist(), heights.round(3).tolist(), strict=True)
    return [{"x": point.real, "y": point.imag, "z": z} for point, z in pairs]
