"""Drive and score a shard with several policies."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.evaluate import evaluate

with started(snakemake) as work:
    evaluate(work)
