"""Driving a shard of scenes with several policies, and scoring stored rollouts again."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from roadtest.checking import checked
from roadtest.driving.bridge.process import Child
from roadtest.driving.changed_scenes import changed_alike, under_condition
from roadtest.driving.drivers import with_others_prepared
from roadtest.driving.loop import roll_out
from roadtest.driving.recording import Recording
from roadtest.driving.rows import episode_rows, episode_rows_of_each
from roadtest.driving.waves import Options, waves
from roadtest.engine.dialects import DRIVE_2
from roadtest.engine.participants import NotDrivable
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env, Rewards
from roadtest.errors import PolicyError, SettingsError
from roadtest.judging.rollouts import Rollouts
from roadtest.pipeline.jobs import Work, log
from roadtest.pipeline.jobs.bridge import drive_in_simulator
from roadtest.pipeline.jobs.extras import ExtraMetrics
from roadtest.pipeline.jobs.loading import PassingFault, load_candidate, load_others
from roadtest.pipeline.jobs.trajectories import judge_trajectories
from roadtest.pipeline.study import Driver
from roadtest.policies.foreign import checked_device
from roadtest.policies.policy import Policy
from roadtest.results.arrow_files import load_table
from roadtest.results.drives import DriveWriter, save_failure, save_rows
from roadtest.results.packs import Packs
from roadtest.results.rollout_files import read_rollouts, stored_rules
from roadtest.results.store import NATIVE, ROLLOUTS, SCENE_KEYS, Store, finish_shard, piece
from roadtest.scenes.scene import Scene

STEPS_JUDGED_AT_ONCE = 100_000


@dataclass
class _Entrant:
    driver: Driver
    policy: Policy
    options: Options
    writer: DriveWriter


def evaluate(work: Work) -> None:
    study = work.plan.study
    packs = Packs(work.inputs_from("convert"), study.settings.repairs)
    scenes = scenes_to_drive(work, packs)
    candidates = [study.policies[driver.policy] for driver in work.job.drivers]
    kinds = {candidate.info.kind for candidate in candidates if not candidate.simulator}
    if "checkpoint" in kinds and study.settings.eval.device != "cpu":
        checked_device(study.settings.eval.device)  # the machine's fault, and no verdict on a policy

    extras = ExtraMetrics(study.settings)
    work.output.mkdir(parents=True, exist_ok=True)
    entrants: dict[Rules, list[_Entrant]] = defaultdict(list)
    readable = [key for key in scenes if not packs.entries[key].unreadable]
    with ExitStack() as files:
        child = None  # a job's checkpoints have one simulator, or none
        for driver in work.job.drivers if scenes else ():
            with _left_out_if_it_fails(work, driver):
                if study.policies[driver.policy].trajectories:
                    judge_trajectories(work, driver, readable, extras)
                    continue
                if simulator := study.policies[driver.policy].simulator:
                    child = child or files.enter_context(closing(Child(simulator)))
                    drive_in_simulator(work, driver, readable, extras, child)
                    continue
                policy, rules, options = prepared(work, driver)
                writer = files.enter_context(closing(DriveWriter(work.output, driver.key, rules)))
                entrants[rules].append(_Entrant(driver, policy, options, writer))
        for rules, alike in entrants.items():
            _drive(work, packs, readable, rules, alike, extras)
    finish_shard(work.layout, work.output, scenes)


def scenes_to_drive(work: Work, packs: Packs) -> list[int]:
    """The job's, less those that must be read again and those that `max_scenes` leaves out."""
    scenes = [key for key in work.job.scenes if not packs.entries[key].passing]
    for folder in work.inputs_from("gather_classes"):
        chosen = set(array("q", (folder / SCENE_KEYS).read_bytes()))
        scenes = [key for key in scenes if key in chosen]
    return scenes


def prepared(work: Work, driver: Driver) -> tuple[Policy, Rules, Options]:
    study = work.plan.study
    settings, candidate = study.settings, study.policies[driver.policy]
    policy = load_candidate(study, candidate)
    if policy.interface.dialect != candidate.dialect:
        raise PolicyError(f"it observes as {policy.interface.dialect} does: give its entry that `dialect`")
    env, rewards = (
        checked(candidate.env_for(driver.episode_length), Env, "env"),
        checked(candidate.rewards, Rewards),
    )
    condition = (candidate.condition, settings.eval.seed) if candidate.condition else ()
    rules = Rules(settings.protocol, policy.interface, env, rewards, settings.traffic, *condition)
    options = Options(
        sample=settings.eval.actions == "sample" if settings.eval.actions else rules.protocol.samples_actions,
        episodes=settings.eval.episodes,
        seed=settings.eval.seed,
        threads=work.threads,
        others=load_others(study),
        keep_observations=settings.eval.transitions and policy.observes,
    )
    return policy.prepared(rules, work.threads), rules, with_others_prepared(options, rules)


