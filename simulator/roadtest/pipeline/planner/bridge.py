"""Planning the jobs that check users' simulators, and drive in them."""

import math
from collections.abc import Iterator

from roadtest.analysis.names import counted, listed
from roadtest.engine.participants import SOLO
from roadtest.pipeline.plan import Job
from roadtest.pipeline.planner.schedule import Schedule, split
from roadtest.pipeline.study import Driver
from roadtest.results.store import SIGHT, piece

# Rough seconds: to start their Python, and for an episode of one car and of many.
STARTING, ONE_CAR, SELF_PLAY = 5.0, 0.04, 0.3
SHORTEST_JOB, LONGEST_JOB = 4 * STARTING, 300.0


def bridge_jobs(schedule: Schedule, drivers: list[Driver], scenes: list[int]) -> Iterator[Job]:
    """For checkpoints that all lack these scenes. Those in one job share one start of their simulator."""
    study = schedule.study
    simulators = {
        driver: simulator for driver in drivers if (simulator := study.policies[driver.policy].simulator)
    }
    for key in dict.fromkeys(simulator.check_key for simulator in simulators.values()) if scenes else ():
        own = [driver for driver in drivers if simulators[driver].check_key == key]
        solo = all(study.policies[driver.policy].env["control_mode"] == SOLO for driver in own)
        scene_seconds = (ONE_CAR if solo else SELF_PLAY) * study.settings.eval.episodes
        total, checked = scene_seconds * len(scenes) * len(own), _checked(schedule, own[0], key)
        jobs = max(math.ceil(total / LONGEST_JOB), min(schedule.cores, int(total / SHORTEST_JOB)), 1)
        batches = split(own, min(jobs, len(own)))
        count = max(math.ceil(jobs / len(batches)), len(schedule.shards(scenes)))
        for shard in split(scenes, min(count, len(scenes))):
            for batch in batches:
                yield Job(
                    rule="evaluate",
                    label=f"Driving {listed([driver.policy for driver in batch])} in "
                    f"{counted(len(shard), 'scene')}, in your simulator",
                    seconds=STARTING + scene_seconds * len(shard) * len(batch),
                    megabytes=3000,
                    inputs=[*schedule.packs_with(shard), checked],
                    scenes=shard,
                    drivers=batch,
                )


def _checked(schedule: Schedule, driver: Driver, key: str) -> str:
    """The folder of the job that has checked the driver's simulator, or will."""
    store, policies = schedule.store, schedule.study.policies
    if shards := store.shards_with(piece(key, SIGHT)):
        return store.folder(min(shards), piece(key, SIGHT))
    for job in schedule.jobs:
        if job.rule == "check_simulator" and job.key == key:
            return job.folder
    label = f"Checking the simulator of {policies[driver.policy].info.run}"
    job = Job(
        rule="check_simulator", label=label, seconds=STARTING, megabytes=2000, drivers=[driver], key=key
    )
    return schedule.add(job).folder
