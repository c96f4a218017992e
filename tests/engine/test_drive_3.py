"""The drive-3.0 dialect, on scenes small enough to work out by hand."""

import math

import numpy as np
import pytest
from pytest import approx

from builders import line, mover, scene_of, straight_road
from networks import random_network, saved
from roadtest import Decision, Drive, evaluate
from roadtest.engine.dialects import Interface
from roadtest.errors import SceneError, SettingsError
from roadtest.kernels.maps import CROSSWALK, EDGE, LANE, LINE

pytestmark = pytest.mark.usefixtures("backend")

BRAKE, COAST, FASTER = 1, 7, 10
ASKED = [8, -3, -3, -0.1, 0.0025, -0.00075, 0.005, -1, 0, 1, -1, -5e-05, -0.0075, 1, 1, 1]
DENSE = ("comfort", "lane_align", "lane_center", "velocity", "overspeed", "timestep", "reverse")
FAR_GOAL = (250, 0)
WIDE_ROAD = straight_road(half_width=9)


def drive_3(objects, roads=None, sdc=0, **options):
    return Drive(scene_of(objects, roads, sdc), dialect="drive-3.0", **{"protocol": "pufferdrive"} | options)


def blocks(now, agent=0):
    """The ego block, and the partner and road rows that are in use."""
    ego, partners, roads = np.split(now.observations[agent], [-288 * 8, -256 * 8])
    return ego, *(rows[rows.any(axis=1)] for rows in (partners.reshape(-1, 8), roads.reshape(-1, 8)))


def raised(body, z):
    body["z"] = body["goal_z"] = z
    return body


def at_height(points, z):
    return np.column_stack([points, np.broadcast_to(z, len(points))])


class Coasting:
    observation_size = 2336

    def act(self, observations, state):
        return Decision(actions=np.full(len(observations), COAST))


def metrics(objects, roads=None, **env):
    rows = evaluate(scene_of(objects, roads), Coasting(), protocol="pufferdrive", env=env)
    return {name.removeprefix("pd_"): rows[name].item() for name in rows if name.startswith("pd_")}


def expect(found, **expected):
    assert {name: found[name] for name in expected} == approx(expected, rel=1e-4, abs=1e-6)


@pytest.mark.parametrize(
    ("dynamics", "conditioning", "size"),
    [("jerk", 1, 2336), ("jerk", 0, 2320), ("classic", 1, 2333), ("classic", 0, 2317)],
)
def test_the_ego_block(dynamics, conditioning, size):
    car = mover(y=-1, speed=5, heading=0.2, goal=(40 * math.cos(0.2), 40 * math.sin(0.2) - 1))
    car["goal_z"] = 2
    now = drive_3([car], WIDE_ROAD, dynamics_model=dynamics, reward_conditioning=conditioning).reset()
    own, lane = [0.2, 0, 0.01, 0.05, 2 / 15, 4 / 30, 0], [0, 0, 0.1, 0.2, 0.25, math.cos(0.2)]
    assert now.observations.shape == (1, size)
    assert blocks(now)[0] == approx(
        own + [0] * 3 * (dynamics == "jerk") + lane + ASKED * conditioning, abs=1e-6
    )


def test_all_sixteen_coefficients_stay_pinned():
    drive = drive_3([mover(speed=5, goal=(10, 0))], rewards={"steer": 0.9, "timestep": "-5e-05"})
    expected = np.array([*ASKED[:14], 0.9, 1], np.float32).tolist()
    assert all(blocks(drive.step([COAST]))[0][16:].tolist() == expected for _ in range(100))


def test_coefficients_are_normalised_by_the_bounds_of_training():
    def seen(**options):
        return blocks(drive_3([mover(speed=5)], turn_off_normalization=0, **options).reset())[0][16:]

    expected = [0.2, -1, -1, -1, -9 / 11, 25 / 29, 1, -1, 0, 1, -1, -1, -1, -1 / 9, -1 / 9, -0.166 / 0.834]
    assert seen() == approx(expected, abs=1e-6)
    bounds = {"reward_bound_goal_radius_max": 10, "reward_bound_offroad_max": -3}
    assert seen(rewards={"collision": 5}, **bounds)[:3] == approx([0.5, 1, 0])


