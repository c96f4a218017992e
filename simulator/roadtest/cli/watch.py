import os
import sys
import time
from typing import Annotated

from typer import Context, Exit, Option

from roadtest.cli.options import Verbose

RETRY_SECONDS = 600  # after a failed run, even if nothing changes


def watch(
    context: Context,
    interval: Annotated[float, Option(min=0.1, help="Seconds between looks at the files.")] = 30,
    newest: Annotated[int, Option(min=1, help="The most new checkpoints in one evaluation.")] = 4,
    idle_exit: Annotated[float | None, Option(min=0, help="Stop after this many quiet seconds.")] = None,
    verbose: Verbose = False,
) -> None:
    """Run the pipeline as checkpoints land, newest first. Takes the same arguments as `run`."""
    from roadtest.cli.snakemake_process import completed, config_files, config_path, run_snakemake
    from roadtest.pipeline.watching import BATCH, NO_DEMO, state_of

    words, environment, watched = list(context.args), {BATCH: str(newest)}, dict[str, str]()
    first, backlog = True, None
    while True:
        # Once there is a config it stays named, so that a run without it fails and does not start the demo.
        words = completed(words)
        places = [*watched, *(os.path.abspath(path) for path in config_files(words) or [config_path(words)])]  # noqa: PTH100
        watched = {place: state_of(place) for place in places}
        run = run_snakemake(words, verbose, environment)
        if first and run.status and not run.watched:  # the command line or the config is wrong
            raise Exit(run.status)
        first, watched = False, watched | run.watched
        if run.discovered and not run.discovered["demo"]:
            environment[NO_DEMO] = "1"
        # A run that had nothing to do leaves the backlog as it was.
        waiting = run.discovered.get("waiting")
        if waiting and not run.status and backlog != (backlog := (waiting, watched)):
            continue
        print("Watching for new checkpoints. Stop with Ctrl-C.", file=sys.stderr, flush=True)
        began = time.monotonic()
        while all(state_of(place) == state for place, state in watched.items()):
            idle = time.monotonic() - began
            if idle_exit is not None and idle >= idle_exit:
                raise Exit(run.status)
            if run.status and idle >= RETRY_SECONDS:
                break
            time.sleep(interval)
