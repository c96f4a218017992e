"""Render the one video that was asked for."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.videos import render_one

with started(snakemake) as work:
    render_one(work)