def test_a_partners_row():
    other = raised(mover(3, 20, speed=4, heading=math.pi / 2, length=6, width=3), 1)
    drive = drive_3([mover(speed=3), other, mover(-30, speed=1)])
    assert blocks(drive.reset())[1][1, 7] == approx(-0.03)  # it stands until its first replayed step
    crossing, behind = blocks(drive.step([COAST]))[1]
    assert crossing == approx([2.7 / 50, 20.4 / 50, 1 / 50, 0.2, 0.2, 0, 1, 0.05], abs=1e-6)
    assert behind[7] == approx(-0.02)


def test_partners_are_the_nearest_32_within_the_radius_in_3d():
    others = [mover(y=y) for y in range(90, 10, -2)]
    assert blocks(drive_3([mover(speed=5), *others]).reset())[1][:, 1] * 50 == approx(range(12, 76, 2))
    others = [mover(y=101), raised(mover(y=90), 45), mover(y=99)]
    assert blocks(drive_3([mover(speed=5), *others]).reset())[1][:, 1] * 50 == approx([99])
    drive = drive_3(
        [mover(speed=5), *others], partner_obs_radius=200, partner_obs_norm=1, observed_partners=2
    )
    assert drive.reset().observations[0, [33, 41]] == approx([99, 90])


def test_a_partner_after_absent_objects_is_seen():
    """PufferDrive would look at the first two objects of the file."""
    late = mover(y=50, valid=slice(5, None))
    drive = drive_3([mover(speed=5), late, late, mover(20)])
    assert [len(blocks(drive.step([COAST]))[1]) for _ in range(10)] == [1] * 10


def test_the_road_with_the_agents_number_counts():
    """PufferDrive would skip road 0, here the edge, for object 0, and road 1, the lane, for object 1."""
    roads = [(EDGE, line((-20, 0.5), (21, 0.5))), (LANE, line((-20, 10), (21, 10)))]
    objects = [mover(speed=5), mover(y=9, speed=5)]
    now = drive_3(objects, roads, control_mode="control_vehicles").reset()
    assert now.contact.tolist() == [2, 0]
    assert blocks(now, 1)[0][14:16] == approx([0.25, 1])


def test_lines_are_dropped_and_lanes_thinned_again():
    roads = [
        (LINE, line((0, 1), (16, 1))),
        (CROSSWALK, line((0, 3), (4, 3))),
        (LANE, line((0, 0), (16, 0), spacing=1)),
        (EDGE, [(1, 2, 0), (1, 4, 0), (1, 7, 4)]),
    ]
    rows = blocks(drive_3([mover(speed=5, goal=FAR_GOAL)], roads).reset())[2]
    assert rows == approx(
        np.array(
            [
                [4 / 50, 0, 0, 0.04, 0.001, 1, 0, 0],
                [1 / 50, 3 / 50, 0, 0.01, 0.001, 0, 1, 2],
                [1 / 50, 5.5 / 50, 2 / 50, 0.025, 0.001, 0, 1, 2],
                [12 / 50, 0, 0, 0.04, 0.001, 1, 0, 0],
            ]
        ),
        abs=1e-6,
    )
    for setting, lanes in [("polyline_max_segment_length", 4), ("polyline_reduction_threshold", 16)]:
        drive = drive_3([mover(speed=5)], roads, **{setting: 5 * ("length" in setting)})
        assert (blocks(drive.reset())[2][:, 7] == 0).sum() == lanes


def test_the_window_size_sets_how_far_roads_are_seen():
    def reach(**env):
        return blocks(drive_3([mover(1, speed=5)], **env).reset())[2][:, 0].max() * 50

    # Ten and four cells ahead lie the segments numbered 20 and 14, each 351 / 70 m long, from x = -50.
    assert [reach(), reach(observation_window_size=40)] == approx(
        [k * 351 / 70 - 51 for k in (20.5, 14.5)], abs=1e-3
    )


def test_the_recording_car_comes_first_and_keeps_its_size():
    objects = [mover(10 * k, y=30, speed=5) for k in range(-70, 70)] + [mover(speed=5)]
    now = drive_3(objects, sdc=140).reset()
    assert now.agent.tolist() == [140]
    assert blocks(now)[0][5] == approx(4 / 30) and blocks(now)[1][:, 4] == approx(4 / 30)
    now = drive_3(objects, sdc=140, control_mode="control_vehicles").reset()
    assert now.agent.tolist() == [140, *range(127)]
    assert now.observations[:2, 5] * 30 == approx([4, 2.8])
    assert drive_3([mover()]).agent_counts == [1]  # even on its goal
    with pytest.raises(SceneError, match="not valid at frame 0"):
        drive_3([mover(speed=5, valid=slice(3, None))])


