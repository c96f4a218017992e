"""`score`: trajectories from elsewhere get our own verdicts, and a mistake in them gets its name."""

import numpy as np
import pandas as pd
import pytest

from builders import TIME, line, mover, scene_of, straight_road
from drivers import Sensitive
from foreign import FIVE, driven, table_of
from roadtest import RoadtestError, Scene, evaluate, score
from roadtest.judging.metrics.score import driving_score
from roadtest.kernels.maps import LANE

HABITS = ["full_throttle_share", "full_brake_share", "full_lock_share", "same_action_share"]
NEVER_TOLD = ["safety_cost", "collision_penalised", *HABITS]
UNTOLD = ["episode_return", "discounted_return", "value_error", "value_bias", *NEVER_TOLD]
EGO = mover(100, 50, 10, heading=0.7)
SLANTED = scene_of([EGO, mover(160, 20)], [(LANE, line((100, 50), (177, 114)))], name="slanted")
# The human brakes in time for a parked car, and then the goal is behind it.
BLOCKED = scene_of([mover(speed=10), mover(50)])
CRASH = table_of(mover(speed=10))


def same_rows(theirs, ours, but=UNTOLD):
    columns = ours.columns.difference(["policy", "protocol", *but])
    pd.testing.assert_frame_equal(theirs[columns], ours[columns], atol=0.02, rtol=0.01)


def reason(scenes, table):

    with pytest.raises(RoadtestError) as refusal:
        score(scenes, table)
    return str(refusal.value)


@pytest.mark.parametrize("policy", ["log_replay", "constant_velocity", Sensitive()], ids=type)
@pytest.mark.parametrize("env", [{}, {"init_steps": 10}, {"control_mode": "control_vehicles"}], ids=str)
def test_our_own_rollouts_get_the_same_rows(demo_scenes, policy, env):
    scenes = [Scene.load(path) for path in sorted(demo_scenes.glob("*/*000.json"))[:3]]
    table = driven(scenes, policy, **env)[FIVE + ["agent"] * ("control_mode" in env)]
    rows = score(scenes, table)
    same_rows(rows, evaluate(scenes, policy, env=env))
    assert len(rows) >= 3 and set(rows["protocol"]) == {"external"}
    assert rows[[*UNTOLD, "cut_short"]].isna().all(axis=None)


def test_so_do_the_published_checkpoints_on_real_scenes(data):
    files = sorted((data / "scenarios/womd").glob("*.json"))
    scenes, policy = (
        [Scene.load(file) for file in files],
        data / "reference/checkpoints/pufferdrive_weights.pt",
    )
    theirs, ours = score(scenes, driven(scenes, policy)[FIVE]), evaluate(scenes, policy)
    same_rows(theirs, ours)
    assert len(files) == 36 and 0 < theirs["success"].mean() < 1
    assert theirs.attrs == ours.attrs


def test_rewards_and_values_count_where_they_are_given():
    rows = score(BLOCKED, driven([BLOCKED], Sensitive()))
    same_rows(rows, evaluate(BLOCKED, Sensitive()), but=NEVER_TOLD)
    assert rows["value_error"][0] > 0


def test_an_episode_is_judged_up_to_its_goal():
    scene = scene_of([mover(speed=5), mover(70)])
    (row,) = score(scene, table_of(mover(speed=5)).assign(x=5 * TIME + TIME**2)).itertuples()
    assert row.success and not row.collided and row.steps == 46


def test_agents_meet_each_other_as_they_were_driven():
    lanes = straight_road((0, 4))
    scene = scene_of(
        [mover(speed=10), mover(0, 4, 10), mover(30, 4), mover(200, 4, 1, valid=slice(40, None))], lanes
    )
    first, swerving = table_of(mover(speed=10), agent=0), table_of(mover(0, 4, 10), agent=1)
    swerving["y"] = 4 - np.minimum(2 * TIME, 3)
    assert not score(scene, first)["collided"][0]
    # The parked car and the one that enters later are traffic, and get no row.
    others = [table_of(mover(30, 4), agent=2), table_of(mover(200, 4, 1), agent=3)[40:]]
    attempts = [first, swerving, *others, first.assign(episode=1)]
    table = pd.concat(attempts).fillna({"episode": 0})
    rows = score(scene, table)
    assert rows[["episode", "agent", "collided"]].values.tolist() == [
        [0, 0, True],
        [0, 1, True],
        [1, 0, False],
    ]
    assert rows["collided_with"][:2].tolist() == [1, 0]
    alone = score(scene, table, env={"control_mode": "control_sdc_only"})
    assert alone[["agent", "collided"]].values.tolist() == [[0, True], [0, False]]


