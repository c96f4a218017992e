"""Files written by the real ffmpeg, and read back by it."""

import re
import tempfile

import numpy as np
import pytest
from PIL import Image

from builders import mover, scene_of
from render.filming import decode, panel_of, where
from roadtest.errors import RoadtestError
from roadtest.render import colours
from roadtest.render.encoding import encode
from roadtest.render.settings import Render
from roadtest.render.video import pictures, write_video

SMALL = {"width": 640, "height": 360}
MAP = slice(48, 306)  # the rows between a small picture's captions


@pytest.fixture(scope="module")
def crash():
    """At 10 m/s through a standing car, which it overlaps in frames 17 to 24, and never at its goal."""
    scene = scene_of([mover(speed=10, goal=(60, 20)), mover(x=20.5)])
    return panel_of(scene)


@pytest.fixture(scope="module")
def short():
    return panel_of(scene_of([mover(speed=10, goal=(11.5, 0))]))


def test_a_video_is_h264_in_real_time_and_shows_the_contact_when_it_happens(crash, tmp_path):
    write_video(tmp_path / "a.mp4", [crash], Render(**SMALL))
    about, frames = decode(tmp_path / "a.mp4")
    assert (about["codec"], about["fps"], about["size"]) == ("h264", 10, (640, 360))
    assert about["pix_fmt"].startswith("yuv420p")
    assert len(frames) == 91
    alarm = [where(frame[MAP], colours.CONTACT, 30).sum() for frame in frames]
    assert crash.row["collision_step"] == 17
    assert max(alarm[:17]) == 0
    assert min(alarm[17:25]) > 500
    assert 0 < alarm[-1] < 100  # the cross stays


def test_a_clean_drive_shows_no_alarm_and_ends_at_the_goal(short, tmp_path):
    write_video(tmp_path / "a.mp4", [short], Render(**SMALL))
    _, frames = decode(tmp_path / "a.mp4")
    assert len(frames) == short.row["steps"] + 1 == 11
    assert not where(frames, colours.CONTACT, 30).any()


@pytest.mark.parametrize("size", [(1280, 720), (240, 240), (362, 642)])
def test_the_file_holds_what_was_drawn(short, tmp_path, size):
    settings = Render(width=size[0], height=size[1], view="follow")
    write_video(tmp_path / "a.mp4", [short], settings)
    drawn = np.stack([picture.copy() for picture in pictures([short], settings)])
    _, frames = decode(tmp_path / "a.mp4")
    assert frames.shape == drawn.shape
    assert abs(frames[-1].astype(np.int16) - drawn[-1]).mean() < 3


def test_a_gif_keeps_the_colours_exactly_and_loops_after_a_pause(short, tmp_path):
    write_video(tmp_path / "a.gif", [short], Render(format="gif", **SMALL))
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.format, gif.n_frames, gif.info["loop"], gif.info["duration"]) == ("GIF", 11, 0, 100)
        gif.seek(10)
        assert gif.info["duration"] == 1500
        picture = np.asarray(gif.convert("RGB"))
    *_, drawn = pictures([short], Render(**SMALL))
    for colour in (colours.EGO, colours.GOAL, colours.ASPHALT, colours.GROUND):
        assert where(drawn, colour, 0).any()
        assert (picture[where(drawn, colour, 0)] == colour).all()


@pytest.mark.parametrize("threads", [1, 2])
def test_the_encoder_keeps_to_its_threads(short, tmp_path, threads):
    write_video(tmp_path / "a.mp4", [short], Render(**SMALL), threads)
    # x264 writes its settings into the file.
    assert int(re.search(rb" threads=(\d+)", (tmp_path / "a.mp4").read_bytes())[1]) == threads


@pytest.mark.parametrize("name", ["-y 100%d.mp4", "lr=0.1: $HOME 'é'.mp4"])
def test_a_file_name_is_only_a_name(short, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_video((tmp_path / name).relative_to(tmp_path), [short], Render(**SMALL))
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_failure_while_drawing_leaves_the_earlier_file_alone(tmp_path):
    def failing():
        yield np.zeros((360, 640, 3), np.uint8)
        raise ValueError("no second frame")

    (tmp_path / "a.mp4").write_text("earlier")
    with pytest.raises(ValueError, match="no second frame"):
        encode(tmp_path / "a.mp4", failing(), Render(**SMALL), 1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("kind", ["mp4", "gif"])
def test_frames_are_streamed_and_never_lie_on_disk(tmp_path, monkeypatch, kind):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))

    def watched():
        for shade in range(40):
            yield np.full((360, 640, 3), 6 * shade, np.uint8)
            assert sum(path.stat().st_size for path in scratch.rglob("*") if path.is_file()) < 1000

    encode(tmp_path / f"a.{kind}", watched(), Render(format=kind, **SMALL), 1)
    assert len(decode(tmp_path / f"a.{kind}")[1]) == 40


def test_a_failure_of_ffmpeg_gives_its_reason_and_leaves_no_file(short, tmp_path, monkeypatch):
    program = tmp_path / "ffmpeg"
    program.write_text(
        '#!/bin/sh\nfor last; do :; done\necho half > "${last#file:}"\necho "No space left" >&2\nexit 1\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(program))
    with pytest.raises(RoadtestError, match=r"Cannot write .*a\.mp4: ffmpeg stopped.*No space left"):
        write_video(tmp_path / "videos" / "a.mp4", [short], Render(**SMALL))
    assert not list((tmp_path / "videos").iterdir())


def test_a_path_that_cannot_be_written_is_named(short, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(RoadtestError, match=r"Cannot write .*file/a\.mp4"):
        write_video(tmp_path / "file" / "a.mp4", [short], Render(**SMALL))


def test_side_by_side_takes_two_policies_in_one_scene(short, tmp_path):
    with pytest.raises(RoadtestError, match="one policy or two, not 3"):
        write_video(tmp_path / "a.mp4", [short] * 3, Render())
    other = panel_of(scene_of([mover(speed=10)], name="other"))
    with pytest.raises(RoadtestError, match="same scene"):
        write_video(tmp_path / "a.mp4", [short, other], Render())