def test_a_car_drops_to_the_road_and_climbs_with_it():
    points = line((-50, 0), (101, 0))
    ramp = [(EDGE, at_height(np.add(points, (0, y)), 0.1 * points[:, 0])) for y in (-3, 3)]
    bridge = [(EDGE, at_height(line((20, -20), (20, 21)), 9))]
    drive = drive_3([raised(mover(speed=5, goal=FAR_GOAL), 0.8)], ramp + bridge)
    steps = [drive.step([COAST]) for _ in range(80)]
    heights = [0.8 - 200 * now.observations[0, 2] for now in steps]
    # The first points of the three segments around it, which start at -50 + 151 k / 30.
    assert [heights[0], heights[-2]] == approx([0.1 / 3, -5 + 17 * 15.1 / 30], abs=1e-3)
    assert not any(now.contact[0] for now in steps)


@pytest.mark.parametrize(("z", "contact"), [(1.4, 1), (-1.4, 1), (1.6, 0)])
def test_boxes_collide_only_where_their_heights_overlap(z, contact):
    assert drive_3([mover(speed=5), raised(mover(3.9), z)]).reset().contact[0] == contact


def test_a_car_keeps_its_lane_until_another_is_clearly_better():
    # 0.15 a metre against 0.05 for the change: it changes a sixth of a metre past the middle.
    drive = drive_3([mover(y=1.5, speed=1, heading=math.asin(0.6), goal=FAR_GOAL)], straight_road((0, 4)))
    offsets = [4 * blocks(drive.step([COAST]))[0][14] for _ in range(12)]
    assert offsets[-2:] == approx([-2.16, 1.78], abs=1e-4)
    lost = drive_3([mover(y=6.1, speed=5)], WIDE_ROAD)
    assert blocks(lost.reset())[0][14:16].tolist() == [1, 0]


@pytest.mark.parametrize(
    ("term", "car", "action", "expected"),
    [
        ("lane_align", {"speed": 5}, COAST, 0.1 * 0.0025),
        ("lane_align", {"speed": 5, "heading": math.pi}, COAST, 0.1 * (-1 - 0.5 * 5 - 0.0025)),
        ("lane_center", {"speed": 5, "y": -1.25}, COAST, 0.1 * (1 - 0.05 * math.exp(-0.5))),
        ("lane_center", {"y": -0.25, "heading": 1.1}, COAST, 0.1 * -0.05 * math.exp(0.5)),
        ("comfort", {"speed": 5}, FASTER, 0),
        ("comfort", {"speed": 5}, BRAKE, 1),
        ("velocity", {"speed": 2.6, "heading": 1}, COAST, 0.1 * math.cos(1)),
        ("velocity", {"speed": 2.4}, COAST, 0),
        ("velocity", {"speed": 5, "heading": 3}, COAST, 0),
        ("timestep", {"speed": 1}, COAST, 0.1),
        ("timestep", {}, COAST, 0),
        ("reverse", {"speed": -1}, COAST, 0.1),
        ("reverse", {"speed": 1}, COAST, 0),
        ("overspeed", {"speed": 30}, COAST, 0),  # the jerk model holds it to 20 m/s
    ],
)
def test_each_dense_reward(term, car, action, expected):
    rewards = dict.fromkeys(DENSE, 0) | {term: 1, "center_bias": 0.25, "vel_align": 0.5}
    drive = drive_3([mover(goal=FAR_GOAL, **car)], WIDE_ROAD, rewards=rewards)
    assert drive.step([action]).rewards[0] == approx(expected, rel=1e-3)


@pytest.mark.parametrize(("speed", "expected"), [(21.5, -0.0008), (21.7, -1.0008)])
def test_the_classic_model_can_speed_and_pays_for_roughness(speed, expected):
    rewards = dict.fromkeys(DENSE, 0) | {"overspeed": -1, "comfort": -1}
    drive = drive_3([mover(speed=speed)], rewards=rewards, dynamics_model="classic")
    assert drive.step([84]).rewards[0] == approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("options", "collision", "offroad"),
    [
        ({}, -2, -1.5),
        ({"collision_behavior": 0}, -2 - 0.1 * 5, -1.5),
        ({"reward_conditioning": 0, "rewards": {}, "reward_offroad_collision": -0.7}, -0.5, -0.7),
    ],
)
def test_the_price_of_contact(options, collision, offroad):
    options = {"rewards": dict.fromkeys(DENSE, 0) | {"collision": -2, "offroad": -1.5}} | options
    wall = [*straight_road(), (EDGE, [(2.3, -2), (2.3, 2)])]
    steps = [drive_3([mover(speed=5), mover(x)], wall, **options).step([COAST]) for x in (4.3, 50)]
    assert [(now.contact[0], now.rewards[0]) for now in steps] == [
        (1, approx(collision)),
        (2, approx(offroad)),
    ]


