"""What a run and `roadtest compare` print, on made-up results."""

import sys

import pytest

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, write_rows
from roadtest.analysis.gate import gate
from roadtest.cli import main
from roadtest.errors import RoadtestError
from roadtest.pipeline.messages import print_places, print_verdict
from roadtest.report.console import verdict_text
from roadtest.report.gate_text import print_gate
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

ODD = "[bold]:car:[/x]"


@pytest.fixture
def printed(capsys, monkeypatch):
    """Calls a function on an 80-column terminal, and gives its lines with single spaces."""
    monkeypatch.setenv("COLUMNS", "80")

    def lines(function, *arguments):
        function(*arguments)
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


def driven(good, behaviour="a", size=40):
    return episodes(behaviour, success=passing(good, size), collided=~passing(good, size))


def print_summary(results):
    """As a run does: its last job stores the text, and the command prints it."""
    Layout(results).verdict.write_text(verdict_text(Reader(results)))
    print_verdict(results)
    print_places(results)


def exclude(results, rows):
    columns = ("behaviour", "scene", "policy", "reason")
    write_rows(results, "excluded", [dict(zip(columns, row, strict=True)) for row in rows])
    sources = {"a": "x.json", "b": "x.json", "c": "c/x.json"}
    write_rows(
        results, "scenes", [{"behaviour": name, "scene": "x", "source": sources[name]} for name in sources]
    )


@pytest.fixture
def results(tmp_path):
    policies = {
        baseline("log_replay"): [driven(40), driven(40, ODD)],
        checkpoint(1): [driven(30), driven(38, ODD)],
        checkpoint(2, latest=True): [driven(32), driven(20, ODD)],
    }
    make_results(tmp_path, policies, ["a", ODD, "empty"])
    return tmp_path


def test_a_run_ends_with_the_latest_figures_the_verdict_and_where_to_look(results, printed):
    lines = printed(print_summary, results)
    assert "log_replay" in lines and "run/model_000001" not in lines
    at = lines.index("run/model_000002")
    assert lines[at + 1 : at + 6] == [
        "n success collided",
        "a 40 0.80 0.65-0.90 0.20 0.10-0.35",
        f"{ODD} 40 0.50 0.35-0.65 0.50 0.35-0.65",
        "empty 0 - -",
        "all 80 0.65 0.54-0.75 0.35 0.25-0.46",
    ]
    at = lines.index("run/model_000002 against run/model_000001:")
    assert lines[at + 1] == f"worse success: {ODD}, overall"
    assert lines[at + 2].startswith("success -0.200 [") and lines[at + 2].endswith("18 broken, 2 fixed")
    assert lines[-2:] == [f"Results are in {results}", str(results / "tables")]


def test_what_was_left_out_is_named_with_its_cause(results, printed):
    scenes = [("a", f"{ODD}{i}", None, "it is empty") for i in range(7)]
    exclude(results, [(None, None, "run/model_000003", "it is half-written"), *scenes])
    lines = printed(print_summary, results)
    at = next(i for i, line in enumerate(lines) if line.startswith("Excluded: 7 scenes and 1 checkpoint"))
    assert lines[at + 1 : at + 3] == ["run/model_000003: it is half-written", f"{ODD}0 (a): it is empty"]
    assert lines[at + 7] == "and 2 more"


def test_an_excluded_file_counts_once_whatever_its_classes(results, printed):
    exclude(
        results, [(None, "cut", None, "it is cut short"), *[(name, "x", None, "parked") for name in "abc"]]
    )
    lines = printed(print_summary, results)
    assert {"cut: it is cut short", "x (a, b): parked", "x (c): parked"} <= set(lines)
    assert any(line.startswith("Excluded: 3 scenes (") for line in lines)


def test_the_gate_says_why_a_checkpoint_has_no_figures(results):
    exclude(results, [(None, None, "run/model_000003", "it yields NaN")])
    for name in ("run/model_000003", "model_000003", "3"):
        with pytest.raises(RoadtestError, match=r"run/model_000003 was not scored.*it yields NaN"):
            gate(Reader(results), "2", name)


def test_a_run_that_diverged_does_not_pass_on_an_older_checkpoint(tmp_path):
    runs = {f"{group}{seed}": group for group in "ab" for seed in range(2)}
    make_results(tmp_path, {checkpoint(1, run, group=runs[run], latest=True): [driven(9)] for run in runs})
    exclude(tmp_path, [(None, None, "b1/model_000002", "it yields NaN")])
    for old, new in [("b1/1", "b1/latest"), ("a", "b")]:
        with pytest.raises(RoadtestError, match=r"b1/model_000002 is later than b1/model_000001.*NaN"):
            gate(Reader(tmp_path), old, new)
    assert not gate(Reader(tmp_path), "b1/1", "b0/latest").regressed


