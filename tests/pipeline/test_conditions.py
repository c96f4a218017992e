"""Conditions in the pipeline: what they add, and that they change nothing else."""

import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml

from builders import map_of, mover, scene_of
from pipeline.conftest import run_once
from pipeline.project import SMALL_VIDEOS, Project
from roadtest import Results, evaluate
from roadtest.engine.dialects import Interface
from roadtest.errors import RoadtestError, SettingsError
from roadtest.pipeline.settings import load_settings
from roadtest.pipeline.snakefile import _as_written
from roadtest.render.panel import load_panels
from roadtest.results.reader import Reader

CONDITIONS = {"late": {"action_delay": 2, "position_noise": 0.5}, "braking": {"lead_brakes": 4}}
LATEST = "run/model_000200"


def study(folder, **settings):
    """Two scenes with a leader, one without, one that nobody can drive; and two checkpoints."""
    project = Project(folder, classes=[{"name": "a", "scenes": "data"}], **settings)
    scenes = {
        "near": [mover(speed=10), mover(x=20, speed=10)],
        "far": [mover(speed=8), mover(x=30, speed=8)],
        "alone": [mover(speed=10)],
        "parked": [mover()],
    }
    for name, objects in scenes.items():
        project.write(f"data/{name}.bin", map_of(scene_of(objects)))
    project.checkpoint(100)
    project.checkpoint(200)
    return project


@pytest.fixture(scope="session")
def driven(tmp_path_factory):
    def run(folder):
        baselines, chosen = ["constant_velocity", "careful"], ["latest", "constant_velocity"]
        return study(folder, conditions=CONDITIONS, baselines=baselines, conditions_for=chosen).run()

    return run_once(tmp_path_factory, "conditions", run)


def test_adding_conditions_drives_only_them_and_changes_nothing_plain(tmp_path):
    project = study(tmp_path, groups={"g": ["run"]}, compare={"reference": "latest"})

    def outputs():
        tables = {name: project.table(name) for name in ("episodes", "summary", "policies", "excluded")}
        tables = {name: table[~table.policy.fillna("").str.contains("@")] for name, table in tables.items()}
        tables |= {name: project.table(name) for name in ("best", "groups", "scenes")}
        tables["comparisons"] = project.table("comparisons").query("against != 'plain'")
        project.roadtest("export", "paper", "--format", "csv")
        project.roadtest("export", "best", "--format", "csv", "--best")
        return {name: table.to_csv(index=False) for name, table in tables.items()} | {
            "gate": project.roadtest("compare", "100", "latest").output,
            "gate by file": project.roadtest("compare", "100", "./experiments/run/model_000200.pt").output,
            "best": (tmp_path / "best/success.csv").read_text(),
            "export": (tmp_path / "paper/success.csv").read_text(),
            "plots": [path.read_bytes() for path in sorted(project.results.glob("plots/**/*.png"))],
        }

    project.run("plots", "tables")
    before, verdict = outputs(), Reader(project.results).layout.verdict.read_text()
    project.set(conditions=CONDITIONS | {"nothing": {"lead_brakes": 0}})
    run = project.run("plots", "tables", "report")
    assert run.count("evaluate") == {f"{LATEST}@late": 4, f"{LATEST}@braking": 4}
    assert outputs() == before and before["plots"]
    lines = iter(Reader(project.results).layout.verdict.read_text().splitlines())
    assert all(line in lines for line in verdict.splitlines())

    rows = project.episodes().set_index("policy").drop(columns="condition")
    assert rows.loc[f"{LATEST}@nothing"].to_csv(index=False) == rows.loc[LATEST].to_csv(index=False)
    project.set(conditions={"later": CONDITIONS["late"]})
    assert project.run().count("evaluate") == {}
    assert set(project.episodes().condition.dropna()) == {*CONDITIONS, "nothing", "later"}