def test_an_agent_can_be_named_by_its_id():
    scene = scene_of([mover(speed=10), mover(0, 4, 10)], straight_road((0, 4)))
    scene.objects["id"] = [70, 80]
    assert score(scene, table_of(mover(0, 4, 10), object_id=80))["agent"].tolist() == [1]
    assert "name the column `object_id`" in reason(scene, table_of(mover(0, 4, 10), agent=80))
    assert "0 of its objects have the id 1" in reason(scene, table_of(mover(0, 4, 10), object_id=1))
    assert "Object 1 is there" in reason(scene, table_of(mover(0, 4, 10)))


HARMLESS = {
    "unsorted": lambda table: table.sample(frac=1, random_state=0),
    "given twice": lambda table: pd.concat([table, table]),
    "without its start": lambda table: table[1:],
    "headings not wrapped": lambda table: table.assign(heading=table["heading"] + 8 * np.pi),
    "padded with nulls": lambda table: (
        table.set_index("step").reindex(range(200)).reset_index().fillna({"scene": "slanted"})
    ),
    "padded as not valid": lambda table: pd.concat(
        [table.assign(valid=True), table.assign(x=-1.0, valid=False)]
    ),
    "in the index": lambda table: table.set_index(["scene", "step"]),
    "other types": lambda table: table.astype({"scene": "category", "step": float, "x": str}),
    "capitals": lambda table: table.rename(columns=str.title),
}


@pytest.mark.parametrize("change", HARMLESS)
def test_harmless_differences_change_nothing(change):
    table = driven([SLANTED], Sensitive())[FIVE].astype({"heading": float})
    same_rows(score(SLANTED, HARMLESS[change](table)), score(SLANTED, table), but=[])


def resampled(table, hertz):
    times = np.arange(0, 4, 1 / hertz)
    poses = {name: np.interp(times, TIME, table[name]) for name in FIVE[2:]}
    return pd.DataFrame({"scene": "slanted", "step": range(len(times)), **poses})


