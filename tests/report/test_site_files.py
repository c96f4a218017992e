"""What the report's folder holds: which replays, and nothing stale."""

import json
import re
import shutil

import pytest

from analysis.made_up import checkpoint
from report.driven import COASTS, HURRIES, drive_results, far_goal, following, open_road, reported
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
    # A class with many broken scenes does not crowd out a fixed one.
    assert set(replays(reported(results, replays=2))) == {(2, "broken_1"), (2, "fixed")}
    assert set(replays(reported(results, replays=4))) == changed
    assert set(replays(reported(results, replays=6))) == changed | {(2, "fine"), (1, "fixed")}
    assert index_of(reported(results))["replays"] == {"kept": 10, "limit": 200}
    assert not replays(reported(results, replays=0))


def test_a_replay_is_the_drive_that_was_scored(results):
    report = reported(results)
    replay = replays(report)[2, "broken_2"]
    new, old = (data(report, drive["file"]) for drive in replay["drives"])
    wanted = [("scene", "=", "broken_2")]
    for drive, scored in zip(
        (old, new), Reader(results).table("episodes", None, wanted).to_pylist(), strict=True
    ):
        assert drive["track"]["last"] == scored["steps"] == len(drive["speed"]) - 1
        assert drive["collision_step"] == scored["collision_step"]
        assert max(drive["speed"]) == pytest.approx(scored["peak_speed"], abs=0.2)
    lead = data(report, replay["scene"])["objects"][1]["track"]
    gaps = [lead["x"][step] - new["track"]["x"][step] for step in range(new["collision_step"] + 1)]
    assert gaps[-1] < 4 <= gaps[-2]


def test_deleted_rollouts_and_maps_cost_only_their_replays(results):
    shutil.rmtree(results / "rollouts/run/model_000001")
    (results / "maps/a/map_001.bin").unlink()
    found = replays(reported(results))
    assert set(found) == {(2, name) for name in ("broken_1", "broken_3", "fixed", "fine")}
    assert all(len(replay["drives"]) == 1 for replay in found.values())


def test_writing_again_leaves_nothing_stale(results):
    def contents(report):
        return {path: path.read_bytes() for path in report.rglob("*") if path.is_file()}

    small = contents(reported(results, replays=1))
    assert len(contents(reported(results))) > len(small)
    (results / "report/assets/older.js").touch()
    assert contents(reported(results, replays=1)) == small
