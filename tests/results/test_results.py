"""`Results`, on folders that the pipeline wrote."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from long_logs import UTM, overtaking
from pipeline.project import KEY, Project
from release.released import DELETED, LATEST, unpack
from roadtest import Results, RoadtestError, Scene
from roadtest.results.layout import TABLES
from sharing import made_once

HUMAN, COASTING = "log_replay", "constant_velocity"
LOGS = {"short": overtaking(), "long": overtaking(199), "far": overtaking(origin=UTM)}


def study(folder, **settings):
    """`short` lies in both classes, and each has its own `namesake`."""
    classes = [{"name": name, "scenes": f"data/{name}"} for name in "ab"]
    project = Project(folder, classes=classes, baselines=[HUMAN, COASTING], **settings)
    files = {f"a/{name}": log for name, log in LOGS.items()}
    files |= {
        "b/short": LOGS["short"],
        "a/namesake": overtaking(origin=10),
        "b/namesake": overtaking(origin=20),
    }
    files["b/nobody"] = LOGS["short"] | {"metadata": {"sdc_track_index": -1}}
    for name, log in files.items():
        project.write(f"data/{name}.json", json.dumps(log))
    project.write("data/b/cut.json", '{"objects": [')
    return project


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """The results of the target `tables`, which no test changes."""
    return made_once(tmp_path_factory, "results-whole", lambda folder: study(folder).run()) / "results"


@pytest.fixture(scope="module", params=["tables", "verdict", "without .work"])
def results(request, whole, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    if request.param == "verdict":
        study(folder).run("verdict")
        assert not (folder / "results/tables/episodes.parquet").exists()
        return Results(folder / "results")
    if request.param == "without .work":
        return Results(shutil.copytree(whole, folder / "copy", ignore=shutil.ignore_patterns(".work")))
    return Results(str(whole))


def stored_track(folder, policy, behaviour, scene):
    steps = pd.read_parquet(folder / "rollouts" / policy / behaviour)
    return steps[steps["scene"] == scene].reset_index(drop=True)


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_what_pandas_reads_after_a_whole_run(results, whole, name):
    paths = ["source", "reason"]  # these name the working directory
    expected = pd.read_parquet(whole / f"tables/{name}.parquet").drop(columns=paths, errors="ignore")
    assert_frame_equal(results.table(name).drop(columns=paths, errors="ignore"), expected)


@pytest.mark.parametrize("name", LOGS)
def test_a_scene_is_whole_and_in_its_own_coordinates(results, name):
    scene, logged = results.scene(name), pd.DataFrame(LOGS[name]["objects"][0]["position"])
    assert isinstance(scene, Scene) and scene.name == name
    for axis in "xy":
        np.testing.assert_allclose(scene.objects[axis][0], logged[axis], rtol=0, atol=0.01)
    assert set(results.table("scenes").query("scene == @name")["scene_hash"]) == {scene.content_hash()}


@pytest.mark.parametrize("name", LOGS)
def test_a_track_is_the_stored_rollout(results, whole, name):
    assert_frame_equal(results.track(COASTING, name), stored_track(whole, COASTING, "a", name))
    track, logged = results.track(HUMAN, name), pd.DataFrame(LOGS[name]["objects"][0]["position"])
    assert len(track) >= len(logged) - 3  # it ends within the goal's radius
    np.testing.assert_allclose(track[["x", "y"]], logged[["x", "y"]][: len(track)], rtol=0, atol=0.01)


def test_namesakes_are_told_apart_by_their_class(results):
    for behaviour, start in (("a", 10), ("b", 20)):
        assert results.scene("namesake", behaviour=behaviour).objects["x"][0, 0] == start
        first = results.track(HUMAN, "namesake", behaviour=behaviour).iloc[0]
        assert (first["behaviour"], first["x"]) == (behaviour, start)


def test_compare_gives_the_gates_rows(results):
    rows = results.compare(HUMAN, COASTING)
    success = rows.query("metric == 'success'").set_index("behaviour")
    assert success["n"].to_dict() == {"a": 4, "b": 2, "all": 5}
    assert success["difference"].tolist() == [-1] * 3
    assert sorted(success["broken_scenes"]["a"]) == ["far", "long", "namesake", "short"]
    assert list(rows) == [name for name in results.table("comparisons") if name != "against"]
    assert rows.attrs == {"regressed": False, "warnings": []}  # five scenes are too few


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("table", ["sumary"], "no table sumary. Did you mean summary"),
        ("track", ["log_reply", "short"], "no policy log_reply. Did you mean log_replay"),
        ("track", [HUMAN, "shrot"], "no scene shrot. Did you mean short"),
        ("track", [HUMAN, "nobody"], "log_replay has no rollout in nobody: .*recording car"),
        ("scene", ["lnog"], "no scene lnog. Did you mean long"),
        ("scene", ["cut"], "cut could not be read: .*excluded.parquet says why"),
        ("scene", ["namesake"], "namesake is in a, b: choose one"),
        ("compare", [HUMAN, "constant"], "no policy constant. Did you mean constant_velocity"),
    ],
)
def test_a_name_that_leads_nowhere_is_explained(results, method, arguments, message):
    with pytest.raises(RoadtestError, match=message):
        getattr(results, method)(*arguments)


def test_a_folder_without_results_is_refused_at_once(tmp_path):
    with pytest.raises(RoadtestError, match=r"no results in .*reslts"):
        Results(tmp_path / "reslts")


def test_without_work_a_long_scene_needs_its_file_as_it_was(tmp_path):
    project = study(tmp_path)
    project.run()
    shutil.rmtree(project.results / ".work")
    project.write("data/a/long.json", json.dumps(overtaking(200)))
    (tmp_path / "data/a/short.json").unlink()
    assert Results(project.results).scene("short").objects.frames == 91
    with pytest.raises(RoadtestError, match=r"long\.json .* long as it was scored"):
        Results(project.results).scene("long")


def test_the_first_releases_folder_opens(tmp_path):
    folder = unpack(tmp_path) / "results"
    results = Results(folder)
    assert repr(results) == f"<Results in {folder}: 4 policies in 2 classes>"
    for path in folder.glob("tables/*.parquet"):
        assert_frame_equal(results.table(path.stem), pd.read_parquet(path))
    with pytest.raises(RoadtestError, match=r"failures\.parquet is missing.*earlier roadtest"):
        results.table("failures")
    expected = stored_track(folder, DELETED, "following", "overtaken")
    assert_frame_equal(results.track("1", "overtaken"), expected, check_dtype=False)
    assert results.scene("overtaken").content_hash() == "366c530ec05b652e"
    columns = ["behaviour", "metric", "n", "difference", "p_adjusted", "verdict"]
    stored = results.table("comparisons").query("new == @LATEST and gated", local_dict={"LATEST": LATEST})
    assert_frame_equal(results.compare("2", "latest")[columns], stored[columns].reset_index(drop=True))


@pytest.mark.parametrize("target", ["tables", "verdict"])
def test_it_keeps_to_one_set_while_later_runs_publish(tmp_path, whole, target):
    project = study(tmp_path)
    project.run(target)
    kept, expected = Results(project.results), Results(whole)
    for frames in (100, 110):
        project.write("data/a/long.json", json.dumps(overtaking(frames)))
        project.scene(f"data/a/new{frames}.json")
        project.run()
    assert Results(project.results).scene("long").objects.frames == 110
    for name in ("summary", "episodes"):
        assert_frame_equal(kept.table(name), expected.table(name))
    assert_frame_equal(kept.compare(HUMAN, COASTING), expected.compare(HUMAN, COASTING))
    assert_frame_equal(kept.track(HUMAN, "long"), expected.track(HUMAN, "long"))
    assert kept.scene("long").objects.frames == 199


def test_a_later_runs_rollout_never_passes_for_an_earlier_one(tmp_path):
    project = study(tmp_path)
    project.run()
    shutil.rmtree(project.results / ".work")
    kept = Results(project.results)
    project.set(env={"init_steps": 10})
    project.run()
    with pytest.raises(RoadtestError, match="A later evaluation has replaced"):
        kept.track(HUMAN, "short")


def test_the_tables_do_not_depend_on_the_size_of_shards(tmp_path, whole):
    study(tmp_path, eval={"shard_size": 2}).run()
    sharded, expected = Results(tmp_path / "results"), Results(whole)
    assert len(list(tmp_path.glob(f"results/rollouts/{HUMAN}/a/*"))) > 1
    for name in ("episodes", "summary", "policies"):
        assert_frame_equal(sharded.table(name), expected.table(name), check_exact=True)
    assert_frame_equal(sharded.compare(HUMAN, COASTING), expected.compare(HUMAN, COASTING), check_exact=True)
    assert sharded.table("episodes").set_index(KEY).index.is_unique
