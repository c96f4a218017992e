"""Dirty logs and copies of a scene, through the pipeline."""

import json
import shutil

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from builders import map_of
from foreign import FIVE, driven
from pipeline.project import CHECKOUT, Project, one_class
from roadtest import Results, RoadtestError, Scene, evaluate
from roadtest.results.reader import Reader, playbacks

CASES, HIDDEN = CHECKOUT / "tests/cases", "stopped-car-hidden"


@pytest.fixture
def dirty(tmp_path):
    project = Project(tmp_path, classify="data", baselines=["constant_velocity"], checkpoints=[])
    for name in (HIDDEN, "leader-heading-flipped", "parked-car-noisy-velocity", "log-11-frames"):
        project.write(f"data/{name}.json", (CASES / f"{name}.json").read_bytes())
    return project


def collided(project):
    return project.episodes().set_index("scene").collided[[HIDDEN]].all()


def classes(project):
    return set(project.table("scenes").query("scene == 'leader-heading-flipped'").behaviour)


def test_logs_are_repaired_and_the_run_says_so_but_maps_and_hashes_are_the_logs_own(dirty):
    output = dirty.run().output
    assert "Logs were repaired: gaps in 1 scene, velocities in 1 scene, headings in 1 scene" in output
    assert "1 log is too short to tell anything: log-11-frames." in output
    assert collided(dirty) and classes(dirty) == {"lead_vehicle_interaction"}

    scenes = dirty.table("scenes")
    for row in scenes.itertuples():
        logged = Scene.load(row.source)
        assert (dirty.results / row.map).read_bytes() == map_of(logged, int(row.map[-7:-4]))
        assert row.scene_hash == logged.content_hash()
    notes = dict(zip(scenes.scene, scenes.notes, strict=True))
    assert "bridged" in notes[HIDDEN] and "too short" in notes["log-11-frames"]

    expected = evaluate(dirty.folder / "data", "constant_velocity", backend="c").drop(columns="behaviour")
    stored = dirty.episodes().drop_duplicates("scene").sort_values("scene", ignore_index=True)
    assert_frame_equal(stored[expected.columns], expected)


def test_turning_repairs_off_drives_and_sorts_again_but_reads_nothing(dirty):
    dirty.run()
    repaired = dirty.episodes()
    for settings in ({"repair_logs": False}, {"repair_logs": True, "protocol": "pufferdrive"}):
        dirty.set(**settings)
        finished = dirty.run()
        assert "convert" not in finished.rules and "repaired" not in finished.output
        assert not collided(dirty) and classes(dirty) == {"other"}
        assert dirty.table("scenes").notes.dropna().str.contains("too short").all()
    dirty.set(protocol="full")
    assert "evaluate" not in dirty.run().rules
    assert_frame_equal(dirty.episodes(), repaired)


def test_scoring_again_meets_the_repaired_world(dirty):
    dirty.run()
    dirty.set(metrics={"ttc_bound": 1.5})
    assert "evaluate" not in dirty.run().rules and collided(dirty)


@pytest.mark.parametrize("repair_logs", [True, False])
def test_videos_and_replays_show_the_world_that_was_driven_even_from_the_public_files(dirty, repair_logs):
    dirty.set(repair_logs=repair_logs)
    dirty.run()
    for _ in range(2):
        reader = Reader(dirty.results)
        (playback,) = playbacks(
            reader.episodes(), "constant_velocity", reader.class_of(HIDDEN, None), {HIDDEN: 0}
        )
        assert (playback.x[40, 1] == 40) == repair_logs
        assert Results(dirty.results).scene(HIDDEN).objects.present.all() == repair_logs
        shutil.rmtree(dirty.results / ".work", ignore_errors=True)


def test_copies_of_a_scene_count_once(tmp_path):
    project = one_class(tmp_path, scenes=0, baselines=["log_replay", "constant_velocity"], checkpoints=[])
    document = json.loads((CASES / "stopped-car.json").read_text())
    for number in range(12):
        project.write(f"data/a/copy{number:02}.json", json.dumps(document | {"name": number}))
    project.scene("data/a/another.json")
    output = project.run().output
    assert (
        "11 scenes are copies, and equal content counts once: copy00 has the same content as copy01" in output
    )
    assert len(project.episodes()) == 2 * 13
    assert set(project.table("summary").query("metric == 'success'").n) == {2}
    comparison = Results(project.results).compare("log_replay", "constant_velocity")
    assert not comparison.attrs["regressed"] and set(comparison.n) == {2}


def test_rows_of_different_score_versions_are_not_paired(tmp_path):
    project = one_class(tmp_path, baselines=["log_replay", "idm"], checkpoints=[])
    project.run()
    path = project.results / "tables/episodes.parquet"
    rows = pq.read_table(path)
    older = pc.if_else(pc.equal(rows["policy"], "idm"), pa.scalar(1, pa.int32()), rows["score_version"])
    pq.write_table(rows.set_column(rows.column_names.index("score_version"), "score_version", older), path)
    with pytest.raises(RoadtestError, match=r"score_version 1 \(idm\) and 3 \(log_replay\) cannot be paired"):
        Results(project.results).compare("log_replay", "idm")


def test_trajectories_are_shown_on_the_repaired_logs_that_they_were_judged_on(dirty):
    steps = driven([Scene.load(CASES / f"{HIDDEN}.json")], "constant_velocity")[FIVE]
    dirty.write("planner.parquet", steps.to_parquet())
    dirty.set(protocol="pufferdrive", trajectories=[{"name": "planner", "path": "planner.parquet"}])
    dirty.run()

    def has_gap(policy):
        reader = Reader(dirty.results)
        (playback,) = playbacks(reader.episodes(policy), policy, reader.class_of(HIDDEN, None), {HIDDEN: 0})
        return not playback.scene.objects.present.all()

    assert (has_gap("planner"), has_gap("constant_velocity")) == (False, True)
    shutil.rmtree(dirty.results / ".work")
    assert (has_gap("planner"), has_gap("constant_velocity")) == (False, True)
