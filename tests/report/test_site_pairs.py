"""Any two policies, compared in the page: it must get what `roadtest compare` gets."""

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from playwright.sync_api import expect

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing
from report.driven import reported
from roadtest.analysis.gate import gate
from roadtest.analysis.intervals import LARGEST_RESAMPLED
from roadtest.report import data_files
from roadtest.results.reader import Reader
from sharing import made_once

FIGURES = (
    "n",
    "unpaired",
    "old_mean",
    "new_mean",
    "difference",
    "ci_low",
    "ci_high",
    "p_value",
    "p_adjusted",
)
# Too few for any interval, for the bootstrap, an odd number, and too many to resample.
SIZES = {"one": 1, "few": 6, "some": 151, "many": LARGEST_RESAMPLED + 100, "empty": 0}
OLD, NEW = checkpoint(1, "a"), checkpoint(1, "b")


def varied(random, shift):
    """Two episodes of most scenes, with a rate, a share, and a margin that some scenes lack."""
    shards = []
    for behaviour, size in SIZES.items():
        scenes = [f"{behaviour}_{k:04}" for k in range(size) if size < 10 or random.random() < 0.99]
        if behaviour == "few":  # also in another class, and there driven differently
            scenes.append("some_0003")
        for episode in range(1 if behaviour == "many" else 2):
            size = len(scenes)
            metrics = {
                "success": random.random(size) < 0.7 + (shift if behaviour == "some" else 0),
                "driving_score": (random.random(size) - 0.2 * shift * (behaviour == "many")).clip(0, 1),
                "min_headway": pa.array(random.exponential(2, size), mask=random.random(size) < 0.3),
                "offroad": random.random(size) < 0.1,
                "collided": np.zeros(size, bool),
            }
            shards.append(episodes(behaviour, scenes, episode=episode, **metrics))
    return shards


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    def make(folder):
        random = np.random.default_rng(3)
        policies = {OLD: varied(random, 0), NEW: varied(random, -0.3)}
        metrics = ("success", "driving_score", "min_headway", "collided")
        make_results(folder, policies, list(SIZES), metrics=metrics)
        reported(folder)

    return made_once(tmp_path_factory, "pairs", make)


def assert_as_the_gate(page, results, old, new):
    shown = page.evaluate("shown.differences.filter((row) => row.gated)")
    judged = {
        (row["behaviour"], row["metric"]): row for row in gate(Reader(results), old, new).rows.to_pylist()
    }
    assert {(row["behaviour"], row["metric"]) for row in shown} == judged.keys()
    for row in shown:
        wanted = judged[row["behaviour"], row["metric"]]
        assert row["verdict"] == wanted["verdict"]
        assert {name: row.get(name) for name in FIGURES} == pytest.approx(
            {name: wanted[name] for name in FIGURES}, abs=1e-9
        ), row
    return judged


def test_the_page_gets_the_figures_verdicts_and_scenes_of_the_gate(visit, results):
    page = visit(results / "report", f"?policy={NEW.policy}&against=policy:{OLD.policy}")
    judged = assert_as_the_gate(page, results, OLD.policy, NEW.policy)
    assert len({row["verdict"] for row in judged.values()}) == 4
    for kind in ("broken", "fixed"):
        listed = page.evaluate(
            f"shown.comparison.{kind}.map((row) => [shown.scenes.behaviour[row], shown.scenes.name[row]])"
        )
        wanted = [[name, scene] for name in SIZES for scene in judged[name, "success"][f"{kind}_scenes"]]
        assert sorted(listed) == sorted(wanted)

    page.click("#where a:text-is('some')")
    expect(page.locator("#scene-pager span")).to_contain_text(f"of {judged['some', 'success']['broken']}")
    command = f"roadtest compare {OLD.policy} {NEW.policy} --metric METRIC --results {results}"
    assert page.text_content("#moved code") == command


def test_a_lone_class_is_one_test_and_unlike_tasks_are_told(visit, tmp_path):
    other = msgspec.structs.replace(baseline("it's $&"), task="goal radius 5")
    own, apart = checkpoint(1, task="goal radius 2"), baseline("apart")
    policies = {
        own: [episodes(success=passing(20, 40), driving_score=np.linspace(0, 1, 40))],
        other: [episodes(success=passing(28, 40), driving_score=np.linspace(0, 1, 40) ** 1.1)],
        apart: [episodes(content="changed", success=passing(28, 40))],
    }
    make_results(tmp_path, policies)
    page = visit(reported(tmp_path))
    page.select_option("#against", f"policy:{other.policy}")
    expect(page.locator("#headline")).to_contain_text(
        gate(Reader(tmp_path), other.policy, own.policy).warnings[0]
    )
    assert_as_the_gate(page, tmp_path, other.policy, own.policy)
    assert r"'it'\''s $&'" in page.text_content("#moved code")

    page.select_option("#against", "policy:apart")
    expect(page.locator("#headline h3")).to_have_text("run: checkpoint 1 cannot be compared with apart")


def test_copies_under_other_names_in_other_classes_are_one_scene(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(data_files, "LARGEST_PLAIN", 0)  # every file is compressed, as large ones are

    def copies(success):
        shards = [episodes(name, [name * 2], success=np.array([success])) for name in "ab"]
        return [shard.drop_columns("scene_hash").append_column("scene_hash", [["same"]]) for shard in shards]

    policies = {checkpoint(step): copies(step < 3) for step in (1, 2, 3)}
    make_results(tmp_path, policies, ["a", "b"])
    page = visit(reported(tmp_path))
    for against in ("previous", "policy:run/model_000001"):
        page.select_option("#against", against)
        expect(page.locator("#against")).to_have_value(against)
        expect(page.locator("#headline p")).to_contain_text("Of 1 scene, 1 broke")
        assert page.evaluate("shown.comparison.broken.map((row) => shown.scenes.name[row])") == ["aa", "bb"]
