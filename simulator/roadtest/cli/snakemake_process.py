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
from roadtest.pipeline.config_file import read_config
from roadtest.pipeline.messages import LISTENING

# Snakemake starts and ends in two thirds of the time if the garbage collector leaves its imports alone.
_SNAKEMAKE = """import atexit, gc
gc.set_threshold(500_000); atexit.register(gc.freeze)
from snakemake.cli import main; main()"""
_SETS_CONFIG = ("--configfile", "--configfiles")
_SETS_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")


def completed(arguments: Sequence[str]) -> list[str]:
    """Add what the user left out: our profile's path, the working directory's config, and the cores."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    following, added = dict(itertools.pairwise(words)), []
    if (profile := following.get("--profile")) and not _is_profile(Path(profile)):
        ours = WORKFLOW / "profiles" / Path(profile).name
        words[words.index("--profile") + 1] = str(ours) if ours.is_dir() else profile
    if "--workflow-profile" not in words:  # Snakemake would prefer any `default` in the working directory
        added += ["--workflow-profile", str(WORKFLOW / "profiles/default/config.yaml")]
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
    return [Path(words[place]) for place in _config_places(words)]


def _config_places(words: Sequence[str]) -> list[int]:
    """One option may name several files."""
    places, option = [], ""
    for place, word in enumerate(words):
        if word.startswith("-"):
            option = word
        elif option in _SETS_CONFIG:
            places.append(place)
    return places


def _without_empty_configs(words: Sequence[str]) -> list[str]:
    """Snakemake refuses a file that sets nothing. Also finds the faults that it would not explain."""
    empty = {place for place in _config_places(words) if not read_config(Path(words[place]))}
    kept = [word for place, word in enumerate(words) if place not in empty]
    followed = itertools.pairwise([*kept, "-"])
    return [word for word, after in followed if not (word in _SETS_CONFIG and after.startswith("-"))]


def _is_profile(path: Path) -> bool:
    """Not just any folder of that name, such as one of batch scripts."""
    return path.is_file() or any(any(path.glob(f"{name}.*yaml")) for name in ("config", "profile"))


def run_snakemake(
    words: Sequence[str],
    verbose: bool,
    environment: Mapping[str, str] | None = None,
    with_verdict: bool = True,
) -> Terminal:
    """Returns the terminal, which knows how the run went."""
    terminal = Terminal(verbose, with_verdict)
    try:
        words = _without_empty_configs(words)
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
