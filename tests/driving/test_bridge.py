"""The bridge to the stand-in for PufferDrive. Starting it takes seconds, so most tests share one process."""

import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import torch

from builders import mover, scene_of
from networks import random_network, saved
from roadtest import RoadtestError, Scene, load_policy
from roadtest.driving.bridge import process
from roadtest.driving.bridge.checks import Sight, check
from roadtest.driving.bridge.drives import Bridge
from roadtest.driving.bridge.installation import Installation, read_sections
from roadtest.driving.bridge.process import Checkpoint, Child
from roadtest.driving.external.rollouts import external_rules
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows
from roadtest.driving.waves import Options
from roadtest.engine.dialects import Interface
from roadtest.engine.rules import library_rules
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels import using_backend
from roadtest.scenes.formats.pufferdrive_map import moved
from simulators import DRIVE, INI, install

pytestmark = pytest.mark.usefixtures("on_c")
SIGHT = Sight(room=32, shows_late=False, shows_after_gap=False)
PARKED = [mover(x=5.0 * k, y=-30.0) for k in range(40)]


@pytest.fixture
def on_c():
    with using_backend("c"):
        yield


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return install(tmp_path_factory.mktemp("their PufferDrive"))


def installation(root, python=sys.executable, **settings):
    return Installation(python, str(root), read_sections(root, settings), "", "")


@pytest.fixture(scope="module")
def shared_child(root):
    with closing(Child(installation(root))) as child:
        yield child


@pytest.fixture
def child(shared_child, root):
    shared_child.installation = installation(root)
    return shared_child


@pytest.fixture
def coasting(tmp_path):
    """A checkpoint that neither steers nor accelerates."""
    network = random_network()
    network.policy.actor.bias.data[45] = 1000
    return saved(network, tmp_path / "coasting.pt")


def drive(child, path, scenes, sample=False, episodes=1, loader=None, **env):
    """The rows, the steps of each, and the reasons for the scenes that were left out."""
    rules, excluded = external_rules({"control_mode": "control_sdc_only", "episode_length": 91} | env), {}
    bridge = Bridge(child, SIGHT, Checkpoint(str(path), loader, sample), rules, episodes)
    (rollouts,) = bridge.batches(scenes, lambda scene, reason: excluded.update({scene.name: reason}))
    tracks = [rollouts.steps[track["first"] :][: track["count"]] for track in rollouts.scored]
    return episode_rows(rollouts, rules, Thresholds()).to_pandas(), tracks, excluded


def road(name="road", others=(), speed=8.0):
    return scene_of([mover(speed=speed), *others], name=name)


def test_the_check_finds_out_what_the_simulator_shows(child):
    assert check(child) == SIGHT


@pytest.mark.parametrize("action_type", ["discrete", "continuous"])
def test_it_drives_as_pufferdrive_release_does(child, root, tmp_path, action_type):
    child.installation = installation(root, env={"action-type": action_type})
    network = random_network(Interface(action_type=action_type))
    path = saved({f"module.{key}": value for key, value in network.state_dict().items()}, tmp_path / "1.pt")
    scene, policy = road(others=[mover(x=15.0, y=3.0, speed=6.0)]), load_policy(path)
    rules = library_rules("pufferdrive-release", policy.interface, {"goal_behavior": 2}, None, "replay")
    (here,) = run_episodes([scene], policy, rules, Options(), print)
    rows, (there,), _ = drive(child, path, [scene])
    expected = here.rollouts.scored_steps[: len(there)]
    assert len(there) > 50 and list(rows.protocol) == ["external"]
    for name in ("x", "y", "reward"):
        np.testing.assert_allclose(there[name], expected[name], atol=0.01)
    np.testing.assert_allclose(there["value"][:-1], expected["value"][:-1], atol=0.001)


def test_a_collision_is_flagged_if_the_simulator_lacked_the_other(child, coasting):
    gap = np.r_[0:5, 25:91]
    scenes = [
        scene_of([*PARKED, mover(x=40.0), mover(speed=8.0)], sdc=41, name="both beyond its room"),
        road("late", [mover(x=40.0, valid=slice(5, None))]),
        road("back", [mover(x=40.0, valid=gap)]),
        road("hit before it left", [mover(x=10.0, valid=np.r_[0:30, 80:91])]),
        road("missed", [mover(x=40.0, y=5.0, valid=slice(5, None))]),
        road("crowded out", [*(mover(x=2.0 * k, y=2.5, length=1.0) for k in range(31)), bus_across(66.0)]),
    ]
    rows, _, _ = drive(child, coasting, scenes)
    assert list(rows.agent) == [41, 0, 0, 0, 0, 0]
    assert list(rows.collided) == [True, True, True, True, False, True]
    assert list(rows.collided_unseen) == [False, True, True, False, False, True]


def bus_across(x):
    """Its centre stays further off than its neighbours' do."""
    return mover(x=x, y=-5.0, heading=np.pi / 2, length=12.0)


def test_in_self_play_a_car_leaves_at_its_goal(child, coasting):
    cars = [mover(y=9.0), mover(x=20.0, speed=8.0, goal=(45.0, 0.0)), mover(speed=8.0)]
    cars.append(mover(y=-9.0, speed=8.0, goal=(2.5, -9.0)))  # it arrives in its first step
    rows, tracks, _ = drive(child, coasting, [scene_of(cars, sdc=2)], control_mode="control_vehicles")
    assert list(rows.agent) == [1, 2, 3] and rows.goal_reached.all() and not rows.collided.any()
    assert [len(track) for track in tracks] == [30, 89, 2]
    np.testing.assert_allclose(tracks[0]["x"], 20 + 0.8 * np.arange(30), atol=0.001)


