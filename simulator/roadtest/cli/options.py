"""What several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

CONFIG_NAME = "roadtest.yaml"
PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
WORKFLOW = PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]

POLICY_NAMES = "A policy: its name, file or checkpoint step, or latest or best, perhaps after run/."

ResultsFolder = Annotated[Path, Option(help="The results folder.")]
Verbose = Annotated[bool, Option("--verbose", help="Show Snakemake's own output.")]
Names = list[str] | None
