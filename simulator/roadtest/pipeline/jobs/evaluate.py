"""Driving one policy through one shard of a class."""

import dataclasses
from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np

from roadtest.checking import checked
from roadtest.driving.loop import drive
from roadtest.driving.transitions import transition_writer
from roadtest.driving.waves import Options
from roadtest.engine.dialects import DRIVE_2, Interface
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env, Rewards
from roadtest.errors import PolicyError, SceneError, SettingsError
from roadtest.pipeline.jobs.load import PassingFault, snapshot
from roadtest.pipeline.jobs.maps import ShardMaps
from roadtest.pipeline.jobs.score import labels_of, scorer
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.no_pandas import allow_pandas
from roadtest.pipeline.plan import Behaviour, Candidate, Plan
from roadtest.pipeline.records import Driven, Loaded, read_record, write_record
from roadtest.pipeline.runner import log, retry_next_run, with_progress
from roadtest.policies.foreign import checked_device
from roadtest.policies.loading import from_bytes, from_weights, instantiate, load_policy
from roadtest.policies.policy import Policy
from roadtest.results.rollout_files import rollout_writer
from roadtest.scenes.scene import Scene

_KINDS = ("rollouts", "traffic", "transitions")


@dataclasses.dataclass
class Evaluation:
    plan: Plan
    candidate: Candidate
    behaviour: Behaviour
    shard: int
    threads: int

    def __post_init__(self) -> None:
        layout, self.keys = self.plan.layout, Keys(self.plan)
        job = (self.candidate.folder, self.behaviour.folder, self.shard)
        self.paths = {kind: layout.shard(kind, *job) for kind in _KINDS}
        self.paths |= {suffix: layout.driven(*job, suffix) for suffix in ("json", "parquet")}
        self.maps = ShardMaps(self.plan, self.behaviour, self.shard)
        self.record = Driven(scoring=self.keys.scoring(self.candidate))

    def run(self) -> None:
        device = self.plan.settings.eval.device
        if self.candidate.info.kind == "checkpoint" and device != "cpu":
            allow_pandas()
            checked_device(device)  # the machine's fault, and no verdict on the policy
        self._clear()
        try:
            policy = self._policy()
            self._drive(policy, self._rules(policy.interface), self._scenes())
        except (PolicyError, SettingsError) as error:
            if self.candidate.custom or isinstance(error, PassingFault):
                self._retry()
            log.info("Left out %s: %s", self.candidate.info.policy, error)
            self.record = Driven(str(error), {}, self.record.scoring)
            self._drive(None, Rules(self.plan.settings.protocol), iter(()))
        write_record(self.paths["json"], self.record)

    def _clear(self) -> None:
        """Remove what an earlier run left and this one might not overwrite."""
        count = len(self.plan.shards(self.behaviour.scenes))
        for kind in _KINDS:
            for path in self.paths[kind].parent.glob("[0-9]*.parquet"):
                if int(path.stem) == self.shard or int(path.stem) >= count:
                    path.unlink(missing_ok=True)

    def _retry(self) -> None:
        retry_next_run(self.plan.layout, self.keys.evaluate(self.candidate, self.behaviour, self.shard))

    def _policy(self) -> Policy:
        candidate, device = self.candidate, self.plan.settings.eval.device
        name, normalization = candidate.info.policy, candidate.normalization
        if candidate.info.kind == "baseline":
            return load_policy(name)
        if candidate.custom:
            allow_pandas()
            instance = instantiate(candidate.custom.target, candidate.custom.arguments)
            return load_policy(instance, name=name, normalization=normalization, device=device)
        if failure := read_record(self.plan.layout.loaded(candidate.file_folder), Loaded).failure:
            raise PolicyError(failure)
        return load_policy(self._checkpoint(candidate), normalization=normalization)

    def _checkpoint(self, candidate: Candidate) -> Policy:
        path, device = snapshot(self.plan.layout, candidate), self.plan.settings.eval.device
        if path.suffix == ".pt2" or device != "cpu":
            allow_pandas()  # torch looks for it, and takes a refusal for an error
        if path.suffix == ".pt2":
            return from_bytes(candidate.info.policy, path, path.read_bytes(), device)
        return from_weights(candidate.info.policy, dict(np.load(path)), device)

    def _others(self) -> Policy | None:
        try:
            return self._checkpoint(self.plan.others) if self.plan.others else None
        except PolicyError as error:
            raise type(error)(
                f"the other cars' driver, {self.plan.settings.others}, failed: {error}"
            ) from error

    def _rules(self, interface: Interface) -> Rules:
        settings, length = self.plan.settings, self.behaviour.episode_length
        if interface.dialect != self.candidate.dialect:
            raise PolicyError(f"it observes as {interface.dialect} does: give its entry that `dialect`")
        env = checked(self.candidate.env | ({"episode_length": length} if length else {}), Env, "env")
        return Rules(
            settings.protocol, interface, env, checked(self.candidate.rewards, Rewards), settings.traffic
        )

    def _scenes(self) -> Iterator[Scene]:
        label = f"Driving {self.candidate.info.policy} in {self.behaviour.name}"
        for name in with_progress(self.maps.hashes, len(self.maps.hashes), label):
            try:
                yield self.maps.read(name, self.candidate.dialect)
            except SceneError as error:  # it was readable when this run began
                self.record.excluded[name] = str(error)
                self._retry()

    def _drive(self, policy: Policy | None, rules: Rules, scenes: Iterator[Scene]) -> None:
        """With no policy, the files are written without rows."""
        settings, labels = self.plan.settings.eval, labels_of(self.candidate, self.behaviour)
        options = Options(
            sample=settings.actions == "sample" if settings.actions else not rules.full,
            episodes=settings.episodes,
            seed=settings.seed,
            threads=self.threads,
            others=policy and self._others(),
            keep_observations=bool(settings.transitions and policy and policy.observes),
        )
        with ExitStack() as files:
            paths = self.paths
            store = files.enter_context(rollout_writer(paths["rollouts"], paths["traffic"], labels, rules))
            score = files.enter_context(scorer(paths["parquet"], self.plan, labels, rules, self.maps.hashes))
            if options.keep_observations:
                store_transitions = files.enter_context(transition_writer(paths["transitions"], labels))
            for wave in (
                drive(scenes, policy, rules, options, self.record.excluded.__setitem__) if policy else ()
            ):
                rollouts = wave.rollouts
                store(rollouts)
                if rules.interface.dialect != DRIVE_2:  # every policy is judged on the same roads
                    judged_on = [self.maps.read(scene.name) for scene in rollouts.scenes]
                    rollouts = dataclasses.replace(rollouts, scenes=judged_on)
                score(rollouts, wave.verdicts)
                if options.keep_observations:
                    store_transitions(wave)
