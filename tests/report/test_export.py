"""`roadtest export`, on made-up results."""

import csv
import json
import re
import shlex
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from analysis.made_up import baseline, checkpoint, episodes, make_results, passing, row
from roadtest.cli import app
from roadtest.errors import RoadtestError
from roadtest.report.export import export
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

ODD_RUN, ODD_CLASS = r"=lr_3 $x^$ \input{a} 50%", "*a*|<b>[é](x)&amp;`c`"
SETTINGS = {"protocol": "full", "eval": {"seed": 7}, "report": {"title": "é: #1"}}


def driven(good, behaviours=("a", "b")):
    return [
        episodes(name, success=passing(good, 20), human_success=passing(19, 20), offroad=passing(1, 20))
        for name in behaviours
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "my results"
    policies = {baseline("constant_velocity"): driven(2)}
    policies[PolicyInfo(policy="mine", kind="custom")] = driven(5)
    for run, group, start in [("solo", None, 4), ("s1", "wide", 6), ("s2", "wide", 8)]:
        policies |= {checkpoint(step, run, group=group): driven(start + 4 * step) for step in (1, 2)}
    make_results(folder, policies, ["a", "b"], {"settings": SETTINGS})
    return folder


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    policies = {checkpoint(step, ODD_RUN): driven(10, [ODD_CLASS]) for step in (1, 2)}
    make_results(folder, policies, [ODD_CLASS])
    export(Reader(folder), folder, formats=["svg", "pdf", "CSV", "markdown", "latex"])
    return folder


def csv_rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def markdown_rows(path):
    """The cells as a reader sees them, and a failure if any became markup."""
    rows = []
    for token in MarkdownIt().enable("table").parse(path.read_text())[3:]:
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            assert {child.type for child in token.children} <= {"text"}
            rows[-1].append("".join(child.content for child in token.children))
    return rows


def test_the_csv_holds_the_tables_own_figures_at_every_step(results, tmp_path):
    export(Reader(results), tmp_path, formats=["csv"])
    found = {
        (line["name"], line["checkpoint_step"]): line
        for line in csv_rows(tmp_path / "success.csv")
        if line["behaviour"] == "all"
    }
    steps = [(name, step) for name in ("solo", "wide") for step in "12"]
    assert list(found) == [*steps, ("human", ""), ("constant_velocity", ""), ("mine", "")]
    wanted = {"behaviour": "all", "metric": "success"}
    for line, stored in [
        (found["solo", "1"], row(results, "summary", policy="solo/model_000001", **wanted)),
        (found["wide", "2"], row(results, "groups", checkpoint_step=2, **wanted)),
    ]:
        assert all(float(line[name]) == stored[name] for name in ("n", "mean", "ci_low", "ci_high"))
    assert (found["wide", "2"]["seeds"], found["human", ""]["mean"]) == ("2", "0.95")
    assert found["human", ""]["n"] == "40"


def test_the_markdown_table_has_the_last_step_of_each_line(results, tmp_path):
    export(Reader(results), tmp_path, runs=["solo"], groups=["wide"], behaviours=["b"], formats=["md"])
    assert markdown_rows(tmp_path / "success.md") == [
        ["Policy", "Checkpoint", "b"],
        ["solo", "2", "0.600 [0.387, 0.781]"],
        ["wide (2 seeds)", "2", "0.750 [0.115, 1.000]"],
        ["human", "", "0.950 [0.764, 0.991]"],
        ["constant_velocity", "", "0.100 [0.028, 0.301]"],
        ["Scenes", "", "20"],
    ]


def test_the_recorded_command_makes_the_same_files_again(results, tmp_path):
    options = {"runs": ["s1", "mine"], "metrics": ["offroad"], "behaviours": ["a"]}
    paths = export(Reader(results), tmp_path / "a paper", formats=["pdf", "svg", "tex"], **options)
    first = [path.read_bytes() for path in paths]
    assert first[0].startswith(b"%PDF") and b"/Type3" not in first[0]
    assert yaml.safe_load(first[3]) == SETTINGS
    for path in paths:
        path.unlink()
    assert CliRunner().invoke(app, shlex.split(json.loads(first[4])["command"])[1:]).exit_code == 0
    assert [path.read_bytes() for path in paths] == first


def test_names_stay_text_in_csv_and_markdown(odd):
    line = csv_rows(odd / "success.csv")[0]
    assert (line["name"], line["behaviour"]) == (f"'{ODD_RUN}", ODD_CLASS)
    head, first, *_ = markdown_rows(odd / "success.md")
    assert (head[2], first[0]) == (ODD_CLASS, ODD_RUN)


def test_names_stay_text_in_latex(odd):
    text = (odd / "success.tex").read_text()
    assert r"=lr\_3 \$x\textasciicircum{}\$ \textbackslash{}input\{a\} 50\% & 2 & $0.500$" in text
    rows = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert [len(re.findall(r"(?<!\\)&", line)) for line in rows] == [3] * 4


def test_names_stay_text_in_figures(odd):
    # matplotlib draws letters as outlines, with the text that they spell in a comment.
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
    comments = ElementTree.parse(odd / "success.svg", parser).iter(ElementTree.Comment)
    assert ODD_RUN in [comment.text.strip() for comment in comments]


def test_a_class_without_scenes_has_no_figure_and_not_a_zero(tmp_path):
    make_results(tmp_path, {checkpoint(1): driven(9, ["a"])}, ["a", "empty"])
    export(Reader(tmp_path), tmp_path, behaviours=["empty"], formats=["md", "csv", "svg"])
    assert markdown_rows(tmp_path / "success.md")[1] == ["run", "1", "n/a"]
    assert {(line["n"], line["mean"]) for line in csv_rows(tmp_path / "success.csv")} == {("0", "")}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"runs": ["sollo"]}, "no run sollo. Did you mean solo"),
        ({"groups": ["wid"]}, "no group wid. Did you mean wide"),
        ({"metrics": ["off_road"]}, "no metric off_road. Did you mean offroad"),
        ({"behaviours": ["al"]}, "no class al. Did you mean all"),
        ({"formats": ["pfd"]}, "no format pfd. Did you mean pdf"),
    ],
)
def test_a_mistyped_name_writes_nothing(results, tmp_path, options, message):
    with pytest.raises(RoadtestError, match=message):
        export(Reader(results), tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_no_results_and_no_folder_are_refused(results, tmp_path):
    make_results(tmp_path, {})
    with pytest.raises(RoadtestError, match="nothing to export"):
        export(Reader(tmp_path), tmp_path / "out")
    with pytest.raises(RoadtestError, match="is a file"):
        export(Reader(results), tmp_path / "tables/best.parquet")
