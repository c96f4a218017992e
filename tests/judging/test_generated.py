"""Generated scenes and erratic drivers: the kernels against their slow twins, and against each other."""

from dataclasses import replace

import numpy as np
import pytest

from builders import TIME, mover, scene_from, scene_of
from judging import slow_metrics
from judging.hand_driven import expect, judge, judged, path, rollouts_of, rows_of
from roadtest import evaluate
from roadtest.classes.table import CLASSES
from roadtest.kernels import using_backend
from roadtest.kernels.maps import EDGE, PEDESTRIAN, VEHICLE
from roadtest.scenes.demo import STREET_CLASSES, demo_scene
from roadtest.scenes.objects import Objects


@pytest.fixture(scope="module")
def demo():
    """Three scenes of each class."""
    return {
        kind: [scene_from(demo_scene(kind, seed), f"{kind} {seed}").thinned() for seed in range(3)]
        for kind in STREET_CLASSES
    }


def erratic(rng, x=0.0, y=0.0, heading=0.0, **others):
    heading = heading + np.cumsum(rng.normal(0, 0.03, len(TIME)))
    moves = np.cumsum(0.1 * (rng.uniform(3, 12) + np.sin(TIME)) * np.exp(1j * heading))
    return path(x + (moves - moves[0]).real, y + (moves - moves[0]).imag, heading, **others)


def leaving_the_log(rng, log):
    return erratic(rng, log["x"][0], log["y"][0], log["heading"][0])


def test_collisions_clearances_and_ttc_are_those_of_the_slow_twin(backend):
    kinds = set()
    for seed in range(24):
        rng = np.random.default_rng(seed)
        ego, size = erratic(rng), {"length": rng.uniform(0.5, 12), "width": rng.uniform(0.5, 3)}
        # The other passes near the ego's place at some frame. Every third one is parked.
        frame, heading, speed = rng.integers(20, 70), rng.uniform(-3, 3), rng.uniform(1, 9) * bool(seed % 3)
        near = ego["x"][frame] + 1j * ego["y"][frame] + complex(*rng.normal(0, 4, 2))
        start, kind = (
            near - speed * TIME[frame] * np.exp(1j * heading),
            PEDESTRIAN if seed % 3 == 1 else VEHICLE,
        )
        other = mover(
            start.real, start.imag, speed, heading, kind, valid=slice(rng.integers(15), None), **size
        )
        row = judge(scene_of([ego, other], []))

        gap, shrunk, bearing, ttc = slow_metrics.encounter(rows_of(ego, ego), ego, other)
        hit = next(iter(np.flatnonzero(gap == 0)), None)
        # With no lanes the ego always straddles, so it minds all but what is behind it.
        least = 0 if row["at_fault_collision"] else np.where(bearing <= 150, ttc, np.inf)[:hit].min()
        clearance = gap.min() if gap.min() <= 10 else None
        expect(
            row, collision_step=hit, collided_shrunk=(shrunk == 0).any(), min_ttc=least if least < 3 else None
        )
        expect(row, min_obstacle_clearance=None if speed else clearance)
        expect(row, min_vru_clearance=clearance if kind == PEDESTRIAN else None)
        kinds.add(row["collision_type"])
    assert kinds >= {None, "stopped_other", "front", "side"}


def test_offroad_is_that_of_the_slow_twin(backend, demo):
    rng, steps = np.random.default_rng(0), []
    for scene in [scene for scenes in demo.values() for scene in scenes]:
        log = scene.objects[scene.sdc]
        drivers = [leaving_the_log(rng, log) for _ in range(3)]
        rollouts = rollouts_of(scene, *[{scene.sdc: driver} for driver in drivers])
        offroad = [row["offroad_step"] for row in judged(rollouts)]
        assert offroad == [slow_metrics.offroad_step(rows_of(driver, log), log, scene) for driver in drivers]
        steps += offroad
    assert None in steps and len(set(steps)) > 10


def crowds(demo):
    """In each scene, two episodes in which four road users leave their logs."""
    rng = np.random.default_rng(1)
    for scene in [scene for scenes in demo.values() for scene in scenes]:
        agents = {scene.sdc, *np.flatnonzero(scene.objects["valid"][:, 0])[:3].tolist()}
        yield rollouts_of(
            scene, *[{a: leaving_the_log(rng, scene.objects[a]) for a in agents} for _ in range(2)]
        )


def test_the_backends_agree_on_every_column(demo):
    rows = {}
    for name in ("numba", "c"):
        with using_backend(name):
            rows[name] = [row for rollouts in crowds(demo) for row in judged(rollouts)]
    assert rows["c"] == [pytest.approx(row, abs=1e-9) for row in rows["numba"]]
    for name in ("at_fault_collision", "not_at_fault_collision", "offroad", "wrong_way", "ttc_ok"):
        assert {row[name] for row in rows["c"]} >= {True, False}, name


def test_a_mirrored_scene_is_judged_alike(demo):
    """Swapping x and y turns left into right, so edges are reversed to keep the road on their left."""

    def mirrored(records):
        records = records.copy()
        for x, y in [("x", "y"), ("vx", "vy"), ("goal_x", "goal_y")]:
            if x in records.dtype.names:
                records[x], records[y] = records[y].copy(), records[x].copy()
        if "heading" in records.dtype.names:
            records["heading"] = np.pi / 2 - records["heading"]
        return records

    for rollouts in crowds(demo):
        (scene,) = rollouts.scenes
        lines = [
            scene.road_points(k)[:: -1 if kind == EDGE else 1] for k, kind in enumerate(scene.roads["kind"])
        ]
        points = np.ascontiguousarray(np.concatenate(lines)[:, [1, 0, 2]])
        objects = Objects(mirrored(scene.objects.bodies), mirrored(scene.objects.log))
        scene = replace(scene, objects=objects, points=points)
        twin = replace(rollouts, scenes=[scene], steps=mirrored(rollouts.steps))
        plain, turned = judged(rollouts), judged(twin)
        for row, expected in zip(turned, plain, strict=True):
            expect(row, **expected)


@pytest.mark.parametrize("kind", STREET_CLASSES)
def test_log_replay_scores_as_the_human_does_and_has_its_classs_metrics(demo, kind):
    rows = evaluate(demo[kind], "log_replay")
    assert rows["success"].all() and (rows["driving_score"] == 1).all() and not rows["human_fails"].any()
    assert rows[list(CLASSES[kind].metrics)].notna().any().all()
    for row in rows.astype(object).where(rows.notna(), None).to_dict("records"):
        expect(row, **{name: row[f"human_{name}"] for name in row if f"human_{name}" in row})
