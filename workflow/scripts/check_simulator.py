"""Try a user's own PufferDrive before anything is driven in it."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.bridge import check_simulator

with started(snakemake) as work:
    check_simulator(work)
