"""Drive one policy through one shard of a class."""

from roadtest.pipeline.jobs.evaluate import Evaluation
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    policy, behaviour, shard = wildcards
    Evaluation(plan, plan.candidate(policy), plan.behaviour(behaviour), int(shard), threads).run()