def _drive(
    work: Work, packs: Packs, keys: list[int], rules: Rules, entrants: list[_Entrant], extras: ExtraMetrics
) -> None:
    """Each wave is built once, and its human judged once, for all the policies that share these rules."""
    study, excluded, key_of = work.plan.study, {}, {}

    def scenes() -> Iterator[Scene]:
        for key in work.with_progress(keys):
            scene = packs.scene(key, rules.dialect.name)
            if rules.condition.world_keys:
                try:  # on the judge's roads, so that every dialect meets the same change
                    scene = changed_alike(scene, under_condition(packs.scene(key), rules))
                except NotDrivable as refusal:
                    excluded[key] = refusal.reason
                    continue
            key_of[id(scene)] = key
            yield scene

    def exclude(scene: Scene, reason: str) -> None:
        excluded[key_of[id(scene)]] = reason

    for entrant in entrants:  # so that its files exist even if nothing can be driven
        entrant.writer.add_recording(Recording(Rollouts.empty(), [], []), _keys([]))
        entrant.writer.add_rows(
            _keyed(episode_rows(Rollouts.empty(), rules, study.settings.metrics), Rollouts.empty(), _keys([]))
        )
    largest = max((entrant.options for entrant in entrants), key=lambda options: options.keep_observations)
    for wave in waves(scenes(), rules, largest, exclude):
        wave_keys = [key_of[id(scene)] for scene in wave.scenes]
        # Every policy is judged on the same roads.
        judged_on = wave.scenes
        if rules.dialect.name != DRIVE_2:
            judged_on = [
                changed_alike(*pair) for pair in zip(map(packs.scene, wave_keys), wave.scenes, strict=True)
            ]
        going_on, unjudged = [], []
        for entrant in entrants:
            with _left_out_if_it_fails(work, entrant.driver):
                recording = roll_out(wave, entrant.policy, entrant.options)
                entrant.writer.add_recording(recording, _keys(wave_keys))
                going_on.append(entrant)
                unjudged.append((entrant, replace(recording.rollouts, scenes=judged_on)))
            if sum(len(rollouts.steps) for _, rollouts in unjudged) > STEPS_JUDGED_AT_ONCE:
                _judge(work, unjudged, rules, wave_keys, extras)
        _judge(work, unjudged, rules, wave_keys, extras)
        if not (entrants := going_on):
            return
    for entrant in entrants:
        entrant.writer.finish(study.scoring_key, excluded)


def _judge(
    work: Work, unjudged: list[tuple[_Entrant, Rollouts]], rules: Rules, keys: list[int], extras: ExtraMetrics
) -> None:
    if unjudged:
        tables = episode_rows_of_each(
            [rollouts for _, rollouts in unjudged], rules, work.plan.study.settings.metrics
        )
        for (entrant, rollouts), rows in zip(unjudged, tables, strict=True):
            entrant.writer.add_rows(_keyed(extras.add_to(rows, rollouts, rules, keys), rollouts, _keys(keys)))
        unjudged.clear()


@contextmanager
def _left_out_if_it_fails(work: Work, driver: Driver) -> Iterator[None]:
    candidate = work.plan.study.policies[driver.policy]
    try:
        yield
    except (PolicyError, SettingsError) as error:
        name = driver.policy if candidate.info.condition else candidate.info.path or driver.policy
        log.warning("Left out %s: %s", name, error)
        # The user's own code may fail for reasons that no digest shows.
        own_code = bool(candidate.custom or candidate.loader or candidate.simulator)
        save_failure(work.output, driver.key, str(error), own_code or isinstance(error, PassingFault))


def score(work: Work) -> None:
    study, shard = work.plan.study, work.job.shard
    store, packs = Store.read(work.layout), Packs(work.inputs_from("convert"), study.settings.repairs)
    extras = ExtraMetrics(study.settings)
    for driver in work.with_progress(work.job.drivers):
        path, traffic = (
            store.path(shard, piece(driver.key, ROLLOUTS)),
            store.find(shard, piece(driver.key, "traffic")),
        )
        rules, thresholds = stored_rules(path), study.settings.metrics
        packs.repair_logs = study.settings.repair_logs and rules.protocol.repairs_logs
        native = (
            load_table(stored) if (stored := store.find(shard, piece(driver.key, NATIVE))) else pa.table({})
        )
        tables = [_keyed(episode_rows(Rollouts.empty(), rules, thresholds), Rollouts.empty(), _keys([]))]
        for keys, rollouts in read_rollouts(path, traffic, packs.scene):
            own, native = native.slice(0, len(rollouts.scored)), native.slice(len(rollouts.scored))
            rollouts = replace(rollouts, native={name: np.asarray(own[name]) for name in own.column_names})
            rows = extras.add_to(episode_rows(rollouts, rules, thresholds), rollouts, rules, keys)
            tables.append(_keyed(rows, rollouts, _keys(keys)))
        save_rows(work.output, driver.key, study.scoring_key, tables)
    finish_shard(work.layout, work.output, work.job.scenes)


def _keys(keys: list[int]) -> pa.Array:
    return pa.array(keys, pa.int64())


def _keyed(rows: pa.Table, rollouts: Rollouts, keys: pa.Array) -> pa.Table:
    return rows.set_column(0, "scene", keys.take(rollouts.scored["scene"]))
