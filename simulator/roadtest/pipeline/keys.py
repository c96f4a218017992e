"""Each job's key: a digest of all that its result depends on. Snakemake redoes a job whose key changed."""

from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from roadtest.engine.dialects import DRIVE_2
from roadtest.pipeline.hashing import digest
from roadtest.pipeline.plan import Behaviour, Candidate, Plan, Source

_NOT_IN_TABLES = ("results", "render", "report", "track")


class Keys:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.settings = plan, plan.settings
        self._conversions: dict[tuple[str, str, int], str] = {}

    def _key(self, stage: str, *values: Any) -> str:
        """A job that met a passing fault asks for a retry, which moves its key on."""
        key = digest(stage, self.plan.code[stage], values)
        while key in self.plan.retries:
            key = digest(key)
        return key

    def _scenes(self, scenes: tuple[Source, ...], shard: range) -> list[Any]:
        return [
            self.settings.heading_unit,
            [(scenes[i].name, scenes[i].sha256, scenes[i].ready) for i in shard],
        ]

    @cached_property
    def classify(self) -> list[str]:
        """One for each shard of the unsorted scenes."""
        scenes, rules = self.plan.unsorted, self.settings.class_rules
        return [
            self._key("classify", rules, self._scenes(scenes, shard)) for shard in self.plan.shards(scenes)
        ]

    @cached_property
    def classes(self) -> str:
        return digest(self.classify, self.plan.overrides)

    def members(self, behaviour: Behaviour, shard: int) -> str:
        """Which files a shard holds, and under which map numbers."""
        shards = self.plan.shards(behaviour.scenes)
        return digest(len(shards), shards[shard].start, self._scenes(behaviour.scenes, shards[shard]))

    def convert(self, dialect: str, behaviour: Behaviour, shard: int) -> str:
        job = (dialect, behaviour.name, shard)
        if job not in self._conversions:
            self._conversions[job] = self._key("convert", job, self.members(behaviour, shard))
        return self._conversions[job]

    def load(self, candidate: Candidate) -> str:
        return self._key("load", candidate.file_folder, candidate.info.sha256)

    def driving(self, candidate: Candidate, behaviour: Behaviour) -> str:
        """All that decides a trajectory, but the scene."""
        settings, options, others = self.settings, self.settings.eval, self.plan.others
        driver = (candidate.info.policy, candidate.info.sha256, candidate.custom, candidate.file_hashes)
        rules = (
            settings.protocol,
            settings.traffic,
            candidate.env,
            candidate.rewards,
            behaviour.episode_length,
        )
        running = (options.actions, options.episodes, options.seed, options.backend)
        device = None if candidate.info.kind == "baseline" else options.device
        return digest(driver, candidate.dialect, rules, running, device, others and others.info.sha256)

    def evaluate(self, candidate: Candidate, behaviour: Behaviour, shard: int) -> str:
        maps = [self.convert(dialect, behaviour, shard) for dialect in (DRIVE_2, candidate.dialect)]
        transitions = self.settings.eval.transitions and candidate.info.kind != "baseline"
        return self._key("evaluate", self.driving(candidate, behaviour), maps, transitions)

    def scoring(self, candidate: Candidate) -> str:
        return self._key("score", self.settings.metrics, candidate.info.run, candidate.info.checkpoint_step)

    def summarise(self, candidate: Candidate) -> str:
        shards = [
            self.evaluate(candidate, behaviour, shard)
            for behaviour in self.plan.scored
            for shard in range(len(self.plan.shards(behaviour.scenes)))
        ]
        return self._key("summarise", [behaviour.name for behaviour in self.plan.scored], shards)

    @cached_property
    def recorded_settings(self) -> dict[str, Any]:
        """Those that the tables depend on, and carry."""
        values = msgspec.to_builtins(self.settings, enc_hook=str)
        del values["eval"]["threads"]
        return {name: value for name, value in values.items() if name not in _NOT_IN_TABLES}

    @cached_property
    def tables(self) -> str:
        plan = self.plan
        policies = [(each.info, self.summarise(each), self.scoring(each)) for each in plan.candidates]
        scenes = [(behaviour.name, behaviour.scenes) for behaviour in plan.scored]
        # The tables hold absolute paths, which change when the working directory is moved.
        return self._key("tables", self.recorded_settings, policies, scenes, self.classes, bytes(Path.cwd()))

    @cached_property
    def look(self) -> str:
        render = self.settings.render
        return self._key("videos", render.view, render.width, render.height)

    def drive_of(self, candidate: Candidate, behaviour: Behaviour, scene: Source) -> str:
        """All that decides what one video tells."""
        code = [self.plan.code[stage] for stage in ("convert", "evaluate")]
        driving, scoring = self.driving(candidate, behaviour), self.scoring(candidate)
        return digest(code, driving, scoring, self.settings.heading_unit, scene.name, scene.sha256)

    def videos(self, candidate: Candidate, behaviour: Behaviour, part: int) -> str:
        render, parts = self.settings.render, self.plan.video_parts(behaviour)
        job = (candidate.info.policy, behaviour.name, part, parts)
        return self._key("videos", job, self.look, render.maps, render.format)

    def plots(self) -> str:
        return self._key("plots")

    def report(self) -> str:
        return self._key("report", self.settings.report)

    def track(self) -> str:
        return self._key("track", self.settings.track)
