"""The planner: from what is wanted and what is stored, to the jobs that are missing. It changes no file."""

import functools
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import roadtest.report
from roadtest.analysis.names import counted, listed, series_name
from roadtest.hashing import digest
from roadtest.pipeline.plan import TABLES, VERDICT, Job
from roadtest.pipeline.sorting import scenes_in_classes
from roadtest.pipeline.study import Candidate, Driver, Study
from roadtest.results.store import FAILURE, FAULT, PACK, ROLLOUTS, Store, classes_piece, piece, rows_piece

# Rough costs in seconds, measured on real scenes.
START, READING, SORTING, DRIVING, SUMMING, VIDEO = 2.0, 0.012, 0.003, 0.002, 0.0001, 0.5
SELF_PLAY_AGENTS, TORCH_SLOWDOWN = 20, 10
# A job is worth starting for the first of these, and is split if it would take more than the second.
SHORTEST_JOB, LONGEST_JOB = 4.0, 60.0
MOST_DRIVERS, VIDEOS_PER_JOB = 16, 30

Item = TypeVar("Item")


def plan_jobs(study: Study, store: Store, cores: int = 1, forced: Collection[str] = ()) -> list[Job]:
    """`store` forgets what the jobs will replace. `forced` are rules whose work is to be done again."""
    _forget_forced(store, forced)
    planner = _Planner(study, store, cores)
    reading = planner.reading()
    evaluating = planner.evaluating(reading)
    planner.publishing(reading, evaluating)
    return planner.jobs


def _forget_forced(store: Store, forced: Collection[str]) -> None:
    pieces = {"convert": "", "classify": ".classes", "score": ".rows"}
    if endings := tuple(ending for rule, ending in pieces.items() if rule in forced):
        store.forget_pieces(lambda _, name: name.endswith(endings))
    rules = {*forced, *(["evaluate", "score"] if {"load", "evaluate"} & set(forced) else [])}
    rules |= {"write_tables"} if {"summarise", "gather_classes"} & rules else set()
    store.forget_jobs(lambda rule, _: rule in rules)


