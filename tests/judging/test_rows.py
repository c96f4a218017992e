"""Whole rows, from `evaluate`, and the page that defines them."""

import re
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from builders import mover, scene_of, straight_road
from networks import random_network, saved
from roadtest import Decision, evaluate
from roadtest.classes.table import CLASSES
from roadtest.engine.dialects import DRIVE_3, Interface
from roadtest.errors import SettingsError
from roadtest.judging.metrics.collisions import COLLISION_TYPES
from roadtest.judging.metrics.score import driving_score
from roadtest.judging.table import METRICS
from roadtest.judging.thresholds import Thresholds
from roadtest.pipeline.settings import load_settings

PAGE = (Path(__file__).parents[2] / "docs/metrics.md").read_text(encoding="utf-8")
EGO = mover(speed=10)
CRASH = scene_of([EGO, mover(x=24.5)], name="crash")  # the human drives through a parked car
SCENES = [
    CRASH,
    scene_of([EGO], name="free"),
    scene_of([EGO], [], name="no roads"),
    scene_of(
        [mover(speed=10, heading=0.01)], straight_road(half_width=1.3), name="the human leaves the road"
    ),
    scene_of([EGO, mover(x=53, speed=5)], name="the human tailgates"),
]


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    return [
        saved(random_network(interface), folder / f"{k}.pt")
        for k, interface in enumerate([None, Interface(DRIVE_3)])
    ]


def test_scenes_that_the_human_fails_are_flagged_and_forgiven_but_for_a_collision():
    rows = evaluate(SCENES, "constant_velocity")
    assert rows["human_fails"].tolist() == [True, False, False, True, False]
    assert rows["success"].tolist() == [False, True, True, False, True]
    assert rows["ttc_ok"].tolist() == [False, True, True, True, False]
    assert rows["driving_score"].tolist() == rows["human_driving_score"].tolist() == [0, 1, 1, 1, 1]


def test_the_score_follows_from_its_own_row_however_the_table_is_read(tmp_path, checkpoints):
    file = tmp_path / "episodes.parquet"
    pd.concat(
        [evaluate(SCENES, policy, actions="sample", episodes=4) for policy in [*checkpoints, "idm"]]
    ).to_parquet(file)
    rows = pd.read_parquet(file)
    assert rows["driving_score"].nunique() > 3
    for table in (
        rows,
        rows.convert_dtypes(),
        pd.read_parquet(file, dtype_backend="pyarrow"),
        pq.read_table(file),
    ):
        np.testing.assert_array_equal(driving_score(table), rows["driving_score"])
        np.testing.assert_array_equal(driving_score(table, "human_"), rows["human_driving_score"])
    assert [driving_score(row) for _, row in rows.iterrows()] == rows["driving_score"].tolist()


def test_the_humans_values_do_not_depend_on_the_policy(checkpoints):
    one, other = (
        evaluate(SCENES, policy).filter(regex="^human_") for policy in (checkpoints[0], "log_replay")
    )
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_the_human_starts_where_the_policy_does():
    (row,) = evaluate(CRASH, "constant_velocity", env={"init_steps": 40, "goal_radius": 4.5}).to_dict(
        "records"
    )
    assert (row["steps"], row["collided"], row["human_collided"]) == (46, False, False)
    assert row["arrival_time"] == row["human_arrival_time"] == pytest.approx(4.6)


def test_the_critics_error_is_against_the_return_that_followed():
    class Optimist:
        def act(self, observations, state):
            return Decision(actions=np.full(len(observations), 45), value=np.ones(len(observations)))

    scene = scene_of([mover(speed=10, goal=(4.5, 0))])  # it arrives in the third step
    (row,) = evaluate(scene, Optimist(), env={"reward_goal": 1.0}, metrics={"gamma": 0.5}).to_dict("records")
    assert row["value_error"] == row["value_bias"] == pytest.approx((0.75 + 0.5 + 0) / 3)


