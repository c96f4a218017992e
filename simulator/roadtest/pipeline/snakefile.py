"""A run as the Snakefile sees it: its jobs, and what happens at its start and its end."""

import math
import os
import shutil
import signal
import sys
import time
from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from roadtest.analysis.names import counted
from roadtest.engine.protocols import EXTERNAL
from roadtest.errors import RoadtestError
from roadtest.hashing import FileHashes
from roadtest.pipeline import slurm, watching
from roadtest.pipeline.config_file import read_config
from roadtest.pipeline.discovery import Discovery
from roadtest.pipeline.messages import LISTENING, STOPPED, print_places, print_verdict, say, tell
from roadtest.pipeline.one_video import remove_if_outdated, video_named
from roadtest.pipeline.plan import RULES, TABLES, VERDICT, Job, Plan
from roadtest.pipeline.planner import plan_jobs
from roadtest.pipeline.planner.public_files import filmed_policies, most_videos
from roadtest.pipeline.settings import Settings, load_settings
from roadtest.pipeline.study import Study
from roadtest.results.layout import Layout
from roadtest.results.locks import ResultsInUse, claim_results
from roadtest.results.records import load, save
from roadtest.results.store import Store

START_MINUTES = 5  # enough to compile the kernels, for the first job of an installation
SAME_SIGNAL_SECONDS = 2
TIME_MARGIN = 10  # over the planner's guess, for slow nodes and long logs


class Preparation:
    """A planned run. Nothing in the results folder changes before `begin`."""

    def __init__(
        self, settings: Settings, workflow_folder: Path, cores: int = 1, forced: Collection[str] = ()
    ) -> None:
        self.layout, self._forced = Layout.of(settings.results), forced
        hashes = FileHashes(self.layout.file_hashes)
        self._discovery = Discovery(settings, workflow_folder, hashes)
        study = self._discovery.study()
        self.store = Store.read(self.layout, RULES)
        self.store.verify(hashes)
        hashes.save()
        redraws = not {"convert", "load", "evaluate", "score", "render"}.isdisjoint(forced)
        jobs = plan_jobs(study, self.store, cores, forced)
        current = [
            Job(rule=folder.parent.name, label="", seconds=0, folder=str(folder), subject=record.subject)
            for folder, record in self.store.records.items()
            if record.subject and record.key
        ]
        self.plan = Plan(study, jobs, current, bool(watching.batch_size()), redraws)

    def begin(self) -> None:
        layout = self.layout
        if layout.flag("running").exists():
            for path in layout.partial_files():
                path.unlink(missing_ok=True)
        self.store.commit()
        if "summarise" in self._forced:
            shutil.rmtree(layout.summaries, ignore_errors=True)
        save(layout.plan, self.plan)
        layout.flag("running").touch()
        layout.flag("said-fallback").unlink(missing_ok=True)
        self._discovery.history.save()


