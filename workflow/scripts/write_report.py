"""Write the HTML report."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.reports import write_report

with started(snakemake) as work:
    write_report(work)
