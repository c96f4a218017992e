"""Files that are too large, and the pointers that a clone leaves in place of large ones."""

import json
import math
import subprocess
import sys

import pytest

from roadtest import Scene
from roadtest.errors import SceneError
from roadtest.scenes.demo import demo_scene

# The text before a list, an item that fills 30 MB, the text after it, and the refusal.
EXCESSES = [
    ('{"objects":[', "{}", "]}", "objects, and the limit is 4,096"),
    ('{"name":NaN,"objects":[', "{}", "]}", "objects, and the limit is 4,096"),
    ('{"roads":[', "{}", "]}", "roads, and the limit is 100,000"),
    ('{"roads":[{"geometry":[', "{}", "]}]}", "road points, and the limit is 2,000,000"),
    ('{"objects":[{"heading":[', "0", "]}]}", "frames, and the limit is 12,000"),
    ('{"objects":[{"position":{"y":[],"x":[', "0", "]}}]}", "frames, and the limit is 12,000"),
    ('{"objects":[', '{"valid":[' + "1," * 9999 + "1]}", "]}", "frames, and the limit is 4,000,000"),
    ('{"metadata":{"tracks_to_predict":[', "{}", "]}}", "and the limit is 2,000,000"),
    ('{"ego_idx":[', "[]", "]}", "and the limit is 2,000,000"),
    ('{"unread":[', "{}", "", "cut short"),
]
READ_EACH = """
import sys
from roadtest import RoadtestError, Scene
for file in sys.argv[1:]:
    try:
        Scene.load(file)
    except RoadtestError as error:
        print(error)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is read from /proc")
def test_every_count_is_refused_in_little_memory(tmp_path):
    files = [tmp_path / f"{number}.json" for number in range(len(EXCESSES))]
    for file, (before, item, after, _) in zip(files, EXCESSES, strict=True):
        file.write_text(before + f"{item}," * (30_000_000 // (len(item) + 1)) + item + after)
    *refusals, peak = subprocess.check_output(
        [sys.executable, "-c", READ_EACH, *files], text=True
    ).splitlines()
    for file, refusal, (*_, cause) in zip(files, refusals, EXCESSES, strict=True):
        assert refusal.startswith(f"{file}: ") and cause in refusal
        file.unlink()
    assert int(peak) < 250_000  # kB


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_large_file_within_the_limits_is_read_as_a_small_one_is(tmp_path, encoding):
    document = demo_scene("lane_change", 0)
    for frame, marker in enumerate([math.nan, math.inf, -math.inf]):
        document["objects"][1]["valid"][frame], document["objects"][1]["heading"][frame] = False, marker
    (tmp_path / "small.json").write_text(json.dumps(document))
    (tmp_path / "large.json").write_text(json.dumps(document) + " " * 7_000_000, encoding)
    small, large = Scene.load(tmp_path / "small.json"), Scene.load(tmp_path / "large.json")
    assert large.content_hash() == small.content_hash()

    (tmp_path / "large.json").write_text(json.dumps(document | {"roads": [1]}) + " " * 7_000_000, encoding)
    with pytest.raises(SceneError, match=r"not a scene: expected object, got int at roads\[0\]"):
        Scene.load(tmp_path / "large.json")


@pytest.mark.parametrize("name", ["a.json", "a.bin", "a.tfrecord", "scenario_a.parquet", "sd_a.pkl"])
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    file = tmp_path / name
    (tmp_path / "log_map_archive_a.json").write_text("{}")
    file.write_text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1800000\n")
    with pytest.raises(SceneError, match=f"{file.name}: it is only a Git LFS pointer: run `git lfs pull`"):
        Scene.load(file)