def test_each_variant_is_paired_with_its_plain_policy(driven):
    pairs = driven.table("comparisons").query("against == 'plain'")
    assert set(zip(pairs.old, pairs.new, strict=True)) == {
        (policy, f"{policy}@{name}") for policy in (LATEST, "constant_velocity") for name in CONDITIONS
    }
    rows = driven.episodes().query("policy == 'constant_velocity@braking'")
    assert rows.scene.tolist() == ["far", "near"] and rows.avoidable.all() and not rows.success.any()
    excluded = driven.table("excluded").query("policy == 'constant_velocity@braking'")
    assert excluded[["scene", "condition"]].to_numpy().tolist() == [["alone", "braking"]]
    verdict = Reader(driven.results).layout.verdict.read_text()
    assert (
        "braking: success 1.00 -> 0.00 on 2 scenes; 2 broken (2 avoidable), 0 fixed; cannot apply to 1"
        in verdict
    )
    assert "Excluded: 1 scene" in verdict
    assert f"{LATEST} -> {LATEST}@late" in driven.roadtest("compare", "latest", "latest@late").output
    assert "was not driven under late" in driven.roadtest("compare", "100", "100@late").refusal


def test_the_pipeline_and_the_library_agree(driven):
    for name, condition in CONDITIONS.items():
        direct = evaluate(
            driven.folder / "data",
            driven.folder / "experiments" / f"{LATEST}.pt",
            condition=condition,
            backend="c",
        )
        direct = direct.sort_values("scene").drop(columns=["policy", "behaviour", "condition"])
        stored = driven.episodes().query(f"policy == '{LATEST}@{name}'")[direct.columns]
        assert stored.astype(direct.dtypes).to_csv(index=False) == direct.to_csv(index=False)


def test_the_changed_world_is_what_is_read_back(driven, tmp_path):
    project = driven.copy(tmp_path / "copy")
    project.write("my.py", "def leader(scene, track):\n    return float(scene.objects.x[-1, -1])\n")
    project.set(extra_metrics={"leader": {"function": "my.py:leader"}})
    run = project.run()
    assert "score" in run.rules and "evaluate" not in run.rules
    before, after = driven.episodes(), project.episodes()
    pd.testing.assert_frame_equal(after[before.columns], before, check_exact=True)
    row = after.set_index(["policy", "scene"]).loc["constant_velocity@braking", "near"]
    assert (row.leader, row.human_leader) == pytest.approx((42.5, 110), abs=0.1)

    for _ in ("from the store", "from the public files"):
        results = Results(project.results)
        assert results.scene("near", policy="latest@braking").objects.x[1, -1] == pytest.approx(row.leader)
        assert repr(results.scene("near", policy="latest@braking")) == repr(results.scene("near"))
        assert results.scene("near").objects.x[1, -1] == pytest.approx(110)
        with pytest.raises(RoadtestError, match="no moving leader"):
            results.track("latest@braking", "alone")
        shutil.rmtree(project.results / ".work", ignore_errors=True)


def test_videos_show_the_changed_world_and_what_the_policy_saw(driven, tmp_path):
    def panel(policy):
        episodes = Reader(driven.results).episodes(policy)
        return next(load_panels(episodes, policy, "a", episodes.rows(policy, ["a"]), {"near": 0}, "agent"))

    braking = panel("constant_velocity@braking")
    assert braking.playback.x[-1, 1] == pytest.approx(42.5, abs=0.1)
    assert braking.seen[35].partners[0, 0] == pytest.approx(7.5, abs=0.1)
    gaps = [seen.partners[0, 0] for seen in panel("constant_velocity@late").seen]
    assert np.mean(gaps) == pytest.approx(20, abs=0.2) and np.std(gaps) == pytest.approx(0.5, abs=0.15)

    project = driven.copy(tmp_path / "copy")
    project.set(render=SMALL_VIDEOS)
    project.run("videos")
    assert len(project.videos()) == 3 and sum("braking" in path for path in project.videos()) == 1


