"""What a run is asked for, and the digests of it by which stored work is recognised."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from roadtest.analysis import TABLES_VERSION
from roadtest.classes.table import CLASSES_VERSION
from roadtest.driving.bridge.installation import Installation
from roadtest.driving.loop import DRIVE_VERSION
from roadtest.engine.conditions import PLAIN, Condition
from roadtest.engine.dialects import DRIVE_2
from roadtest.hashing import digest
from roadtest.judging.table import ROWS_VERSION
from roadtest.pipeline.settings import PolicyEntry, Settings
from roadtest.render import VIDEO_VERSION
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo
from roadtest.results.stamps import drive_key
from roadtest.scenes.formats import MAP, READ_VERSION, split_name
from roadtest.scenes.formats.pufferdrive_map import MAP_FRAMES
from roadtest.scenes.formats.records import Record
from roadtest.scenes.listing import Listed
from roadtest.stress import STRESS_VERSION

_NOT_IN_TABLES = ("results", "render", "report", "track")


class Source(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A scene in a user's file."""

    name: str
    raw_path: bytes  # a file's name need not be UTF-8
    sha256: str
    key: int  # a digest of all that decides what is read
    record: Record | None = None  # in a file of many

    @classmethod
    def of(cls, scene: Listed, sha256: str, reading: str) -> "Source":
        """`reading` is the `reading_key` of the settings."""
        raw_path, refusal = os.fsencode(scene.path), scene.record.refusal if scene.record else ""
        decisive = f"{reading} {sha256} {scene.name}{refusal}".encode() + raw_path[-4:].lower()
        key = int.from_bytes(hashlib.sha256(decisive).digest()[:8], signed=True)
        return cls(scene.name, raw_path, sha256, key, scene.record)

    @property
    def listed(self) -> Listed:
        return Listed(self.name, os.fsdecode(self.raw_path), self.record)

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))

    @property
    def of_data_set(self) -> bool:
        entry = split_name(os.fsdecode(self.raw_path))[1]
        return bool(entry and (entry.container or entry.prefix))

    @property
    def is_map(self) -> bool:
        """A ready map is not written again."""
        return split_name(os.fsdecode(self.raw_path))[1] is MAP


def reading_key(settings: Settings) -> str:
    return digest(READ_VERSION, settings.heading_unit)


@dataclass(frozen=True)
class Behaviour:
    """A class. Under `classify` it has no sources of its own."""

    name: str
    sources: tuple[Source, ...] = ()
    score: bool = True
    render: bool = True
    episode_length: int | None = None
    left_out: tuple[str, ...] = ()  # scenes beyond `max_scenes`, which files of trajectories may still name


class TrajectoryFile(NamedTuple):
    path: str
    size: int
    sha256: str
    key: str  # a digest of all that decides what is read


@dataclass(frozen=True)
class Candidate:
    """A policy, as it is to be evaluated."""

    info: PolicyInfo
    env: dict[str, Any]
    rewards: dict[str, Any]
    normalization: str | None = None
    custom: PolicyEntry | None = None
    file_hashes: tuple[str, ...] = ()  # of what it reads besides a checkpoint
    trajectories: tuple[TrajectoryFile, ...] = ()  # if it was driven elsewhere
    loader: str | None = None  # the user's function that reads its checkpoint
    simulator: Installation | None = None  # the user's own, if it drives there
    condition: Condition = PLAIN

    @property
    def dialect(self) -> str:
        return self.info.dialect or DRIVE_2

    def env_for(self, episode_length: int | None) -> dict[str, Any]:
        env = self.env | ({"episode_length": episode_length} if episode_length else {})
        if self.simulator:  # which is handed a map
            env["episode_length"] = min(env["episode_length"], env.get("init_steps", 0) + MAP_FRAMES)
        return env


class Driver(NamedTuple):
    """A policy with all that decides how it drives a scene. Its name is no part of that."""

    key: str
    policy: str
    episode_length: int | None  # its classes' own


