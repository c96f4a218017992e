"""`roadtest compare` as a CI job uses it: names, requirements, JSON and Markdown."""

import json
import shlex
import subprocess
import sys

import numpy as np
import pytest
from markdown_it import MarkdownIt

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, rows, write_rows
from roadtest.analysis.names import find_pair, find_policy
from roadtest.checking import hint
from roadtest.cli import main
from roadtest.errors import RoadtestError
from roadtest.results.policies import PolicyInfo

ODD = "a|b `c` <i>@someone #1 :car: *x* www.example.org"


def driven(good, odd=10):
    parts = (("a", good, 40), (ODD, odd, 10))
    return [
        episodes(name, success=passing(n, size), collided=~passing(n, size), min_ttc=np.full(size, np.nan))
        for name, n, size in parts
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    policies = {
        baseline("log_replay"): driven(40),
        checkpoint(1): driven(10, 0),
        checkpoint(2): driven(40),
        checkpoint(3): driven(30),
        checkpoint(4, latest=True): driven(30),
    }
    make_results(folder, policies, ["a", ODD, "empty"], reference="best")
    return folder


@pytest.fixture
def compare(results, monkeypatch, capsys):
    def run(arguments, folder=results):
        monkeypatch.setattr(
            sys, "argv", ["roadtest", "compare", *shlex.split(arguments), f"--results={folder}"]
        )
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ("previous latest", (3, 4)),
        ("latest previous", (4, 3)),
        ("run/previous 3", (2, 3)),
        ("previous best", (1, 2)),
        ("run/best run/latest", (2, 4)),
    ],
)
def test_previous_and_best(compare, names, steps):
    assert compare(names)[1].startswith("run/model_{:06} -> run/model_{:06}\n".format(*steps))


def test_best_can_be_the_reference(results):
    assert {row["old"] for row in rows(results, "comparisons", against="reference")} == {"run/model_000002"}


@pytest.mark.parametrize("word", ["best", "latest", "previous"])
def test_a_policy_of_that_name_wins(word):
    file = PolicyInfo(policy=f"run/{word}", kind="checkpoint", run="run")
    policies = [file, checkpoint(1), checkpoint(2, latest=True, best=True)]
    assert find_pair(word, "2", policies) == find_pair(f"run/{word}", "2", policies)
    assert find_pair(word, "2", policies) == (file.policy, "run/model_000002")


def test_a_name_without_a_condition_means_the_plain_policy():
    late = checkpoint(2, variant="late", condition="late", latest=True)
    policies = [checkpoint(1), checkpoint(2, latest=True), late]
    assert find_pair("previous", "latest", policies) == ("run/model_000001", "run/model_000002")
    assert find_policy("latest@late", policies) == "run/model_000002@late"
    with pytest.raises(RoadtestError, match="could be any of"):
        find_policy("latest", [*policies, checkpoint(1, "other", "late", latest=True)])


@pytest.mark.parametrize(
    ("requirement", "status"),
    [
        ("success>=0.8", 0),
        (" success ≥ 80 % ", 0),
        ("success=>.8", 0),
        ("success>0.8", 1),
        ("success>=0.801", 1),
        ("collided<=0.2", 0),
        ("collided<2e-1", 1),
        ("a: success>=0.8", 1),
        ("all:success>=0.8", 0),
    ],
)
def test_a_requirement_is_held_against_the_new_sides_mean(compare, requirement, status):
    code, out, _ = compare(f"previous latest --require 'success>=0' --require '{requirement}'")
    assert (code, "PASS" in out, "is not met" in out) == (status, status == 0, status == 1)


def test_a_requirement_for_a_class_of_any_name(compare):
    assert compare(f"3 4 --require '{ODD}:success>=1'")[0] == 0


def test_a_near_miss_is_not_rounded_to_its_limit(compare, tmp_path):
    make_results(tmp_path, {checkpoint(1): [episodes(driving_score=[0.79996] * 3)]})
    assert "is not met: 0.79996 " in compare("1 1 --require driving_score>=0.8", tmp_path)[1]


