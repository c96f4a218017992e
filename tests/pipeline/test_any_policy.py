"""A checkpoint, an export and a user's class in one run, with cross-play, transitions and seeds."""

import re

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch

from networks import random_network
from pipeline.conftest import run_once
from pipeline.project import CHECKOUT, one_class
from roadtest import evaluate, load_policy, load_transitions
from roadtest.engine.dialects import Interface
from roadtest.policies.loading import instantiate
from roadtest.results.reader import Reader

CONTINUOUS = Interface(action_type="continuous")
ENV = {"control_mode": "control_vehicles"}
CHECKPOINT, EXPORT = "experiments/seed0/model_000001.pt", "experiments/seed1/model_000001.pt2"
OWN = f"{CHECKOUT}/examples/custom_policy.py:GoalSeeker"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    def make(folder):
        project = one_class(folder, baselines=[], env=ENV, others=CHECKPOINT, eval={"transitions": True})
        project.set(
            checkpoints=[CHECKPOINT, {"path": EXPORT, "normalization": "statistics.npz"}],
            policies=[{"name": "own", "class": OWN, "arguments": {"cruise_speed": 7}}],
            groups={"seeds": ["seed*"]},
        )
        project.checkpoint(1, "seed0", interface=CONTINUOUS)
        program = torch.export.export(random_network(CONTINUOUS), (torch.zeros(4, 1120), torch.zeros(4, 64)))
        torch.export.save(program, project.write(EXPORT, b""))
        np.savez(folder / "statistics.npz", mean=np.full(1120, 0.1), std=np.full(1120, 0.5))
        return project.run()

    return run_once(tmp_path_factory, "mixed", make)


def test_each_kind_of_policy_gets_the_rows_that_evaluate_gives(mixed, monkeypatch):
    monkeypatch.chdir(mixed.folder)
    export = load_policy(EXPORT, normalization="statistics.npz")
    own = load_policy(instantiate(OWN, {"cruise_speed": 7}), name="own")
    episodes = mixed.episodes()
    assert len(episodes) == 6
    for policy in (load_policy(CHECKPOINT), export, own):
        expected = evaluate("data/a", policy, env=ENV, others=CHECKPOINT, behaviour="a", backend="c")
        found = episodes[episodes.policy == policy.name].reset_index(drop=True)
        pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, check_exact=True)


def test_the_transitions_earn_the_returns_in_the_table(mixed):
    returns = {(each.policy, each.scene): each.reward.sum() for each in load_transitions(mixed.results)}
    assert returns == pytest.approx(mixed.episodes().set_index(["policy", "scene"]).episode_return.to_dict())


def test_a_group_is_the_mean_of_its_seeds(mixed):
    group, summary = (mixed.table(name).query("metric == 'peak_speed'") for name in ("groups", "summary"))
    assert list(group.seeds) == [2, 2]
    assert list(group["mean"]) == pytest.approx([summary[summary.run.notna()]["mean"].mean()] * 2)


def defined(text):
    """The names in the first cells of a page's tables."""
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE))))


def test_the_docs_define_every_column_and_no_other(mixed):
    parts = re.split(r"^## (\w+).*", (CHECKOUT / "docs/tables.md").read_text(), flags=re.MULTILINE)
    sections = {title.lower(): defined(text) for title, text in zip(parts[1::2], parts[2::2], strict=True)}
    shared = sections.pop("episodes")
    assert sections.pop("metadata") == set(Reader(mixed.results).metadata)

    paths = [path for path in mixed.results.rglob("*.parquet") if ".work" not in path.parts]
    found = {}
    for path in paths:
        folder = path.relative_to(mixed.results).parts[0]
        found[{"tables": path.stem, "traffic": "rollouts"}.get(folder, folder)] = pq.read_schema(path).names
    metrics = defined((CHECKOUT / "docs/metrics.md").read_text())
    assert {
        name for name in found.pop("episodes") if not {name, name.removeprefix("human_")} & metrics
    } == set()
    assert {table: set(names) - shared for table, names in found.items()} == {
        table: names - shared for table, names in sections.items()
    }
