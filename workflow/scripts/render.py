"""Render a part of one policy's videos."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.videos import render

with started(snakemake) as work:
    render(work)
