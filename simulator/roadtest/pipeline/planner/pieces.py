"""Planning the jobs that read, sort, drive and score scenes."""

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator

from roadtest.analysis.names import counted, listed
from roadtest.engine.participants import SOLO
from roadtest.pipeline.plan import Job
from roadtest.pipeline.planner.bridge import bridge_jobs
from roadtest.pipeline.planner.schedule import LONGEST_JOB, SHORTEST_JOB, Schedule, split
from roadtest.pipeline.planner.trajectories import judging_jobs, plan_trajectory_reading
from roadtest.pipeline.sorting import scenes_in_classes
from roadtest.pipeline.study import Driver, Study
from roadtest.results.store import FAILURE, FAULT, PACK, ROLLOUTS, classes_piece, piece, rows_piece

# Rough seconds for a real scene.
READING, SORTING, DRIVING = 0.012, 0.003, 0.002
SELF_PLAY_AGENTS, TORCH_SLOWDOWN = 20, 10
MOST_DRIVERS = 16  # in one job

Wanted = dict[int | None, dict[int, None]]  # for each episode length, the keys of the scenes, in order


def plan_reading(schedule: Schedule) -> list[Job]:
    """Each new scene is read into a pack, and sorted while it is in memory."""
    study, store, jobs = schedule.study, schedule.store, []
    unread = schedule.missing(study.sources, store.shards_with(PACK))
    seconds = READING + SORTING * bool(study.unsorted)
    for scenes in schedule.shards(unread, seconds):
        label = f"Reading {counted(len(scenes), 'scene')}"
        job = schedule.add(Job(rule="convert", label=label, seconds=len(scenes) * seconds, scenes=scenes))
        schedule.packs[job.folder] = scenes
        jobs.append(job)
    if study.unsorted:
        read = study.sources.keys() - set(unread)
        unsorted = schedule.missing(read, store.shards_with(classes_piece(study.sorting_key)))
        for scenes in schedule.shards(unsorted, SORTING):
            label, packs = f"Sorting {counted(len(scenes), 'scene')}", schedule.packs_with(scenes)
            job = Job(
                rule="classify", label=label, seconds=len(scenes) * SORTING, scenes=scenes, inputs=packs
            )
            jobs.append(schedule.add(job))
    return jobs


def plan_evaluating(schedule: Schedule, wanted: Wanted, choosing: list[Job]) -> list[Job]:
    """Policies that lack the same scenes are driven together. Stored rollouts are only scored again."""
    study, store, drivers = schedule.study, schedule.store, _newest_first(schedule.study)

    @functools.cache
    def wanted_in(shard: str, length: int | None) -> int:
        return sum(scene in wanted[length] for scene in store.scenes(shard))

    # A policy that failed among scenes of which some have gone may do well on the rest.
    outlived = set()
    for driver in drivers:
        for shard in store.shards_with(name := piece(driver.key, FAILURE)):
            if wanted_in(shard, driver.episode_length) < len(store.scenes(shard)):
                outlived.add((shard, name))
    store.forget_pieces(lambda shard, name: name.endswith(FAULT) or (shard, name) in outlived)
    _forget_unscorable(schedule, drivers)

    alike, unscored, files = defaultdict(list), defaultdict(list), plan_trajectory_reading(schedule)
    jobs = list(files)
    for driver in drivers:
        if not store.shards_with(piece(driver.key, FAILURE)):
            driven = frozenset(store.shards_with(piece(driver.key, ROLLOUTS)))
            candidate = study.policies[driver.policy]
            route = bool(candidate.trajectories), bool(candidate.simulator)
            alike[driven, driver.episode_length, route].append(driver)
            for shard in driven.difference(store.shards_with(rows_piece(driver.key, study.scoring_key))):
                if wanted_in(shard, driver.episode_length):
                    unscored[shard].append(driver)
    for (driven, length, (from_files, bridged)), group in alike.items():
        missing = schedule.missing(wanted[length], driven)
        if from_files:
            jobs += [schedule.add(job, choosing) for job in judging_jobs(schedule, group, missing, files)]
            continue
        if bridged:
            jobs += [schedule.add(job, choosing) for job in bridge_jobs(schedule, group, missing)]
            continue
        shards = schedule.shards(missing)
        for scenes in shards:
            for job in _batches(schedule, "evaluate", group, scenes, len(shards)):
                job.label += ", where max_scenes keeps them" * bool(choosing)
                jobs.append(schedule.add(job, choosing))
    for shard, group in unscored.items():
        for job in _batches(schedule, "score", group, list(store.scenes(shard)), len(unscored)):
            job.shard = shard
            job.inputs += [store.folder(shard, piece(driver.key, ROLLOUTS)) for driver in job.drivers]
            jobs.append(schedule.add(job))
    return jobs


