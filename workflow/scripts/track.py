"""Send new metrics and videos to the trackers."""

from roadtest.pipeline.jobs.track import send
from roadtest.pipeline.runner import started

with started(pandas=True) as (plan, threads, wildcards):
    send(plan)
