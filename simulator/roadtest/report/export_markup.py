"""A table as Markdown or LaTeX. In both, a user's name stays text."""

import re
import unicodedata
from collections.abc import Callable

from roadtest.report.export_tables import Table

_LATEX = (
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*-`'"}  # not an option of \\, and no ligature
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"²": "$^2$", "³": "$^3$", "°": r"$^\circ$", "µ": r"$\mu$", "±": r"$\pm$", "×": r"$\times$"}
    | {"↑": r"$\uparrow$", "↓": r"$\downarrow$", "≤": r"$\leq$", "≥": r"$\geq$", "→": r"$\to$"}
    | {letter: letter for letter in "ßøØłŁæÆœŒ–—"}
    | {
        letter: "$\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda") + "$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    }
)
# A letter with a grave, acute, circumflex, tilde, diaeresis, ring, caron or cedilla.
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0303\u0308\u030a\u030c\u0327]")
_LAST_LATIN = "\u017f"


def as_markdown(table: Table) -> str:
    head, *body = _cells(table, _markdown_text, "{}", "{} [{}, {}]")
    rule = [":--", *["--:"] * (len(head) - 1)]
    lines = [f"| {' | '.join(cells)} |" for cells in [head, rule, *body]]
    return "\n".join([_markdown_text(table.caption), "", *lines, ""])


def as_latex(table: Table) -> str:
    rows = _cells(table, _latex_text, "${}$", r"${}$ {{\scriptsize $[{}, {}]$}}")
    head, *body = (f"    {' & '.join(cells)} \\\\" for cells in rows)
    if table.ends_in_counts:
        body.insert(-1, r"    \midrule")
    label = re.sub("[^A-Za-z0-9-]", lambda sign: f"{ord(sign[0]):X}", table.label.replace("_", "-"))
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"  \centering",
            r"  \setlength{\belowcaptionskip}{1ex}",
            rf"  \caption{{{_latex_text(table.caption)}}}",
            rf"  \label{{tab:{label}}}",
            r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"  \begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
            *[r"    \toprule", head, r"    \midrule", *body, r"    \bottomrule"],
            r"  \end{tabular}}",
            r"\end{table}",
            "",
        ]
    )


MARKUPS = {"md": as_markdown, "tex": as_latex}


def _cells(table: Table, escaped: Callable[[str], str], alone: str, with_interval: str) -> list[list[str]]:
    rows = []
    for row in table.rows:
        cells = []
        for cell in row:
            if isinstance(cell, str):
                cells.append(escaped(cell))
            elif cell.mean is None:
                cells.append("n/a")
            else:
                figures = [
                    f"{value:z.3f}" for value in (cell.mean, cell.ci_low, cell.ci_high) if value is not None
                ]
                cells.append((with_interval if len(figures) == 3 else alone).format(*figures))
        rows.append(cells)
    return rows


def _markdown_text(text: str) -> str:
    text = re.sub(r"([\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", re.sub(r"[\r\n]", " ", text))
    return re.sub(r"^(\d*)([-+.)] )", r"\1\\\2", text)  # a caption must not start a list


def _latex_text(text: str) -> str:
    return "".join(map(_latex_letter, unicodedata.normalize("NFC", re.sub(r"\s", " ", text))))


def _latex_letter(letter: str) -> str:
    """pdflatex stops at a character that its fonts lack, so that is written as its code."""
    if letter in _LATEX:
        return _LATEX[letter]
    accented = letter <= _LAST_LATIN and _ACCENTED.fullmatch(unicodedata.normalize("NFD", letter))
    return letter if " " <= letter <= "~" or accented else f"(U+{ord(letter):04X})"
