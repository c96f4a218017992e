from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from roadtest.cli.options import Names, ResultsFolder


def compare(
    old: str,
    new: str,
    results: ResultsFolder = Path("results"),
    tolerance: Annotated[float | None, Option(help="A smaller change never counts.")] = None,
    metric: Annotated[Names, Option(help="A metric to judge. Repeat it for more.")] = None,
) -> None:
    """Compare two policies or two groups. Exits with 1 on a significant regression, and otherwise with 0."""
    from roadtest.analysis.gate import gate
    from roadtest.report.gate_text import print_gate
    from roadtest.results.reader import Reader

    result = gate(Reader(results), old, new, tolerance=tolerance, metrics=metric)
    print_gate(result)
    raise Exit(int(result.regressed))
