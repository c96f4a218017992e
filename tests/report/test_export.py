"""`roadtest export`, on made-up results."""

import csv
import json
import re
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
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
        ["Policy", "Checkpoint", "B"],
        ["solo", "2", "0.600 [0.387, 0.781]"],
        ["wide (2 seeds)", "2", "0.750 [0.078, 1.000]"],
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


def test_several_metrics_share_a_table_with_words_for_headings(tmp_path):
    figures = {"success": passing(15, 20), "min_ttc": np.full(20, 1.5)}
    make_results(tmp_path, {checkpoint(1): [episodes("vru_interaction", **figures)]}, ["vru_interaction"])
    export(Reader(tmp_path), tmp_path, metrics=list(figures), formats=["md", "csv"])
    assert markdown_rows(tmp_path / "all-metrics.md") == [
        ["Policy", "Checkpoint", "Success ↑", "Least time to collision (s) ↑"],
        ["run", "1", "0.750 [0.531, 0.888]", "1.500 [1.500, 1.500]"],
        ["Scenes", "", "20", "20"],
    ]
    assert markdown_rows(tmp_path / "min_ttc.md")[0][2:] == ["VRU interaction", "All scenes"]
    assert csv_rows(tmp_path / "min_ttc.csv")[0]["behaviour"] == "vru_interaction"


def test_best_checkpoints_are_quoted_on_the_scenes_that_did_not_pick_them(tmp_path):
    policies = {baseline("idm"): driven(9)}
    for run, group, goods in [("solo", None, (15, 5)), ("s1", "wide", (4, 12)), ("s2", "wide", (18, 6))]:
        policies |= {checkpoint(step, run, group=group): driven(good) for step, good in enumerate(goods, 1)}
    make_results(tmp_path, policies, ["a", "b"])
    arguments = ["export", str(tmp_path), f"--results={tmp_path}", "--best", "--class=all"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    lines = {line["name"]: line for line in csv_rows(tmp_path / "success.csv")}
    solo, *seeds = (row(tmp_path, "best", run=run) for run in ("solo", "s1", "s2"))
    assert all(float(lines["solo"][name]) == solo[name] for name in ("n", "mean", "ci_low", "ci_high"))
    assert float(lines["wide"]["mean"]) == pytest.approx(np.mean([seed["mean"] for seed in seeds]))
    assert {line["n"] for line in lines.values()} == {str(solo["n"])} and solo["n"] < 40
    assert [cells[:2] for cells in markdown_rows(tmp_path / "success.md")[1:3]] == [
        ["solo", "1"],
        ["wide (2 seeds)", ""],
    ]
    assert "from the other half" in (tmp_path / "success.tex").read_text()
    assert json.loads((tmp_path / "roadtest-export.json").read_text())["command"].endswith(" --best")


def test_one_scene_cannot_both_pick_a_best_and_report_on_it(tmp_path):
    make_results(tmp_path, {checkpoint(1): [episodes(success=[True])]})
    with pytest.raises(RoadtestError, match="too few scenes"):
        export(Reader(tmp_path), tmp_path, best=True)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_compiles_whatever_the_names(tmp_path):
    letters = "".join(map(chr, [*range(32, 0x180), *range(0x391, 0x3CA)]))
    classes = [ODD_CLASS, "[1em]", "λ=0.5 車 🚗"]
    figures = {"success": passing(2, 3), "peak_braking_needed": [1.0, 2.0, 4.0]}
    shards = [episodes(name, **figures) for name in classes]
    make_results(tmp_path, {checkpoint(1, run): shards for run in (ODD_RUN, letters)}, classes)
    paths = export(Reader(tmp_path), tmp_path, metrics=list(figures), behaviours=classes, formats=["tex"])
    inputs = "".join(rf"\input{{{path.name}}}" for path in paths if path.suffix == ".tex")
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"]
    status = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert status == 0 and not re.search("Overfull|Missing character|Float too large", log), log
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")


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
