"""Planning the jobs that read users' files of trajectories, and judge them."""

import math
from collections.abc import Iterator
from pathlib import Path

from roadtest.analysis.names import counted, listed
from roadtest.pipeline.plan import Job
from roadtest.pipeline.planner.schedule import LONGEST_JOB, Schedule, split
from roadtest.pipeline.study import Driver, TrajectoryFile
from roadtest.results.store import STEPS_INDEX, piece

# Rough seconds: to read a byte of a file, and to judge a scene and a byte of its steps.
READING, JUDGING_SCENE, JUDGING_BYTE = 2e-8, 0.001, 3e-7


def plan_trajectory_reading(schedule: Schedule) -> list[Job]:
    """Each new file is read once, however many jobs then need a share of it."""
    files = {file.key: file for candidate in schedule.study.candidates for file in candidate.trajectories}
    unread = [file for key, file in files.items() if not schedule.store.shards_with(piece(key, STEPS_INDEX))]
    seconds = READING * sum(file.size for file in unread)
    count = min(max(math.ceil(seconds / LONGEST_JOB), schedule.parallel(seconds), 1), len(unread))
    return [schedule.add(_reading_job(own)) for own in split(unread, count)]


def _reading_job(files: list[TrajectoryFile]) -> Job:
    return Job(
        rule="read_trajectories",
        label=f"Reading {listed([Path(file.path).name for file in files])}",
        seconds=READING * sum(file.size for file in files),
        # A Sim Agents submission is held whole, twice.
        megabytes=1000 + min(2 * max(file.size for file in files) // 2**20, 4000),
        files=files,
    )


def judging_jobs(
    schedule: Schedule, drivers: list[Driver], scenes: list[int], reading: list[Job]
) -> Iterator[Job]:
    """For policies of trajectories that all lack these scenes."""
    study, store = schedule.study, schedule.store
    files = {driver: study.policies[driver.policy].trajectories for driver in drivers}
    folders = {file.key: job.folder for job in reading for file in job.files}
    for key in {file.key for own in files.values() for file in own} - folders.keys():
        folders[key] = store.folder(min(store.shards_with(piece(key, STEPS_INDEX))), piece(key, STEPS_INDEX))

    largest = max(sum(file.size for file in own) for own in files.values())
    scene_seconds = JUDGING_SCENE + JUDGING_BYTE * largest / len(study.sources)
    seconds = len(scenes) * scene_seconds  # for one policy
    count = max(len(schedule.shards(scenes, scene_seconds)), math.ceil(seconds / LONGEST_JOB))
    shards, total = split(scenes, min(count, len(scenes))), seconds * len(drivers)
    jobs = max(math.ceil(total / LONGEST_JOB), schedule.parallel(total))
    for shard in shards:
        for batch in split(drivers, min(math.ceil(jobs / len(shards)), len(drivers))):
            policies = listed([driver.policy for driver in batch])
            stored = [folders[file.key] for driver in batch for file in files[driver]]
            yield Job(
                rule="evaluate",
                label=f"Judging {policies} in {counted(len(shard), 'scene')}",
                seconds=len(shard) * scene_seconds * len(batch),
                megabytes=1200,
                inputs=schedule.packs_with(shard) + stored,
                scenes=shard,
                drivers=batch,
            )
