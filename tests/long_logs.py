"""Scenes of any length, anywhere on earth. Points are complex numbers."""

import numpy as np

from roadtest.kernels.maps import EDGE, LANE, LINE, ROAD, VEHICLE
from roadtest.scenes.content import Content, snapped
from roadtest.scenes.objects import Objects
from roadtest.scenes.scene import Scene

UTM = 587_123.456 + 4_477_654.321j
TEN_MINUTES = 6001
TOP_SPEED, WAIT_SECONDS = 34.0, 20.0


def overtaking(frames=91, origin=0j):
    """A JSON document: at 10 m/s the human steers round a car that stands 40 m ahead."""

    def points(places):
        return [{"x": place.real, "y": place.imag, "z": 0.0} for place in places.tolist()]

    def car(places):
        velocity = np.gradient(places, 0.1)
        log = {"position": points(origin + places), "velocity": points(velocity), "valid": [True] * frames}
        log |= {"heading": np.angle(velocity).tolist(), "goalPosition": log["position"][-1]}
        return log | {"type": "vehicle", "length": 4.6, "width": 2.0, "height": 1.5}

    x, along = np.arange(frames), np.arange(-20, frames + 60)
    cars = [car(x + 3.6j * np.exp(-(((x - 40) / 16) ** 4))), car(np.full(frames, 40 + 0j))]
    lines = [("lane", along), ("lane", along + 3.6j), ("road_edge", along - 4.5j)]
    lines.append(("road_edge", along[::-1] + 5.6j))
    roads = [{"type": kind, "geometry": points(origin + line)} for kind, line in lines]
    return {"objects": cars, "roads": roads, "metadata": {"sdc_track_index": 0}}


def on_road(along, left, origin):
    """The place and direction at these distances along a gently winding road, and to its left."""
    direction = np.exp(1j * (0.3 + np.arctan(0.1 * np.cos(along / 400))))
    return origin + np.exp(0.3j) * (along + 40j * np.sin(along / 400)) + 1j * left * direction, direction


def highway(frames, origin=0j, name="highway"):
    """The recording car, object 0, waits in a queue and then drives off; in ten minutes, about 18 km.

    Object 1 leads it and object 2 follows. Object 3 rolls up beside the queue and stands there to the end.
    The others are parked or oncoming, and each is logged only while it is near.
    """
    seconds = np.arange(frames) / 10
    driving = np.maximum(seconds - min(WAIT_SECONDS, seconds[-1] / 4), 0)
    ego = TOP_SPEED * (driving - 40 * (1 - np.exp(-driving / 40)))
    drives = [(ego, 0), (12 + 1.02 * ego, 0), (-9 + 0.995 * ego, 0), (np.minimum(3 * seconds, 6) - 4, -3.1)]
    for place in np.arange(100, ego[-1], 500):
        passed = np.interp(place, ego, seconds)
        drives += [(np.full(frames, place), -3.1), (place - 25 * (seconds - passed), 3.7)]

    objects = Objects.zeros(len(drives), frames)
    objects["kind"], objects["id"] = VEHICLE, np.arange(len(drives))
    objects["length"], objects["width"], objects["height"] = 4.5, 2.0, 1.5
    for index, (along, left) in enumerate(drives):
        place, direction = on_road(along, left, origin)
        velocity, log = np.gradient(place, 0.1), objects.log[index]
        log["x"], log["y"] = snapped(place.real), snapped(place.imag)
        log["vx"], log["vy"] = velocity.real, velocity.imag
        log["heading"] = np.angle(-direction if left > 0 else direction)
        log["valid"] = (index < 4) | (abs(along - ego) < 120)
        last = log[log["valid"] != 0][-1]
        objects.goal_x[index], objects.goal_y[index] = last["x"], last["y"]

    lines = []
    for start in np.arange(-100, ego[-1] + 500, 100):
        along = np.linspace(start, start + 100, 51)
        for kind, left, way in [
            (LANE, 0, 1),
            (LANE, 3.7, -1),
            (LINE, 1.85, 1),
            (EDGE, -4.6, 1),
            (EDGE, 6, -1),
        ]:
            lines.append((kind, on_road(along[::way], left, origin)[0]))
    roads, points = np.zeros(len(lines), ROAD), np.concatenate([line for _, line in lines])
    roads["kind"], roads["count"], roads["first"] = (
        [kind for kind, _ in lines],
        51,
        51 * np.arange(len(lines)),
    )
    points = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    return Scene.of(Content(objects=objects, roads=roads, points=points, sdc=0, raw_roads=True), name)
