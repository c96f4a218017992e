"""The `roadtest` command. Each subcommand imports what it needs, so that all of them start quickly."""

import sys
from typing import Annotated

import typer

from roadtest.cli import clean, compare, explain, export, init, inspect, render, run, stress, subset, watch
from roadtest.errors import RoadtestError

USAGE_ERROR = 2  # as for a bad option; 1 is kept for a regression or a failed run

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
_FOR_SNAKEMAKE = {"allow_extra_args": True, "ignore_unknown_options": True}

app.command()(init.init)
app.command(context_settings=_FOR_SNAKEMAKE)(run.run)
app.command(context_settings=_FOR_SNAKEMAKE)(watch.watch)
app.command(context_settings=_FOR_SNAKEMAKE)(stress.stress)
for command in (
    inspect.inspect,
    compare.compare,
    explain.explain,
    render.render,
    export.export,
    subset.subset,
    clean.clean,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"roadtest {version('roadtest')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Evaluate driving policies: whether one got worse, where, why, and how little it takes to break it."""


def main() -> None:
    try:
        app(prog_name="roadtest")
    except (RoadtestError, OSError) as error:
        print(f"roadtest: {error}", file=sys.stderr)
        sys.exit(USAGE_ERROR)
