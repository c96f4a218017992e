"""Render the one video that was asked for."""

from roadtest.pipeline.jobs.videos import Studio
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    policy, behaviour, scene, suffix = wildcards
    Studio(plan, plan.candidate(policy), plan.behaviour(behaviour), threads).render_one(scene, suffix)