def _forget_unscorable(schedule: Schedule, drivers: list[Driver]) -> None:
    """A shard is scored whole. If one of its scenes is no longer stored, the others are driven again."""
    store, unscored = schedule.store, defaultdict(set)
    for driver in drivers:
        scored = store.shards_with(rows_piece(driver.key, schedule.study.scoring_key))
        for shard in set(store.shards_with(piece(driver.key, ROLLOUTS))).difference(scored):
            unscored[shard].add(driver.key)
    if unscored:
        packed = set[int]().union(*schedule.packs.values())
        lost = {shard: keys for shard, keys in unscored.items() if not packed.issuperset(store.scenes(shard))}
        store.forget_pieces(lambda shard, name: name.partition(".")[0] in lost.get(shard, ()))


def wanted_scenes(schedule: Schedule, reading: list[Job]) -> tuple[Wanted, list[Job]]:
    """And, where that is not yet known, the job that will narrow them down."""
    study = schedule.study
    if not study.unsorted:
        wanted: Wanted = defaultdict(dict)
        for behaviour in study.behaviours:
            wanted[behaviour.episode_length] |= dict.fromkeys(source.key for source in behaviour.sources)
        return wanted, []
    if not study.settings.max_scenes:
        return {None: dict.fromkeys(study.sources)}, []
    if reading:
        choosing = schedule.add(Job(rule="gather_classes", label="Choosing scenes", seconds=0), reading)
        return {None: dict.fromkeys(study.sources)}, [choosing]
    return {None: dict.fromkeys(sorted(scenes_in_classes(study, schedule.store)))}, []


def _newest_first(study: Study) -> list[Driver]:
    """Each driver once: the baselines and each run's last checkpoint, then the checkpoints before."""
    ages, later = {}, Counter[tuple[str, str | None]]()
    for info in (candidate.info for candidate in reversed(study.candidates)):
        series = (info.run or info.policy, info.variant)
        ages[info.policy] = later[series]
        later[series] += 1
    drivers: dict[str, Driver] = {}
    for policy in sorted(study.policies, key=ages.__getitem__):
        for driver in study.drivers[policy].values():
            drivers.setdefault(driver.key, driver)
    return list(drivers.values())


def _batches(
    schedule: Schedule, rule: str, drivers: list[Driver], scenes: list[int], shards: int
) -> Iterator[Job]:
    """The jobs for one of `shards`. A policy that runs in torch may be slow or crash, and so drives alone."""
    study, packs = schedule.study, schedule.packs_with(scenes)
    alone = [driver for driver in drivers if uses_torch(study, driver)]
    together = [driver for driver in drivers if not uses_torch(study, driver)]
    seconds = len(scenes) * max(_scene_seconds(study, driver) for driver in drivers)
    share = min(max(seconds * len(together) * shards / schedule.cores, SHORTEST_JOB), LONGEST_JOB)
    size = min(math.ceil(share / seconds), MOST_DRIVERS)
    verb = "Driving" if rule == "evaluate" else "Scoring"
    for batch in [*split(together, math.ceil(len(together) / size)), *([driver] for driver in alone)]:
        in_torch = uses_torch(study, batch[0])
        yield Job(
            rule=rule,
            label=f"{verb} {listed([driver.policy for driver in batch])} in {counted(len(scenes), 'scene')}",
            seconds=seconds * (TORCH_SLOWDOWN if in_torch else len(batch)),
            megabytes=3000 if in_torch else 1200,
            inputs=list(packs),
            scenes=scenes,
            drivers=batch,
        )


def uses_torch(study: Study, driver: Driver) -> bool:
    candidate = study.policies[driver.policy]
    files = [str(policy.info.path) for policy in (candidate, study.others) if policy]
    on_device = candidate.info.kind != "baseline" and study.settings.eval.device != "cpu"
    return (
        bool(candidate.custom or candidate.loader)
        or on_device
        or any(file.lower().endswith(".pt2") for file in files)
    )


def _scene_seconds(study: Study, driver: Driver) -> float:
    solo = study.policies[driver.policy].env.get("control_mode", SOLO) == SOLO
    return DRIVING * study.settings.eval.episodes * (1 if solo else SELF_PLAY_AGENTS)
