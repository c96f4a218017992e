"""What one run is about. The main process makes the plan; jobs, which may be on other machines, read it."""

import itertools
import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from roadtest.analysis.settings import PolicyInfo
from roadtest.classes.table import CLASSES, OTHER
from roadtest.engine.dialects import DRIVE_2
from roadtest.files import file_name, policy_folder
from roadtest.pipeline.hashing import digest
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.settings import PolicyEntry, Settings
from roadtest.scenes.folders import map_name

VIDEOS_PER_JOB = 50


class Source(msgspec.Struct, frozen=True, array_like=True):
    """A user's scene file."""

    name: str
    raw_path: bytes  # a file's name need not be UTF-8
    sha256: str

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def ready(self) -> bool:
        """It is a map already, and is read where it lies."""
        return self.raw_path.lower().endswith(b".bin")


@dataclass(frozen=True)
class Behaviour:
    name: str
    scenes: tuple[Source, ...]
    score: bool = True
    render: bool = True
    episode_length: int | None = None

    @cached_property
    def folder(self) -> str:
        return file_name(self.name)

    @cached_property
    def converted(self) -> bool:
        return not all(scene.ready for scene in self.scenes)


@dataclass(frozen=True)
class Candidate:
    """A policy, as it is to be evaluated."""

    info: PolicyInfo
    env: dict[str, Any]
    rewards: dict[str, Any]
    normalization: str | None = None
    custom: PolicyEntry | None = None
    file_hashes: tuple[str, ...] = ()  # of what it reads besides a checkpoint
    pruned: bool = False  # its file is gone, and it is kept as history
    rendered: bool = False

    @cached_property
    def folder(self) -> str:
        return policy_folder(self.info.policy)

    @cached_property
    def file_folder(self) -> str:
        """The same for all variants of one checkpoint."""
        return policy_folder(self.info.policy.removesuffix(f"@{self.info.variant}"))

    @property
    def dialect(self) -> str:
        return self.info.dialect or DRIVE_2


class Sorted(msgspec.Struct):
    """What classifying found: for each scene, its classes with their evidence, or why it has none."""

    classes: dict[str, dict[str, Any]] = {}
    unreadable: dict[str, str] = {}


@dataclass(frozen=True)
class Plan:
    settings: Settings
    behaviours: tuple[Behaviour, ...]
    candidates: tuple[Candidate, ...]
    others: Candidate | None
    code: dict[str, str]  # a hash for each stage
    retries: frozenset[str]  # keys of jobs that must be tried again
    # With `classify`: the scenes to be sorted, and the user's own classes for some of them.
    unsorted: tuple[Source, ...]
    overrides: dict[str, list[str]]

    @cached_property
    def layout(self) -> Layout:
        return Layout(results_folder(self.settings.results))

    def behaviour(self, folder: str) -> Behaviour:
        return {behaviour.folder: behaviour for behaviour in self.behaviours}[folder]

    def candidate(self, folder: str) -> Candidate:
        return self._by_folder[folder]

    @cached_property
    def _by_folder(self) -> dict[str, Candidate]:
        return {name: each for each in self.candidates for name in (each.file_folder, each.folder)}

    @cached_property
    def scored(self) -> list[Behaviour]:
        return [behaviour for behaviour in self.behaviours if behaviour.score]

    @cached_property
    def dialects(self) -> list[str]:
        """Those that need maps. Scores and videos always use drive-2.0's."""
        return sorted({DRIVE_2, *(candidate.dialect for candidate in self.candidates)})

    def shards(self, scenes: tuple[Source, ...]) -> list[range]:
        """Even runs of scenes, none longer than the shard size."""
        count = math.ceil(len(scenes) / self.settings.eval.shard_size)
        ends = [len(scenes) * k // count for k in range(count + 1)] if count else []
        return list(itertools.starmap(range, itertools.pairwise(ends)))

    def map_path(self, behaviour: Behaviour, index: int, dialect: str = DRIVE_2) -> Path:
        scene = behaviour.scenes[index]
        return scene.path if scene.ready else self.layout.maps(dialect, behaviour.folder) / map_name(index)

    def video_count(self, behaviour: Behaviour) -> int:
        """The most that one policy gets in this class."""
        maps = self.settings.render.maps
        if maps == "none" or not behaviour.render:
            return 0
        return min(len(behaviour.scenes), maps) if isinstance(maps, int) else len(behaviour.scenes)

    def video_parts(self, behaviour: Behaviour) -> int:
        return math.ceil(self.video_count(behaviour) / VIDEOS_PER_JOB)

    @cached_property
    def video_jobs(self) -> list[tuple[Candidate, Behaviour, int]]:
        return [
            (candidate, behaviour, part)
            for candidate in self.candidates
            for behaviour in self.behaviours
            for part in range(self.video_parts(behaviour) if candidate.rendered else 0)
        ]

    def with_classes(self, found: Sorted) -> "Plan":
        behaviours = []
        for name in (*CLASSES, OTHER):
            members = [scene for scene in self.unsorted if name in found.classes.get(scene.name, ())]
            kept = stable_subset([scene.name for scene in members], self.settings.max_scenes)
            behaviours.append(Behaviour(name, tuple(members[index] for index in kept)))
        return replace(self, behaviours=tuple(behaviours))


def results_folder(setting: str) -> Path:
    """Relative where it can be: Snakemake would take braces in the working directory's path for wildcards."""
    path = Path(setting).expanduser()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def stable_subset(names: list[str], limit: int | None) -> list[int]:
    """Indices of at most `limit` names. Adding a name displaces at most one other."""
    if limit is None or len(names) <= limit:
        return list(range(len(names)))
    return sorted(sorted(range(len(names)), key=lambda index: digest(names[index]))[:limit])
