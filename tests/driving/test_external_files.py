"""Files of trajectories, as programs and spreadsheets save them."""

import gzip
import struct

import numpy as np
import pandas as pd
import pytest

from builders import mover, scene_of, straight_road
from drivers import Sensitive
from foreign import FIVE, driven
from roadtest import RoadtestError, score

SCENE = scene_of([mover(speed=10), mover(50)], name="007")
TABLE = driven([SCENE], Sensitive())[FIVE].astype({"heading": float})
TEXT = TABLE.to_csv(index=False)
EUROPEAN = TABLE.to_csv(index=False, sep=";", decimal=",")
SAVED = {
    "plain.csv": TEXT.encode(),
    "with its index.csv": TABLE.to_csv().encode(),
    "excel.CSV": TEXT.replace("\n", "\r\n").encode("utf-8-sig") + b",,,,\r\n\r\n",
    "european.csv": f"sep=;\n{EUROPEAN}".encode(),
    "unicode.txt": TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
    "titled.csv": f"Run 7,,,,\n\n{TEXT}".replace(",", ", ").encode(),
    "zipped.csv.gz": gzip.compress(TEXT.encode()),
    "plain.parquet": TABLE.to_parquet(),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED[name])
    rows = score(SCENE, tmp_path / name)
    pd.testing.assert_frame_equal(rows, score(SCENE, TABLE).assign(policy=name.partition(".")[0]))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "it is empty"),
        ("a.csv", TEXT.partition("\n")[0].encode() + b"\n", "holds no rows"),
        ("a.csv", TEXT.partition("\n")[2].encode(), "no column scene"),
        ("a.csv", TEXT.encode() + b"007,91,1\n", "cannot be read as CSV.*Expected 5 columns"),
        ("a.csv", EUROPEAN.encode() + b"007;91;1.234,5;0;0\n", "x holds .* not a plain number"),
        ("a.csv", TEXT.replace("007", "é").encode("cp1252"), "UTF8"),
        ("a.parquet", SAVED["plain.parquet"][:-20], "cannot be read as Parquet"),
        ("a.binproto", b"\x0a\xff", "not a Sim Agents submission"),
        ("a.xlsx", b"PK", "its name marks no"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RoadtestError, match=f"{name}: .*{message}"):
        score(SCENE, tmp_path / name)


def test_a_folder_holds_the_parts_of_one_table(tmp_path):
    TABLE[:20].to_parquet(tmp_path / "part-0.parquet")
    TABLE[20:].to_csv(tmp_path / "part-1.csv")
    (tmp_path / "_SUCCESS").touch()
    pd.testing.assert_frame_equal(score(SCENE, tmp_path), score(SCENE, TABLE).assign(policy=tmp_path.name))


def field(number, content):
    """Protobuf's encoding of bytes or a message."""
    size, length = len(content), b""
    while size >= 128:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


def submission(scene, *joints):
    """Each joint rollout has a mover for each object id."""

    def trajectory(object_id, body):
        columns = {2: "x", 3: "y", 4: "z", 5: "heading"}
        packed = [field(number, struct.pack("<80f", *body[name][11:])) for number, name in columns.items()]
        return field(1, b"".join(packed) + bytes([6 << 3, object_id]))

    encoded = [field(2, b"".join(trajectory(*entry) for entry in joint.items())) for joint in joints]
    return field(1, field(1, scene.encode()) + b"".join(encoded))


def test_a_sim_agents_submission_goes_on_from_frame_10(tmp_path):
    scene = scene_of([mover(speed=10), mover(50, 4)], straight_road((0, 4)), name="abc")
    scene.objects["id"] = [9, 0]
    pulling_out = mover(50, 4)
    pulling_out["y"][11:] = np.maximum(4 - 0.2 * np.arange(80), 0)
    path = tmp_path / "submission.binproto-00000-of-00001"
    path.write_bytes(
        submission("abc", *({0: parked, 9: mover(speed=10)} for parked in (mover(50, 4), pulling_out)))
    )
    rows = score(scene, path)
    assert rows[["episode", "agent", "collided"]].values.tolist() == [[0, 0, False], [1, 0, True]]
    assert rows["steps"].tolist() == [79, 79]


def test_waymos_own_submission(data):
    rows = score(data / "datasets/womd-scenario", data / "datasets/wosac/test_submission.binproto")
    assert rows["episode"].nunique() == 32 and rows["cut_short"].isna().all() and not rows.attrs["excluded"]
    assert rows.groupby("episode")["agent"].nunique().min() > 10 and rows["steps"].max() == 80
