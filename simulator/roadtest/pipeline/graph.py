"""What the rules ask of the plan: each job's inputs, key and priority, and the files of each target."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from roadtest.checking import nearest
from roadtest.engine.dialects import DRIVE_2
from roadtest.errors import SettingsError
from roadtest.pipeline import resources
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Behaviour, Candidate, Plan
from roadtest.pipeline.runner import with_known_classes
from roadtest.pipeline.upkeep import with_lost_files_redone
from roadtest.scenes.folders import MANIFEST

Wildcards = Any


class Graph:
    """Methods that take wildcards are Snakemake input or params functions."""

    def __init__(self, plan: Plan, await_classes: Callable[[str], object], main: bool) -> None:
        """`await_classes` makes Snakemake run the classifying first, and then ask again."""
        self._await_classes, self._main, self.layout = await_classes, main, plan.layout
        self._adopt(plan)
        self._age: dict[str, int] = {}  # how many later checkpoints its run has
        later: dict[tuple[str | None, str | None], int] = {}
        for candidate in reversed(plan.candidates):
            series = (candidate.info.run, candidate.info.variant)
            later[series] = later.get(series, -1) + 1 if candidate.info.run else 0
            self._age[candidate.folder] = later[series]

    def _adopt(self, plan: Plan) -> None:
        plan = with_known_classes(plan)
        self.known = with_lost_files_redone(plan) if self._main else plan
        self.keys = Keys(self.known)

    @property
    def plan(self) -> Plan:
        if not self.known.behaviours:
            if not self.layout.classes(self.keys.classes).exists():
                self._await_classes(self.keys.classes)
            self._adopt(self.known)
        return self.known

    def _candidate(self, wildcards: Wildcards) -> Candidate:
        return self.known.candidate(wildcards.policy)

    def _behaviour(self, wildcards: Wildcards) -> Behaviour:
        return self.plan.behaviour(wildcards.behaviour)

    def _shards(self, behaviour: Behaviour) -> range:
        return range(len(self.plan.shards(behaviour.scenes)))

    def priority(self, wildcards: Wildcards, stage: int) -> int:
        """Newest checkpoints first, and among one's jobs the later stages. Videos, at 0, come last."""
        return 10 * (len(self._age) - self._age[self._candidate(wildcards).folder]) + stage

    @property
    def top_priority(self) -> int:
        return 10 * (len(self._age) + 1)

    # Maps

    def classified(self, _: Wildcards) -> list[Path]:
        return [self.layout.classified(key) for key in self.keys.classify]

    def convert_key(self, wildcards: Wildcards) -> str:
        return self.keys.convert(wildcards.dialect, self._behaviour(wildcards), int(wildcards.shard))

    def manifest_inputs(self, wildcards: Wildcards) -> list[Path]:
        return self._converted(wildcards.suffix.removeprefix("-") or DRIVE_2, self._behaviour(wildcards))

    def manifest_key(self, _: Wildcards) -> str:
        return self.known.code["manifest"]

    def _converted(self, dialect: str, behaviour: Behaviour) -> list[Path]:
        return [self.layout.converted(dialect, behaviour.folder, shard) for shard in self._shards(behaviour)]

    def all_maps(self, _: Wildcards) -> list[Path]:
        files = []
        for behaviour in self.plan.behaviours:
            files += self._converted(DRIVE_2, behaviour)
            for dialect in self.plan.dialects:
                # A class that was sorted empty still has maps to clear away.
                if behaviour.converted or not behaviour.scenes:
                    files.append(self.layout.maps(dialect, behaviour.folder) / MANIFEST)
        return files

    # Evaluation

    def load_key(self, wildcards: Wildcards) -> str:
        return self.keys.load(self._candidate(wildcards))

    def evaluate_inputs(self, wildcards: Wildcards) -> list[Path]:
        candidate, behaviour = self._candidate(wildcards), self._behaviour(wildcards)
        dialects = sorted({DRIVE_2, candidate.dialect if behaviour.converted else DRIVE_2})
        files = [self.layout.converted(dialect, behaviour.folder, wildcards.shard) for dialect in dialects]
        return files + [self.layout.loaded(candidate.file_folder)] * (candidate.info.kind == "checkpoint")

    def evaluate_key(self, wildcards: Wildcards) -> str:
        return self.keys.evaluate(
            self._candidate(wildcards), self._behaviour(wildcards), int(wildcards.shard)
        )

    def score_key(self, wildcards: Wildcards) -> str:
        return self.keys.scoring(self._candidate(wildcards))

    def evaluate_megabytes(self, wildcards: Wildcards) -> int:
        return resources.evaluate_megabytes(self.known, self._candidate(wildcards))

    def evaluate_minutes(self, wildcards: Wildcards) -> int:
        scenes = self.plan.shards(self._behaviour(wildcards).scenes)[int(wildcards.shard)]
        return resources.evaluate_minutes(self.plan, self._candidate(wildcards), len(scenes))

    # Tables

    def _scored(self, candidate: Candidate, behaviour: Behaviour) -> list[Path]:
        return [self.layout.scored(candidate.folder, behaviour.folder, k) for k in self._shards(behaviour)]

    def summarise_inputs(self, wildcards: Wildcards) -> list[Path]:
        return [path for each in self.plan.scored for path in self._scored(self._candidate(wildcards), each)]

    def summarise_key(self, wildcards: Wildcards) -> str:
        return self.keys.summarise(self._candidate(wildcards))

    def tables_inputs(self, wildcards: Wildcards) -> list[Path]:
        summaries = [self.layout.summarised(candidate.folder) for candidate in self.plan.candidates]
        return summaries + self.all_maps(wildcards)

    def tables_key(self, _: Wildcards) -> str:
        return Keys(self.plan).tables

    def all_rollouts(self, _: Wildcards) -> list[Path]:
        """Named by the targets, since Snakemake would not remake a deleted file that nothing asks for."""
        return [
            self.layout.shard("rollouts", candidate.folder, behaviour.folder, shard)
            for behaviour in self.plan.scored
            for shard in self._shards(behaviour)
            for candidate in self.plan.candidates
        ]

    # Videos

    def video_inputs(self, wildcards: Wildcards) -> list[Path]:
        plan = self.plan
        known = {"policy": [each.folder for each in plan.candidates]}
        known["behaviour"] = [each.folder for each in plan.behaviours]
        for kind, names in known.items():
            if (name := wildcards[kind]) not in names:
                raise SettingsError(
                    f"This run has no {kind} {name}. Did you mean {nearest(name, names or [''])}?"
                )
        candidate, behaviour = self._candidate(wildcards), self._behaviour(wildcards)
        # The agent view finds a dialect's own maps through their manifest.
        manifests = [self.layout.maps(candidate.dialect, behaviour.folder) / MANIFEST] * behaviour.converted
        return self._scored(candidate, behaviour) + manifests

    def videos_key(self, wildcards: Wildcards) -> str:
        return self.keys.videos(self._candidate(wildcards), self._behaviour(wildcards), int(wildcards.part))

    def all_videos(self, _: Wildcards) -> list[Path]:
        return [
            self.layout.rendered(each.folder, where.folder, part)
            for each, where, part in self.plan.video_jobs
        ]
