"""`roadtest subset`, on results that the pipeline wrote."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from builders import mover, scene_of
from long_logs import overtaking
from pipeline.project import Project, scene_text
from roadtest import Scene, read_scenes
from roadtest.errors import SceneError
from roadtest.scenes.subset import LISTING, write_subset
from sharing import made_once

HUMAN, COASTING = "log_replay", "constant_velocity"
KINDS = {"a": "lead_vehicle_interaction", "b": "obstacles"}


def study(folder):
    """`a0` lies in both classes, `copy` is `b0` again, and `gappy` needs a repair."""
    classes = [{"name": name, "scenes": f"data/{name}"} for name in KINDS]
    project = Project(folder, classes=classes, baselines=[HUMAN, COASTING])
    for name, kind in KINDS.items():
        for seed in range(3):
            project.scene(f"data/{name}/{name}{seed}.json", kind, seed)
    project.scene("data/b/a0.json", KINDS["a"], 0)
    project.scene("data/b/copy.json", KINDS["b"], 0)
    gappy = json.loads(scene_text("lane_change", 0))
    gappy["objects"][-1]["valid"][40] = False
    project.write("data/a/gappy.json", json.dumps(gappy))
    project.write("data/b/cut.json", '{"objects": [')
    return project


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return made_once(tmp_path_factory, "subset", lambda folder: study(folder).run()) / "results"


@pytest.fixture
def subset(results, tmp_path):
    return lambda *options: Project(tmp_path).roadtest("subset", "out", f"--results={results}", *options)


def names(folder):
    return [scene.name for scene in read_scenes(folder)]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def failures(results):
    rows = pd.read_parquet(results / "tables/episodes.parquet")
    return rows.query("policy == @COASTING and not success and scene != 'copy'")


def test_each_scene_is_written_once_and_scores_as_it_did(results, subset, tmp_path):
    assert "num_maps = 7" in subset().output
    assert names(tmp_path / "out") == ["a0", "a1", "a2", "b0", "b1", "b2", "gappy"]
    again = Project(tmp_path, classes=[{"name": "hard", "scenes": "out"}], baselines=[COASTING])
    again.run()
    before = pd.read_parquet(results / "tables/episodes.parquet").query(
        "policy == @COASTING and scene != 'copy'"
    )
    before = before.drop_duplicates("scene").sort_values("scene", ignore_index=True)
    columns = ["scene", "scene_hash", "success", "driving_score", "failure_cause"]
    assert_frame_equal(again.episodes()[columns], before[columns])


@pytest.mark.parametrize("dialect", ["drive-2.0", "drive-3.0"])
@pytest.mark.parametrize("without", [(), (".work",)])
def test_a_map_is_the_unrepaired_scenes_with_its_own_number(results, tmp_path, dialect, without):
    shutil.copytree(results, tmp_path / "results", ignore=shutil.ignore_patterns(*without))
    assert Project(tmp_path).roadtest("subset", "out", "--class=a", f"--dialect={dialect}").status == 0
    assert "bridged" in " ".join(pd.read_parquet(results / "tables/scenes.parquet")["notes"].dropna())
    Scene.load(results.parent / "data/a/gappy.json", dialect=dialect).save(tmp_path / "own.bin", map_id=3)
    assert (tmp_path / "out/map_003.bin").read_bytes() == (tmp_path / "own.bin").read_bytes()


def test_filters_combine(results, subset, tmp_path):
    failed = failures(results)
    cause = failed["failure_cause"].iloc[0]
    assert failed["failure_cause"].nunique() > 1 and failed["behaviour"].nunique() == 2
    for options, expected in [
        (["--failed", COASTING, "--failed", HUMAN], failed),
        (["--failed", COASTING, "--class=b"], failed.query("behaviour == 'b'")),
        (["--broken", HUMAN, COASTING], failed),
        (["--broken", HUMAN, COASTING, "--cause", cause], failed.query("failure_cause == @cause")),
    ]:
        assert subset(*options).status == 0
        assert names(tmp_path / "out") == sorted(set(expected["scene"]))
    note = pd.read_csv(tmp_path / "out" / LISTING)["note"][0]
    assert note.endswith(f"; {COASTING} failed: {cause}; broken from {HUMAN} to {COASTING}")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--broken", COASTING, HUMAN], "No scene matches, so nothing was written."),
        (["--cause", "ran_wyde"], "Did you mean ran_wide?"),
        (["--cause", "ran_wide"], "There is no policy latest."),
        (["--class", "turns"], "Choose from a, b, all."),
        (["--dialect", "3.0"], "Did you mean drive-3.0?"),
    ],
)
def test_a_mistake_writes_nothing(subset, tmp_path, options, words):
    assert words in subset(*options).refusal and not (tmp_path / "out").exists()


def test_a_smaller_subset_leaves_no_stale_map_and_keeps_the_users_notes(subset, tmp_path):
    subset()
    (tmp_path / "out/notes.txt").write_text("mine")
    subset("--class=a")
    kept = contents(tmp_path / "out")
    assert sorted(kept) == ["manifest.json", *(f"map_00{i}.bin" for i in range(4)), "notes.txt", LISTING]
    assert "out keeps the subset that it had" in subset("--failed", HUMAN).refusal
    assert contents(tmp_path / "out") == kept


@pytest.mark.parametrize(
    ("earlier", "file"),
    [(False, "map_000.bin"), (False, "thesis.tex"), (True, "map_000.bin"), (True, "map_900.bin")],
)
def test_a_folder_with_the_users_own_files_is_left_alone(subset, tmp_path, earlier, file):
    if earlier:
        subset()
    Project(tmp_path).write(f"out/{file}", "mine")
    before = contents(tmp_path / "out")
    assert "another folder" in subset("--class=a").refusal and contents(tmp_path / "out") == before


def test_any_scenes_read_back_under_their_names(tmp_path):
    given = ["x", "x", "x-2", "y.json", "a/b", 'é, "z"']
    write_subset(tmp_path, [(scene_of([mover(speed=k)], name=name), "") for k, name in enumerate(given)])
    scenes = list(read_scenes(tmp_path))
    assert [scene.name for scene in scenes] == ["x", "x-2", "x-2-2", "y.json", "a_b", given[-1]]
    np.testing.assert_array_equal([scene.objects.vx[0, 0] for scene in scenes], range(6))


def test_a_failure_midway_keeps_the_earlier_subset(tmp_path):
    def scenes():
        yield scene_of([mover(speed=1)]), ""
        raise SceneError("unreadable")

    write_subset(tmp_path, [(scene_of([mover()]), "")])
    before = contents(tmp_path)
    with pytest.raises(SceneError):
        write_subset(tmp_path, scenes())
    assert contents(tmp_path) == before


def test_what_a_map_cannot_hold_is_listed(tmp_path):
    (tmp_path / "long.json").write_text(json.dumps(overtaking(199)))
    (row,) = write_subset(tmp_path / "out", [(Scene.load(tmp_path / "long.json"), "")])
    assert "199 frames" in row.lost
