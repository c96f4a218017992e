"""The jobs planned so far, and how work is cut into jobs."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from roadtest.hashing import digest
from roadtest.pipeline.plan import Job
from roadtest.pipeline.study import Study
from roadtest.results.store import PACK, Store

START_SECONDS = 2.0
# Work is not shared among jobs shorter than the first, and no job should take much longer than the second.
SHORTEST_JOB, LONGEST_JOB = 4.0, 60.0

Item = TypeVar("Item")


class Schedule:
    def __init__(self, study: Study, store: Store, cores: int) -> None:
        self.study, self.store, self.cores = study, store, cores
        self.jobs: list[Job] = []
        # The scenes of each pack, stored or planned, by its folder.
        self.packs: dict[str, Sequence[int]] = {
            store.folder(shard, PACK): store.scenes(shard) for shard in store.shards_with(PACK)
        }

    def add(self, job: Job, after: Iterable[Job] = ()) -> Job:
        """Its folder is a new one, so that Snakemake has no choice but to run it."""
        name = digest(job)
        while (folder := self.study.layout.job(job.rule, name[:12])) in self.store.folders:
            name = digest(name)
        job.folder, job.inputs = str(folder), sorted({*job.inputs, *(earlier.folder for earlier in after)})
        job.seconds += START_SECONDS
        self.jobs.append(job)
        return job

    def missing(self, scenes: Iterable[int], shards: Iterable[str]) -> list[int]:
        """Those of the scenes that are in none of the shards."""
        done = set[int]().union(*map(self.store.scenes, shards))
        return [scene for scene in scenes if scene not in done]

    def packs_with(self, scenes: list[int]) -> list[str]:
        wanted = set(scenes)
        return [folder for folder, held in self.packs.items() if not wanted.isdisjoint(held)]

    def shards(self, scenes: list[int], seconds_each: float = 0.0) -> list[list[int]]:
        """Even runs of scenes: none longer than the shard size, and enough of them for the cores."""
        count = math.ceil(len(scenes) / self.study.settings.eval.shard_size)
        return split(scenes, max(count, self.parallel(len(scenes) * seconds_each)))

    def parallel(self, seconds: float) -> int:
        """Among how many jobs this much work is best shared."""
        return min(self.cores, int(seconds / SHORTEST_JOB))


def split(items: Sequence[Item], count: int) -> list[list[Item]]:
    return [list(items[len(items) * k // count : len(items) * (k + 1) // count]) for k in range(count)]
