"""The obvious way to measure, with none of the kernels' short cuts. It knows nothing of heights."""

import numpy as np

from roadtest.kernels.maps import EDGE

CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2  # points are complex numbers


def box(centre, heading, body, scale=1.0):
    """(..., 4) corners, anticlockwise."""
    shape = scale * (CORNERS.real * body["length"] + 1j * CORNERS.imag * body["width"])
    return np.asarray(centre)[..., None] + np.exp(1j * np.asarray(heading, float))[..., None] * shape


def from_segments(points, starts, ends):
    """The distance of points from segments, and how far to their left they are."""
    length = abs(ends - starts)
    local = (points - starts) / ((ends - starts) / length)
    return abs(local - np.clip(local.real, 0, length)), local.imag


def gap(one, other):
    """The distance between boxes; 0 unless a side of one has all of the other outside it."""
    pairs = [(one, other), (other, one)]
    seen = [
        from_segments(a[..., :, None], b[..., None, :], np.roll(b, -1, -1)[..., None, :]) for a, b in pairs
    ]
    apart = np.logical_or(*[(left < 0).all(axis=-2).any(axis=-1) for _, left in seen])
    return apart * np.minimum(*[distance.min(axis=(-2, -1)) for distance, _ in seen])


def encounter(rows, body, other):
    """For each row: the gap, that between shrunk boxes, the other's bearing, and the time to collision."""
    step, ahead = rows["step"], np.arange(30)[:, None] / 10
    centre, forward = rows["x"] + 1j * rows["y"], np.exp(1j * rows["heading"].astype(float))
    there = (other["x"] + 1j * other["y"].astype(float))[step]
    speed = (rows["vx"] + 1j * rows["vy"]) / forward
    own = centre + ahead * forward * np.copysign(abs(speed), speed.real), rows["heading"], body
    others = there + ahead * (other["vx"] + 1j * other["vy"])[step], other["heading"][step], other
    gaps, shrunk = gap(box(*own), box(*others)), gap(box(centre, *own[1:], 0.7), box(there, *others[1:], 0.7))
    bearing = abs(np.angle((there - centre) / forward + 0.4 * body["length"], deg=True))
    ttc = np.where(gaps == 0, ahead, np.inf)[1:].min(axis=0)
    absent = np.where(other["valid"][step] != 0, 0, np.inf)
    return gaps[0] + absent, shrunk + absent, bearing, ttc + absent


def offroad_step(rows, body, scene, tolerance=0.3):
    lines = [scene.road_points(road).astype(float) for road in np.flatnonzero(scene.roads["kind"] == EDGE)]
    lines = [line[:, 0] + 1j * line[:, 1] for line in lines]
    starts, ends = np.concatenate([line[:-1] for line in lines]), np.concatenate([line[1:] for line in lines])
    for row in rows:
        distance, left = from_segments(
            box(row["x"] + 1j * row["y"], row["heading"], body)[:, None], starts, ends
        )
        nearest = np.arange(4), (distance - 1e-9 * abs(left)).argmin(axis=1)
        if ((left[nearest] < 0) & (distance[nearest] > tolerance)).any():
            return row["step"]
    return None


def first_collision(rows, scene):
    """The recording car's first frame of overlap, and the first object that it overlaps then."""
    step, hits = rows["step"], []
    own = box(rows["x"] + 1j * rows["y"], rows["heading"], scene.objects[scene.sdc])
    for index, other in enumerate(scene.objects):
        others = box((other["x"] + 1j * other["y"].astype(float))[step], other["heading"][step], other)
        if index != scene.sdc:
            hits += [(frame, index) for frame in step[(gap(own, others) == 0) & (other["valid"][step] != 0)]]
    return min(hits, default=(None, None))
