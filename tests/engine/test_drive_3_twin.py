"""Whole drive-3.0 episodes against a slow twin."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from builders import mover, scene_of
from engine.slow_drive_3 import EDGE, LANE, LINE, SlowDrive
from roadtest import Drive, Scene
from roadtest.engine.native_metrics import native_metrics
from roadtest.kernels import using_backend
from roadtest.kernels.maps import CROSSWALK

# Large, and all different, so that no term can hide behind another.
COEFFICIENTS = {
    "goal_radius": 9.0,
    "collision": -2.5,
    "offroad": -1.5,
    "comfort": -0.3,
    "lane_align": 2.0,
    "lane_center": -0.7,
    "velocity": 0.9,
    "traffic_light": -0.6,
    "center_bias": 0.25,
    "vel_align": 0.4,
    "overspeed": -0.95,
    "timestep": -0.2,
    "reverse": -0.8,
    "throttle": 1.1,
    "steer": 0.85,
    "acc": 1.3,
}
PER_STEP = [
    "lane_center_rate",
    "comfort_violation_count",
    "velocity_progress_sum",
    "avg_speed_per_agent",
    "max_observation_distance",
    "observation_coverage",
    "partner_obs_coverage",
]


def hilly_town(seed):
    """Winding roads on a slope, some of them on bridges, and traffic that comes and goes."""
    random = np.random.default_rng(seed)
    roads = []
    for kind in random.choice([LANE, LINE, EDGE, CROSSWALK], 45, p=[0.5, 0.1, 0.3, 0.1]):
        headings = random.uniform(-np.pi, np.pi) + np.cumsum(random.normal(0, 0.12, 30))
        x, y = random.uniform(-40, 40, (2, 1)) + np.cumsum([np.cos(headings), np.sin(headings)], axis=1) * 2.2
        roads.append((kind, np.stack([x, y, 30 + 0.05 * x + random.choice([0, 0, 0.5, 6])], axis=1)))
    objects = []
    for _ in range(50):
        x, y = random.uniform(-45, 45, 2)
        body = mover(x, y, random.uniform(-1, 9), random.uniform(-3, 3), length=random.uniform(3, 8))
        body["z"] = 30.7 + 0.05 * body["x"] + random.choice([0, 0, 0, 6])
        body["valid"] = random.random(91) > random.choice([0, 0, 0.02, 0.5])
        objects.append(body)
    objects[40] = mover(speed=random.uniform(0, 6), heading=random.uniform(-3, 3), goal=(4, 9))
    objects[40]["z"] = objects[40]["goal_z"] = 30.7
    return scene_of(objects, roads, sdc=40)


def episodes(scene, seed):
    """The same random drive on each backend."""
    actions = np.random.default_rng(seed).choice(12, 91, p=np.repeat([0.08, 0.27, 0.25, 0.4], 3) / 3)
    for backend in ("numba", "c"):
        with using_backend(backend):
            drive = Drive(
                [scene],
                dialect="drive-3.0",
                protocol="pufferdrive",
                rewards=COEFFICIENTS,
                collision_behavior=0,
                offroad_behavior=0,
            )
            agent, steps = drive._simulator.world.agents[0], [(drive.reset(), None, None)]
            for action in actions:
                now = drive.step([action])
                steps.append((now, drive.poses()[0], np.array([agent["a_long"], agent["a_lat"]])))
            yield steps, {name: values[0] for name, values in native_metrics(drive._simulator).items()}


def new_goal(twin, observation):
    """It is drawn at random, so all that can be checked is that it is a lane's vertex ahead."""
    offsets = twin.vertices - twin.car.position
    seen = np.column_stack([*twin.car.local(offsets.T), offsets[:, 2]])
    vertex = np.linalg.norm(seen - observation[:3] * 200, axis=1).argmin()
    assert seen[vertex, 0] > 0
    return twin.vertices[vertex]


def follow(scene, seed):
    """Check an episode on both backends, and return what happened in it."""
    runs, twin = list(episodes(scene, seed)), SlowDrive(scene, COEFFICIENTS)
    for t, (now, pose, accelerations) in enumerate(runs[0][0]):
        seen, reward = now.observations[0].astype(float), 0
        if t:
            twin.move(*pose)
        twin.judge(hint=seen[15])
        if t:
            reward = twin.reward(accelerations)
            twin.goal = new_goal(twin, seen) if twin.arrived else twin.goal
        sums = twin.sums.copy()  # the view after the last step is not counted
        expected = np.concatenate([twin.ego_row(), twin.partner_rows().flat, twin.road_rows().flat])
        for steps, _ in runs:
            found = steps[t][0]
            assert (found.contact[0], found.done[0]) == (twin.contact, t == 91), t
            assert_allclose(np.delete(found.observations[0], [7, 8, 9]), expected, atol=2e-4, err_msg=t)
            assert found.rewards[0] == pytest.approx(reward, abs=2e-4), t
    expected = {name: sums[name] / 91 for name in PER_STEP} | {
        "collisions_per_agent": sums["collisions"],
        "offroad_per_agent": sums["offroads"],
        "goals_sampled_this_episode": sums["goals"] + 1,
        "lane_alignment_rate": float(abs(twin.cos) > 0.965),
        "distance_without_collision": twin.clean_path,
    }
    for _, metrics in runs:
        assert {name: metrics[name] for name in expected} == pytest.approx(expected, rel=1e-3, abs=1e-4)
    return sums


def test_generated_towns():
    happened = [follow(hilly_town(seed), seed) for seed in range(3)]
    for name in ("collisions", "offroads", "goals", "comfort_violation_count", "lane_center_rate"):
        assert sum(sums[name] for sums in happened) > 0, name
    for name in ("observation_coverage", "partner_obs_coverage"):
        assert min(sums[name] for sums in happened) < 100 * 91, name


@pytest.mark.parametrize("name", ["tfrecord-00000-of-01000_325", "tfrecord-00002-of-01000_407"])
def test_real_scenes(data, name):
    sums = follow(Scene.load(data / f"scenarios/womd/{name}.json", dialect="drive-3.0"), seed=0)
    assert sums["path"] > 10
