"""The `trajectories` setting: files from elsewhere go through the same tables, gate, videos and report."""

from pathlib import Path

import pandas as pd
import pytest

from foreign import FIVE, driven
from pipeline.project import one_class
from roadtest import Results, RoadtestError, Scene, score
from roadtest.analysis.gate import gate
from roadtest.report.gate_text import print_gate
from roadtest.results.cleaning import Cleaning
from roadtest.results.reader import Reader


@pytest.fixture
def project(tmp_path):
    return one_class(tmp_path, scenes=3, trajectories=[{"name": "planner", "path": "out/*"}])


def drives(project, policy="log_replay", **env):
    scenes = [Scene.load(path) for path in sorted(project.folder.glob("data/a/*"))]
    return driven(scenes, policy, **env)[FIVE + ["agent"] * ("control_mode" in env)]


def files_read(run):
    return sorted(Path(file.path).name for job in run.jobs for file in job.files)


def test_numbered_files_form_a_run_and_a_change_costs_its_own_file(project):
    good, bad = drives(project), drives(project, "constant_velocity")
    project.write("out/step_100.csv", bad.to_csv())
    project.write("out/step_200.parquet", good.to_parquet())
    project.set(eval={"shard_size": 2})
    first = project.run()
    assert files_read(first) == ["step_100.csv", "step_200.parquet"] and "No checkpoint" not in first.output
    policies = project.table("policies").set_index("policy").loc[["planner/step_100", "planner/step_200"]]
    assert policies[["run", "checkpoint_step", "latest", "protocol"]].values.tolist() == [
        ["planner", 100, False, "external"],
        ["planner", 200, True, "external"],
    ]
    rows = project.episodes().query("policy == 'planner/step_100'").reset_index(drop=True)
    expected = score(project.folder / "data/a", bad).drop(columns=["policy", "behaviour"])
    pd.testing.assert_frame_equal(rows[expected.columns], expected, check_dtype=False)
    assert "planner/step_200 against planner/step_100" in first.output
    assert project.run().jobs == []

    project.write("out/step_100.csv", good.to_csv())
    again = project.run()
    assert (files_read(again), again.count("evaluate")) == (["step_100.csv"], {"planner/step_100": 3})

    Cleaning(Reader(project.results)).carry_out()
    assert len(list(project.results.rglob("*.steps"))) == 2
    project.scene("data/a/a3.json", seed=3)
    grown = project.run()
    assert files_read(grown) == [] and set(grown.count("evaluate").values()) == {1}


@pytest.mark.parametrize(
    ("entry", "files", "policies"),
    [
        ({"name": "p", "path": "out/*"}, ["left", "right"], ["p"]),
        ({"name": "p", "path": "out"}, ["part-0", "part-1"], ["p"]),
        ({"name": "p", "path": "out/*"}, ["a0", "a1"], ["p"]),  # named after scenes
        ({"name": "p", "path": "out/v2.csv"}, ["v2"], ["p"]),
        ("out/*", ["left", "right"], ["out/left", "out/right"]),
        ("out/*", ["m_5-00000-of-00002", "m_5-00001-of-00002"], ["out/m_5"]),
        ("out/*/*", ["s_1/part-0", "s_1/part-1", "s_2/part-0"], ["out/s_1", "out/s_2"]),
    ],
)
def test_names(project, entry, files, policies):
    for name in files:
        project.write(f"out/{name}.csv", name)
    project.set(trajectories=[entry], baselines=[])
    assert sorted(project.run(dry=True).count("evaluate")) == policies


def test_two_files_cannot_be_one_checkpoint(project):
    project.write("out/step_1.csv", "")
    project.write("out/old/step_1.csv", "")
    project.set(trajectories=[{"name": "planner", "path": "out/**/*.csv"}])
    assert "would both be the policy planner/step_1" in project.attempt().refusal