class Pipeline:
    """Methods that take wildcards are Snakemake's input, params and resources functions."""

    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self._workflow, self._stopped_at = workflow, 0.0
        with _plain_errors():
            config = _as_written(config, workflow)
            # A cluster job parses the Snakefile again. It takes the main process's plan, not today's files.
            self.plan = (
                self._prepare(config)
                if workflow.is_main_process
                else load(Layout.of(config["results"]).plan, Plan)
            )
        self.settings, self.layout = self.plan.study.settings, self.plan.study.layout
        self._jobs = {Path(job.folder).name: job for job in self.plan.jobs}
        self._priority = {name: -place for place, name in enumerate(self._jobs)}
        source = Path(__file__).parents[2]
        if (source.parent / "Snakefile").exists():  # a conda environment does not know of a checkout
            os.environ["PYTHONPATH"] = os.pathsep.join(
                filter(None, [os.environ.get("PYTHONPATH"), str(source)])
            )

    def _prepare(self, config: Mapping[str, Any]) -> Plan:
        workflow, self._claim = self._workflow, None
        settings = load_settings(config)
        with suppress(ResultsInUse):  # `start` says so; --dag and the like need no claim
            if not workflow.output_settings.dryrun:
                self._claim = claim_results(Layout.of(settings.results), say)
        resources, asked = workflow.resource_settings, _command_line()
        cores = resources.nodes or resources.cores or 1  # only a cluster has nodes
        forced = RULES if asked.forceall else asked.forcerun or ()
        self._preparation = Preparation(settings, Path(workflow.basedir), cores, forced)
        plan = self._preparation.plan
        for target in asked.targets:
            if (video := video_named(plan.study, Path(target))) and self._claim:
                remove_if_outdated(plan.study, video)
        say(describe(plan.study))
        _tell_of_tables(plan.study.layout, self._preparation.store)
        return plan

    def planned(self, rule: str) -> str:
        """A pattern that only this run's jobs match. Other folders are then inputs like any file."""
        return "|".join(name for name, job in self._jobs.items() if job.rule == rule) or "none"

    def outputs(self, *rules: str, subject: str | None = None) -> list[str]:
        """The folders of the rules' jobs: those planned, and those whose public files are current."""
        jobs = [job for job in self.plan.jobs + self.plan.current if job.rule in rules]
        return [job.folder for job in jobs if subject in (None, job.subject)]

    def inputs(self, wildcards: Any) -> list[str]:
        job = self._job(wildcards)
        # While watching, the verdict is not kept waiting for the rest.
        first = (
            self.outputs("write_tables", subject=VERDICT)
            if job.subject == TABLES and self.plan.verdict_first
            else []
        )
        return job.inputs + first

    def label(self, wildcards: Any) -> str:
        return self._job(wildcards).label

    def priority(self, wildcards: Any) -> int:
        return len(self._jobs) + self._priority[wildcards.job]

    def gpus(self, wildcards: Any) -> int:
        study = self.plan.study
        infos = [study.policies[driver.policy].info for driver in self._job(wildcards).drivers]
        driven_here = [info for info in infos if info.protocol != EXTERNAL.name]
        networks = any(info.kind != "baseline" or study.others for info in driven_here)
        return int(networks and self.settings.eval.device.startswith("cuda"))

    # A failed job is tried again with double the memory and time.

    def megabytes(self, wildcards: Any, attempt: int) -> int:
        return self._job(wildcards).megabytes * 2 ** (attempt - 1)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        return (START_MINUTES + math.ceil(TIME_MARGIN * self._job(wildcards).seconds / 60)) * 2 ** (
            attempt - 1
        )

    def _job(self, wildcards: Any) -> Job:
        return self._jobs[wildcards.job]

    def start(self) -> None:
        with _plain_errors():
            if not self._claim:
                raise ResultsInUse(
                    f"Another evaluation is running in {self.layout.results}. Wait for it, or stop it."
                )
            slurm.choose_status_command(self._workflow)
            self._preparation.begin()
        # Left to itself, Snakemake answers SIGTERM by waiting for its jobs, until it is killed and they stay.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._stop)
        needed = {str(path) for job in self._workflow.dag.needrun_jobs() for path in job.output}
        for job in self.plan.jobs:
            if job.folder in needed:
                folder = Path(job.folder).relative_to(self.layout.results)
                tell(
                    "job",
                    folder=str(folder),
                    label=job.label,
                    seconds=job.seconds,
                    subject=job.subject,
                )
        tell("started")

    def _stop(self, *_: object) -> None:
        # A signal to the group comes again through `roadtest run`, which must not cut the cancelling short.
        if time.time() - self._stopped_at > SAME_SIGNAL_SECONDS:
            self._stopped_at = time.time()
            slurm.cancel_jobs(self._workflow)
            raise KeyboardInterrupt

    def finish(self, succeeded: bool) -> None:
        if self._stopped_at:
            slurm.cancel_jobs(self._workflow)  # those that were being submitted
        with _plain_errors():
            if succeeded:
                self.layout.flag("running").unlink()
            current = _tell_of_tables(self.layout, Store.read(self.layout, ["write_tables"]))
            if current and LISTENING not in os.environ and not self._stopped_at:
                print_verdict(self.layout.results)
                print_places(self.layout.results)
        if self._stopped_at:
            say(STOPPED)
        elif not succeeded:
            say("Some jobs failed. Fix the cause above and run the same command: it keeps finished work.")


def _as_written(config: Mapping[str, Any], workflow: Any) -> dict[str, Any]:
    """Snakemake's `config`, with the user's files laid over it again as we read them."""
    from snakemake.utils import update_config

    values = dict(config)
    files = [read_config(Path(path), Settings) for path in workflow.overwrite_configfiles]
    for layer in (*files, workflow.config_settings.config):
        update_config(values, layer)
        if layer.get("conditions") == {}:  # it means none, but merging takes it for no change
            values["conditions"] = {}
    return values


def _command_line() -> Namespace:
    """Snakemake tells a workflow its targets and forced rules only after it has read the Snakefile."""
    from snakemake.cli import get_argument_parser

    return get_argument_parser().parse_known_args()[0]


def _tell_of_tables(layout: Layout, store: Store) -> bool:
    """Returns whether they are current: planning empties the key of those that are not."""
    current = any(record.key for record in store.records.values() if record.subject in (VERDICT, TABLES))
    tell("tables", results=bytes(layout.results.absolute()).hex(), current=current)
    return current


def describe(study: Study) -> str:
    """What a run found."""
    checkpoints = {
        candidate.info.policy.removesuffix(f"@{candidate.info.variant}")
        for candidate in study.candidates
        if candidate.info.kind == "checkpoint"
    }
    others = sum(c.info.kind != "checkpoint" and not c.info.condition for c in study.candidates)
    policies = (
        f"{counted(len(checkpoints), 'checkpoint')} and {counted(others, 'other policy', 'other policies')}"
    )
    if study.unsorted:
        return f"Found {counted(len(study.unsorted), 'scene')} to classify, {policies}."
    scenes = counted(sum(len(behaviour.sources) for behaviour in study.behaviours), "scene")
    subset = f" (at most {study.settings.max_scenes:,} of each)" if study.settings.max_scenes else ""
    classes = counted(len(study.behaviours), "class", "classes")
    videos = counted(len(filmed_policies(study)) * most_videos(study), "video")
    return f"Found {scenes} in {classes}{subset}, {policies}, and up to {videos}."


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Stop with one sentence. Snakemake would wrap any other exception in a traceback."""
    try:
        yield
    except (RoadtestError, OSError) as error:
        say(f"roadtest: {error}")
        sys.exit(1)