MISTAKES = {
    "starts 111.8 m from its log, by .-100.0, -50.0.*origin": lambda t: t.assign(x=t.x - 100, y=t.y - 50),
    "rear axle": lambda t: t.assign(x=t.x - 1.4 * np.cos(0.7), y=t.y - 1.4 * np.sin(0.7)),
    "in degrees": lambda t: t.assign(heading=np.degrees(t.heading)),
    "counter-clockwise": lambda t: t.assign(heading=-t.heading),
    "frame rate of 20 Hz": lambda t: resampled(t, 20),
    "frame rate of 2 Hz. Give": lambda t: resampled(t, 2),
    "from 0 to 199, .* frame rate of 10 Hz": lambda t: resampled(t, 50).assign(x=100, y=50),
    "frame rate of 2 Hz, not 10": lambda t: t[::5].assign(x=t.x + t.step / 100),
    "not a time": lambda t: t.assign(step=TIME),
    "at step 0 where the log has it at frame 10": lambda t: t[10:].assign(step=t.step - 10),
    "at step 1 where the log has it at frame 0": lambda t: t[:90].assign(step=t.step + 1),
    "missing 20 frames, from frame 20": lambda t: t.drop(range(20, 40)),
    "missing a frame, from frame 20": lambda t: t.assign(x=(t.x + t.step / 100).where(t.step != 20)),
    "step 0 is repeated .* `episode` column": lambda t: pd.concat([t, t.assign(x=t.x + 0.1)]),
    "only unknown scenes, such as 'slanted.json'.* 'slanted'": lambda t: t.assign(scene="slanted.json"),
    "no column heading": lambda t: t.rename(columns={"heading": "yaw"}),
    "x holds 'n/a'": lambda t: t.assign(x="n/a"),
    "a row has no scene": lambda t: t.assign(scene=t.scene.where(t.step == 0)),
    "holds no rows": lambda t: t[:0],
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(RoadtestError, match=message):
        score(SLANTED, MISTAKES[message](table_of(EGO, "slanted")))


def test_degrees_are_seen_even_from_a_start_along_the_x_axis():
    table = driven([BLOCKED], Sensitive())[FIVE]
    assert "in degrees" in reason(BLOCKED, table.assign(heading=np.degrees(table["heading"])))


def test_a_sharp_first_turn_is_not_taken_for_degrees():
    table = driven([BLOCKED], Sensitive())[FIVE][1:]
    assert len(score(BLOCKED, table.assign(heading=table["heading"] + 0.2))) == 1


def test_a_start_in_the_middle_of_the_log_is_the_humans_start_too():
    table = table_of(EGO, "slanted")
    ours = evaluate(SLANTED, "log_replay", env={"init_steps": 30})
    same_rows(score(SLANTED, table[30:]), ours)
    same_rows(score(SLANTED, table, env={"init_steps": 30}), ours)  # with its history
    same_rows(score(SLANTED, table[31:], env={"init_steps": 30}), ours)


@pytest.mark.parametrize(
    ("cause", "steps", "table"),
    [
        ("stop", 29, CRASH[:30]),
        ("stop", 0, CRASH[:1]),
        ("jump", 39, CRASH.assign(x=CRASH["x"] + 20 * (CRASH["step"] >= 40))),
        ("jump", 0, CRASH.assign(x=90.0 * (CRASH["step"] > 0))),
        (
            "jump",
            13,
            CRASH.assign(x=10 * TIME + 25 * np.maximum(TIME - 1, 0) ** 2),
        ),  # 5 g, in steps that are each small
    ],
)
def test_a_trajectory_gains_nothing_by_jumping_or_stopping_short(cause, steps, table, caplog):
    assert score(BLOCKED, CRASH)["at_fault_collision"][0]
    rows = score(BLOCKED, table)
    assert rows[["cut_short", "steps", "success", "driving_score"]].values.tolist() == [
        [cause, steps, False, 0]
    ]
    assert rows["failure_cause"].tolist() == ["cut_short"]
    assert driving_score(rows) == 0 and "cut_short" in caplog.text


def test_standing_to_the_end_is_no_early_stop():
    table = CRASH.assign(x=10 * np.minimum(TIME, 4) - 1.25 * np.minimum(TIME, 4) ** 2)
    for rows in (
        score(BLOCKED, table),
        score(BLOCKED, table[:90]),
        score(BLOCKED, table[:50], env={"episode_length": 50}),
    ):
        assert rows["cut_short"].isna().all() and rows["driving_score"][0] > 0.4


def test_every_scene_is_accounted_for(caplog):
    left_out, parked = scene_of([mover(speed=10)], name="left out"), scene_of([mover()], name="parked")
    table = pd.concat([CRASH, CRASH.assign(scene="unknown"), CRASH.assign(scene="slanted")])
    rows = score([BLOCKED, SLANTED, left_out, parked], table)
    assert rows["scene"].tolist() == ["scene"] and "Scenes not scored: 4" in caplog.text
    words = {"unknown": "no such scene", "slanted": "origin", "left out": "left out", "parked": "on its goal"}
    assert all(words[scene] in why for scene, why in rows.attrs["excluded"].items())


def test_logs_are_repaired_as_under_full():
    flickering = scene_of([mover(speed=10), mover(50, 4, valid=np.r_[:45, 55:91])])
    swerving = CRASH.assign(y=np.minimum(TIME, 4))
    assert score(flickering, swerving)["collided"][0]
    assert not score(flickering, swerving, repair_logs=False)["collided"][0]


def test_a_setting_without_effect_is_refused():
    with pytest.raises(RoadtestError, match=r"env\.dt has no effect"):
        score(BLOCKED, CRASH, env={"dt": 0.2})
