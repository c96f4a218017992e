"""Running Snakemake on our workflow. Its Python API ignores profiles, so this starts its command."""

import itertools
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from roadtest.cli.options import CONFIG_NAME, WORKFLOW
from roadtest.cli.terminal import Terminal
from roadtest.errors import SettingsError
from roadtest.pipeline.config_file import check_config_file
from roadtest.pipeline.messages import LISTENING

# Snakemake starts and ends in two thirds of the time if the garbage collector leaves its imports alone.
_SNAKEMAKE = """import atexit, gc
gc.set_threshold(500_000); atexit.register(gc.freeze)
from snakemake.cli import main; main()"""
_SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")


def completed(arguments: Sequence[str]) -> list[str]:
    """Add what the user left out: our profile's path, the working directory's config, and the cores."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    following, added = dict(itertools.pairwise(words)), []
    if (profile := following.get("--profile")) and not Path(profile).exists():
        ours = WORKFLOW / "profiles" / Path(profile).name
        words[words.index("--profile") + 1] = str(ours) if ours.is_dir() else profile
    if config_path(words).is_file() and not config_files(words):
        added += ["--configfile", str(config_path(words))]
    if not any(word.startswith(_SETS_CORES) for word in words) and "SNAKEMAKE_PROFILE" not in os.environ:
        added += ["--cores", str(len(os.sched_getaffinity(0)))]
    at = words.index("--") if "--" in words else len(words)
    return words[:at] + added + words[at:]


def config_path(words: Sequence[str]) -> Path:
    following = dict(itertools.pairwise(words))
    return Path(following.get("--directory") or following.get("-d") or ".", CONFIG_NAME)


def config_files(words: Sequence[str]) -> list[Path]:
    return [
        Path(value)
        for option, value in itertools.pairwise(words)
        if option in ("--configfile", "--configfiles")
    ]


def run_snakemake(
    words: Sequence[str], verbose: bool, environment: Mapping[str, str] | None = None
) -> Terminal:
    """Returns the terminal, which knows how the run went."""
    terminal = Terminal(verbose)
    try:
        for path in config_files(words):
            check_config_file(path)
    except SettingsError as error:  # a failed run, which `watch` outlives
        print(f"roadtest: {error}", file=sys.stderr)
        return terminal
    command = [sys.executable, "-P", "-c", _SNAKEMAKE, "--snakefile", str(WORKFLOW / "Snakefile"), *words]
    # Snakemake gives each job its own number of threads, and has no use for any itself.
    variables = {**os.environ, **(environment or {}), LISTENING: "1", "OPENBLAS_NUM_THREADS": "1"}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE) as child:

        def stop(number: int, _: object) -> None:
            terminal.stopped_by = number
            if number == signal.SIGTERM:  # Ctrl-C reaches the whole group by itself
                child.send_signal(signal.SIGINT)  # on which Snakemake cancels its jobs

        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            terminal.follow(child)
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
    if terminal.stopped_by:
        sys.exit(128 + terminal.stopped_by)
    return terminal