def test_a_stopped_car_is_no_longer_judged_and_enough_of_them_end_the_episode():
    objects = [mover(speed=5), mover(4.3), mover(-20, speed=1), mover(60, speed=1)]
    drive = drive_3(objects, sdc=0, control_mode="control_vehicles", rewards={"goal_radius": 1})
    first, second = drive.step([COAST] * 3), drive.step([FASTER] * 3)
    assert first.contact.tolist() == [0, 0, 0] and second.contact.tolist() == [1, 0, 0]
    pose, third = drive.poses()[0], drive.step([FASTER] * 3)
    assert (third.contact[0], third.rewards[0], third.done[0]) == (0, 0, False)
    assert drive.poses()[0].tolist() == [*pose[:3], 0]
    drive = drive_3(objects[:3], control_mode="control_vehicles")
    assert [drive.step([COAST] * 2).done[0] for _ in range(2)] == [False, True]


def test_an_episode_has_91_steps_and_the_traffic_is_gone_in_the_last():
    drive = drive_3([mover(speed=1, goal=FAR_GOAL), mover(30)])
    steps = [drive.step([COAST]) for _ in range(91)]
    assert [(len(blocks(now)[1]), now.truncated[0]) for now in steps[-2:]] == [(1, False), (0, True)]


@pytest.mark.parametrize(
    ("speed", "z", "env", "reached"),
    [
        (9.9, 0, {}, True),
        (10.1, 0, {}, False),
        (10.1, 0, {"max_goal_speed": -1}, True),
        (2, 0, {"min_goal_speed": 3}, False),
        (0, 5.2, {}, True),
        (0, 5.4, {}, False),
    ],
)
def test_a_goal_counts_within_8_m_in_3d_and_between_two_speeds(speed, z, env, reached):
    car = mover(speed=speed, goal=(6, 0))
    car["goal_z"] = z
    assert drive_3([car], reward_conditioning=0, **env).step([COAST]).rewards[0] == reached


def test_a_new_goal_is_a_lane_vertex_ahead_within_the_wanted_distances():
    lanes = [(LANE, at_height([(x, y) for x in (-40, 15, 40, 90)], 3)) for y in (-2, 6)]

    def goals(**env):
        drive = drive_3([mover(speed=5, goal=(5, 0))], lanes, **env)
        found = [(drive.reset(seed=seed), drive.step([COAST]))[1].observations[0, :2] for seed in range(20)]
        return {tuple(np.round(200 * goal + [0.5, 0])) for goal in found}

    assert goals() == {(15, -2), (15, 6)}
    assert goals(min_goal_distance=20) == {(40, -2), (40, 6)}
    assert goals(min_goal_distance=75, max_goal_distance=80) <= {(90, -2), (90, 6)}


def test_a_respawned_car_sees_and_is_seen_but_cannot_collide():
    objects = [mover(speed=5, goal=(8.2, 0)), mover(-5, speed=5, goal=FAR_GOAL)]
    drive = drive_3(objects, goal_behavior=0, control_mode="control_vehicles", reward_conditioning=0)
    steps = [drive.step([COAST] * 2) for _ in range(6)]
    assert [now.rewards[0] for now in steps] == [1, 0.25, 0, 0, 0, 0]
    assert [len(blocks(steps[-1], agent)[1]) for agent in (0, 1)] == [1, 1]
    assert steps[-1].observations[:, 10].tolist() == [1, 0]
    drive.step([BRAKE, FASTER])
    assert not any(drive.step([BRAKE, FASTER]).contact.any() for _ in range(15))


