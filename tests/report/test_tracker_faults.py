"""Trackers over time: late checkpoints, new releases, and a server that refuses or forgets."""

import json
import subprocess
import sys

import pytest
import wandb

from analysis.made_up import checkpoint, episodes, make_results, passing
from report.test_trackers import BOARD, RENDER, SUCCESS, WANDB, evaluated, film, offline, points  # noqa: F401
from report.wandb_server import Server
from roadtest.errors import RoadtestError
from roadtest.judging.table import METRICS
from roadtest.report.track_ledger import short_digest
from roadtest.report.track_settings import Track
from roadtest.report.trackers import track
from roadtest.results.reader import Reader


@pytest.fixture
def server(offline, monkeypatch, tmp_path):  # noqa: F811
    with Server() as server:
        for name, value in {"MODE": "online", "BASE_URL": server.url, "API_KEY": "0" * 40}.items():
            monkeypatch.setenv(f"WANDB_{name}", value)
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        wandb.teardown()
        server.shutdown()


def send(results, good, settings=WANDB):
    evaluated(results, good)
    return track(Reader(results), settings)


def curves(server):
    return [
        [(row["agent_steps"], row[SUCCESS]) for row in rows if SUCCESS in row]
        for rows in server.history.values()
    ]


def test_the_summary_is_the_latest_checkpoints_and_a_deleted_run_is_sent_again(server, tmp_path):
    send(tmp_path, {3: 3})
    send(tmp_path, {1: 1, 3: 3})
    ((run, summary),) = server.summary.items()
    assert (summary["agent_steps"], summary[SUCCESS]) == (3000, 0.75)
    server.deleted.add(run)
    send(tmp_path, {1: 1, 3: 3, 4: 4})
    assert curves(server) == [[(3000, 0.75), (1000, 0.25)], [(1000, 0.25), (3000, 0.75), (4000, 1)]]


@pytest.mark.parametrize("refused", ["figures", "files"])
def test_what_was_refused_is_sent_by_the_next_run_and_nothing_else(server, tmp_path, refused):
    film(tmp_path, 1, 3)
    server.refusing = refused
    with pytest.raises(RoadtestError, match=r"refused (the figures|videos) of run: .*\.log says why"):
        send(tmp_path, {1: 1})
    server.refusing = None
    assert send(tmp_path, {1: 1})
    assert curves(server) == [[(1000, 0.25)]]
    (rows,) = server.history.values()
    assert len(rows) == (2 if refused == "files" else 1) and RENDER in rows[-1]


def test_offline_sessions_add_up_when_they_are_synced(server, tmp_path, monkeypatch):
    with monkeypatch.context() as unplugged:
        unplugged.setenv("WANDB_MODE", "offline")
        send(tmp_path, {1: 1})
        send(tmp_path, {1: 1, 2: 2})
        wandb.teardown()
    folders = sorted(tmp_path.glob("wandb/offline-run-*"))
    subprocess.run([sys.executable, "-m", "wandb", "sync", *folders], check=True, cwd=tmp_path, input=b"y\n")
    assert curves(server) == [[(1000, 0.25), (2000, 0.5)]]


def test_an_old_wandb_is_refused_offline_where_it_would_lose_points(tmp_path, monkeypatch):
    monkeypatch.setattr(wandb, "__version__", "0.27.0")
    with pytest.raises(RoadtestError, match="pip install --upgrade wandb"):
        send(tmp_path, {1: 1})


def test_the_project_comes_from_the_settings_or_else_from_wandbs_variable(server, tmp_path, monkeypatch):
    assert Track().project == "roadtest"
    monkeypatch.setenv("WANDB_PROJECT", "theirs")
    for project in (None, "ours"):
        send(tmp_path, {1: 1}, Track(wandb=True, project=project))
    assert list(server.projects.values()) == ["theirs", "ours"]


def test_a_late_checkpoint_costs_tensorboard_no_point_even_of_one_that_has_gone(tmp_path):
    for good in ({2: 2}, {3: 3}, {1: 1, 3: 3}):
        send(tmp_path, good, BOARD)
    assert points(tmp_path) == [(1000, 0.25), (2000, 0.5), (3000, 0.75)]


@pytest.mark.parametrize("released", [False, True], ids=["today's ledger", "the first release's"])
def test_further_metrics_and_classes_are_added_and_nothing_is_sent_twice(
    server, tmp_path, monkeypatch, released
):
    rows = [episodes(success=passing(1, 4))]
    make_results(tmp_path, {checkpoint(1, agent_steps=1000): rows})
    track(Reader(tmp_path), WANDB)
    (path,) = tmp_path.glob(".work/tracked/*.json")
    ledger = json.loads(path.read_text())
    for sent in ledger["policies"].values() if released else ():
        sent["digest"] = short_digest(sorted(sent.pop("figures").items()))
    path.write_text(json.dumps(ledger))

    # A class of scenes that were there before leaves `all` as it was.
    monkeypatch.setitem(METRICS, "novel", METRICS["success"])
    rows = [
        episodes(success=passing(1, 4), novel=passing(2, 4)),
        episodes("b", ["a_0000"], success=[True], novel=[True]),
    ]
    make_results(tmp_path, {checkpoint(1, agent_steps=1000): rows}, behaviours=("a", "b"))
    track(Reader(tmp_path), WANDB)
    ((_, added),) = server.history.values()
    tags = sorted(tag.removeprefix("driving_behaviours/") for tag in added if "/" in tag)
    assert tags == ["a/novel", "all/novel", "b/n", "b/novel", "b/success"]
