"""Choose the scenes that max_scenes keeps."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.convert import gather_classes

with started(snakemake) as work:
    gather_classes(work)
