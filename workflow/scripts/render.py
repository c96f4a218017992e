"""Render one part of a policy's videos in a class."""

from roadtest.pipeline.jobs.videos import Studio
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    policy, behaviour, part = wildcards
    Studio(plan, plan.candidate(policy), plan.behaviour(behaviour), threads).render_part(int(part))