class _Planner:
    def __init__(self, study: Study, store: Store, cores: int) -> None:
        self.study, self.store, self.cores = study, store, cores
        self.jobs: list[Job] = []
        self.packs = {
            store.path(shard, PACK).parent.name: store.scenes(shard) for shard in store.shards_with(PACK)
        }
        self.subjects: set[str] = set()

    def reading(self) -> list[Job]:
        """Each new scene is read into a pack, and sorted while it is in memory."""
        study, jobs = self.study, []
        unread = self._without(study.sources, self.store.shards_with(PACK))
        seconds = READING + SORTING * bool(study.unsorted)
        for scenes in self._shards(unread, self._parallel(len(unread) * seconds)):
            label = f"Reading {counted(len(scenes), 'scene')}"
            jobs.append(
                self._add(Job(rule="convert", label=label, seconds=len(scenes) * seconds, scenes=scenes))
            )
            self.packs[Path(jobs[-1].folder).name] = scenes
        if not study.unsorted:
            return jobs
        read = study.sources.keys() - set(unread)
        unsorted = self._without(read, self.store.shards_with(classes_piece(study.sorting_key)))
        for scenes in self._shards(unsorted, self._parallel(len(unsorted) * SORTING)):
            job = Job(
                rule="classify",
                label=f"Sorting {counted(len(scenes), 'scene')}",
                seconds=len(scenes) * SORTING,
            )
            job.scenes, job.inputs = scenes, self._packs_with(scenes)
            jobs.append(self._add(job))
        return jobs

    def evaluating(self, reading: list[Job]) -> list[Job]:
        """Policies that lack the same scenes are driven together. Stored rollouts are only scored again."""
        study, store, jobs, gathering = self.study, self.store, [], []
        wanted: dict[int | None, dict[int, None]] = defaultdict(dict)  # by episode length
        for behaviour in study.behaviours:
            wanted[behaviour.episode_length] |= dict.fromkeys(source.key for source in behaviour.sources)
        if study.unsorted and study.settings.max_scenes and not reading:
            wanted[None] = dict.fromkeys(sorted(scenes_in_classes(study, store)))
        elif study.unsorted:
            wanted[None] = dict.fromkeys(study.sources)
        if study.unsorted and study.settings.max_scenes and reading:  # the jobs will skip what it leaves out
            gathering = [self._add(Job(rule="gather_classes", label="Choosing scenes", seconds=0), reading)]

        @functools.cache
        def wanted_in(shard: str, length: int | None) -> int:
            return sum(scene in wanted[length] for scene in store.scenes(shard))

        drivers = self._drivers()
        # A policy that failed among scenes of which some have gone may do well on the rest.
        retried = {
            (shard, piece(driver.key, FAILURE))
            for driver in drivers
            for shard in store.shards_with(piece(driver.key, FAILURE))
            if wanted_in(shard, driver.episode_length) < len(store.scenes(shard))
        }
        store.forget_pieces(lambda shard, name: name.endswith(f".{FAULT}") or (shard, name) in retried)

        alike, unscored = defaultdict(list), defaultdict(list)
        for driver in drivers:
            if store.shards_with(piece(driver.key, FAILURE)):
                continue
            driven = frozenset(store.shards_with(piece(driver.key, ROLLOUTS)))
            alike[driven, driver.episode_length].append(driver)
            for shard in driven.difference(store.shards_with(rows_piece(driver.key, study.scoring_key))):
                if wanted_in(shard, driver.episode_length):
                    unscored[shard].append(driver)
        for (driven, length), group in alike.items():
            undriven = self._without(wanted[length], driven)
            for scenes in self._shards(undriven, 1):
                for job in self._batches("evaluate", group, scenes, len(undriven)):
                    jobs.append(self._add(job, gathering))
        for shard, group in unscored.items():
            for job in self._batches("score", group, list(store.scenes(shard)), len(study.sources)):
                job.shard = shard
                job.inputs += {
                    str(store.find(shard, piece(driver.key, ROLLOUTS)).parent) for driver in job.drivers
                }  # type: ignore[union-attr]
                jobs.append(self._add(job))
        return jobs

    def publishing(self, reading: list[Job], evaluating: list[Job]) -> None:
        study, settings, scenes = self.study, self.study.settings, len(self.study.sources)
        dialects = sorted({candidate.dialect for candidate in study.candidates})
        self._publish(
            "manifest", "maps", "Writing the maps", scenes * 0.001, (study.classes_key, dialects), reading
        )

        rows = [*reading, *evaluating]
        summing = self._summaries(evaluating, rows)
        seconds = 1 + scenes * SUMMING * len(study.candidates)
        if not self.store.is_current(TABLES, digest(study.tables_key)) or rows:
            self._publish(
                "write_tables", VERDICT, "Writing the verdict", 1, (study.tables_key,), rows + summing
            )
        tables = self._publish(
            "write_tables", TABLES, "Writing the tables", seconds, (study.tables_key,), rows + summing
        )
        drawn = (study.tables_key, _report_code())
        self._publish("write_plots", "plots", "Drawing the plots", 3, drawn, tables)
        self._publish("write_report", "report", "Writing the report", 3, (drawn, settings.report), tables)
        videos = list(self._videos(reading, evaluating))
        if settings.track.enabled:
            depends = (study.tables_key, settings.track, study.look_key, settings.render)
            self._publish(
                "track",
                "trackers",
                "Sending to the trackers",
                3,
                depends,
                tables + videos * bool(settings.track.videos),
            )
        self.store.forget_jobs(
            lambda rule, record: (
                rule in ("gather_classes", "summarise") or record.subject not in {"", *self.subjects}
            )
        )

    def _summaries(self, evaluating: list[Job], after: list[Job]) -> list[Job]:
        """The tables' job sums up a few policies itself. A backlog is shared out first."""
        policies = list(dict.fromkeys(driver.policy for job in evaluating for driver in job.drivers))
        seconds = 0.1 + len(self.study.sources) * SUMMING
        parts = min(self._parallel(len(policies) * seconds / 2), len(policies))
        return [
            self._add(
                Job(
                    rule="summarise",
                    label=f"Summing up {listed(names)}",
                    seconds=len(names) * seconds,
                    policies=names,
                ),
                after,
            )
            for names in (_split(policies, parts) if parts > 1 else ())
        ]

    def _videos(self, reading: list[Job], evaluating: list[Job]) -> Iterator[Job]:
        study, render, count = self.study, self.study.settings.render, most_videos(self.study)
        parts = math.ceil(count / VIDEOS_PER_JOB)
        for name, policies in filmed_policies(study).items():
            drivers = {driver.key for policy in policies for driver in study.drivers[policy].values()}
            after = reading + [job for job in evaluating if drivers & {driver.key for driver in job.drivers}]
            drives = [study.drivers[policy] for policy in policies]
            shown = [behaviour.name for behaviour in study.behaviours if behaviour.render]
            depends = (drives, shown, study.classes_key, study.scoring_key, study.look_key, render, parts)
            for part in range(parts):
                label = f"Rendering {policies[0]}" + f", part {part + 1} of {parts}" * (parts > 1)
                for job in self._publish(
                    "render", f"videos {part} {name}", label, VIDEO * count / parts, depends, after
                ):
                    job.policies, job.part = policies, (part, parts)
                    yield job

    def _publish(
        self, rule: str, subject: str, label: str, seconds: float, depends: tuple, after: list[Job]
    ) -> list[Job]:
        """The job that brings some public files up to date, unless they are."""
        self.subjects.add(subject)
        if not after and self.store.is_current(subject, digest(*depends)):
            return []
        self.store.outdate(subject)
        return [
            self._add(
                Job(rule=rule, label=label, seconds=seconds, subject=subject, key=digest(*depends)), after
            )
        ]

    def _drivers(self) -> list[Driver]:
        """Each once; baselines and each run's newest checkpoints first."""
        ages, later = {}, defaultdict(int)
        for candidate in reversed(self.study.candidates):
            series = (candidate.info.run or candidate.info.policy, candidate.info.variant)
            ages[candidate.info.policy], later[series] = later[series], later[series] + 1
        drivers: dict[str, Driver] = {}
        for policy in sorted(self.study.policies, key=ages.__getitem__):
            for driver in self.study.drivers[policy].values():
                drivers.setdefault(driver.key, driver)
        return list(drivers.values())

    def _batches(self, rule: str, drivers: list[Driver], scenes: list[int], all_scenes: int) -> Iterator[Job]:
        """A policy that runs in torch may be slow or may crash, and so gets jobs of its own."""
        study, inputs = self.study, self._packs_with(scenes)
        alone = [driver for driver in drivers if _uses_torch(study, study.policies[driver.policy])]
        together = [driver for driver in drivers if driver not in alone]
        seconds = len(scenes) * _scene_seconds(study, study.policies[drivers[0].policy])
        share = min(
            max(seconds * len(together) * all_scenes / len(scenes) / self.cores, SHORTEST_JOB), LONGEST_JOB
        )
        size = min(math.ceil(share / seconds), MOST_DRIVERS)
        for batch in [*_split(together, math.ceil(len(together) / size)), *([driver] for driver in alone)]:
            slow = batch[0] in alone
            verb, names = "Driving" if rule == "evaluate" else "Scoring", [driver.policy for driver in batch]
            yield Job(
                rule=rule,
                label=f"{verb} {listed(names)} in {counted(len(scenes), 'scene')}",
                seconds=seconds * (TORCH_SLOWDOWN if slow else len(batch)),
                megabytes=3000 if slow else 1200,
                inputs=list(inputs),
                scenes=scenes,
                drivers=batch,
            )

    def _add(self, job: Job, after: Iterable[Job] = ()) -> Job:
        """Its folder is a new one, so that Snakemake has no choice but to run it."""
        name = digest(job)
        while (folder := self.study.layout.job(job.rule, name[:12])) in self.store.folders:
            name = digest(name)
        job.folder, job.inputs = str(folder), sorted({*job.inputs, *(earlier.folder for earlier in after)})
        job.seconds += START
        self.jobs.append(job)
        return job

    def _without(self, scenes: Iterable[int], shards: Iterable[str]) -> list[int]:
        done = set[int]().union(*map(self.store.scenes, shards))
        return [scene for scene in scenes if scene not in done]

    def _packs_with(self, scenes: list[int]) -> list[str]:
        wanted, layout = set(scenes), self.study.layout
        return [
            str(layout.job("convert", job)) for job, held in self.packs.items() if not wanted.isdisjoint(held)
        ]

    def _shards(self, scenes: list[int], at_least: int) -> list[list[int]]:
        count = max(math.ceil(len(scenes) / self.study.settings.eval.shard_size), min(at_least, len(scenes)))
        return _split(scenes, count)

    def _parallel(self, seconds: float) -> int:
        """Among how many jobs this much work is best shared."""
        return max(min(self.cores, int(seconds / SHORTEST_JOB)), 1)


