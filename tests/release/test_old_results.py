"""A results folder that the first release wrote opens whole, and a new run loses nothing of it."""

import json
from collections import Counter

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from release.released import DELETED, KEPT, LATEST, MADE_IN, POLICIES, roadtest, unpack
from roadtest import load_transitions
from roadtest.judging.table import METRICS
from sharing import made_once

EPISODE = ["policy", "behaviour", "scene", "episode", "agent"]
KEYS = {
    "episodes": EPISODE,
    "summary": ["policy", "behaviour", "metric"],
    "comparisons": ["old", "new", "against", "behaviour", "metric"],
    "best": ["run", "variant"],
    "groups": ["group", "variant", "checkpoint_step", "behaviour", "metric"],
    "policies": ["policy"],
    "scenes": ["behaviour", "scene"],
    "excluded": ["behaviour", "scene", "policy"],
}
# The folder has moved, and a release that scores dirty logs otherwise raises the version of clean ones too.
MAY_CHANGE = ["source", "map", "score_version"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return made_once(tmp_path_factory, "release-old", unpack)


@pytest.fixture(scope="module")
def rerun(tmp_path_factory):
    def make(folder):
        roadtest(unpack(folder), "run", "--cores", 2)

    return made_once(tmp_path_factory, "release-rerun", make)


def table_path(folder, name):
    return folder / "results/tables" / f"{name}.parquet"


def table(folder, name):
    return pd.read_parquet(table_path(folder, name))


def contents(folder, pattern):
    found = {path.relative_to(folder): path.read_bytes() for path in folder.glob(pattern) if path.is_file()}
    assert found
    return found


def assert_rows_kept(before, after, key):
    """Rows and columns may be added. The tolerance is for the rounding of another processor."""
    before = before.drop(columns=MAY_CHANGE, errors="ignore")
    after = before[key].merge(after[before.columns], on=key, how="left", validate="one_to_one")
    assert len(before)
    pd.testing.assert_frame_equal(after[before.columns], before, rtol=1e-4, atol=1e-4)


def tracked(folder):
    """Each point in the event files, as its run, tag and step, and its figure."""
    root = folder / "results/tensorboard"
    return [
        ((str(path.parent.relative_to(root)), value.tag, event.step), value.simple_value)
        for path in sorted(root.rglob("events.out.tfevents.*"))
        for event in LegacyEventFileLoader(str(path)).Load()
        for value in event.summary.value
    ]


def test_compare_reads_a_deleted_checkpoint(old):
    printed = roadtest(old, "compare", 1, "latest", "--metric", "success", "--tolerance", 0.05)
    assert all(word in printed for word in (DELETED, LATEST, "following", "ready", "success"))


def test_render_draws_a_deleted_checkpoint_beside_the_latest(tmp_path):
    old = unpack(tmp_path)
    policies = ["--policy", DELETED, "--policy", "latest"]
    roadtest(old, "render", "overtaken", *policies, "--width", 480, "--height", 240)
    assert (old / "overtaken.mp4").read_bytes()[4:8] == b"ftyp"


def test_render_draws_a_ready_map(tmp_path):
    old = unpack(tmp_path)
    # The table names ready maps by absolute paths, so make it as if it had been written here.
    scenes = pq.read_table(path := table_path(old, "scenes"))
    maps = [each.replace(MADE_IN, str(old)) for each in scenes["map"].to_pylist()]
    field = scenes.schema.field("map")
    pq.write_table(
        scenes.set_column(scenes.column_names.index("map"), field, pa.array(maps, field.type)), path
    )

    look = ["--view", "follow", "--width", 320, "--height", 240, "--output", "one.mp4"]
    roadtest(old, "render", "crossing", "--class", "ready", "--policy", 2, "--episode", 0, *look)
    assert (old / "one.mp4").read_bytes()[4:8] == b"ftyp"


def test_export_gives_the_old_figures(tmp_path):
    old = unpack(tmp_path)
    roadtest(old, "export", "paper", "--run", "run", "--metric", "progress", "--format", "csv")
    points = pd.read_csv(old / "paper/progress.csv").query("name == 'run'")
    summary = table(old, "summary").query("metric == 'progress' and policy != 'log_replay'")
    assert points.set_index(["policy", "behaviour"])["mean"].to_dict() == pytest.approx(
        summary.set_index(["policy", "behaviour"])["mean"].to_dict()
    )
    columns = "metric behaviour name policy checkpoint_step agent_steps seeds n mean ci_low ci_high"
    assert set(columns.split()) <= set(points.columns)
    assert (old / "paper/roadtest-settings.yaml").is_file() and (old / "paper/roadtest-export.json").is_file()


@pytest.mark.parametrize(
    ("file", "fact"),
    [("results/maps/following/map_000.bin", "vehicle"), (f"experiments/{KEPT}.pt", "drive-2.0")],
)
def test_inspect_describes_old_files(old, file, fact):
    assert fact in roadtest(old, "inspect", file)


def test_old_transitions_load(old):
    steps = table(old, "episodes").query("policy != 'log_replay'").set_index(EPISODE)["steps"].to_dict()
    shapes = {
        tuple(getattr(episode, name) for name in EPISODE): episode.observation.shape
        for episode in load_transitions(old / "results/transitions")
    }
    assert shapes == {key: (count, 1120) for key, count in steps.items()}


def comparable(rows):
    """Margins are now compared only on the road, which moves the ungated rows' correction too."""
    margins = [metric for metric, about in METRICS.items() if about.on_road]
    rows = rows[~rows.metric.isin(margins)].reset_index(drop=True)
    for column in ("broken_scenes", "fixed_scenes"):  # now in the order of their change
        rows[column] = rows[column].map(sorted, na_action="ignore")
    return rows.assign(p_adjusted=rows.p_adjusted.where(rows.gated))


@pytest.mark.parametrize("name", KEYS)
def test_a_run_keeps_every_row(old, rerun, name):
    before, after = table(old, name), table(rerun, name)
    if name == "comparisons":
        before, after = comparable(before), comparable(after)
    assert_rows_kept(before, after, KEYS[name])


@pytest.mark.parametrize("name", KEYS)
def test_a_run_keeps_every_column_its_type_and_the_metadata(old, rerun, name):
    before, after = (pq.read_schema(table_path(folder, name)) for folder in (old, rerun))
    assert {(field.name, field.type) for field in before} <= {(field.name, field.type) for field in after}
    was, now = (json.loads(schema.metadata[b"roadtest"]) for schema in (before, after))
    assert set(was) <= set(now) and set(was["settings"]) <= set(now["settings"])
    assert now["checkpoints"] == was["checkpoints"]


def test_a_run_keeps_the_deleted_checkpoint(rerun):
    assert not (rerun / f"experiments/{DELETED}.pt").exists()
    assert Counter(table(rerun, "episodes")["policy"]) == dict.fromkeys(POLICIES, 4)


def test_a_run_keeps_the_scene_hashes(rerun):
    hashes = {"between": "982b049b0d1ad616", "overtaken": "366c530ec05b652e", "crossing": "9f3e7ae16f0baa80"}
    for name in ("scenes", "episodes"):
        rows = table(rerun, name).query("scene != 'without_ego'")
        assert set(zip(rows["scene"], rows["scene_hash"], strict=True)) == set(hashes.items())


@pytest.mark.parametrize("kind", ["rollouts", "traffic"])
def test_a_run_keeps_the_trajectories_in_folders_that_pandas_reads(old, rerun, kind):
    for folder in {path.parent for path in contents(old, f"results/{kind}/**/*.parquet")}:
        before, after = pd.read_parquet(old / folder), pd.read_parquet(rerun / folder)
        assert_rows_kept(before, after, ["scene", "episode", "agent", "step"])


@pytest.mark.parametrize("pattern", ["results/maps/**/*", "data/**/*", "experiments/**/*", "roadtest.yaml"])
def test_a_run_leaves_maps_and_inputs_byte_for_byte(old, rerun, pattern):
    assert contents(old, pattern).items() <= contents(rerun, pattern).items()


def test_a_run_keeps_the_videos(old, rerun):
    videos = contents(rerun, "results/videos/**/*.mp4")
    assert all(videos.get(path) for path in contents(old, "results/videos/**/*.mp4"))


def test_a_run_writes_the_report_and_the_plots(rerun):
    for path in (
        "report/index.html",
        "plots/overview.png",
        "plots/classes/all.png",
        "plots/classes/ready.png",
    ):
        assert (rerun / "results" / path).is_file()


def test_the_tracker_holds_each_old_point_once(old, rerun):
    before, after = dict(tracked(old)), tracked(rerun)
    assert ("agent_steps/run", "driving_behaviours/all/success", 1000) in before
    assert len(after) == len(now := dict(after))
    assert {point: now.get(point) for point in before} == pytest.approx(before, rel=1e-4, abs=1e-4)


def test_the_tracker_is_sent_nothing_unless_figures_changed(old, rerun):
    # A lost record would rewrite the run, which also leaves each point there once.
    before, after = (
        table(folder, "summary").set_index(KEYS["summary"])["mean"].dropna().to_dict()
        for folder in (old, rerun)
    )
    events = "results/tensorboard/**/*"
    assert before != after or contents(rerun, events) == contents(old, events)
