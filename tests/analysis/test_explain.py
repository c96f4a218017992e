"""Explanations and failures.parquet: of drivers with a known vice, and of made-up episodes."""

import shlex

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats

from analysis import vices
from analysis.made_up import baseline, checkpoint, episodes, make_results, rows
from builders import mover, scene_of
from pipeline.in_process import command_in_process
from release.released import unpack
from report.driven import Steady, drive_results
from roadtest import Decision, evaluate
from roadtest.analysis.explaining import explain
from roadtest.analysis.explaining.gatherings import fisher, gatherings
from roadtest.analysis.explaining.shifts import shifts
from roadtest.analysis.failures import Failures
from roadtest.analysis.scored_names import scored_policies
from roadtest.errors import RoadtestError
from roadtest.judging.causes import CAUSES
from roadtest.report.console import verdict_text
from roadtest.report.explanation_text import screen
from roadtest.results.reader import Reader

VICES = {
    "never_brakes": ("ran_into_leader", "following"),
    "steers_late": ("ran_wide", "bend"),
    "freezes": ("stalled", None),
    "ignores_pedestrians": ("hit_pedestrian_or_cyclist", "crossing"),
}


@pytest.fixture(scope="module")
def driven(tmp_path_factory):
    drivers = {baseline(name): vices.Driver(name) for name in ("decent", *VICES)}
    drivers[baseline("floors_it")] = Steady(84)
    return Reader(drive_results(tmp_path_factory.mktemp("vices") / "results", drivers, vices.CLASSES))


def of_kind(explanation, kind):
    return [finding for finding in explanation.findings if finding.kind == kind]


def failing(causes, behaviour="a", **columns):
    success = [cause is None for cause in causes]
    return episodes(behaviour, success=success, failure_cause=pa.array(causes, pa.string()), **columns)


def test_the_driver_without_a_vice_never_fails(driven):
    explanation = explain(driven, "decent")
    assert explanation.headline == "decent fails 0 of 36 scenes (0%)."
    assert not of_kind(explanation, "cause")


@pytest.mark.parametrize("vice", VICES)
def test_a_vice_is_the_first_finding(driven, vice):
    cause, behaviour = VICES[vice]
    alone, compared = explain(driven, vice), explain(driven, vice, "decent")
    assert (alone.findings[0].kind, alone.findings[0].cause) == ("cause", cause)
    assert (compared.findings[0].kind, compared.findings[0].cause) == ("shift", cause)
    if behaviour:
        assert alone.findings[0].count == len(vices.CLASSES[behaviour])
        assert all(scene.startswith(behaviour) for scene in alone.findings[0].scenes)
        assert behaviour in [finding.behaviour for finding in of_kind(alone, "gathering")]
    assert all(finding.count and finding.scenes for finding in compared.findings)


def test_habits(driven):
    sentences = " ".join(finding.sentence for finding in of_kind(explain(driven, "floors_it"), "habit"))
    assert "full throttle in 100% of its frames" in sentences and "holds one action in 100%" in sentences
    assert "times the human's (higher in 36 of 36 scenes)" in sentences and "lock" not in sentences
    assert any("stands still" in habit.sentence for habit in of_kind(explain(driven, "freezes"), "habit"))


def test_the_shares_of_actions():
    class Scripted:
        state_size = 1

        def act(self, observations, state):
            # Coast, full throttle, coast, full brake at full lock, coast.
            actions = np.array([45, 84, 45, 0, 45])[state[:, 0].astype(int) % 5]
            return Decision(actions=actions, state=state + 1)

    scene = scene_of([mover(goal=(200, 0))])
    row = evaluate(scene, Scripted()).iloc[0]
    names = ["full_throttle_share", "full_brake_share", "full_lock_share", "same_action_share"]
    assert row[names].tolist() == pytest.approx([0.2, 0.2, 0.2, 0.6])
    assert evaluate(scene, "log_replay")[names].isna().all(axis=None)


