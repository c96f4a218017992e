"""The real planner and the rules' real scripts, run one after another in this process, without Snakemake."""

import contextlib
import io
import logging
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import yaml

from roadtest import cli
from roadtest.errors import RoadtestError
from roadtest.kernels import using_backend
from roadtest.pipeline.messages import print_places, print_verdict, say
from roadtest.pipeline.settings import load_settings
from roadtest.pipeline.snakefile import Preparation, describe
from roadtest.results.layout import Layout
from roadtest.results.locks import claim_results

CHECKOUT = Path(__file__).parents[2]
# The subjects of each target's last jobs, as in workflow/rules/targets.smk.
TARGETS = {"maps": ["maps"], "verdict": ["verdict"], "tables": ["maps", "tables"], "videos": ["videos"]}
TARGETS |= {name: [*TARGETS["tables"], name] for name in ("plots", "report")}
TARGETS["all"] = [*TARGETS["tables"], "videos", "plots", "report", "trackers"]


def jobs_for(plan, targets):
    subjects, needed = {subject for target in targets for subject in TARGETS[target]}, set()
    for job in reversed(plan.jobs):
        if job.subject.partition(" ")[0] in subjects or job.folder in needed:
            needed |= {job.folder, *job.inputs}
    return [job for job in plan.jobs if job.folder in needed]


@contextlib.contextmanager
def as_a_new_process():
    """The backend that the block chooses, and the user's modules that it imports, do not outlast it."""
    before = set(sys.modules)
    try:
        with using_backend(None), mock.patch.multiple(sys, path=list(sys.path), dont_write_bytecode=True):
            yield
    finally:
        for name in sys.modules.keys() - before:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            if file.startswith(f"{Path.cwd()}/"):
                del sys.modules[name]


@contextlib.contextmanager
def printed_in(folder):
    output = io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stderr(output), contextlib.redirect_stdout(output):
        yield output


def command_in_process(folder, arguments):
    """A `roadtest` command's exit status, and what it printed."""
    words = ["roadtest", *map(str, arguments)]
    with printed_in(folder) as output, as_a_new_process(), mock.patch.object(sys, "argv", words):
        try:
            cli.main()
        except SystemExit as end:
            return end.code or 0, output.getvalue()
    return 0, output.getvalue()


def run_job(job, layout, threads=1):
    """Returns whether it succeeded."""
    log, logger = layout.log(job.rule, Path(job.folder).name), logging.getLogger("roadtest")
    log.parent.mkdir(parents=True, exist_ok=True)
    params = SimpleNamespace(plan=layout.plan)
    given = SimpleNamespace(
        rule=job.rule, input=job.inputs, output=[job.folder], log=[log], params=params, threads=threads
    )
    try:
        with as_a_new_process():
            runpy.run_path(CHECKOUT / f"workflow/scripts/{job.rule}.py", {"snakemake": given})
    except SystemExit:
        return False
    finally:
        for handler in logger.handlers:
            handler.close()
        logger.handlers, logger.propagate, logger.level = [], True, logging.NOTSET
    return True


def run_in_process(folder, targets, cores=2, forced=(), dry=False, before_job=None):
    """Returns the exit status, what was printed, and the jobs that were started or, if `dry`, planned."""
    started, failed = [], set()
    with printed_in(folder) as output, contextlib.ExitStack() as held:
        try:
            settings = load_settings(yaml.safe_load(Path("roadtest.yaml").read_bytes()))
            if not dry:
                held.enter_context(claim_results(Layout.of(settings.results), say))
            run = Preparation(settings, CHECKOUT, cores, forced)
            say(describe(run.plan.study))
            if dry or not (jobs := jobs_for(run.plan, targets)):
                return 0, output.getvalue(), jobs_for(run.plan, targets)
            run.begin()
        except (RoadtestError, OSError) as error:
            return 1, f"{output.getvalue()}roadtest: {error}\n", []
        for job in jobs:
            if failed.isdisjoint(job.inputs):
                if before_job:
                    before_job(job)
                started.append(job)
                if run_job(job, run.layout, settings.eval.threads):
                    continue
            failed.add(job.folder)
        if not failed:
            run.layout.flag("running").unlink()
            if any(job.rule == "write_tables" for job in jobs):
                print_verdict(run.layout.results)
                print_places(run.layout.results)
    return int(bool(failed)), output.getvalue(), started
