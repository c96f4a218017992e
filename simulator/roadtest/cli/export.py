from pathlib import Path
from typing import Annotated

from typer import Option

from roadtest.cli.options import Names, ResultsFolder


def export(
    out: Path,
    results: ResultsFolder = Path("results"),
    run: Annotated[Names, Option(help="A run, or a policy with no checkpoint step.")] = None,
    group: Annotated[Names, Option(help="A group of seeds.")] = None,
    metric: Annotated[Names, Option(help="By default those that the gate judges.")] = None,
    behaviour: Annotated[Names, Option("--class", help="A class, or all.")] = None,
    formats: Annotated[Names, Option("--format", help="pdf, svg, csv, md or tex.")] = None,
    best: Annotated[
        bool, Option("--best", help="Each run's best checkpoint, on the scenes that did not pick it.")
    ] = False,
) -> None:
    """Write figures and tables for a paper into the folder OUT. Repeat an option to choose several."""
    from roadtest.report.export import export
    from roadtest.results.reader import Reader

    written = export(
        Reader(results),
        out,
        runs=run,
        groups=group,
        metrics=metric,
        behaviours=behaviour,
        formats=formats,
        best=best,
    )
    print(*written, sep="\n")
