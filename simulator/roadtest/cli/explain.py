from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from roadtest.cli.options import POLICY_NAMES, ResultsFolder


def explain(
    policy: Annotated[str, Argument(help=POLICY_NAMES)],
    against: Annotated[
        str | None, Option(help="An older policy, or previous: also say what shifted since.")
    ] = None,
    whole: Annotated[bool, Option("--all", help="Every finding, and not only what fits one screen.")] = False,
    results: ResultsFolder = Path("results"),
) -> None:
    """Say why a policy fails.

    Its causes, crashes and habits, and where its failures gather.
    """
    from roadtest.analysis import explaining
    from roadtest.analysis.scored_names import scored_policies
    from roadtest.report.explanation_text import print_explanation
    from roadtest.results.reader import Reader

    reader = Reader(results)
    names = scored_policies(reader, [policy] if against is None else [policy, against])
    print_explanation(explaining.explain(reader, *names), reader, whole)