def test_a_group_is_held_to_the_mean_of_its_seeds(compare, tmp_path):
    seeds = {"a1": 40, "a2": 40, "b1": 40, "b2": 30}
    policies = {checkpoint(1, run, group=run[0]): driven(good) for run, good in seeds.items()}
    make_results(tmp_path, policies, ["a", ODD])
    assert [compare(f"a b --require success>={limit}", tmp_path)[0] for limit in (0.9, 0.91)] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("previous 1", "first scored checkpoint of its run"),
        ("previous log_replay", "not a numbered checkpoint"),
        ("previous previous", "before the other side"),
        ("other/previous 2", "must be of the same run"),
        ("previus 2", "Did you mean previous?"),
        ("1 lastest", "Did you mean latest?"),
        ("1 run/model_000009", "Choose from run/model_000004, run/model_000001,"),
        ("1 champion", "Choose from run/model_000004,"),
        ("1 2 --format yaml", "Choose from text, json, md."),
        ("1 2 --require sucess>=0.8", "Did you mean success?"),
        ("1 2 --require b:success>=0.8", "There is no class b."),
        ("1 2 --require success=0.8", "Cannot read"),
        ("1 2 --require success>=0,8", "Cannot read"),
        ("1 2 --require success>=nan", "Cannot read"),
        ("1 2 --require success>=0.8,collided<=0.1", "its own --require"),
        ("1 2 --require collided<=5", "between 0 and 1"),
        ("1 2 --require min_ttc>=5%", "not a share"),
        ("1 2 --require min_ttc>=1", "cannot be checked"),
        ("1 2 --require pd_score>=0.1", "cannot be checked"),
        ("1 2 --require empty:success>=0", "cannot be checked"),
    ],
)
def test_what_cannot_be_judged_exits_with_2_and_prints_no_result(compare, arguments, words):
    status, out, error = compare(f"--format json {arguments}")
    assert (status, out) == (2, "") and words in error


def test_previous_latest_does_not_pass_a_run_that_has_diverged(compare, tmp_path):
    make_results(tmp_path, {checkpoint(1): driven(40), checkpoint(2, latest=True): driven(40)}, ["a", ODD])
    write_rows(tmp_path, "excluded", [{"policy": "run/model_000003", "reason": "Its weights are NaN."}])
    status, _, error = compare("previous latest", tmp_path)
    assert status == 2 and "weights are NaN" in error


def test_a_requirement_that_the_shell_has_eaten(results, tmp_path):
    command = shlex.join([sys.executable, "-m", "roadtest", "compare", "3", "4", f"--results={results}"])
    ran = subprocess.run(
        f"{command} --require success>=0.9", shell=True, cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 2 and "Put it in quotes" in ran.stderr


def test_json_is_strict_and_holds_the_rows_of_the_table(compare, results):
    status, out, error = compare("previous 3 --format json --require success>=0.5")
    document = json.loads(out, parse_constant=pytest.fail)
    assert (status, error, document["passed"], document["regressed"]) == (1, "", False, True)
    stored = rows(results, "comparisons", new="run/model_000003", against="previous", gated=True)
    assert [row | {"against": "previous"} for row in document["comparisons"]] == stored
    (check,) = document["requirements"]
    assert (check["metric"], check["limit"], check["mean"], check["met"]) == ("success", 0.5, 0.8, True)


def test_names_stay_text_in_markdown(compare):
    status, out, _ = compare("best 1 --format md")
    assert status == 1 and out.startswith("### FAIL: `run/model_000002` → `run/model_000001`\n")
    blocks = MarkdownIt().enable("table").parse(out)
    inline = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert ODD in [token.content for token in inline if token.type == "code_inline"]
    prose = " ".join(token.content for token in inline if token.type == "text")
    assert not [part for part in ("@", "#", ":car:", "www.") if part in prose]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Left-Turn", "Did you mean left_turn?"),
        ("rihgt_turn", "Did you mean right_turn?"),
        ("stop", "Did you mean stop_sign?"),
        ("turn", "Choose from left_turn, right_turn, stop_sign."),
        ("sharp_turn", "Choose from stop_sign, left_turn, right_turn."),
    ],
)
def test_only_near_names_are_offered(word, expected):
    assert hint(word, ["stop_sign", "left_turn", "right_turn"]) == expected


def test_a_long_list_is_cut_short():
    assert hint("x", [f"scene_{i:04}" for i in range(5000)]).endswith("scene_0024 and 4,975 more.")