@dataclass(frozen=True)
class Study:
    settings: Settings
    behaviours: tuple[Behaviour, ...]
    candidates: tuple[Candidate, ...]  # each run's checkpoints by training step
    others: Candidate | None = None
    # With `classify`: the scenes to be sorted, and the user's own classes for some of them.
    unsorted: tuple[Source, ...] = ()
    overrides: dict[str, list[str]] | None = None
    # Digests of the code behind `extra_classes` and `extra_metrics`.
    class_code: str = ""
    metric_code: str = ""
    stressed: tuple[str, ...] = ()  # the policies for which `stress` is to search
    most_stressed_scenes: int | None = None
    asked_to_stress: bool = False  # by `roadtest stress`

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.settings.results)

    @cached_property
    def sources(self) -> dict[int, Source]:
        """By key, so that a scene in several classes counts once."""
        folders = [self.unsorted, *(behaviour.sources for behaviour in self.behaviours)]
        return {source.key: source for sources in folders for source in sources}

    @cached_property
    def policies(self) -> dict[str, Candidate]:
        return {candidate.info.policy: candidate for candidate in self.candidates}

    @cached_property
    def scored(self) -> list[str]:
        return [behaviour.name for behaviour in self.behaviours if behaviour.score]

    @cached_property
    def drivers(self) -> dict[str, dict[str, Driver]]:
        """By policy and class."""
        drivers, lengths = {}, {behaviour.episode_length for behaviour in self.behaviours}
        for name, candidate in self.policies.items():
            own = {length: Driver(self._driving(candidate, length), name, length) for length in lengths}
            drivers[name] = {behaviour.name: own[behaviour.episode_length] for behaviour in self.behaviours}
        return drivers

    def _driving(self, candidate: Candidate, episode_length: int | None) -> str:
        settings, options, info = self.settings, self.settings.eval, candidate.info
        if candidate.trajectories:
            files = [file.key for file in candidate.trajectories]
            return digest(files, candidate.env_for(episode_length), settings.repair_logs, options.backend)
        custom = candidate.custom and (candidate.custom.target, candidate.custom.arguments)
        policy = (info.sha256 or custom or info.policy, candidate.dialect, candidate.file_hashes)
        if candidate.simulator:
            task = (candidate.env_for(episode_length), settings.repair_logs)
            choosing = (options.actions == "sample", options.episodes, options.seed, options.backend)
            return digest(candidate.simulator.key, policy, task, choosing)
        rules: tuple = (
            settings.protocol,
            settings.traffic,
            candidate.env_for(episode_length),
            candidate.rewards,
        )
        rules += (candidate.condition,) if candidate.condition else ()
        running = (options.actions, options.episodes, options.seed, options.backend)
        network = None if info.kind == "baseline" else (options.device, options.transitions)
        others = self.others and self.others.info.sha256
        return digest(DRIVE_VERSION, policy, rules, settings.repairs, running, network, others)

    @cached_property
    def judging_key(self) -> str:
        """What the built-in columns depend on."""
        return digest(ROWS_VERSION, self.settings.metrics)

    @cached_property
    def scoring_key(self) -> str:
        return digest(self.judging_key, self.metric_code)

    @cached_property
    def searching_key(self) -> str:
        return digest(STRESS_VERSION, DRIVE_VERSION, self.judging_key, self.settings.stress.budget)

    @cached_property
    def sorting_key(self) -> str:
        return digest(CLASSES_VERSION, self.settings.class_rules, self.settings.repairs, self.class_code)

    @cached_property
    def classes_key(self) -> str:
        """Which files are in which class, and where they lie."""
        sorting = self.unsorted and (
            self.unsorted,
            self.sorting_key,
            self.overrides,
            self.settings.max_scenes,
        )
        classes = [(behaviour.name, behaviour.sources) for behaviour in self.behaviours]
        return digest(classes, sorting)

    @cached_property
    def recorded_settings(self) -> dict[str, Any]:
        """Those that the tables depend on, and carry."""
        values = msgspec.to_builtins(self.settings, enc_hook=str)
        del values["eval"]["threads"]
        return {name: value for name, value in values.items() if name not in _NOT_IN_TABLES}

    @cached_property
    def tables_key(self) -> str:
        policies = [(candidate.info, self.drivers[name]) for name, candidate in self.policies.items()]
        # The tables hold absolute paths, which change when the working directory is moved.
        place = bytes(Path.cwd())
        content = (self.scored, self.classes_key, self.scoring_key, policies)
        return digest(TABLES_VERSION, self.recorded_settings, content, place)

    @cached_property
    def look_key(self) -> str:
        render = self.settings.render
        return digest(VIDEO_VERSION, render.view, render.width, render.height, bool(self.unsorted))

    def video_key(self, policy: str, behaviour: str, scene_key: int) -> str:
        return drive_key(self.drivers[policy][behaviour].key, self.judging_key, scene_key)


def stable_subset(names: list[str], limit: int | None) -> list[int]:
    """Indices of at most `limit` names. Adding a name displaces at most one other."""
    if limit is None or len(names) <= limit:
        return list(range(len(names)))
    ranks = [hashlib.sha256(msgspec.json.encode([name])).digest() for name in names]
    return sorted(sorted(range(len(names)), key=ranks.__getitem__)[:limit])
