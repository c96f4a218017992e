"""Every example of the manual runs, beside the demo's results, and every link leads somewhere."""

import ast
import re
import runpy
import shlex

import pytest
import yaml

from pipeline.in_process import as_a_new_process, printed_in
from pipeline.project import CHECKOUT
from roadtest.pipeline.settings import load_settings

PAGES = [
    CHECKOUT / "README.md",
    *sorted(CHECKOUT.glob("docs/*.md")),
    *sorted(CHECKOUT.glob("[cer]*/README.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = "\n".join(blocks(page, "bash")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("roadtest ")]


def pages(wanted):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if wanted(page)], ids=lambda page: page.stem
    )


@pages(lambda page: blocks(page, "python") and page.stem != "tutorial")  # which has a test of its own
def test_python_examples(page, demo, tmp_path):
    project = demo.copy(tmp_path / "demo")
    example = project.write("example.py", "\n".join(blocks(page, "python")))
    with printed_in(project.folder), as_a_new_process():
        runpy.run_path(str(example), run_name="__main__")


@pages(commands)
def test_commands(page, demo, tmp_path):
    project = demo.copy(tmp_path / "demo")
    for command in commands(page):
        run = project.roadtest(*shlex.split(command, comments=True)[1:])
        assert run.status == 0, f"{command}\n{run.output}"


@pages(lambda page: blocks(page, "yaml"))
def test_configs(page):
    for block in blocks(page, "yaml"):
        assert load_settings(yaml.safe_load(block))


@pages(lambda page: True)
def test_links(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], anchor


# Each wording that docs/glossary.md or plain speech rules out, with what to write instead.
BANNED = {
    r"redo(es|ne)?": "re-run",
    r"mend(s|ed|ing)?": "fix, or repair",
    r"sum(s|med|ming)? up": "aggregate",
    r"stands? for": "means",
    r"(a|the|its|each|whole|recorded|human's) drives?(?![-._]| (it|them|the|a|in|on)\b)": "episode",
    r"(next|later|another|killed|during the) run(?!'s)": "evaluation",
    r"(per|share of|comfortable) steps?": "frame",
}


def misused(text):
    return {
        match[0]: instead
        for pattern, instead in BANNED.items()
        if (match := re.search(rf"\b{pattern}\b", " ".join(text.lower().split())))
    }


@pages(lambda page: True)
def test_words(page):
    assert misused(re.sub(r"```.*?```|`[^`\n]*`", "…", page.read_text(), flags=re.DOTALL)) == {}


def test_messages_keep_to_the_same_words():
    texts = [(CHECKOUT / "config/config.yaml").read_text()]
    for path in CHECKOUT.glob("simulator/**/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        # The commands' docstrings are their help.
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr) and "cli" not in path.parts}
        texts += [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    assert [text for text in texts if isinstance(text, str) and misused(text.replace("Drive", "…"))] == []


def test_the_readme_lists_every_page():
    readme = (CHECKOUT / "README.md").read_text()
    assert [page.name for page in CHECKOUT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