def test_unlike_tasks_and_unlike_training_are_pointed_out(tmp_path, printed):
    tasks = {1: "goal_radius 2.0, init_steps 0", 2: "goal_radius 8.0, init_steps 0"}
    policies = [checkpoint(step, task=task, latest=step == 2) for step, task in tasks.items()]
    policies += [
        checkpoint(1, f"{g}{k}", group=g, agent_steps=n) for g, n in (("a", 1), ("b", 4)) for k in range(2)
    ]
    make_results(tmp_path, {info: [driven(9)] for info in policies})
    warning = (
        "Their tasks differ: run/model_000001 had goal_radius 2.0, and run/model_000002 had goal_radius 8.0."
    )
    assert warning in printed(print_summary, tmp_path)
    assert warning in printed(print_gate, gate(Reader(tmp_path), "run/1", "run/2"))
    assert gate(Reader(tmp_path), "a", "b").warnings == (
        "At this checkpoint step, runs had trained for 1 to 4 agent steps.",
    )
    assert gate(Reader(tmp_path), "a0/1", "b0/1").warnings == ()


def test_settings_that_came_to_nothing_are_reported(tmp_path, printed):
    policies = {checkpoint(step, f"s{step}", group="g"): [driven(9)] for step in (1, 2)}
    make_results(tmp_path, policies, reference="gone", metrics=("success", "pd_score"))
    text = "\n".join(printed(print_summary, tmp_path))
    assert "Nothing was compared with compare.reference. There is no policy gone" in text
    assert "compare.metrics names pd_score" in text and "Group g has no figures" in text


def test_a_run_without_policies_or_scenes_still_ends_in_words(tmp_path, printed):
    for policies in ({}, {checkpoint(1): [], checkpoint(2, latest=True): []}):
        make_results(tmp_path, policies)
        assert f"Results are in {tmp_path}" in printed(print_summary, tmp_path)


def test_the_gate_prints_each_class_and_the_scenes_that_changed(results, printed):
    lines = printed(print_gate, gate(Reader(results), "1", "2"))
    assert lines[0] == "run/model_000001 -> run/model_000002"
    assert lines[3].startswith("a 40 0.75 0.80 +0.050 [") and lines[3].endswith("0.500 too few")
    assert lines[4].startswith(f"{ODD} 40 0.95 0.50 -0.450 [") and lines[4].endswith("<.001 worse")
    assert lines[5] == "empty 0 - - - - - too few"
    assert "2 fixed: a_0030, a_0031" in lines
    assert lines[-2:] == ["FAIL: significantly worse, by more than 0.02.", f"worse success: {ODD}, overall"]


def test_the_demos_class_names_fit_an_80_column_log(tmp_path, printed):
    name = "lead_vehicle_interaction"
    make_results(tmp_path, {checkpoint(step): [driven(1500, name, 1900)] for step in (1, 2)}, [name])
    line = printed(print_gate, gate(Reader(tmp_path), "1", "2"))[3]
    assert line.startswith(f"{name} 1900 ") and line.endswith("no change")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("1 latest", 1, "FAIL"),
        ("latest 1", 0, "PASS"),
        ("1 latest --tolerance 0.5", 0, "of more than 0.5"),
        ("1 model_00002", 2, "Did you mean run/model_000002?"),
    ],
)
def test_the_exit_status_of_compare(results, monkeypatch, capsys, arguments, status, words):
    monkeypatch.setattr(sys, "argv", ["roadtest", "compare", *arguments.split(), "--results", str(results)])
    with pytest.raises(SystemExit) as ending:
        main()
    assert ending.value.code == status and words in "".join(capsys.readouterr())


def test_a_checkpoint_without_a_step_is_named_with_the_command_that_compares_it(tmp_path, printed):
    final = PolicyInfo(policy="run/final", kind="checkpoint", run="run")
    make_results(tmp_path, {final: [driven(30)], checkpoint(12, latest=True): [driven(10)]})
    lines = printed(print_summary, tmp_path)
    assert "Also evaluated, but with no checkpoint step in the name: run/final." in lines
    assert any(line.startswith("roadtest compare run/final run/model_000012") for line in lines)
