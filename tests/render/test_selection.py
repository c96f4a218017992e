import pyarrow as pa
import pytest

from builders import mover, scene_of
from render.filming import BEHAVIOUR, store
from roadtest.errors import RoadtestError
from roadtest.render.panel import load_panels
from roadtest.render.selection import choose_scenes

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


def test_a_drive_that_was_not_scored_or_is_no_longer_stored_is_named(tmp_path):
    episodes, rows = store(tmp_path, scene_of([mover(speed=5)]), "log_replay")

    def load(episode):
        return list(load_panels(episodes, "log_replay", BEHAVIOUR, rows, {"scene": episode}, "topdown"))

    with pytest.raises(RoadtestError, match="log_replay has no scored episode 3 of scene"):
        load(3)
    next(tmp_path.glob("rollouts/**/*.parquet")).unlink()
    with pytest.raises(RoadtestError, match="rollout of log_replay in scene is not stored"):
        load(0)
