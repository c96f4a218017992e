"""Draw the plots."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.reports import write_plots

with started(snakemake) as work:
    write_plots(work)
