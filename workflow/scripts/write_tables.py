"""Write all the tables."""

from roadtest.pipeline.jobs.tables import make_tables
from roadtest.pipeline.runner import started

with started() as (plan, threads, wildcards):
    make_tables(plan)
