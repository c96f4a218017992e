"""A metric that is added as one entry reaches every output, with its own range and words."""

import json
import re

import pytest
from typer.testing import CliRunner

from long_logs import overtaking
from pipeline.project import Project
from roadtest import Results
from roadtest.cli import app
from roadtest.judging.table import METRICS, SIGNED, Metric

WORDS = {"label": "Drift", "description": "How far it strayed to the right.", "unit": "furlongs"}


def drift(rewarded):
    return -rewarded.spans.mean(rewarded.steps["y"], rewarded.steps["step"] >= 0)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setitem(METRICS, "drift", Metric(range=SIGNED, better="lower", from_rewards=drift, **WORDS))
    project = Project(tmp_path, classes=[{"name": "a", "scenes": "data"}])
    project.set(baselines=["log_replay", "constant_velocity"], compare={"metrics": ["drift"]})
    for number in range(8):
        project.write(f"data/{number}.json", json.dumps(overtaking(origin=1j * (number - 4))))
    project.run("report")
    return project.results


def test_a_signed_metric_is_summarised_gated_reported_and_exported(folder, tmp_path):
    summary = Results(folder).table("summary").set_index(["policy", "behaviour", "metric"])
    own = summary.loc["constant_velocity", "all", "drift"]
    assert own["mean"] == pytest.approx(0.5, abs=0.01)
    assert own["ci_low"] < -1 and own["ci_high"] > 2

    # The human swerves to the left, which is less drift, and lower is better.
    def command(*words):
        return CliRunner().invoke(app, [*words, "--results", str(folder)])

    gate = command("compare", "log_replay", "constant_velocity")
    assert gate.exit_code == 1 and "worse drift" in " ".join(gate.output.split())
    assert command("compare", "constant_velocity", "log_replay").exit_code == 0

    index = json.loads(re.search(r'id="index">(.*?)</script>', (folder / "report/index.html").read_text())[1])
    (entry,) = (metric for metric in index["metrics"] if metric["name"] == "drift")
    assert entry.items() >= (WORDS | {"better": "lower", "kind": "mean"}).items()
    assert index["gated"] == ["drift"]

    assert command("export", str(tmp_path / "paper"), "--format", "md").exit_code == 0
    text = (tmp_path / "paper/drift.md").read_text()
    assert text.startswith("Drift (furlongs; lower is better)")
    assert f"{own['mean']:.3f} [{own['ci_low']:.3f}, {own['ci_high']:.3f}]" in text
