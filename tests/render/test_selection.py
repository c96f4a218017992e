import pyarrow as pa
import pytest

from pipeline.project import Project
from roadtest.errors import RoadtestError
from roadtest.render.panel import load_panels
from roadtest.render.selection import choose_scenes
from roadtest.results.reader import Reader

NAMES = ("scene", "episode", "success", "at_fault_collision", "collided", "offroad")
ROWS = [
    ("a_clean", 0, True, False, False, False),
    ("b_was_hit", 0, True, False, True, False),
    ("c_too_slow", 0, False, False, False, False),
    ("d_off_road", 0, False, False, False, True),
    ("e_crashes_once", 0, True, False, False, False),
    ("e_crashes_once", 1, False, True, True, False),
]
EPISODES = pa.Table.from_pylist([dict(zip(NAMES, row, strict=True)) for row in ROWS])
WORST_FIRST = [("e_crashes_once", 1), ("d_off_road", 0), ("c_too_slow", 0), ("a_clean", 0), ("b_was_hit", 0)]


@pytest.mark.parametrize(
    ("maps", "count"), [("all", 5), (20, 5), (4, 4), (1, 1), (0, 0), ("failures", 3), ("none", 0)]
)
def test_failures_come_first_in_their_worst_episode(maps, count):
    for rows in (EPISODES, EPISODES[::-1], EPISODES.drop_columns("at_fault_collision")):
        assert list(choose_scenes(rows, maps).items()) == WORST_FIRST[:count]


def test_a_drive_that_was_not_scored_or_is_not_stored_is_named(tmp_path):
    project = Project(tmp_path, classes=[{"name": "mine", "scenes": "scenes"}])
    project.scene("scenes/a.json")
    project.run()
    episodes = Reader(project.results).episodes("log_replay")
    rows = episodes.rows("log_replay", ["mine"])

    def load(table, episode):
        return list(load_panels(episodes, "log_replay", "mine", table, {"a": episode}, "topdown"))

    assert [panel.scene_name for panel in load(rows, 0)] == ["a"]
    with pytest.raises(RoadtestError, match="log_replay has no scored episode 3 of a in mine"):
        load(rows, 3)
    never_driven = rows.drop_columns("episode").append_column("episode", pa.array([3]))
    with pytest.raises(RoadtestError, match="rollout of log_replay in a is not stored"):
        load(never_driven, 3)
