"""Write each class's maps and manifest.json."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.manifest import write_maps

with started(snakemake) as work:
    write_maps(work)
