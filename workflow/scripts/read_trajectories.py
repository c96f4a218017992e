"""Store users' files of trajectories scene by scene."""

from roadtest.pipeline.jobs import started
from roadtest.pipeline.jobs.trajectories import read_trajectories

with started(snakemake) as work:
    read_trajectories(work)
