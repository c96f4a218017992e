"""What Snakemake's SLURM plugin needs from us. Under any other executor these do nothing."""

import shlex
import subprocess
from contextlib import suppress
from typing import Any

from roadtest.errors import RoadtestError
from roadtest.pipeline.messages import say

# The plugin waits up to 180 s between two looks, and waits for ever for a job that it can no longer see.
SAFE_JOB_AGE = 240


def choose_status_command(workflow: Any) -> None:
    """`squeue` forgets a job after MinJobAge, and `sacct` needs accounting. The plugin tries neither out."""
    if not _is_slurm(workflow):
        return
    from snakemake_executor_plugin_slurm import job_status_query as query

    settings, age = workflow.executor_settings, query.get_min_job_age() or 0
    # Below this the plugin turns to sacct whatever it is told, even at 0, which means "never forget".
    takes_squeue = age >= 3 * settings.init_seconds_before_status_checks
    if settings.status_command == "squeue" and takes_squeue and age >= SAFE_JOB_AGE:
        return
    if _succeeds(shlex.split(query.query_job_status_sacct("roadtest"))):
        settings.status_command = "sacct"
        return
    if not takes_squeue:
        raise RoadtestError(
            f"Jobs could not be seen to finish: sacct does not answer, and with a MinJobAge of {age} s "
            "Snakemake does not use squeue. Run within one allocation, without --profile."
        )
    settings.status_command = "squeue"
    if age < SAFE_JOB_AGE:
        say(f"sacct does not answer, and squeue forgets a job after {age} s. If roadtest stalls, restart it.")


def cancel_jobs(workflow: Any) -> None:
    """By the name that all jobs of a run share. The plugin misses those that it is submitting or checking."""
    if _is_slurm(workflow):
        _succeeds(["scancel", "--name", workflow.scheduler._executor.run_uuid])


def _is_slurm(workflow: Any) -> bool:
    return type(workflow.executor_settings).__module__ == "snakemake_executor_plugin_slurm"


def _succeeds(command: list[str]) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        return not subprocess.run(command, capture_output=True, timeout=30, start_new_session=True).returncode
    return False
