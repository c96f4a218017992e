"""Score one shard's stored trajectories."""

from roadtest.pipeline.jobs.adopt import adopt_scores
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    policy, behaviour, shard = wildcards
    job = plan, plan.candidate(policy), plan.behaviour(behaviour), int(shard)
    if not adopt_scores(*job):
        from roadtest.pipeline.jobs.score import rescore

        rescore(*job)
