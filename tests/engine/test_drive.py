"""`Drive` as a library: flat arrays, chunks and copies."""

import copy
import dataclasses
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from builders import mover, scene_of, straight_road
from roadtest import Drive, Scene
from roadtest.errors import SceneError, SettingsError

COAST = 45
COUNTS = [3, 1, 5, 2]
PER_AGENT = ("observations", "rewards", "terminated", "truncated", "contact", "agent")
SELF_PLAY = {"control_mode": "control_vehicles"}
SETTINGS = {
    "full": SELF_PLAY,
    "reactive": {"traffic": "reactive"},
    "respawning": SELF_PLAY | {"protocol": "pufferdrive", "collision_behavior": 2},
    "random goals": SELF_PLAY | {"protocol": "pufferdrive", "dialect": "drive-3.0"},
}


def convoy(cars):
    """A parked car, which nobody drives, then `cars` moving ones with goals close ahead."""
    moving = [mover(-9 * k, speed=6 + k / 2, goal=(12 - 8 * k, 0)) for k in range(cars)]
    return scene_of([mover(20, 4), *moving], straight_road((0, 4)), sdc=1, name=f"{cars} cars")


SCENES = [convoy(cars) for cars in COUNTS]


def script(drive, scene, step):
    """Actions that depend on nothing but the scene and the step."""
    choices = [COAST, 46, 44, 32, 58] if drive.action_count == 91 else [7, 7, 10, 4, 8]
    return np.random.default_rng([scene, step]).choice(choices, drive.agent_counts[scene])


def play(drive, steps):
    scenes = range(len(drive.agent_counts))
    return [drive.step(np.concatenate([script(drive, k, step) for k in scenes])) for step in steps]


def assert_same(found, expected, scene=None):
    for name in PER_AGENT:
        rows = [
            getattr(now, name) if scene is None else getattr(now, name)[now.scene == scene]
            for now in (found, expected)
        ]
        assert_array_equal(*rows, err_msg=name)


def test_rows_are_flat_and_say_whose_they_are():
    drive = Drive(SCENES, **SELF_PLAY)
    now = drive.reset()
    assert drive.agent_counts.tolist() == COUNTS
    assert now.scene.tolist() == drive.agent_scene.tolist() == [0, 0, 0, 1, 2, 2, 2, 2, 2, 3, 3]
    assert now.agent.tolist() == drive.agent_object.tolist() == [1, 2, 3, 1, 1, 2, 3, 4, 5, 1, 2]
    assert (now.observations.shape, now.observations.dtype) == ((11, drive.observation_size), np.float32)
    assert (now.scenes.tolist(), now.done.tolist()) == ([0, 1, 2, 3], [False] * 4)
    assert drive.poses([3]) == pytest.approx(np.array([[0, 0, 0, 6], [-9, 0, 0, 6.5]]), abs=1e-4)


def test_actions_reach_the_agents_in_the_order_in_which_scenes_are_named(backend):
    drive = Drive(SCENES, **SELF_PLAY)
    now = drive.step([84, 6, 58, 32, COAST], [3, 0])
    assert (now.scene.tolist(), now.agent.tolist()) == ([3, 3, 0, 0, 0], [1, 2, 1, 2, 3])
    assert drive.poses([3, 0, 1])[:, 3] == pytest.approx([6.4, 6.1, 6.1333, 6.3667, 7, 6], abs=1e-4)
    assert drive.poses([1])[0, 0] == pytest.approx(0, abs=1e-4)


def test_several_batches_can_be_gathered_before_one_send():
    drive = Drive(SCENES, **SELF_PLAY)
    first, second = drive.recv(batch_size=1), drive.recv(batch_size=2)
    assert (first.scenes.tolist(), second.scenes.tolist()) == ([0], [1, 2])
    drive.send([COAST] * 9, np.concatenate([second.scenes, first.scenes]))
    assert drive.recv(batch_size=3).scenes.tolist() == [3, 1, 2]
    assert drive.recv().scenes.tolist() == [0]
    nothing = drive.recv()
    assert nothing.observations.shape == (0, 1120)
    drive.send([], nothing.scenes)


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_scene_does_not_notice_its_neighbours_threads_or_repeated_looks(backend, settings):
    together = play(Drive(SCENES, threads=3, **SETTINGS[settings]), range(120))
    assert any(now.done[0] for now in together)
    alone = Drive(SCENES[0], **SETTINGS[settings])
    for step, expected in enumerate(together):
        assert_same(play(alone, [step])[0], expected, scene=0)
        assert_same(alone.recv(0), expected, scene=0)


