"""The tutorial's commands print what it shows, and the README shows the same verdict."""

import re
import runpy
import shlex
import shutil

import pytest

from pipeline.in_process import as_a_new_process, printed_in
from pipeline.project import CHECKOUT, Finished

# The last section is for the reader's own files.
TUTORIAL = (CHECKOUT / "docs/tutorial.md").read_text().rpartition("\n## ")[0]
NUMBER = re.compile(r"(?<![\w.])(?:(?<!\d)-)?\d*\.?\d+(?!\w)")


def without_examples(line):
    """Which scenes are named as examples can turn on a near tie."""
    return re.sub(r"[a-z_]+_\d{3}\b(?<!model_\d{3})", "SCENE", line.partition(" See ")[0])


def agree(shown, printed):
    """The same words, and numbers that another processor's rounding could give: two episodes' difference."""
    shown, printed = without_examples(shown), without_examples(printed)
    if NUMBER.sub("#", shown).split() != NUMBER.sub("#", printed).split():
        return False
    return all(
        float(theirs) == pytest.approx(float(ours), rel=0.03, abs=0.09 if "." in ours else 2)
        for ours, theirs in zip(NUMBER.findall(shown), NUMBER.findall(printed), strict=True)
    )


def first_missing(shown, output):
    """The first line of `shown` that the output lacks, or has in another order."""
    lines = iter(line for line in re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", output).splitlines() if line.strip())
    for line in filter(str.strip, shown.replace("...\n", "").splitlines()):
        if not any(agree(line, printed) for printed in lines):
            return line
    return None


def typed(project, command):
    match shlex.split(command):
        case ["roadtest", "run"]:  # the demo, which the fixture ran in a terminal
            return Finished(0, (project.folder / "first-run.log").read_text())
        case ["roadtest", "run", *targets]:
            return project.run(*targets)
        case ["roadtest", *arguments]:
            return project.roadtest(*arguments)
        case ["python", script]:
            with printed_in(project.folder) as output, as_a_new_process():
                runpy.run_path(script)
            return Finished(0, output.getvalue())
    raise AssertionError(f"This test cannot type {command}")


def test_the_tutorial_prints_what_it_shows(demo, tmp_path):
    project, finished = demo.copy(tmp_path / "empty folder"), None
    shutil.rmtree(project.folder / "examples")  # which only a clone has
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", TUTORIAL, re.MULTILINE | re.DOTALL):
        if language != "console":
            project.write(block.splitlines()[0].removeprefix("# "), block)
            continue
        for session in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = session.partition("\n")
            if command == "echo $?":
                assert finished.status == int(shown)
                continue
            finished = typed(project, command)
            assert first_missing(shown, finished.output) is None, finished.output
            if finished.jobs:
                assert finished.count("evaluate") == {"mine/model_200": 128}

    assert (project.folder / "lane_change_004.mp4").stat().st_size > 0
    assert (project.results / "report/index.html").exists()


def test_the_readme_shows_the_tutorials_verdict():
    verdict = re.search(r"^```text\n(.*?)^```", (CHECKOUT / "README.md").read_text(), re.M | re.S)[1]
    assert f"$ roadtest run report\n...\n{verdict}```" in TUTORIAL


@pytest.mark.parametrize(
    ("printed", "agrees"),
    [
        ("worse: -0.219 [-0.298,-0.14] in 30 scenes. See lane_change_004", True),
        ("worse: -0.027 [-0.306,-0.147] in 31 scenes. See lane_change_012", False),
        ("worse: 0.227 [-0.306,-0.147] in 31 scenes. See lane_change_012", False),
        ("worse: -0.227 [-0.306,-0.147] in 41 scenes. See lane_change_012", False),
        ("better: -0.227 [-0.306,-0.147] in 31 scenes. See lane_change_012", False),
    ],
)
def test_only_rounding_is_let_through(printed, agrees):
    assert agree("worse: -0.227 [-0.306,-0.147] in 31 scenes. See lane_change_012", printed) == agrees
