import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, row, rows
from roadtest.errors import RoadtestError
from roadtest.results.reader import Reader

TABLES = ("episodes", "summary", "comparisons", "best", "groups", "policies")


def test_a_rate_gets_wilsons_interval_and_the_humans_beside_it(tmp_path):
    shard = episodes(collided=passing(5, 100), human_collided=passing(0, 100))
    make_results(tmp_path, {checkpoint(7): [shard]})
    found = row(tmp_path, "summary", behaviour="a")
    assert (found["run"], found["checkpoint_step"], found["n"], found["mean"]) == ("run", 7, 100, 0.05)
    assert [found["ci_low"], found["ci_high"]] == pytest.approx([0.0215, 0.1118], abs=5e-5)
    assert (found["human_mean"], found["human_ci_low"], found["median"]) == (0, 0, None)


def test_episodes_and_agents_are_averaged_within_their_scene_first(tmp_path):
    crowded = [episodes(scenes=["crowded"], episode=i % 3, agent=i // 3, success=[i < 6]) for i in range(9)]
    make_results(tmp_path, {checkpoint(1): [*crowded, episodes(scenes=["quiet"], success=[False])]})
    found = row(tmp_path, "summary", behaviour="a")
    assert (found["n"], found["mean"]) == (2, pytest.approx(1 / 3))


def test_all_counts_a_scene_once_but_not_its_namesake(tmp_path):
    shards = [
        episodes("a", ["both", "map_000"], success=[True, False]),
        episodes("b", ["both"], success=[True]),
        episodes("b", ["map_000"], content="other", success=[False]),
    ]
    make_results(tmp_path, {checkpoint(1): shards}, ["a", "b"])
    found = {found["behaviour"]: (found["n"], found["mean"]) for found in rows(tmp_path, "summary")}
    assert found == {"a": (2, 0.5), "b": (2, 0.5), "all": (3, 1 / 3)}


def test_a_value_that_does_not_apply_is_not_a_zero(tmp_path):
    shard = episodes(min_ttc=[None, 2.0, 4.0, None], arrival_time=pa.nulls(4, pa.float32()))
    make_results(tmp_path, {checkpoint(1): [shard]}, ["a", "empty"])
    found = row(tmp_path, "summary", behaviour="a", metric="min_ttc")
    assert (found["n"], found["mean"]) == (2, 3)
    for behaviour, metric in [("a", "arrival_time"), ("empty", "min_ttc")]:
        found = row(tmp_path, "summary", behaviour=behaviour, metric=metric)
        assert [found[name] for name in ("n", "mean", "ci_low", "ci_high", "median")] == [0, *[None] * 4]


def test_two_scenes_get_students_interval_within_the_metrics_range(tmp_path):
    make_results(tmp_path, {checkpoint(1): [episodes(min_ttc=[2.0, 4.0], episode_return=[2.0, 4.0])]})
    for metric, low in (("min_ttc", 0), ("episode_return", 3 - 12.706)):
        found = row(tmp_path, "summary", behaviour="a", metric=metric)
        assert [found["ci_low"], found["ci_high"]] == pytest.approx([low, 3 + 12.706], abs=1e-3)


def test_a_share_that_no_scene_has_missed_yet_is_not_certain(tmp_path):
    shard = episodes(progress=np.ones(50), pd_completion_rate=np.ones(50), pd_goal_attempts=np.ones(50))
    make_results(tmp_path, {checkpoint(1): [shard]})
    for metric in ("progress", "pd_completion_rate"):
        found = row(tmp_path, "summary", behaviour="a", metric=metric)
        assert [found["ci_low"], found["ci_high"]] == pytest.approx([1 - 0.0713, 1], abs=5e-5)


def test_a_completion_rate_above_one_stays_inside_its_interval(tmp_path):
    shard = episodes(pd_completion_rate=[2.0, 2.0, 1.0], pd_goal_attempts=np.ones(3))
    make_results(tmp_path, {checkpoint(1): [shard]})
    found = row(tmp_path, "summary", behaviour="a", metric="pd_completion_rate")
    assert 0 < found["ci_low"] < 5 / 3 < found["ci_high"]


def test_the_worst_5_percent_is_at_the_bad_end(tmp_path):
    spread = np.arange(201.0)
    shard = episodes(min_headway=spread, human_min_headway=spread + 1, peak_braking_needed=spread)
    make_results(tmp_path, {checkpoint(1): [shard]})
    headway = row(tmp_path, "summary", behaviour="a", metric="min_headway")
    assert [headway[name] for name in ("median", "worst_5", "human_median", "human_worst_5")] == [
        100,
        10,
        101,
        11,
    ]
    assert headway["worst_5_ci_low"] < 10 < headway["worst_5_ci_high"] < headway["median_ci_low"] < 100
    assert row(tmp_path, "summary", behaviour="a", metric="peak_braking_needed")["worst_5"] == 190


def test_the_completion_rate_is_a_ratio_of_sums(tmp_path):
    goals = {"pd_completion_rate": [1.0, 0.5], "pd_goal_attempts": [1.0, 8.0]}
    shards = [
        episodes("a", ["x", "y"], **goals),
        episodes("b", ["y"], **{k: v[1:] for k, v in goals.items()}),
    ]
    make_results(tmp_path, {checkpoint(1): shards}, ["a", "b"])
    for behaviour in ("a", "all"):
        assert row(tmp_path, "summary", behaviour=behaviour, metric="pd_completion_rate")["mean"] == 5 / 9


def test_policies_with_different_columns_share_one_table_and_no_row_group(tmp_path):
    policies = {
        checkpoint(1): [episodes(success=[True, False], steps=np.array([3, 4], np.int32))],
        checkpoint(2): [episodes(success=[True], pd_score=[1.0], steps=np.array([5], np.int64))],
        baseline("none_scored"): [],
    }
    make_results(tmp_path, policies)
    found = Reader(tmp_path).table("episodes").to_pydict()
    assert (found["pd_score"], found["steps"]) == ([None, None, 1], [3, 4, 5])
    file = pq.ParquetFile(tmp_path / "tables/episodes.parquet")
    assert [len(file.read_row_group(i)) for i in range(file.num_row_groups)] == [2, 1]
    assert [found["n"] for found in rows(tmp_path, "summary", policy="none_scored")] == [0, 0]


def test_with_no_policies_every_table_is_there_with_its_record(tmp_path):
    make_results(tmp_path, {}, metadata={"settings": {"results": tmp_path}, "versions": {"numpy": "2"}})
    for name in TABLES:
        assert len(Reader(tmp_path).table(name)) == 0
        record = json.loads(pq.read_schema(tmp_path / f"tables/{name}.parquet").metadata[b"roadtest"])
        assert (record["schema_version"], record["settings"]) == (1, {"results": str(tmp_path)})
    assert Reader(tmp_path).metadata["versions"] == {"numpy": "2"}


def test_a_deleted_checkpoints_rows_are_dropped(tmp_path):
    for steps in ((1, 2, 3), (1, 3)):
        make_results(tmp_path, {checkpoint(step): [episodes(success=[True])] for step in steps})
    assert Reader(tmp_path).table("episodes")["checkpoint_step"].to_pylist() == [1, 3]
    found = row(tmp_path, "comparisons", behaviour="all")
    assert (found["old"], found["new"]) == ("run/model_000001", "run/model_000003")


def test_results_can_lie_in_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("policy=0.1", "lr:3 é [x]"):
        results = (tmp_path / name).relative_to(tmp_path)
        make_results(results, {checkpoint(step): [episodes(success=[True])] for step in (1, 2)})
        assert len(Reader(results).table("episodes", filters=[("policy", "=", "run/model_000001")])) == 1


def test_missing_broken_foreign_and_newer_tables_are_named(tmp_path):
    path, table = tmp_path / "tables/summary.parquet", pa.table({"n": [1]})
    with pytest.raises(RoadtestError, match="no results in"):
        Reader(tmp_path).table("summary")
    path.parent.mkdir()
    path.write_bytes(b"PAR1 cut short")
    with pytest.raises(RoadtestError, match=r"summary\.parquet cannot be read"):
        Reader(tmp_path).table("summary")
    pq.write_table(table, path)
    with pytest.raises(RoadtestError, match="not written by roadtest"):
        Reader(tmp_path).table("summary")
    pq.write_table(table.replace_schema_metadata({"roadtest": '{"schema_version": 2}'}), path)
    with pytest.raises(RoadtestError, match="Upgrade roadtest"):
        Reader(tmp_path).table("summary")


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("settings", "pyarrow pandas scipy numba torch"),
        ("tables", "pandas scipy.stats matplotlib numba"),
    ],
)
def test_imports_stay_light(modules, heavy):
    code = f"import sys, roadtest.analysis.{modules}; print(*set({heavy!r}.split()) & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""