def filmed_policies(study: Study) -> dict[str, list[str]]:
    """Those that get videos. For a run, its checkpoints from the newest: the first that can drive is taken."""
    filmed: dict[str, list[str]] = defaultdict(list)
    for info in (candidate.info for candidate in reversed(study.candidates)):
        if info.run and study.settings.render.checkpoints == "latest":
            filmed[f"{series_name(info.run, info.variant)}/latest"].append(info.policy)
        elif info.kind != "baseline":
            filmed[info.policy].append(info.policy)
    return filmed


def most_videos(study: Study) -> int:
    """That one policy can get."""
    maps, limit = study.settings.render.maps, study.settings.max_scenes or math.inf
    most = 0 if maps == "none" else min(maps if isinstance(maps, int) else math.inf, limit)
    sizes = [len(behaviour.sources or study.unsorted) for behaviour in study.behaviours if behaviour.render]
    return int(min(sum(min(size, most) for size in sizes), len(study.unsorted) or math.inf))


def _uses_torch(study: Study, candidate: Candidate) -> bool:
    exported = any(
        str(policy.info.path).lower().endswith(".pt2") for policy in (candidate, study.others) if policy
    )
    on_device = candidate.info.kind != "baseline" and study.settings.eval.device != "cpu"
    return bool(candidate.custom or exported or on_device)


def _scene_seconds(study: Study, candidate: Candidate) -> float:
    solo = candidate.env.get("control_mode", "control_sdc_only") == "control_sdc_only"
    return DRIVING * study.settings.eval.episodes * (1 if solo else SELF_PLAY_AGENTS)


def _split(items: Sequence[Item], count: int) -> list[list[Item]]:
    return [list(items[len(items) * k // count : len(items) * (k + 1) // count]) for k in range(count)]


@functools.cache
def _report_code() -> str:
    """Plots and pages are quickly made again, so any edit to their code does that."""
    folder = Path(roadtest.report.__file__).parent
    return digest([path.read_bytes() for path in sorted([*folder.glob("*.py"), *folder.glob("assets/*")])])
