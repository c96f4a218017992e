"""Send new metrics and videos to the trackers."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.reports import track

with started(snakemake) as work:
    track(work)