def test_a_graze_is_never_penalised(tmp_path):
    scenes = [
        scene_of([mover(speed=10), mover(40, y)], name=name) for name, y in (("graze", 1.9), ("square", 0))
    ]
    drive_results(tmp_path, {baseline("coasts"): Steady(45)}, {"a": scenes})
    impact, free = (
        of_kind(explain(Reader(tmp_path), "coasts"), kind)[0] for kind in ("impact", "unpenalised")
    )
    assert impact.count == 2 and "10.0 m/s" in impact.sentence
    assert (free.count, free.scenes) == (1, ["graze"]) and "70%" in free.sentence


def test_the_command_that_it_ends_with_works_as_shown(driven, tmp_path):
    results = str(driven.layout.results)
    status, output = command_in_process(
        tmp_path, ["explain", "never_brakes", "--against", "decent", "--results", results]
    )[:2]
    command = shlex.split(output.partition("To watch one:")[2].replace("\\\n", ""))
    assert status == 0 and command[:2] == ["roadtest", "render"]
    assert command_in_process(tmp_path, [*command[1:], "--width", "320", "--height", "240"])[0] == 0
    assert [path.name for path in tmp_path.glob("*.mp4")] == [f"{command[2]}.mp4"]


def chance_episodes(random, scenes, attempts):
    """Two policies that are equal, on scenes that differ but whose classes are drawn by chance."""
    odds = random.dirichlet([2, *[0.15] * 6], scenes).cumsum(axis=1)
    classes, throttle = random.random((scenes, 8)) < 0.3, random.random(scenes)
    names, scene = np.array([None, *list(CAUSES)[:6]]), np.arange(scenes).repeat(attempts)
    row, behaviour = np.nonzero(np.column_stack([classes, np.ones(scenes)])[scene])
    for _ in range(2):
        cause = names[(random.random((len(scene), 1)) > odds[scene, :-1]).sum(axis=1)]
        columns = {
            "behaviour": behaviour.astype(str),
            "scene": scene[row].astype(str),
            "scene_hash": scene[row].astype(str),
            "episode": row % attempts,
            "agent": np.zeros(len(row), int),
            "failure_cause": pa.array(cause[row], pa.string()),
            "full_throttle_share": (random.random(len(scene)) < throttle[scene])[row],
        }
        yield Failures(pa.table(columns))


@pytest.mark.parametrize(("scenes", "attempts", "trials"), [(300, 1, 200), (30, 10, 100)])
def test_chance_yields_no_finding_in_95_percent_of_trials(scenes, attempts, trials):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(trials):
        old, new = chance_episodes(random, scenes, attempts)
        alarms += bool(shifts(old, new) or gatherings(new, list("01234567")))
    assert alarms <= 0.05 * trials


def test_many_episodes_of_few_scenes_are_no_evidence():
    def attempts(cause):
        return Failures(pa.concat_tables(failing([cause] * 4, episode=k) for k in range(50)))

    assert not shifts(attempts(None), attempts("stalled"))


def test_a_shift_that_no_one_cause_accounts_for():
    (finding,) = shifts(Failures(failing([None] * 16)), Failures(failing(list(CAUSES)[:16])))
    assert finding.sentence == "Over all causes it fails 100% of episodes, from 0% (up in 16 scenes)."


def test_fishers_test_is_scipys():
    random = np.random.default_rng(1)
    for size in (5, 60, 20_000):
        bad, inside = random.random((2, size)) < 0.4
        table = stats.contingency.crosstab(bad, inside, levels=([True, False], [True, False])).count
        assert fisher(bad, inside) == pytest.approx(stats.fisher_exact(table, "greater").pvalue)


