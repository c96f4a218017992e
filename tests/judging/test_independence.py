"""A row depends on its scene and trajectory alone: not on the simulator, nor on what is judged with it."""

import subprocess
import sys
from pathlib import Path

import pytest

from builders import scene_from
from networks import random_network, saved
from roadtest import load_policy
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows, episode_rows_of_each
from roadtest.driving.waves import Options
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.judging.thresholds import Thresholds
from roadtest.scenes.demo import DEMO_CLASSES, demo_scene

BY_HAND = """
import sys
from builders import mover, scene_of
from judging.hand_driven import judge

row = judge(scene_of([mover(speed=2, goal=(60, 0)), mover(x=24.5)]), mover(speed=10))
print(row["collision_step"], row["collision_type"], row["human_collided"])
print(*sorted({name.split(".")[1] for name in sys.modules if name.startswith("roadtest.")}))
"""


def test_rollouts_made_by_hand_are_judged_with_no_simulator_imported():
    printed = subprocess.check_output(
        [sys.executable, "-c", BY_HAND], cwd=Path(__file__).parents[1], text=True
    )
    verdict, imported = printed.splitlines()
    assert verdict == "21 stopped_other False"
    assert "judging" in imported.split() and not {"engine", "policies", "driving"} & set(imported.split())


@pytest.fixture(scope="module")
def scenes():
    return [scene_from(demo_scene(kind, 0), kind).thinned() for kind in DEMO_CLASSES]


@pytest.mark.parametrize(
    "rules",
    [
        Rules(),
        Rules(traffic="reactive"),
        Rules(env=Env(control_mode="control_vehicles", init_steps=5)),
        Rules(env=Env(control_mode="control_vehicles", init_mode="create_only_controlled")),
        Rules("pufferdrive", env=Env(control_mode="control_vehicles")),
    ],
    ids=["replay", "reactive", "self-play", "only controlled", "pufferdrive"],
)
def test_several_policies_judged_together_get_exactly_the_rows_that_each_gets_alone(scenes, tmp_path, rules):
    parts, network = [], saved(random_network(), tmp_path / "model.pt")
    for policy, episodes in [(network, 2), ("log_replay", 1), ("constant_velocity", 2), ("idm", 1)]:
        options = Options(sample=True, episodes=episodes)
        (recording,) = run_episodes(scenes, load_policy(policy), rules, options, lambda *_: None)
        parts.append(recording.rollouts)
    together = episode_rows_of_each(parts, rules, Thresholds())
    assert len({tuple(rows["episode_return"].to_pylist()) for rows in together}) == len(parts)
    for rows, part in zip(together, parts, strict=True):
        alone = episode_rows(part, rules, Thresholds())
        assert rows.schema == alone.schema and rows.to_pylist() == alone.to_pylist()
