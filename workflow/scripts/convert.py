"""Read new scene files into a pack."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.convert import convert

with started(snakemake) as work:
    convert(work)