def test_the_table_counts_a_scene_in_two_classes_once_overall(tmp_path):
    shards = [
        failing(["stalled", None], "a", scenes=["x", "y"]),
        failing(["stalled", "ran_wide"], "a", scenes=["x", "y"], episode=1),
        *(failing(["stalled"], "b", scenes=["x"], episode=episode) for episode in (0, 1)),
    ]
    make_results(tmp_path, {checkpoint(1): shards, baseline("clean"): [failing([None])]}, ["a", "b", "none"])
    assert [list(row.values()) for row in rows(tmp_path, "failures")] == [
        ["run/model_000001", "a", "stalled", 2, 1, 2, 0.5],
        ["run/model_000001", "a", "ran_wide", 1, 1, 2, 0.25],
        ["run/model_000001", "b", "stalled", 2, 1, 1, 1.0],
        ["run/model_000001", "all", "stalled", 2, 1, 2, 0.5],
        ["run/model_000001", "all", "ran_wide", 1, 1, 2, 0.25],
    ]


def test_it_fits_one_screen_whatever_there_is_to_say(tmp_path):
    causes, size, run = list(CAUSES) * 20, 20 * len(CAUSES), "[b]long run " * 5
    habits = dict.fromkeys(["full_throttle_share", "full_lock_share", "same_action_share"], np.ones(size))
    more = habits | {"impact_speed": np.ones(size), "collision_penalised": np.zeros(size, bool)}
    classes = [f"{'長' * 30}{k}" for k in range(6)]
    bad = [failing(causes, name, **more) for name in classes] + [failing([None] * 3000, "easy")]
    good = [failing([None] * size, name, **dict.fromkeys(habits, np.zeros(size))) for name in classes]
    scenes = [
        {"behaviour": name, "scene": f"{name}_{k:04}", "scene_hash": ""}
        for name in classes
        for k in range(size)
    ]
    make_results(
        tmp_path, {checkpoint(1, run): good, checkpoint(2, run): bad}, [*classes, "easy"], None, scenes
    )
    reader = Reader(tmp_path)
    lines = screen(explanation := explain(reader, *scored_policies(reader, ["2", "previous"])), reader)
    assert len(lines) <= 40 and max(line.cell_len for line in lines) <= 100
    text = "\n".join(line.plain for line in lines)
    assert all(words in text for words in ("Shifts", "Causes", "Crashes", "Habits", "Where", "both scored"))
    assert "more, with --all" in text
    assert "--all" not in "".join(line.plain for line in screen(explanation, reader, whole=True))


def test_the_verdict_names_the_cause_that_grew(tmp_path):
    policies = {
        checkpoint(1): [failing(["stalled"] * 22 + ["ran_wide"] + [None] * 27)],
        checkpoint(2, latest=True): [failing(["stalled"] * 22 + ["ran_wide"] * 18 + [None] * 10)],
        checkpoint(1, "new", latest=True): [failing(["stalled", "too_slow", "too_slow", None])],
    }
    make_results(tmp_path, policies)
    text = verdict_text(Reader(tmp_path))
    assert "cause that grew most: ran wide (1 -> 18)" in text
    assert f"roadtest explain run/model_000002 --against run/model_000001 --results {tmp_path}" in text
    assert "top causes of failure: ran out of time (2), stalled (1)" in text


def test_results_of_an_earlier_release_say_what_to_do(tmp_path):
    with pytest.raises(RoadtestError, match="Run `roadtest run` to add the causes"):
        explain(Reader(unpack(tmp_path) / "results"), "latest")


def test_a_shift_is_shown_where_the_old_policy_succeeded_and_habits_come_before_what_got_better(tmp_path):
    def rows(causes, lock):
        success = [cause is None for cause in causes]
        return [episodes(success=success, failure_cause=causes, full_lock_share=[lock] * len(causes))]

    old, new = ["stalled"] * 20 + [None] * 10, ["ran_wide"] * 30
    make_results(tmp_path, {checkpoint(1): rows(old, 0.0), checkpoint(2): rows(new, 0.6)})
    findings = explain(Reader(tmp_path), checkpoint(2).policy, checkpoint(1).policy).findings
    grew, habit, shrank = (finding for finding in findings if finding.kind == "shift")
    assert (grew.cause, shrank.cause) == ("ran_wide", "stalled") and "full lock" in habit.sentence
    assert min(grew.scenes + habit.scenes) == "a_0020"
