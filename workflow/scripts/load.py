"""Check one checkpoint, and keep a snapshot of its weights."""

from roadtest.pipeline.jobs.load import load
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    load(plan, plan.candidate(*wildcards))
