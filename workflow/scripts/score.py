"""Score stored rollouts by new thresholds."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.evaluate import score

with started(snakemake) as work:
    score(work)
