"""Aggregate some policies' rows."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.tables import summarise

with started(snakemake) as work:
    summarise(work)
