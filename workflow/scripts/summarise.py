"""Sum up one policy."""

from roadtest.pipeline.jobs.summarise import summarise
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    summarise(plan, plan.candidate(*wildcards))