def test_the_gate_says_what_differs_and_does_not_pass_on_what_remains(project, capsys):
    whole = drives(project)
    project.write("out/step_1.csv", whole.to_csv())
    project.write("out/step_2.csv", whole.replace({"scene": {"a2": "typo"}}).to_csv())
    project.write("out/step_3.csv", whole.query("scene != 'a2' and step >= 10").to_csv())
    project.run("verdict")
    excluded = project.table("excluded").query("policy == 'planner/step_2'")
    assert dict(zip(excluded["scene"], excluded["reason"], strict=True)) == {
        "typo": "the trajectories name it, but there is no such scene",
        "a2": "in the trajectories, it is left out",
    }
    results = Results(project.results)
    across = results.compare("log_replay", "1")
    assert set(across["n"]) == {3} and set(across["difference"]) == {0} and not across.attrs["regressed"]
    assert "planner/step_1 was driven elsewhere (protocol external)" in across.attrs["warnings"][0]

    print_gate(result := gate(Reader(project.results), "1", "2"))
    printed = capsys.readouterr().out
    assert result.regressed and "FAIL: planner/step_2 lacks 1 scene" in printed and "PASS" not in printed
    warnings = " ".join(results.compare("2", "3").attrs["warnings"])
    assert "planner/step_3 had init_steps 10" in warnings and "planner/step_3 lacks 1 scene" in warnings


def test_beside_a_pufferdrive_protocol_they_are_still_judged_as_under_full(project):
    project.write("out/all.csv", drives(project).to_csv())
    project.set(protocol="pufferdrive", env={"goal_behavior": 2})
    project.run()
    assert project.episodes().query("policy == 'planner'")["driving_score"].notna().all()
    rows = Results(project.results).compare("log_replay", "planner")
    assert set(rows["metric"]) == {"success"} and "PufferDrive's verdicts" in rows.attrs["warnings"][0]


def test_a_refused_file_costs_only_its_own_policy(project):
    table = drives(project)
    project.write("out/step_1.csv", table.to_csv())
    project.write("out/step_2.csv", table.assign(heading=table["heading"] * 57.29578).to_csv())
    project.write("out/step_3.csv", table.assign(scene="other").to_csv())
    project.write("out/step_4.parquet", "PAR1")
    project.write("out/step_5.csv", table.assign(x=table["x"] + 500).to_csv())
    project.run("all")
    assert project.policies() == ["log_replay", "planner/step_1"]
    for step, cause in enumerate(["degrees", "unknown scenes", "cannot be read as Parquet", "origin"], 2):
        with pytest.raises(RoadtestError, match=cause):
            Results(project.results).compare("1", str(step))
    assert project.run().jobs == []


def test_a_file_that_changes_during_a_run_is_read_by_the_next(project):
    table = drives(project)
    path = project.write("out/all.csv", table.to_csv())
    project.run(before_job=lambda job: path.write_text(table[:5].to_csv()))
    assert "changed during the evaluation" in project.table("excluded")["reason"][0]
    path.write_text(table.to_csv())
    project.run()
    assert project.episodes().query("policy == 'planner'")["success"].tolist() == [True] * 3


def test_new_thresholds_videos_and_the_report_need_only_what_is_stored(project):
    table = drives(project, init_steps=10, control_mode="control_vehicles")
    project.write("out/all.parquet", table.query("scene != 'a1' or step < 30").to_parquet())
    project.write("mine.py", "def start(scene, track):\n    return float(track['step'].min())\n")
    project.set(extra_metrics={"start": {"function": "mine.py:start", "better": "lower"}})
    project.run()
    before = project.episodes()
    project.set(metrics={"gamma": 0.5}, render={"maps": 1, "view": "agent", "width": 320, "height": 240})
    run = project.run("all")
    assert (files_read(run), run.count("evaluate"), run.count("score")["planner"]) == ([], {}, 3)
    columns = ["cut_short", "driving_score", "agent", "start", "human_start"]
    starts = before[["policy", "start", "human_start"]].drop_duplicates()
    assert starts.values.tolist() == [["log_replay", 0, 0], ["planner", 10, 10]]
    pd.testing.assert_frame_equal(project.episodes()[columns], before[columns])
    assert set(before.query("cut_short == 'stop'")["scene"]) == {"a1"}
    assert project.videos() == ["planner/a/a1.mp4"] and (project.results / "report/index.html").exists()
    assert Results(project.results).track("planner", "a0")["reward"].isna().all()


def test_scenes_beyond_max_scenes_are_still_known(project):
    steps = drives(project)
    for scene, own in steps.groupby("scene", observed=True):
        project.write(f"out/{scene}.csv", own.to_csv())
    project.write("out/part-0.csv", steps[steps.scene == "a0"].assign(scene="typo").to_csv())
    project.set(max_scenes=1, baselines=[])
    project.run()
    assert project.table("policies").policy.tolist() == ["planner"] and len(project.episodes()) == 1
    assert project.table("excluded").scene.tolist() == ["typo"]
