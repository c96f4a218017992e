"""The gate as JSON for programs, and as Markdown for a pull request's comment."""

import re
from collections.abc import Iterator
from dataclasses import asdict

import msgspec
from rich.text import Text

from roadtest.analysis.comparisons import WORSE
from roadtest.analysis.gate import GateResult
from roadtest.report import gate_words as words
from roadtest.report.printing import Lines, Row, caveat, grouped, places

# Letters, digits and punctuation that neither Markdown nor GitHub gives a meaning inside a line.
_PLAIN_WORD = re.compile(r"(?!.*www\.)[A-Za-z0-9(),.;'%/+-]*|[-+\[]?[-+\d.]+,?\]?")


def as_json(result: GateResult) -> str:
    requirements = []
    for check in result.checks:
        figures = {"n": check.n, "mean": check.mean, "ci_low": check.ci_low, "ci_high": check.ci_high}
        requirements.append(asdict(check.requirement) | figures | {"met": check.met})
    document = {
        "old": result.old,
        "new": result.new,
        "passed": result.passed,
        "regressed": result.regressed,
        "tolerance": result.tolerance,
        "checkpoint_step": result.checkpoint_step,
        "seeds": result.seeds,
        "unpaired": result.unpaired,
        "lost_scenes": result.lost,
        "warnings": words.warnings(result),
        "requirements": requirements,
        "comparisons": result.rows.to_pylist(),
    }
    # Unlike the standard library, msgspec writes null for NaN and infinity, which JSON lacks.
    return msgspec.json.format(msgspec.json.encode(document)).decode()


def as_markdown(result: GateResult) -> str:
    return "\n\n".join(_blocks(result))


def _blocks(result: GateResult) -> Iterator[str]:
    """The verdict first, and the tables folded away unless they hold a regression."""
    rows = result.rows.to_pylist()
    yield f"### {'PASS' if result.passed else 'FAIL'}: {_code(result.old)} → {_code(result.new)}"
    yield from map(_sentence, words.seeds_compared(result))
    findings = [f"- {_sentence(sentence)}" for _, sentence in words.conclusions(result)]
    yield "\n".join(findings + [f"  - {line}" for line in _sentences(places(rows, WORSE))])
    yield from (f"> Warning: {_sentence(warning)}" for warning in words.warnings(result))
    yield f"<details{' open' if result.worse else ''}><summary>By class</summary>"
    for metric, own in grouped(rows, "metric").items():
        yield "\n".join(_table(metric, own))
        yield from _sentences(caveat(metric))
        yield from map(_sentence, words.changed_scenes(own))
    yield " ".join(words.footnotes(result))
    yield "</details>"


def _table(metric: str, rows: list[Row]) -> Iterator[str]:
    lines = [[_code(metric), *words.HEADINGS, "verdict"], [":--", *["--:"] * len(words.HEADINGS), ":--"]]
    for row in rows:
        verdict = f"**{WORSE}**" if row["verdict"] == WORSE else words.short_verdict(row)
        lines.append([_code(row["behaviour"]), *words.figures(row), verdict])
    for cells in lines:
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _sentences(lines: Lines) -> list[str]:
    return [_sentence(line.plain) for line in lines if isinstance(line, Text)]


def _sentence(text: str) -> str:
    """With every word that could be markup as code: no backslash keeps GitHub from linking @name or #1."""
    parts = []
    for word in text.split():
        stem = word.rstrip(".,:;")
        parts.append(word if _PLAIN_WORD.fullmatch(stem) else _code(stem) + word[len(stem) :])
    return " ".join(parts)


def _code(name: str) -> str:
    name = re.sub(r"[\r\n]", " ", name)
    longest = max(map(len, re.findall("`+", name)), default=0)
    fence, space = "`" * (longest + 1), " " if longest else ""
    return f"{fence}{space}{name}{space}{fence}"