def test_the_metrics_of_a_drive_that_reaches_nothing():
    expect(
        metrics([mover(y=0.4, speed=5, goal=FAR_GOAL)]),
        score=0.5,
        completion_rate=1,
        goals_reached_this_episode=1,
        dnf_rate=0,
        episode_length=91,
        lane_alignment_rate=1,
        lane_center_rate=1,
        velocity_progress_sum=1,
        comfort_violation_count=0,
        avg_speed_per_agent=5,
        distance_without_collision=45.5,
        avg_distance_per_infraction=45.5,
        observation_coverage=100,
        partner_obs_coverage=100,
        episode_return=9.1 * (0.0025**2 - 0.00075 * (0.4 - 0.05 * math.exp(0.1)) + 0.005 - 5e-05),
    )
    slow = metrics([mover(y=0.6, speed=1.9, heading=math.pi, goal=FAR_GOAL)])
    expect(slow, score=0, completion_rate=0, dnf_rate=1, lane_alignment_rate=1, lane_center_rate=0)


def test_the_metrics_of_a_crash():
    expect(
        metrics([mover(speed=5, goal=FAR_GOAL), mover(13.8)]),
        score=0,
        completion_rate=0,
        dnf_rate=0,
        collision_rate=1,
        collisions_per_agent=1,
        offroad_rate=0,
        episode_length=20,
        avg_speed_per_agent=5,
        distance_without_collision=9.5,
        avg_distance_per_infraction=10,
    )


@pytest.mark.parametrize(
    ("obstacle", "env", "score", "attempts"),
    [
        (-30, {"episode_length": 34}, 1, 1),  # the last leg is under a second
        (-30, {"episode_length": 35}, 0.75, 2),
        (18, {}, 0.5, 2),
        (6, {"collision_behavior": 0, "episode_length": 35}, 0.25, 2),
        (-30, {"goal_behavior": 2}, 0, 1),
        (-30, {"goal_behavior": 0}, 0, 1),
        (-30, {"goal_behavior": 0, "termination_mode": 0}, 1, 1),
        (6, {"goal_behavior": 0, "termination_mode": 0, "collision_behavior": 0}, 1, 1),
    ],
)
def test_the_score_after_a_goal_at_step_25(obstacle, env, score, attempts):
    roads = [(LANE, [(-50, y), (200, y)]) for y in (0, 9)]
    found = metrics([mover(speed=5, goal=(20.2, 0)), mover(obstacle)], roads, **env)
    expect(found, score=score, goal_attempts=attempts, speed_at_goal=5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal_radius": 3}, "env.goal_radius has no effect on drive-3.0, which reads rewards.goal_radius"),
        ({"goal_speed": 3}, "which reads env.max_goal_speed"),
        ({"goal_target_distance": 3}, "which reads env.min_goal_distance"),
        ({"reward_vehicle_collision": -1}, "with reward conditioning, which reads rewards.collision"),
        ({"reward_conditioning": 0, "rewards": {"comfort": 0}}, "rewards.comfort has no effect without"),
        ({"reward_bound_acc_max": 2}, "unless env.turn_off_normalization is 0"),
        ({"rewards": {"colision": -1}}, "Did you mean rewards.collision"),
        ({"rewards": {"goal_radius": -8}}, "rewards.goal_radius"),
        ({"rewards": {"offroad": math.nan}}, "rewards.offroad"),
    ],
)
def test_no_setting_is_ignored_in_silence(options, message):
    with pytest.raises(SettingsError, match=message):
        drive_3([mover(speed=5)], **options)


def test_a_network_is_shown_the_coefficients(tmp_path):
    checkpoint = saved(random_network(Interface("drive-3.0", "jerk", "discrete", True)), tmp_path / "a.pt")
    sets = [None, {"acc": 1.0}, {"acc": 1.5}]  # only observed, so the returns alone could not tell
    usual, same, other = (evaluate(scene_of([mover(speed=5)]), checkpoint, rewards=each) for each in sets)
    assert usual["value_error"].item() == same["value_error"].item() != other["value_error"].item()


@pytest.mark.parametrize("protocol", ["full", "pufferdrive"])
@pytest.mark.parametrize(
    "roads",
    [
        [],
        [(LINE, line((0, 0), (30, 9)))],
        [(LANE, [(1, 1)]), (LANE, [(2, 0)] * 3), (EDGE, [(-9, -9), (-8, 9)])],
    ],
    ids=["none", "only a line", "points"],
)
def test_a_map_without_a_usable_lane(protocol, roads):
    drive = drive_3([mover(speed=5, goal=(12, 0))], roads, protocol=protocol)
    steps = [drive.step([COAST]) for _ in range(20)]
    assert all(np.isfinite(now.observations).all() and np.isfinite(now.rewards).all() for now in steps)
    assert steps[8].rewards[0] == approx(1, abs=0.01)
