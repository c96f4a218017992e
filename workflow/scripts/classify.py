"""Classify one shard of the unsorted scenes."""

from roadtest.pipeline.jobs.classify import classify_shard
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    classify_shard(plan, *wildcards)