def test_a_late_start_far_from_the_origin(child, coasting):
    scene = Scene.of(moved(road(), -700_000, 4_000_000), "far")
    rows, (track,), _ = drive(child, coasting, [scene], init_steps=30)
    assert rows.goal_reached.all() and track["step"][0] == 30
    np.testing.assert_allclose(track["x"], 700_000 + 0.8 * track["step"], atol=0.001, rtol=0)


def test_sampled_episodes_differ_but_do_not_depend_on_their_neighbours(child, tmp_path):
    path, scenes = saved(random_network(), tmp_path / "1.pt"), [road(str(k), speed=5.0 + k) for k in range(6)]
    together = drive(child, path, scenes, sample=True, episodes=3, episode_length=12)[0]
    alone = drive(child, path, scenes[5:], sample=True, episodes=3, episode_length=12)[0]
    pd.testing.assert_frame_equal(
        together.tail(3).reset_index(drop=True), alone, check_dtype=False, check_exact=True
    )
    assert alone.mean_displacement.nunique() == 3


def test_a_crash_costs_one_scene(child, coasting):
    scenes = [road("before"), scene_of([mover(speed=8.0)], roads=[], name="no roads"), road("after")]
    rows, _, excluded = drive(child, coasting, scenes)
    assert list(rows.scene) == ["before", "after"] and rows.success.all()
    assert list(excluded) == ["no roads"] and excluded["no roads"].endswith("it died of SIGSEGV")


def test_a_loader_builds_a_network_from_outside_the_package(child, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "action.txt").write_text("45")
    (tmp_path / "my.py").write_text("""
import torch

class Counter:
    def forward_eval(self, observations, state):
        state["steps"] = state.get("steps", 0) + 1
        return self.logits.expand(len(observations), -1), torch.full((len(observations),), state["steps"])

def load(path, env):
    policy = Counter()
    policy.logits = torch.eye(env.single_action_space.nvec[0])[int(open("action.txt").read())]
    return policy
""")
    rows, (track,), _ = drive(child, "unread", [road()], loader="my.py:load")
    assert rows.success.all() and list(track["value"][:3]) == [1, 2, 3]


def test_a_checkpoint_that_cannot_drive_is_refused_with_the_cause(child, tmp_path):
    diverged = random_network()
    diverged.policy.actor.bias.data[0] = torch.nan
    for index, (content, cause) in enumerate([
        (random_network(hidden=48), r"is \(48, 48\) in the file, and \(32, 48\) .* simulator.settings"),
        ({"step": 3}, "not a plain state dict .* `loader`"),
        (diverged, "NaN or infinity as its logits"),
    ]):  # fmt: skip
        with pytest.raises(RoadtestError, match=cause):
            drive(child, saved(content, tmp_path / f"{index}.pt"), [road()])


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"env.dt": 0.3}, "as far as 0.3 s would.* set `env.dt: 0.1` in simulator.settings"),
        ({"env.acton_type": "discrete"}, "takes no env.acton_type.* Did you mean env.action_type"),
        ({"env.style": 3}, "failed on an empty street .TypeError in drive.py, line"),
    ],
)
def test_the_check_says_what_to_set(child, root, settings, advice):
    child.installation = installation(root, **settings)
    with pytest.raises(RoadtestError, match=advice):
        check(child)


def test_a_world_without_traffic_is_refused(tmp_path):
    root = install(tmp_path, [(DRIVE, "SHOWS_TRAFFIC = True", "SHOWS_TRAFFIC = False")])
    with (
        closing(Child(installation(root))) as child,
        pytest.raises(RoadtestError, match="not show a car the traffic"),
    ):
        check(child)


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        (None, "cannot be run .* Set simulator.python"),
        (f'exec {sys.executable} -S "$@"', "No module named 'torch'.* Set simulator.python"),
        ("echo no licence; exit 3", "exited with status 3, after: no licence"),
    ],
)
def test_a_python_that_does_not_work_is_named(root, tmp_path, script, advice):
    python = tmp_path / "python"
    if script:
        python.write_text(f"#!/bin/sh\n{script}\n")
        python.chmod(0o755)
    with closing(Child(installation(root, str(python)))) as child, pytest.raises(RoadtestError, match=advice):
        check(child)


def test_a_simulator_that_hangs_is_stopped(root, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "PATIENCE", 0.05)
    with closing(Child(installation(root))) as child, pytest.raises(RoadtestError, match="gave no answer"):
        check(child)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("opengigaflow/rl.py", ""),
        ("pufferlib/config/puffer_drive.yaml", ""),
        (f"pufferlib/{INI}", "[env]\nsimulation_mode = gigaflow"),
        (f"pufferlib/{INI}", "[env]\nmin_goal_speed = 0"),
    ],
)
def test_later_versions_are_pointed_to_trajectories(tmp_path, file, text):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(text)
    with pytest.raises(RoadtestError, match=r"marks PufferDrive's .* `trajectories:`"):
        read_sections(tmp_path, {})


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"policy.hiden_size": 8}, "Did you mean policy.hidden_size"),
        ({"env.goal_radius": 4}, "entry's own `env`"),
        ({"env.collision_behavior": 1}, "roadtest decides env.collision_behavior"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(root, settings, advice):
    with pytest.raises(RoadtestError, match=advice):
        read_sections(root, settings)
