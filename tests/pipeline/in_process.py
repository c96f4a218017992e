"""The real planner and the rules' real scripts, run one after another in this process, without Snakemake."""

import contextlib
import io
import logging
import runpy
from pathlib import Path
from types import SimpleNamespace

import yaml

from roadtest.errors import RoadtestError
from roadtest.kernels import using_backend
from roadtest.pipeline.messages import print_verdict, say
from roadtest.pipeline.settings import load_settings
from roadtest.pipeline.snakefile import Preparation, describe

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


def run_job(job, layout, threads=1):
    """Returns whether it succeeded."""
    log, logger = layout.log(job.rule, Path(job.folder).name), logging.getLogger("roadtest")
    log.parent.mkdir(parents=True, exist_ok=True)
    params = SimpleNamespace(plan=layout.plan)
    given = SimpleNamespace(
        rule=job.rule, input=job.inputs, output=[job.folder], log=[log], params=params, threads=threads
    )
    try:
        with using_backend(None):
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
    output, started, failed = io.StringIO(), [], set()
    with contextlib.chdir(folder), contextlib.redirect_stderr(output), contextlib.redirect_stdout(output):
        try:
            settings = load_settings(yaml.safe_load(Path("roadtest.yaml").read_bytes()))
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
    return int(bool(failed)), output.getvalue(), started
