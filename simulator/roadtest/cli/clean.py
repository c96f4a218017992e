from pathlib import Path
from typing import Annotated

from typer import Option

from roadtest.cli.options import ResultsFolder


def clean(
    results: ResultsFolder = Path("results"),
    dry_run: Annotated[bool, Option("--dry-run", "-n", help="Only say what would be freed.")] = False,
) -> None:
    """Free what the tables no longer need.

    That is the work of policies, scenes and settings that have gone.
    """
    from rich.filesize import decimal

    from roadtest.results.cleaning import Cleaning
    from roadtest.results.locks import claim_results
    from roadtest.results.reader import Reader

    layout = Reader(results).layout
    Reader(results).file("policies")  # before the claim, which would make the folder
    with claim_results(layout, print):
        cleaning = Cleaning(Reader(results))
        sizes = cleaning.sizes()
        if not dry_run:
            cleaning.carry_out()
    for kind, size in sizes.items():
        if size:
            print(f"{decimal(size):>10}  {kind}")
    print(f"{'Would free' if dry_run else 'Freed'} {decimal(sum(sizes.values()))} in {results}.")
