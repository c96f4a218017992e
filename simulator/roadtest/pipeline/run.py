"""One run, as the Snakefile sees it: planning, the start and the end."""

import dataclasses
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from roadtest.errors import RoadtestError
from roadtest.pipeline import watch
from roadtest.pipeline.config_file import check_config_file
from roadtest.pipeline.graph import Graph
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.locks import claim_results
from roadtest.pipeline.no_pandas import hide_pandas
from roadtest.pipeline.plan import Plan, results_folder
from roadtest.pipeline.planning import Planner
from roadtest.pipeline.records import keep_text, read_record, write_record
from roadtest.pipeline.settings import load_settings
from roadtest.pipeline.upkeep import remove_outdated_videos, remove_partial_files

SCRIPTS = "workflow/scripts"


def say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Stop with one sentence. Snakemake would wrap any other exception in a traceback."""
    try:
        yield
    except (RoadtestError, OSError) as error:
        sys.exit(f"roadtest: {error}")


class Run:
    def __init__(
        self, config: Mapping[str, Any], workflow: Any, await_classes: Callable[[str], object]
    ) -> None:
        """A cluster job parses the Snakefile again. It takes the main process's plan, not today's files."""
        self._folder, self._main = Path(workflow.basedir), workflow.is_main_process
        self._conda = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
        with plain_errors():
            if self._main:
                plan = self._plan(config, [Path(path) for path in workflow.overwrite_configfiles])
            else:
                plan = read_record(Layout(results_folder(config["results"])).plan, Plan)
            self.graph = Graph(plan, await_classes, self._main)
            if self._main:
                keep_text(plan.layout.video_look, self.graph.keys.look)
                say(_found(self.graph.known))
        self.layout, self.settings = plan.layout, plan.settings

    def _plan(self, config: Mapping[str, Any], config_files: list[Path]) -> Plan:
        for path in config_files:
            check_config_file(path)
        self._planner = planner = Planner(load_settings(config), self._folder, say, watch.batch_size())
        with watch.reporting(planner, config_files):
            return planner.plan()

    @property
    def prelude(self) -> str:
        """Bash to put before each rule's command. In the rules, these paths would redo all when they move."""
        python = shlex.quote(sys.executable)
        if self._conda:  # the environment has the dependencies, and roadtest comes from here
            python = f"PYTHONPATH={shlex.quote(str(Path(__file__).parents[2]))} python"
        scripts, plan = (shlex.quote(str(path)) for path in (self._folder / SCRIPTS, self.layout.plan))
        # -P keeps the scripts' names from shadowing modules.
        return f'set -euo pipefail; job() {{ {python} -P {scripts}/"$1".py {plan} "${{@:2}}"; }}; '

    def start(self) -> None:
        plan, layout = self.graph.known, self.layout
        with plain_errors():
            self._claim = claim_results(layout, say)
            if layout.done("running").exists():
                remove_partial_files(plan)
            layout.done("running").touch()
            layout.done("fallback-notice").unlink(missing_ok=True)
            # Jobs look the classes up for themselves, since classifying may be yet to come.
            write_record(layout.plan, dataclasses.replace(plan, behaviours=()) if plan.unsorted else plan)
            self._planner.history.save()
            remove_outdated_videos(plan)

    def finish(self, succeeded: bool) -> None:
        from roadtest.report.console import print_summary

        tables = self.layout.done("tables")
        with plain_errors():
            if succeeded:
                self.layout.done("running").unlink()
            if tables.exists() and tables.read_text() == self.graph.keys.tables:
                hide_pandas()
                print_summary(self.layout.results)
            elif succeeded:
                say(f"The results are in {self.layout.results}.")
            if not succeeded:
                say(
                    "Some jobs failed. Mend the cause above and run the same command: it keeps finished work."
                )


def _found(plan: Plan) -> str:
    checkpoints = {each.file_folder for each in plan.candidates if each.info.kind == "checkpoint"}
    others = sum(each.info.kind != "checkpoint" for each in plan.candidates)
    policies = (
        f"{_count(len(checkpoints), 'checkpoint')} and {_count(others, 'other policy', 'other policies')}"
    )
    if not plan.behaviours:
        return (
            f"Found {_count(len(plan.unsorted), 'scene')} to classify, {policies}; videos follow the classes."
        )
    scenes = _count(sum(len(behaviour.scenes) for behaviour in plan.behaviours), "scene")
    videos = sum(
        plan.video_count(where) for each in plan.candidates if each.rendered for where in plan.behaviours
    )
    subset = f" (at most {plan.settings.max_scenes:,} of each)" if plan.settings.max_scenes else ""
    classes = _count(len(plan.behaviours), "class", "classes")
    return f"Found {scenes} in {classes}{subset}, {policies}, and up to {_count(videos, 'video')}."


def _count(number: int, one: str, several: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"
