from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option

from roadtest.cli.options import POLICY_NAMES, Verbose
from roadtest.errors import RoadtestError


def stress(
    context: Context,
    policy: Annotated[str, Argument(help=POLICY_NAMES)],
    against: Annotated[str | None, Option(help="Search this one too, and compare their margins.")] = None,
    results: Annotated[
        Path | None, Option(help="A results folder, whose last settings are used in place of roadtest.yaml.")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Find how little it takes to break a policy.

    In each scene that the policy passes, it searches for the smallest avoidable change that makes it fail.
    It runs the pipeline, and so takes the arguments of `run`, such as --cores 8 or --profile slurm.
    """
    import msgspec
    from rich.console import Console

    from roadtest.cli.snakemake_process import completed, config_files, run_snakemake
    from roadtest.pipeline.messages import ASKED_TO_STRESS
    from roadtest.pipeline.plan import last_settings_file
    from roadtest.report.breaks_text import breaks_lines
    from roadtest.report.printing import show
    from roadtest.results.reader import Reader

    words = ["report", *context.args]
    if results is None and not config_files(completed(words)) and Path("results").is_dir():
        results = Path("results")  # which the demo must not replace
    if results:
        words = ["report", "--configfile", str(last_settings_file(results)), *context.args]
    asked = {ASKED_TO_STRESS: msgspec.json.encode([against, policy] if against else [policy]).decode()}
    terminal = run_snakemake(completed(words), verbose, asked, with_verdict=False)
    if terminal.status or not terminal.results or {"-n", "--dry-run", "--dryrun"} & set(words):
        raise Exit(terminal.status)

    reader, names = Reader(terminal.results), terminal.discovered["asked_to_stress"]
    if failed := [row["reason"] for row in reader.excluded() if row["policy"] in names and not row["scene"]]:
        raise RoadtestError(failed[0])
    show(breaks_lines(reader, names[-1], names[0] if against else None), Console())
