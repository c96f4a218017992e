"""The faults of real logs, and changes that should not matter, put into generated scenes."""

import dataclasses

import numpy as np


def with_objects(scene, objects):
    return dataclasses.replace(scene, objects=objects)


def with_gaps(scene, rng, longest=8):
    """Each object but the recording car loses up to two runs of frames, which hold Waymo's marker."""
    objects = scene.objects.copy()
    for index in set(range(len(objects))) - {scene.sdc}:
        frames = np.flatnonzero(objects.present[index])
        for half in np.array_split(frames, 2) if len(frames) > 2 * (longest + 6) else ():
            first = rng.choice(half[3 : -longest - 2])
            objects.log[index, first : first + rng.integers(1, longest + 1)] = (*[-10000] * 7, 0)
    return with_objects(scene, objects)


def with_velocity_noise(scene, rng, spread=0.35):
    objects = scene.objects.copy()
    for velocity in objects.vx, objects.vy:
        velocity += rng.normal(0, spread, velocity.shape)
    return with_objects(scene, objects)


def with_flips(scene, rng):
    """One frame in twenty faces the other way."""
    objects = scene.objects.copy()
    objects.heading[rng.random(objects.heading.shape) < 0.05] += np.pi
    return with_objects(scene, objects)


def wrecked(scene, rng):
    """Every fault at once and to excess: for what must hold of any log."""
    objects = with_flips(with_velocity_noise(scene, rng, rng.choice([0, 0.1, 2])), rng).objects
    shape = objects.log.shape
    for position in objects.x, objects.y:
        position += rng.normal(0, 1, shape) * rng.choice([0, 0.02, 0.3], (shape[0], 1))
        position += rng.normal(0, 5, shape) * (rng.random(shape) < 0.01)
    objects.heading[rng.random(shape[0]) < 0.3] += np.pi
    objects.vx[rng.random(shape[0]) < 0.2] = 0
    objects["valid"][rng.random(shape) < rng.choice([0, 0.1, 0.7], (shape[0], 1))] = 0
    return with_objects(scene, objects)


def moved(scene, turn, shift):
    """Rotated about the origin, then shifted by x + iy."""
    objects, points, rotor = scene.objects.copy(), scene.points.copy(), np.exp(1j * turn)
    signals = scene.signals.copy()
    places = [(objects.x, objects.y), (objects.goal_x, objects.goal_y), (points[:, 0], points[:, 1])]
    places.append((signals["x"], signals["y"]))
    for (x, y), offset in [*((place, shift) for place in places), ((objects.vx, objects.vy), 0)]:
        after = (x + 1j * y) * rotor + offset
        x[:], y[:] = after.real, after.imag
    objects["heading"] += turn
    signals["heading"] += turn
    return dataclasses.replace(scene, objects=objects, points=points, signals=signals)


def reordered(scene, order):
    return dataclasses.replace(scene, objects=scene.objects[order], sdc=order.tolist().index(scene.sdc))
