"""What each video shows, so that none is drawn twice and none outlives the drive that it shows."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from roadtest.files import write_whole
from roadtest.hashing import digest
from roadtest.results.layout import Layout


class Stamp(msgspec.Struct):
    behaviour: str  # the name of its folder
    scene: str
    drive: str  # a digest of what happened,
    look: str  # and one of how it is drawn
    size: int | None = None  # of the file; format version 1 has none, and other digests


def drive_key(driver: str, judging: str, scene_key: int) -> str:
    """All that decides what one video tells."""
    return digest(driver, judging, scene_key)


def read_stamp(layout: Layout, video: Path) -> Stamp | None:
    """None unless the video is there, and whole."""
    with suppress(OSError, msgspec.DecodeError):
        stamp = msgspec.json.decode(layout.stamp(video).read_bytes(), type=Stamp)
        if stamp.size in (video.stat().st_size, None):
            return stamp
    return None


def write_stamp(layout: Layout, video: Path, scene: str, drive: str, look: str) -> None:
    stamp = Stamp(video.parent.name, scene, drive, look, video.stat().st_size)
    write_whole(layout.stamp(video), msgspec.json.encode(stamp))


def remove_outdated_videos(
    layout: Layout, policy: str, key: str, holds: Callable[[Path, Stamp], bool]
) -> None:
    """Look through a policy's videos, unless that was done when its drives were those of `key`."""
    stamps = layout.stamps(policy)
    checked = stamps / "checked"
    if not stamps.exists() or (checked.exists() and checked.read_text() == key):
        return
    for path in stamps.glob("*/*.json"):
        video = layout.stamped_video(path)
        if not ((stamp := read_stamp(layout, video)) and holds(video, stamp)):
            video.unlink(missing_ok=True)
            path.unlink(missing_ok=True)
    write_whole(checked, key)
