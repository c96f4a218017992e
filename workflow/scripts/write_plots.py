"""Draw the plots."""

from roadtest.pipeline.jobs.plots import plots
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    plots(plan)
