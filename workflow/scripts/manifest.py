"""Write a class's manifest.json."""

from roadtest.engine.dialects import DRIVE_2
from roadtest.pipeline.jobs.manifest import write_manifest
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    behaviour, *suffix = wildcards
    write_manifest(plan, "".join(suffix).removeprefix("-") or DRIVE_2, plan.behaviour(behaviour))