@pytest.mark.parametrize("settings", SETTINGS)
def test_any_chunks_give_the_same_results(backend, settings):
    random = np.random.default_rng(0)
    chunks = [random.permutation(4)[: random.integers(5)] for _ in range(150)]
    options = SETTINGS[settings] | {"episode_length": 15}
    drive, steps = Drive(SCENES, **options), [0] * 4
    received = []
    for chunk in chunks:
        drive.send([action for k in chunk for action in script(drive, k, steps[k])], chunk)
        for k in chunk[::-1]:
            received.append((k, steps[k], drive.recv(k)))
            steps[k] += 1
    expected = play(Drive(SCENES, **options), range(max(steps)))
    for scene, step, found in received:
        assert_same(found, expected[step], scene)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    "duplicate",
    [Drive.copy, copy.copy, copy.deepcopy, lambda drive: pickle.loads(pickle.dumps(drive))],
    ids=["method", "copy", "deepcopy", "pickle"],
)
def test_a_copy_goes_its_own_way(backend, settings, duplicate):
    expected = play(Drive(SCENES, **SETTINGS[settings]), range(40))
    drive = Drive(SCENES, **SETTINGS[settings])
    play(drive, range(4))
    wanderer, twin = duplicate(drive), duplicate(drive)
    assert not np.array_equal(play(wanderer, range(50, 86))[0].observations, expected[4].observations)
    for each in (drive, twin):
        for found, wanted in zip(play(each, range(4, 40)), expected[4:], strict=True):
            assert_same(found, wanted)


def test_a_copy_keeps_what_is_still_to_be_received():
    drive = Drive(SCENES)
    drive.reset()
    drive.send([COAST, COAST], [2, 0])
    twin = drive.copy()
    assert drive.recv().scenes.tolist() == twin.recv().scenes.tolist() == [2, 0]


def test_a_step_after_the_end_restarts_the_scene(backend):
    drive = Drive([convoy(1), scene_of([mover(speed=5)])], episode_length=20)
    start = drive.reset()
    steps = [drive.step([COAST, COAST]) for _ in range(20)]
    # Within 2 m of a goal 12 m ahead after 17 steps of 0.6 m.
    assert np.argwhere([now.terminated for now in steps]).tolist() == [[16, 0]]
    assert np.argwhere([now.truncated for now in steps]).tolist() == [[18, 1]]
    assert np.argwhere([now.done for now in steps]).tolist() == [[16, 0], [18, 1]]
    assert_same(steps[17], start, scene=0)
    assert_same(steps[19], start, scene=1)


def test_a_seed_and_a_scenes_name_decide_its_goals(backend):
    def goals(drive, **seed):
        drive.reset(**seed)
        return [drive.step([7]).observations[0, :2].tolist() for _ in range(60)]

    scene = scene_of([mover(speed=6, goal=(9, 0))], straight_road((-8, -4, 0, 4, 8)))
    options = {"protocol": "pufferdrive", "dialect": "drive-3.0"}
    drive = Drive(scene, seed=5, **options)
    first = goals(drive)
    assert goals(drive) != first
    assert goals(drive, seed=np.int64(5)) == first != goals(drive, seed=6)
    assert goals(Drive(dataclasses.replace(scene, name="other"), seed=5, **options)) != first


def test_what_is_returned_is_the_callers_to_keep():
    drive = Drive(SCENES, **SELF_PLAY)
    kept, expected = play(drive, range(1))[0], play(Drive(SCENES, **SELF_PLAY), range(2))
    for array in drive.recv(kept.scenes.copy()):
        array[...] = 0
    assert_same(play(drive, [1])[0], expected[1])
    assert_same(kept, expected[0])


