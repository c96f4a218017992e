"""Sort packed scenes by new rules."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.convert import sort_again

with started(snakemake) as work:
    sort_again(work)
