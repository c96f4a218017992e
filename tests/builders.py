"""Scenes small enough to work out by hand."""

from dataclasses import replace

import msgspec
import numpy as np

from roadtest.kernels.maps import EDGE, LANE, ROAD, VEHICLE
from roadtest.scenes.formats import gpudrive_json, pufferdrive_map
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES, OBJECT
from roadtest.scenes.objects import BODY_FIELDS, STATE_FIELDS, Objects
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import LoggedSignal, placed

TIME = np.arange(MAP_FRAMES) * 0.1


def mover(
    x=0.0, y=0.0, speed=0.0, heading=0.0, kind=VEHICLE, length=4.0, width=2.0, valid=slice(None), goal=None
):
    """An object that keeps its speed and heading. Its goal is its last valid position."""
    body = np.zeros((), OBJECT)
    body["kind"], body["frames"] = kind, MAP_FRAMES
    body["length"], body["width"], body["height"] = length, width, 1.5
    body["vx"], body["vy"], body["heading"] = speed * np.cos(heading), speed * np.sin(heading), heading
    body["x"], body["y"] = x + body["vx"] * TIME, y + body["vy"] * TIME
    body["valid"][valid] = 1
    last = np.flatnonzero(body["valid"])[-1]
    body["goal_x"], body["goal_y"] = goal or (body["x"][last], body["y"][last])
    return body


def line(start, end, spacing=5.0):
    count = max(2, int(np.hypot(end[0] - start[0], end[1] - start[1]) / spacing) + 1)
    return np.linspace(start, end, count)


def straight_road(lanes=(0.0,), start=-50.0, end=301.0, half_width=2.1):
    """Lanes along +x at these y, between two edges that have the road on their left."""
    low, high = min(lanes) - half_width, max(lanes) + half_width
    edges = [(EDGE, line((start, low), (end, low))), (EDGE, line((end, high), (start, high)))]
    return [(LANE, line((start, y), (end, y))) for y in lanes] + edges


def scene_of(objects, roads=None, sdc=0, name="scene"):
    """`roads` is a list of (kind, points); by default one straight lane."""
    roads = straight_road() if roads is None else roads
    table = np.zeros(len(roads), ROAD)
    table["kind"], table["count"] = [kind for kind, _ in roads], [len(points) for _, points in roads]
    table["first"], table["id"] = np.cumsum(table["count"]) - table["count"], np.arange(len(roads))
    points = np.zeros((table["count"].sum(), 3), np.float32)
    for road, (_, line_points) in zip(table, roads, strict=True):
        line_points = np.asarray(line_points)
        points[road["first"] : road["first"] + road["count"], : line_points.shape[1]] = line_points
    objects = objects_of(objects)
    objects["id"] = np.arange(len(objects))
    return Scene(name=name, objects=objects, roads=table, points=points.astype(float), sdc=sdc)


def scene_from(document, name="scene"):
    """The scene of a JSON document, with no file between them."""
    return Scene.of(gpudrive_json.decode(msgspec.json.encode(document)), name)


def map_of(scene, map_id=0):
    """The bytes that `Scene.save` writes."""
    return pufferdrive_map.encode(scene.thinned(), map_id)


def signalled(scene, *lanes):
    """With further lanes, each given as its points and the lights of a signal where it starts."""
    roads = [(kind, scene.road_points(road)) for road, kind in enumerate(scene.roads["kind"])]
    logged = [LoggedSignal(len(roads) + k, None, lights) for k, (_, lights) in enumerate(lanes)]
    mapped = scene_of([], roads + [(LANE, points) for points, _ in lanes])
    signals, lights = placed(logged, mapped.roads, mapped.points, scene.objects.frames, [])
    return replace(scene, roads=mapped.roads, points=mapped.points, signals=signals, lights=lights)


def objects_of(movers):
    objects = Objects.zeros(len(movers), MAP_FRAMES)
    for index, body in enumerate(movers):
        for field in BODY_FIELDS + STATE_FIELDS:
            objects[field][index] = body[field]
    return objects