def test_conditions_combine_with_reward_sets_for_every_checkpoint(tmp_path):
    sets = {"shy": {"goal_radius": 4}, "bold": {"goal_radius": 8}}
    project = study(
        tmp_path, conditions={"braking": {"lead_brakes": 4}}, conditions_for="all", reward_sets=sets
    )
    project.checkpoint(1, "three", interface=Interface("drive-3.0"))
    project.run()
    variants = project.table("policies").query("condition == 'braking'")
    assert sorted(variants.variant) == ["bold@braking", "braking", "braking", "shy@braking"]
    assert not variants.latest.any()
    rows = Results(project.results).compare("three/latest@shy", "three/latest@shy@braking")
    assert (rows.new[0], rows.n[0]) == ("three/model_000001@shy@braking", 2)


def test_a_broken_latest_checkpoint_leaves_its_run_without_conditions(driven, tmp_path):
    project = driven.copy(tmp_path / "copy")
    project.write("experiments/run/model_000300.pt", b"not a checkpoint")
    project.run()
    assert not [policy for policy in project.policies() if policy.startswith("run") and "@" in policy]
    assert "run/model_000300@late was not scored" in Reader(project.results).layout.verdict.read_text()
    assert "was not scored" in project.roadtest("compare", "200", "300").refusal
    assert "was not scored" in project.roadtest("compare", "200", "300@late").refusal
    for command in (["explain", "latest"], ["subset", "out", "--broken", "previous", "latest"]):
        assert "run/model_000300 is later than run/model_000200" in project.roadtest(*command).refusal
    assert "run/model_000300 was not scored" in project.roadtest("explain", "300").refusal
    assert project.roadtest("explain", "./experiments/run/model_000200.pt").output.startswith(LATEST)


def test_conditions_for_takes_short_names_and_a_subset_says_that_it_holds_no_condition(driven, tmp_path):
    project = driven.copy(tmp_path / "copy")
    written = project.roadtest("subset", "out", "--failed", "constant_velocity@braking")
    assert "as logged, without the condition braking" in written.output
    project.set(conditions_for=["100"])
    project.run()
    assert {name for name in project.policies() if "@" in name} == {
        f"run/model_000100@{name}" for name in CONDITIONS
    }


def test_a_condition_that_applies_nowhere_says_so(driven, tmp_path):
    project = driven.copy(tmp_path / "copy")
    project.set(conditions={"early": {"pedestrian_early": 1}}, render=SMALL_VIDEOS)
    project.run("tables", "report", "videos")
    assert (
        "early: no scene was scored; cannot apply to 3 scenes"
        in Reader(project.results).layout.verdict.read_text()
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [("{}", ["late"]), ("conditions: {}", []), ("checkpoints: mine.pt", []), ("classify: data", [])],
)
def test_only_the_pure_demo_has_a_condition_by_default(text, expected):
    assert list(load_settings(yaml.safe_load(text)).named_conditions) == expected


def test_an_empty_section_turns_conditions_off_though_snakemake_would_drop_it(tmp_path):
    (path := tmp_path / "roadtest.yaml").write_text("conditions: {}")
    workflow = SimpleNamespace(overwrite_configfiles=[path], config_settings=SimpleNamespace(config={}))
    assert not load_settings(_as_written({"conditions": None}, workflow)).named_conditions


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conditions: {late: {action_dealy: 2}}", "Did you mean conditions.late.action_delay"),
        ("conditions: {late: {action_delay: 200}}", "conditions.late.action_delay: expected int <= 20"),
        ("conditions_for: idm", "idm, which is not in baselines"),
        ("conditions: {action_delay: 2}", "each needs a name"),
        ("conditions: {a@b: {action_delay: 2}}", "without @ or /"),
        ("conditions: {a/b: {action_delay: 2}}", "without @ or /"),
        ("{conditions: {a: {action_delay: 2}}, reward_sets: {a: {}}}", "both have"),
        (
            "{conditions: {a: {lead_brakes: 2}}, protocol: pufferdrive}",
            "conditions.a.lead_brakes needs the full",
        ),
    ],
)
def test_bad_settings_are_refused(text, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(yaml.safe_load(text))