@pytest.mark.parametrize(
    ("actions", "scenes", "message"),
    [
        ([COAST] * 12, None, r"Expected 11 actions, found 12: scenes \[0 1 2 3\] have \[3 1 5 2\] agents"),
        ([COAST] * 4, [0, 2], r"Expected 8 actions, found 4: scenes \[0 2\] have \[3 5\] agents"),
        ([[COAST] * 3] * 2, [1, 2], "Expected 6 actions, found 2"),
        (COAST, [3], "Expected a sequence of 2 actions, found the single value 45"),
        ([91], [1], "0 to 90, found 91"),
        ([-1], [1], "0 to 90, found -1"),
        ([45.0], [1], "one integer each"),
        ([[3, 6]], [1], "one integer each"),
        ([COAST] * 2, [3, 3], "each scene once"),
        ([COAST], [4], "scenes 0 to 3"),
        ([COAST] * 2, [-1], "scenes 0 to 3"),
        ([COAST], [False, True, False, False], "by their indices"),
    ],
)
def test_actions_that_do_not_fit_are_refused_and_change_nothing(actions, scenes, message):
    drive = Drive(SCENES, **SELF_PLAY)
    with pytest.raises(ValueError, match=message):
        drive.send(actions, scenes)
    assert_same(play(drive, [0])[0], play(Drive(SCENES, **SELF_PLAY), [0])[0])


def test_no_result_is_lost_by_sending_twice():
    drive = Drive(SCENES)
    drive.send([COAST], [2])
    with pytest.raises(ValueError, match=r"Scenes \[2\] were sent actions and not yet received"):
        drive.send([COAST] * 4)
    with pytest.raises(ValueError, match="either scenes or a batch_size"):
        drive.recv([2], batch_size=1)


@pytest.mark.parametrize("dynamics", ["classic", "jerk"])
def test_continuous_actions_are_clipped(backend, dynamics):
    def pose(action):
        drive = Drive(SCENES[1], action_type="continuous", dynamics_model=dynamics)
        drive.step([action])
        return drive.poses().tolist()

    assert pose([7, -np.inf]) == pose([1, -1]) != pose([0.99, -1])
    assert pose([-1e30, 1.5]) == pose([-1, 1]) != pose([-0.99, 1])
    # 4 m/s² for 0.1 s; or jerks of 4 and -15 m/s³, whose acceleration is averaged over the step.
    speeds = [pose([push, 0])[0][3] for push in (5, -5)]
    assert speeds == pytest.approx([6.4, 5.6] if dynamics == "classic" else [6.02, 5.925])
    for action, message in [([0, np.nan], "NaN"), ([0, 0, 0], r"shape \(agents, 2\)"), (0, "shape")]:
        with pytest.raises(ValueError, match=message):
            pose(action)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goal_radus": 3}, "Did you mean env.goal_radius"),
        ({"protocol": "puferdrive"}, "Did you mean pufferdrive"),
        ({"dialect": "3.0"}, "Did you mean drive-3.0"),
        ({"threads": 0}, "Setting threads"),
        ({"init_steps": 30, "episode_length": 31}, "leaves no frame"),
        ({"partner_obs_radius": 70}, "env.partner_obs_radius has no effect on drive-2.0"),
        ({"rewards": {"collision": -1}}, "rewards.collision has no effect on drive-2.0"),
        ({"dialect": "drive-3.0", "protocol": "pufferdrive-release"}, "use pufferdrive"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(SettingsError, match=message):
        Drive(SCENES, **options)


def test_scenes_that_cannot_be_driven_are_refused_or_listed(tmp_path):
    SCENES[0].save(tmp_path / "good.bin")
    scene_of([mover()]).save(tmp_path / "parked.bin")
    with pytest.raises(SceneError, match=r"parked: the recording car starts on its goal.*skip_undrivable"):
        Drive(tmp_path)
    (tmp_path / "cut.json").write_text('{"objects": [')
    drive = Drive((source for source in (SCENES[1], tmp_path)), skip_undrivable=True)
    assert (drive.names, list(drive.excluded)) == (["1 cars", "good"], ["cut", "parked"])
    for scenes, cause in [
        ([], "at least one scene"),
        (tmp_path / "parked.bin", "goal"),
        ("gone", "not exist"),
    ]:
        with pytest.raises(SceneError, match=cause):
            Drive(scenes, skip_undrivable=True)


def test_a_json_file_is_thinned_for_the_dialect(tmp_path):
    car = {
        "position": [{"x": 0, "y": 0}] * 9,
        "valid": [True] * 9,
        "goalPosition": {"x": 30, "y": 0},
        "length": 4,
    }
    edges = [{"type": "road_edge", "geometry": [{"x": x, "y": y} for x in range(40)]} for y in (-3, 4)]
    (path := tmp_path / "a.json").write_text(json.dumps({"objects": [car], "roads": edges}))
    sources = path, Scene.load(path, dialect="drive-3.0"), Scene.load(path, dialect="drive-2.0")
    from_file, right, wrong = Drive(sources, dialect="drive-3.0").reset().observations.tolist()
    assert from_file == right != wrong
