"""Starting Snakemake on our workflow, from a checkout or from an installed package."""

import itertools
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from roadtest.errors import SettingsError
from roadtest.pipeline.config_file import check_config_file

PACKAGE = Path(__file__).parents[1]
CONFIG_NAME = "roadtest.yaml"


def workflow_folder() -> Path:
    """A wheel carries the workflow inside the package; a checkout has it at the top."""
    return PACKAGE / "bundle" if (PACKAGE / "bundle").is_dir() else PACKAGE.parents[1]


def run_snakemake(arguments: Sequence[str], environment: Mapping[str, str] | None = None) -> int:
    """Snakemake's own Python API ignores profiles, so this runs its command."""
    words = _completed(arguments)
    try:
        for option, value in itertools.pairwise(words):
            if option == "--configfile":
                check_config_file(Path(value))
    except SettingsError as error:  # a failed run, which `watch` outlives
        print(f"roadtest: {error}", file=sys.stderr)
        return 1
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(workflow_folder() / "Snakefile")]
    with subprocess.Popen([*command, *words], env=os.environ | dict(environment or {})) as child:

        def stop(number: int, _: object) -> None:
            child.send_signal(signal.SIGINT)  # on which Snakemake cancels its jobs
            sys.exit(128 + number)

        before = signal.signal(signal.SIGTERM, stop)
        try:
            return child.wait()
        finally:
            child.wait()
            signal.signal(signal.SIGTERM, before)


def _completed(arguments: Sequence[str]) -> list[str]:
    """Find our profiles by name, and take the working directory's roadtest.yaml if no config is named."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    following = dict(itertools.pairwise(words))
    if (profile := following.get("--profile")) and not Path(profile).exists():
        ours = workflow_folder() / "profiles" / Path(profile).name
        words[words.index("--profile") + 1] = str(ours) if ours.is_dir() else profile
    config = Path(following.get("--directory") or following.get("-d") or ".", CONFIG_NAME)
    if config.is_file() and not {"--configfile", "--configfiles"} & set(words):
        at = words.index("--") if "--" in words else len(words)
        words[at:at] = ["--configfile", str(config)]
    return words
