"""Search scenes for the smallest change that breaks a policy."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.stress import stress

with started(snakemake) as work:
    stress(work)
