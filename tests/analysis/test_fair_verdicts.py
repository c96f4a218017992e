"""Figures that were true, but misled."""

import csv

import numpy as np
import pytest

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, row, rows
from roadtest.analysis.gate import gate
from roadtest.analysis.intervals import Estimates, across_seeds_and_scenes, wilson
from roadtest.report.console import verdict_text
from roadtest.report.export import export
from roadtest.report.gate_text import print_gate
from roadtest.results.reader import Reader


def seed(run, pace, good, size=40):
    """`good` maps checkpoint numbers to the number of scenes passed. The group is the run's first letter."""
    return {
        checkpoint(k, run, group=run[0], agent_steps=k * pace): [episodes(success=passing(count, size))]
        for k, count in good.items()
    }


def exported(results, **options):
    export(Reader(results), results / "paper", metrics=["success"], behaviours=["all"], **options)
    with (results / "paper/success.csv").open() as file:
        return list(csv.DictReader(file))


def test_seeds_that_tie_keep_the_interval_of_their_scenes(tmp_path):
    make_results(tmp_path, seed("a1", 10, {1: 20}) | seed("a2", 10, {1: 20}))
    group = row(tmp_path, "groups", behaviour="all", metric="success")
    assert (group["ci_low"], group["ci_high"]) == pytest.approx((0.352, 0.648), abs=1e-3)


@pytest.mark.parametrize("spread", [0, 0.03, 0.1], ids="seeds differ by {}".format)
def test_a_groups_interval_covers_when_both_seeds_and_scenes_are_drawn(spread):
    random, scenes, trials = np.random.default_rng(0), 50, 2000
    difficulty, skill = random.random((scenes, 1, trials)), random.normal(0.5, spread, (3, trials))
    means = (difficulty < skill).mean(axis=0)
    n = np.full_like(means, scenes)
    group = across_seeds_and_scenes(Estimates(n, means, *wilson(means, n)))
    assert 0.93 <= np.mean((group.low <= 0.5) & (group.high >= 0.5)) <= 0.995


def test_groups_are_matched_by_agent_steps_and_not_by_file_numbers(tmp_path):
    small = seed("a1", 1000, {1: 4, 2: 8, 4: 16}) | seed("a2", 1990, {1: 8, 2: 16, 4: 32})
    large = seed("b1", 4000, {1: 16, 4: 40}) | seed("b2", 4000, {1: 16, 4: 40})
    make_results(tmp_path, small | large)
    points = rows(tmp_path, "groups", group="a", behaviour="all", metric="success")
    assert [(point["agent_steps"], point["mean"]) for point in points] == [(1995, 0.2), (3990, 0.4)]
    result = gate(Reader(tmp_path), "a", "b")
    assert set(result.rows["difference"].to_pylist()) == {0} and not result.warnings
    lines = exported(tmp_path, groups=["a"], formats=["csv", "svg"])
    assert [(line["agent_steps"], line["n"]) for line in lines] == [("1995", "40"), ("3990", "40")]


@pytest.mark.parametrize(
    ("good", "remark"),
    [
        (
            10,
            "velocity beats run/model_000001: success 0.60 against 0.25 on 40 scenes, which is beyond",
        ),
        (
            22,
            "velocity is ahead of run/model_000001: success 0.60 against 0.55 on 40 scenes, which could",
        ),
        (24, None),
        (40, None),
    ],
)
def test_a_baseline_that_does_better_is_remarked_on(tmp_path, capsys, good, remark):
    counts = {baseline("log_replay"): 40, baseline("constant_velocity"): 24, checkpoint(1, latest=True): good}
    make_results(tmp_path, {info: [episodes(success=passing(n, 40))] for info, n in counts.items()})
    print_gate(result := gate(Reader(tmp_path), "1", "1"))
    assert not result.regressed
    for text in (capsys.readouterr().out, verdict_text(Reader(tmp_path))):
        assert text.count("The baseline") == bool(remark) and (remark or "") in text


def test_leaving_the_road_earns_no_praise_for_its_headway(tmp_path):
    left = passing(28, 40)
    steady = episodes(success=passing(40, 40), offroad=passing(0, 40), min_headway=np.full(40, 1.5))
    astray = episodes(success=~left, offroad=left, min_headway=np.where(left, 9.0, 1.5))
    runs = {"a1": steady, "a2": steady, "b1": astray, "b2": astray}
    seeds = {checkpoint(1, run, group=run[0]): [own] for run, own in runs.items()}
    make_results(tmp_path, {checkpoint(1): [steady], checkpoint(2): [astray]} | seeds)
    results = Reader(tmp_path)
    judged = rows(tmp_path, "comparisons", metric="min_headway")
    for pair in (("run/1", "run/2"), ("a", "b")):
        judged += gate(results, *pair, metrics=["min_headway"]).rows.to_pylist()
    assert [(own["n"], own["difference"], own["verdict"]) for own in judged] == [(12, 0, "no change")] * 6


def test_the_scenes_that_fell_furthest_are_named_first(tmp_path, capsys):
    old, new = (episodes(driving_score=score) for score in (np.ones(30), np.linspace(0.4, 0, 30)))
    make_results(tmp_path, {checkpoint(1): [old], checkpoint(2): [new]})
    print_gate(gate(Reader(tmp_path), "1", "2"))
    assert "30 broken: a_0029, a_0028, a_0027, a_0026 and 26 more" in capsys.readouterr().out


@pytest.mark.parametrize("run", ["human", "idm"])
def test_a_run_with_a_baselines_name_is_told_apart_in_exports(tmp_path, run):
    infos = [baseline("log_replay"), baseline("idm"), checkpoint(1, run)]
    make_results(tmp_path, {info: [episodes(success=passing(k, 4))] for k, info in enumerate(infos)})
    means = {line["name"]: line["mean"] for line in exported(tmp_path, formats=["csv", "md"])}
    assert len(means) == 3 and means[run] == "0.5" and f"{run} (baseline)" in means
