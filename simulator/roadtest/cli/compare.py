from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from roadtest.cli.options import POLICY_NAMES, Names, ResultsFolder


def compare(
    old: Annotated[str, Argument(help=f"{POLICY_NAMES} Or previous, the checkpoint before NEW; or a group.")],
    new: Annotated[str, Argument(help="As OLD.")],
    results: ResultsFolder = Path("results"),
    tolerance: Annotated[float | None, Option(help="A smaller change never counts.")] = None,
    metric: Annotated[Names, Option(help="A metric to judge. Repeat it for more.")] = None,
    requirements: Annotated[
        Names,
        Option(
            "--require",
            help='A limit on a mean of NEW, in quotes: "success>=0.8" or "left_turn:collided<=5%". '
            "Repeat it for more.",
        ),
    ] = None,
    output_format: Annotated[str, Option("--format", help="text, json or md.")] = "text",
) -> None:
    """Compare two policies or two groups. Exits with 1 on a significant regression or unmet requirement."""
    from roadtest.analysis.gate import gate
    from roadtest.analysis.names import require
    from roadtest.report.gate_formats import as_json, as_markdown
    from roadtest.report.gate_text import print_gate
    from roadtest.results.reader import Reader

    output_format = require("format", output_format.lower().replace("markdown", "md"), ["text", "json", "md"])
    result = gate(
        Reader(results), old, new, tolerance=tolerance, metrics=metric, requirements=requirements or ()
    )
    if output_format == "text":
        print_gate(result)
    else:
        print(as_json(result) if output_format == "json" else as_markdown(result))
    raise Exit(0 if result.passed else 1)
