"""Convert one shard of a class."""

from roadtest.pipeline.jobs.convert import convert
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    dialect, behaviour, shard = wildcards
    convert(plan, dialect, plan.behaviour(behaviour), int(shard))
