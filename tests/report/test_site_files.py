"""What the report's folder holds: which replays, and nothing stale."""

import json
import re
import shutil

import pytest

from analysis.made_up import checkpoint
from render.filming import panel_of
from report.driven import COASTS, HURRIES, drive_results, far_goal, following, open_road, reported
from roadtest.driving.changed_scenes import under_condition
from roadtest.engine.conditions import Condition
from roadtest.engine.rules import Rules
from roadtest.judging.thresholds import Thresholds
from roadtest.report import attempt_files
from roadtest.report.data_files import DataFiles
from roadtest.report.outcomes import Episodes, SceneRows
from roadtest.report.replay_data import human_playback
from roadtest.report.replays import Replays
from roadtest.results.reader import Reader

CLASSES = {
    "a": [following("broken_1"), following("broken_2"), following("broken_3"), open_road("fine")],
    "b": [far_goal("fixed"), following("broken_1")],
}


@pytest.fixture(scope="module")
def driven(tmp_path_factory):
    return drive_results(
        tmp_path_factory.mktemp("driven"), {checkpoint(1): COASTS, checkpoint(2): HURRIES}, CLASSES
    )


@pytest.fixture
def results(driven, tmp_path):
    return shutil.copytree(driven, tmp_path / "results")


def index_of(report):
    return json.loads(re.search(r'id="index">(.*?)</script>', (report / "index.html").read_text())[1])


def data(report, name):
    return json.loads((report / "data" / f"{name}.js").read_text().removeprefix("deliver(")[:-3])


def replays(report):
    """Each replay, by the checkpoint's step and the scene."""
    index = index_of(report)
    names = data(report, index["scenes"])["name"]
    return {
        (policy["checkpoint_step"], names[int(row)]): replay
        for policy in index["policies"]
        for row, replay in data(report, policy["file"])["replays"].items()
    }


def test_replays_are_bounded_and_changes_come_first(results):
    changed = {(2, name) for name in ("broken_1", "broken_2", "broken_3", "fixed")}
    # A class with many broken scenes crowds out neither a fixed one, nor the failure of the run's best.
    assert set(replays(reported(results, replays=1))) == {(2, "broken_1")}
    assert set(replays(reported(results, replays=4))) > {(2, "broken_1"), (2, "fixed"), (1, "fixed")}
    assert set(replays(reported(results, replays=6))) > changed
    assert index_of(reported(results))["replays"] == {"kept": 10, "limit": 200}
    assert not replays(reported(results, replays=0))


def test_a_replay_is_the_drive_that_was_scored(results):
    report = reported(results)
    replay = replays(report)[2, "broken_2"]
    new, old = (data(report, entry["file"]) for entry in replay)
    wanted = [("scene", "=", "broken_2")]
    rows = Reader(results).table("episodes", None, wanted).to_pylist()
    for episode, scored in zip((old, new), rows, strict=True):
        speed = episode["agents"]["0"]["speed"]
        assert episode["tracks"]["0"]["last"] == scored["steps"] == len(speed) - 1
        assert max(speed) == pytest.approx(scored["peak_speed"], abs=0.2)
    ego, lead = new["tracks"]["0"], data(report, new["scene"])["objects"][1]["track"]
    gaps = [lead["x"][frame] - ego["x"][frame] for frame in range(rows[1]["collision_step"] + 1)]
    assert gaps[-1] < 4 <= gaps[-2]


def test_a_changed_scene_is_not_shared_and_its_human_is_as_logged(tmp_path):
    braking = Rules(condition=Condition(lead_brakes=4))
    drive_results(tmp_path, {checkpoint(1): COASTS}, {"a": [following("lead")]})
    scenes, files = SceneRows(results := Reader(tmp_path)), DataFiles(tmp_path / "report/data")
    writer = Replays(results, scenes, Episodes(results.file("episodes")), {}, Thresholds(), files)
    (plain,) = writer.write(checkpoint(1).policy, [0], [])[0]
    changed = panel_of(
        under_condition(results.episodes().scene("a", "lead"), braking), COASTS, braking
    ).playback

    def last_x(file):
        scene = data(tmp_path / "report", data(tmp_path / "report", file)["scene"])
        return scene["objects"][1]["track"]["x"][-1]

    assert last_x(plain["file"]) == last_x(plain["human"]) == 84
    assert last_x(writer.episode_file(0, changed)) < 60
    assert human_playback(changed).x[-1, 1] == 1084


def test_attempts_are_stored_in_parts_of_whole_scenes(tmp_path, monkeypatch):
    monkeypatch.setattr(attempt_files, "PART_ATTEMPTS", 4)
    report = reported(drive_results(tmp_path, {checkpoint(1): HURRIES}, CLASSES, episodes=3), replays=0)
    outcomes = data(report, data(report, index_of(report)["policies"][0]["file"])["outcomes_file"])
    parts = [data(report, part["file"]) for part in outcomes["attempts"]]
    assert [part["first"] for part in outcomes["attempts"]] == [0, 1, 2, 4, 5]
    assert [part["counts"] for part in parts] == [[3], [3], [3, 3], [3], [3]]
    stored = [text for part in parts for text in part["events"]]
    assert sorted(stored) == sorted(Reader(tmp_path).table("episodes")["events"].to_pylist())


def test_deleted_rollouts_and_maps_cost_only_their_replays(results):
    shutil.rmtree(results / "rollouts/run/model_000001")
    (results / "maps/a/map_001.bin").unlink()
    found = replays(reported(results))
    assert set(found) == {(2, name) for name in ("broken_1", "broken_3", "fixed", "fine")}
    assert all(len(replay) == 1 for replay in found.values())


def test_writing_again_leaves_nothing_stale(results):
    def contents(report):
        return {path: path.read_bytes() for path in report.rglob("*") if path.is_file()}

    small = contents(reported(results, replays=1))
    assert len(contents(reported(results))) > len(small)
    (results / "report/assets/older.js").touch()
    assert contents(reported(results, replays=1)) == small
