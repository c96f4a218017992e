"""Planning the search for breaking changes."""

import math

from roadtest.analysis.names import counted
from roadtest.pipeline.plan import Job
from roadtest.pipeline.planner.pieces import TORCH_SLOWDOWN, Wanted, uses_torch
from roadtest.pipeline.planner.schedule import Schedule, split
from roadtest.pipeline.study import Driver, Study, stable_subset
from roadtest.results.store import FAILURE, breaks_piece, piece

EPISODE = 0.0015  # rough seconds, with making and checking its change
LONGEST_SEARCH = 30.0  # seconds; an interruption loses no more than this of each job


def plan_searching(schedule: Schedule, wanted: Wanted, after: list[Job]) -> list[Job]:
    """`after` are the jobs that choose and drive scenes. They tell whether a policy can drive at all."""
    study, store, jobs = schedule.study, schedule.store, []
    drivers = {driver.key: driver for name in study.stressed for driver in study.drivers[name].values()}
    for driver in drivers.values():
        if store.shards_with(piece(driver.key, FAILURE)):
            continue
        searched = store.shards_with(breaks_piece(driver.key, study.searching_key))
        missing = schedule.missing(_limited(study, list(wanted[driver.episode_length])), searched)
        in_torch = uses_torch(study, driver)
        seconds = study.settings.stress.budget * EPISODE * (TORCH_SLOWDOWN if in_torch else 1)
        count = max(
            math.ceil(len(missing) * seconds / LONGEST_SEARCH), schedule.parallel(len(missing) * seconds)
        )
        needed = [job for job in after if job.rule == "gather_classes" or _drives(job, driver)]
        for scenes in split(missing, min(count, len(missing))):
            job = Job(
                rule="stress",
                label=f"Stressing {driver.policy} in {counted(len(scenes), 'scene')}",
                seconds=len(scenes) * seconds,
                megabytes=3000 if in_torch else 1200,
                inputs=schedule.packs_with(scenes),
                scenes=scenes,
                drivers=[driver],
            )
            jobs.append(schedule.add(job, needed))
    return jobs


def searched_drivers(schedule: Schedule, searching: list[Job]) -> list[str]:
    """The keys of those whose rows stress.parquet will have."""
    study, store = schedule.study, schedule.store
    keys = {driver.key for drivers in study.drivers.values() for driver in drivers.values()}
    stored = {key for key in keys if store.shards_with(breaks_piece(key, study.searching_key))}
    return sorted(stored.union(job.drivers[0].key for job in searching))


def _drives(job: Job, driver: Driver) -> bool:
    return any(own.key == driver.key for own in job.drivers)


def _limited(study: Study, scenes: list[int]) -> list[int]:
    names = [study.sources[key].name for key in scenes]
    return [scenes[place] for place in stable_subset(names, study.most_stressed_scenes)]
