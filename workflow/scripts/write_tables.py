"""Write the tables."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.tables import write_tables

with started(snakemake) as work:
    write_tables(work)
