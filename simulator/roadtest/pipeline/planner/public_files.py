"""Planning the jobs that make what users see: maps, tables, plots, the report and videos."""

import functools
import math
from collections import defaultdict
from pathlib import Path

import roadtest.report
from roadtest.analysis.names import listed, series_name
from roadtest.hashing import digest
from roadtest.pipeline.plan import TABLES, VERDICT, Job
from roadtest.pipeline.planner.schedule import Schedule, split
from roadtest.pipeline.planner.stress import searched_drivers
from roadtest.pipeline.study import Study

# Rough seconds: for a scene's map, for aggregating a policy and each of its scenes, and for a video.
MAP, SUMMARY, SUMMARY_PER_SCENE, VIDEO = 0.001, 0.1, 0.00005, 0.5
VIDEOS_PER_JOB = 30


class _Publisher:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule, self.subjects = schedule, {""}

    def update(self, job: Job, depends: object, after: list[Job]) -> list[Job]:
        """The job, unless its files are current. It is planned too if any job that it follows is."""
        job.key, store = digest(depends), self.schedule.store
        self.subjects.add(job.subject)
        if not after and store.is_current(job.subject, job.key):
            return []
        store.outdate(job.subject)
        return [self.schedule.add(job, after)]


def plan_publishing(
    schedule: Schedule, reading: list[Job], evaluating: list[Job], searching: list[Job]
) -> None:
    study, settings, publisher = schedule.study, schedule.study.settings, _Publisher(schedule)
    rows = [*reading, *evaluating]
    rows += _summaries(schedule, evaluating, rows)
    seconds = 1 + len(study.candidates) * len(study.sources) * SUMMARY_PER_SCENE
    content = (study.tables_key, study.searching_key, searched_drivers(schedule, searching))
    if rows or not schedule.store.is_current(TABLES, digest(content)):
        job = Job(rule="write_tables", subject=VERDICT, label="Writing the verdict", seconds=1)
        publisher.update(job, study.tables_key, rows)
    job = Job(rule="write_tables", subject=TABLES, label="Writing the tables", seconds=seconds)
    tables = publisher.update(job, content, rows + searching)

    job = Job(rule="manifest", subject="maps", label="Writing the maps", seconds=len(study.sources) * MAP)
    publisher.update(
        job, (study.classes_key, sorted({policy.dialect for policy in study.candidates})), reading
    )
    job = Job(rule="write_report", subject="report", label="Writing the report", seconds=3)
    publisher.update(job, (study.tables_key, _report_code(), settings.report), tables)
    job = Job(rule="write_plots", subject="plots", label="Drawing the plots", seconds=3)
    publisher.update(job, (study.tables_key, _report_code()), tables)
    videos = _videos(publisher, reading, evaluating)
    if settings.track.enabled:
        job = Job(rule="track", subject="trackers", label="Sending to the trackers", seconds=3)
        after = tables + (videos if settings.track.videos else [])
        publisher.update(job, (study.tables_key, settings.track, settings.render), after)

    passing = ("gather_classes", "summarise")  # their records serve one run
    schedule.store.forget_jobs(
        lambda rule, record: rule in passing or record.subject not in publisher.subjects
    )


def _summaries(schedule: Schedule, evaluating: list[Job], after: list[Job]) -> list[Job]:
    """The tables' job aggregates a few policies itself. A backlog is shared out first."""
    policies = list(dict.fromkeys(driver.policy for job in evaluating for driver in job.drivers))
    seconds = SUMMARY + len(schedule.study.sources) * SUMMARY_PER_SCENE
    parts, jobs = min(schedule.parallel(len(policies) * seconds), len(policies)), []
    for names in split(policies, parts) if parts > 1 else ():
        job = Job(
            rule="summarise",
            label=f"Aggregating {listed(names)}",
            seconds=len(names) * seconds,
            policies=names,
        )
        jobs.append(schedule.add(job, after))
    return jobs


def _videos(publisher: _Publisher, reading: list[Job], evaluating: list[Job]) -> list[Job]:
    study, jobs = publisher.schedule.study, []
    count, shown = most_videos(study), [behaviour.name for behaviour in study.behaviours if behaviour.render]
    parts = math.ceil(count / VIDEOS_PER_JOB)
    for name, policies in filmed_policies(study).items():
        drivers = {driver.key: None for policy in policies for driver in study.drivers[policy].values()}
        after = reading + [job for job in evaluating if any(driver.key in drivers for driver in job.drivers)]
        scenes = (shown, study.classes_key, study.judging_key)
        depends = (policies, list(drivers), scenes, study.look_key, study.settings.render, count)
        for part in range(parts):
            label = f"Rendering {policies[0]}" + f", part {part + 1} of {parts}" * (parts > 1)
            job = Job(
                rule="render", subject=f"videos {part} {name}", label=label, seconds=VIDEO * count / parts
            )
            job.policies, job.part = policies, (part, parts)
            jobs += publisher.update(job, depends, after)
    return jobs


def filmed_policies(study: Study) -> dict[str, list[str]]:
    """Those that get videos. For a run, its checkpoints from the newest: the first that drives is taken."""
    filmed: dict[str, list[str]] = defaultdict(list)
    for info in (candidate.info for candidate in reversed(study.candidates)):
        if info.condition and not study.settings.conditions:  # the demo's own, whose time is short
            continue
        if info.run and study.settings.render.checkpoints == "latest":
            filmed[f"{series_name(info.run, info.variant)}/latest"].append(info.policy)
        elif info.kind != "baseline":
            filmed[info.policy].append(info.policy)
    return filmed


def most_videos(study: Study) -> int:
    """That one policy can get. Under `classify` it is not known how many classes a scene will be in."""
    maps, limit = study.settings.rendered_maps, study.settings.max_scenes or math.inf
    most = 0 if maps == "none" else min(maps if isinstance(maps, int) else math.inf, limit)
    sizes = [len(behaviour.sources or study.unsorted) for behaviour in study.behaviours if behaviour.render]
    return int(min(sum(min(size, most) for size in sizes), len(study.unsorted) or math.inf))


@functools.cache
def _report_code() -> str:
    """Plots and pages are quickly made again, so any edit to their code does that."""
    folder = Path(roadtest.report.__file__).parent
    return digest([path.read_bytes() for path in sorted([*folder.glob("*.py"), *folder.glob("assets/*")])])