def test_returns_count_the_policys_own_rewards_and_contacts():
    env = {"reward_vehicle_collision": -0.5, "reward_goal": 1.0}
    (row,) = evaluate(CRASH, "constant_velocity", env=env, metrics={"gamma": 0.9}).to_dict("records")
    contacts = np.arange(22, 28)  # boxes of 2.8 m overlap from x = 21.7 to 27.3
    assert (row["collision_step"], row["safety_cost"], row["episode_return"]) == (21, 6, 1 - 6 * 0.5)
    expected = 0.9 ** (row["steps"] - 1) - 0.5 * (0.9 ** (contacts - 1)).sum()
    assert row["discounted_return"] == pytest.approx(expected)
    assert np.isnan(row["value_error"])


def test_under_pufferdrive_the_flags_are_its_own():
    graze = scene_of([mover(x=30, y=1.9), EGO], sdc=1, name="graze")
    crash = scene_of([mover(x=24.5), EGO], sdc=1, name="crash")
    rows = evaluate([graze, crash], "constant_velocity", protocol="pufferdrive")
    columns = ["collided", "collision_step", "collided_with", "offroad", "goal_reached", "success"]
    assert rows[columns].fillna(-1).to_numpy().tolist() == [
        [False, -1, -1, False, True, True],
        [True, 22, 0, False, True, False],
    ]
    assert evaluate(graze, "constant_velocity")["collided"].all()


def test_an_object_left_out_of_the_world_is_not_hit():
    rows = evaluate(CRASH, "constant_velocity", env={"init_mode": "create_only_controlled"})
    assert not rows[["safety_cost", "collided", "human_collided"]].any(axis=None)


@pytest.mark.parametrize(
    ("metrics", "message"),
    [
        ({"ttc_bund": 1}, "Did you mean metrics.ttc_bound"),
        ({"gamma": 1.5}, "metrics.gamma"),
        ({"offroad_tolerance": float("nan")}, "metrics.offroad_tolerance"),
        ({"max_braking": -4.05}, "metrics.max_braking"),
        ({"ttc_bound": 4}, "ttc_bound cannot exceed ttc_horizon"),
    ],
)
def test_a_bad_threshold_is_refused_by_name(metrics, message):
    with pytest.raises(SettingsError, match=message):
        evaluate(CRASH, "log_replay", metrics=metrics)


def defined(section):
    """The names in the first cells of a section's tables."""
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.+?) \|", section, re.MULTILINE))))


def test_the_docs_and_the_table_define_exactly_the_columns_that_are_written(checkpoints):
    full = list(evaluate(CRASH, "log_replay"))
    theirs = [name for policy in checkpoints for name in evaluate(CRASH, policy, protocol="pufferdrive")]
    paired = {name for name in full if f"human_{name}" in full}
    added_by_the_pipeline = ("run", "checkpoint_step", "scene_hash")
    written = {*full, *theirs, *added_by_the_pipeline} - {f"human_{name}" for name in paired}
    not_columns = set(COLLISION_TYPES)  # these head the rows of another table
    assert defined(PAGE) - not_columns == written

    said_to_be_paired = defined(PAGE.partition("## Success and score")[2].partition("## The human")[0])
    exceptions = re.findall(r"`(\w+)`", PAGE.partition("The exceptions are")[2].partition(".")[0])
    assert said_to_be_paired - {*COLLISION_TYPES, *exceptions} == paired

    assert set(METRICS) <= written
    assert {name for name in written if name.startswith("pd_")} <= set(METRICS)
    assert {name for entry in CLASSES.values() for name in entry.metrics} <= paired


def test_the_docs_give_every_threshold_with_its_default():
    listed = {name: float(default) for name, default in re.findall(r"`(\w+)` \(([\d.]+)", PAGE)}
    assert listed == msgspec.structs.asdict(Thresholds())


def test_no_column_can_be_the_name_of_a_users_metric():
    for name in evaluate(CRASH, "log_replay"):
        with pytest.raises(SettingsError, match="a name of roadtest's"):
            load_settings({"classify": "scenes", "extra_metrics": {name: {"function": "my.py:f"}}})
