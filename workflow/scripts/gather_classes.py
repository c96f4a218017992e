"""Join the classified shards."""

from roadtest.pipeline.jobs.classify import gather_classes
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    gather_classes(plan)
