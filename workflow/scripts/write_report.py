"""Write the HTML report."""

from roadtest.pipeline.jobs.report import report
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    report(plan)
