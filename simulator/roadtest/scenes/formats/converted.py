"""Correcting what ScenarioNet's converters make of nuScenes, nuPlan and Argoverse 2.

ScenarioMax's JSON comes from the same converters.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from roadtest.kernels.maps import EDGE
from roadtest.scenes.formats import argoverse, assembly, polylines
from roadtest.scenes.formats.assembly import Road
from roadtest.scenes.objects import Objects

ARGOVERSE = ("av2", "argoverse2")
DATA_SETS = ("nuscenes", "nuplan", *ARGOVERSE)
_EDGE_REACH = 150.0  # metres beyond the objects' paths; a city's edges run on for kilometres


def corrected_objects(objects: Objects, sdc: int, data_set: str, notes: list[str]) -> Objects:
    # Some objects have heights and others none, which would put them on different levels.
    objects["z"] = 0
    if data_set in ARGOVERSE:
        assembly.check_future(objects, argoverse.NOW)
        notes.append("Argoverse 2 has no sizes, so they are those that its converter assumed")
        return argoverse.sound_frames(objects, notes)
    if data_set == "nuscenes" and 0 <= sdc < len(objects):
        _correct_recording_car(objects, sdc, notes)
    return objects


def _correct_recording_car(objects: Objects, sdc: int, notes: list[str]) -> None:
    if objects.width[sdc] > objects.length[sdc]:
        objects.length[sdc], objects.width[sdc] = objects.width[sdc], objects.length[sdc]
        notes.append("the recording car was wider than long, so its length and width are swapped")
    last, vx, vy = objects.last_present[sdc], objects.vx[sdc], objects.vy[sdc]
    if last > 0 and objects.present[sdc, last - 1] and vx[last] == vy[last] == 0:
        vx[last], vy[last] = vx[last - 1], vy[last - 1]
        notes.append("the recording car's last velocity was missing, so the one before is repeated")


def corrected_roads(roads: Sequence[Road], objects: Objects, notes: list[str]) -> list[Road]:
    """Flat and resampled, with the edges last and the road on their left."""
    notes.append(
        f"road edges are the outline of the drivable area, within {_EDGE_REACH:.0f} m of the traffic, and "
        "the ground is taken as flat"
    )
    flat = [road._replace(points=road.points[:, :2]) for road in roads]  # a lane's third column is a heading
    edges = _near_traffic([road for road in flat if road.kind == EDGE], objects)
    return assembly.all_resampled([*(road for road in flat if road.kind != EDGE), *edges])


def _near_traffic(edges: list[Road], objects: Objects) -> Iterator[Road]:
    places = np.stack([objects.x, objects.y], axis=-1)[objects.present]
    low = np.fmin.reduce(places, initial=np.inf) - _EDGE_REACH
    high = np.fmax.reduce(places, initial=-np.inf) + _EDGE_REACH
    lines = polylines.resampled((edge.points[::-1] for edge in edges), _EDGE_REACH / 10)
    for edge, line in zip(edges, lines, strict=True):
        inside = ((line >= low) & (line <= high)).all(axis=1)
        for stretch in polylines.stretches(line, inside[:-1] | inside[1:]):
            yield edge._replace(points=stretch)
