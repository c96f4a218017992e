"""Through the real libraries. Weights & Biases stays offline."""

import io
import json
import shutil
import struct
import sys

import numpy as np
import pytest
import wandb
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from wandb.proto.wandb_internal_pb2 import Record

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing
from roadtest.errors import RoadtestError
from roadtest.render.encoding import encode
from roadtest.render.settings import Render
from roadtest.report.track_settings import Track
from roadtest.report.trackers import track
from roadtest.results.reader import Reader

SUCCESS, RENDER = "driving_behaviours/a/success", "driving_behaviours/a/render"
BOARD, WANDB = Track(tensorboard=True, videos=2), Track(wandb=True, project="trial", videos=2)


@pytest.fixture(autouse=True)
def offline(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    for kind in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{kind}_DIR", str(tmp_path_factory.mktemp("wandb")))
    yield
    wandb.teardown()


def evaluated(results, good, steps_each=1000, extra=None):
    """`good` maps checkpoint numbers to how many of four scenes they pass, from the first."""
    policies = {
        checkpoint(k, agent_steps=steps_each and k * steps_each): [episodes(success=passing(count, 4))]
        for k, count in good.items()
    }
    make_results(results, policies | (extra or {}))


def film(results, number, *scenes):
    """A video of three frames for each scene, as bright as 60 times the scene's number."""
    for scene in scenes:
        path = results / f"videos/run/model_{number:06}/a/a_{scene:04}.mp4"
        frames = (np.full((240, 320, 3), 60 * scene + k, np.uint8) for k in range(3))
        encode(path, frames, Render(width=320, height=240), 1)


def board(results, run="agent_steps/run"):
    return EventAccumulator(str(results / "tensorboard" / run), {"scalars": 0, "images": 0}).Reload()


def points(results, run="agent_steps/run", tag=SUCCESS):
    return [(event.step, event.value) for event in board(results, run).Scalars(tag)]


def records_of(log):
    """A .wandb file is a LevelDB log: blocks of 32 KiB, in which each chunk has a header of 7 bytes."""
    at, record = 7, b""
    while at < len(log):
        size, kind = struct.unpack_from("<HB", log, at + 4)
        record, at = record + log[at + 7 : at + 7 + size], at + 7 + size
        if kind in (1, 4):  # a whole record, or the last chunk of one
            yield Record.FromString(record)
            record = b""
        if -at % 32768 < 7:
            at += -at % 32768


def sessions(results):
    """Each offline session's folder, run, metric definitions and logged rows, oldest first."""
    found = []
    for file in sorted(results.glob("wandb/offline-run-*/*.wandb"), key=lambda file: file.stat().st_mtime):
        records = list(records_of(file.read_bytes()))
        rows = [
            {
                item.key or ".".join(item.nested_key): json.loads(item.value_json)
                for item in record.history.item
            }
            for record in records
            if record.HasField("history")
        ]
        run = next(record.run for record in records if record.HasField("run"))
        found.append((file.parent, run, [r.metric for r in records if r.HasField("metric")], rows))
    return found


def test_tensorboard_gets_each_figure_once_against_agent_steps(tmp_path):
    human = {baseline("log_replay"): [episodes(success=passing(4, 4))]}
    evaluated(tmp_path, {1: 1, 2: 2}, 3 * 10**9, human)
    track(Reader(tmp_path), BOARD)
    files = set(tmp_path.glob("tensorboard/**/*"))
    track(Reader(tmp_path), BOARD)
    assert set(tmp_path.glob("tensorboard/**/*")) == files
    evaluated(tmp_path, {1: 1, 2: 2, 3: 3}, 3 * 10**9, human)
    track(Reader(tmp_path), BOARD)
    assert points(tmp_path) == [(3e9, 0.25), (6e9, 0.5), (9e9, 0.75)]
    assert points(tmp_path, tag="driving_behaviours/all/n")[0] == (3e9, 4)
    assert points(tmp_path, "agent_steps/log_replay") == [(0, 1)]


def test_checkpoint_numbers_never_pass_for_agent_steps(tmp_path):
    evaluated(tmp_path, {10: 1, 20: 2}, None)
    track(Reader(tmp_path), BOARD)
    assert [path.name for path in (tmp_path / "tensorboard").iterdir()] == ["checkpoint_number"]
    assert points(tmp_path, "checkpoint_number/run") == [(10, 0.25), (20, 0.5)]


@pytest.mark.parametrize(
    "later", [{1: 1, 2: 2, 3: 3}, {1: 4, 3: 3}], ids=["late checkpoint", "changed figure"]
)
def test_tensorboard_stays_in_order_and_true_to_the_tables(tmp_path, later):
    for good in ({1: 1, 3: 3}, later):
        evaluated(tmp_path, good)
        track(Reader(tmp_path), BOARD)
    assert points(tmp_path) == [(1000 * number, count / 4) for number, count in later.items()]


@pytest.mark.parametrize(("pace", "steps"), [(1002, [1000, 2004]), (500, [500, 1000])])
def test_a_drifting_pace_resends_nothing_but_a_corrected_one_does(tmp_path, pace, steps):
    for good, steps_each in (({1: 1}, 1000), ({1: 1, 2: 2}, pace)):
        evaluated(tmp_path, good, steps_each)
        track(Reader(tmp_path), BOARD)
    assert [step for step, _ in points(tmp_path)] == steps


def test_deleted_event_files_are_written_again(tmp_path):
    evaluated(tmp_path, {1: 1})
    track(Reader(tmp_path), BOARD)
    shutil.rmtree(tmp_path / "tensorboard")
    track(Reader(tmp_path), BOARD)
    assert points(tmp_path) == [(1000, 0.25)]


def test_tensorboard_gets_videos_as_gifs_failures_first_even_if_they_come_later(tmp_path):
    evaluated(tmp_path, {1: 3})
    track(Reader(tmp_path), BOARD)
    film(tmp_path, 1, 0, 1, 3)
    for _ in range(2):
        track(Reader(tmp_path), BOARD)
    events = board(tmp_path)
    assert points(tmp_path) == [(1000, 0.75)]
    assert sorted(events.Tags()["images"]) == [RENDER, f"{RENDER}_2"]
    (image,) = events.Images(RENDER)
    with Image.open(io.BytesIO(image.encoded_image_string)) as gif:
        assert (image.step, gif.format, gif.n_frames, gif.size) == (1000, "GIF", 3, (320, 240))
        assert np.mean(gif.convert("RGB")) == pytest.approx(180, abs=10)


def test_a_damaged_video_does_not_hold_back_the_figures(tmp_path, caplog):
    evaluated(tmp_path, {1: 3})
    film(tmp_path, 1, 0, 3)
    next(tmp_path.glob("videos/**/a_0003.mp4")).write_text("not a video")
    track(Reader(tmp_path), BOARD)
    assert points(tmp_path) == [(1000, 0.75)]
    assert board(tmp_path).Tags()["images"] == [f"{RENDER}_2"]
    assert "a_0003.mp4" in caplog.text


def test_wandb_gets_each_figure_and_video_once_in_one_run(tmp_path):
    evaluated(tmp_path, {1: 3})
    film(tmp_path, 1, 0, 3)
    for _ in range(2):
        track(Reader(tmp_path), WANDB)
    ((folder, run, metrics, (row,)),) = sessions(tmp_path)
    assert (run.project, run.display_name) == ("trial", "run")
    assert [metric.step_metric for metric in metrics if metric.glob_name] == ["agent_steps"]
    assert (row["agent_steps"], row[SUCCESS]) == (1000, 0.75)
    assert row[f"{RENDER}.caption"] == "a_0003, run/model_000001"
    video = next(tmp_path.glob("videos/**/a_0003.mp4"))
    assert (folder / "files" / row[f"{RENDER}.path"]).read_bytes() == video.read_bytes()

    evaluated(tmp_path, {1: 3, 2: 4})
    track(Reader(tmp_path), WANDB)
    everything = sessions(tmp_path)
    assert {resumed.run_id for _, resumed, _, _ in everything} == {run.run_id}
    logged = [(row["agent_steps"], row[SUCCESS]) for *_, rows in everything for row in rows]
    assert logged == [(1000, 0.75), (2000, 1)]


def test_wandb_gets_a_new_run_when_figures_change(tmp_path):
    for count in (1, 2):
        evaluated(tmp_path, {5: count}, None)
        track(Reader(tmp_path), WANDB)
    (_, first, _, _), (_, second, _, (row,)) = sessions(tmp_path)
    assert first.run_id != second.run_id
    assert (row["checkpoint_number"], row[SUCCESS]) == (5, 0.5)


def test_what_a_disabled_wandb_dropped_is_sent_later(tmp_path, monkeypatch):
    evaluated(tmp_path, {1: 1})
    for mode in ("disabled", "offline"):
        monkeypatch.setenv("WANDB_MODE", mode)
        track(Reader(tmp_path), WANDB)
        wandb.teardown()
    assert [row[SUCCESS] for *_, rows in sessions(tmp_path) for row in rows] == [0.25]


def test_a_missing_library_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard", None)
    with pytest.raises(RoadtestError, match=r"track\.tensorboard is on.*pip install tensorboard"):
        track(Reader(tmp_path), BOARD)
