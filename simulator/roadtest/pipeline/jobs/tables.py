"""The tables of a run, and its public trajectories."""

import functools
import importlib.metadata
import os
import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
from msgspec.structs import replace

from roadtest.analysis import TABLES_VERSION
from roadtest.analysis.cache import ScoredPolicy, remove_other_summaries
from roadtest.analysis.tables import write_episodes, write_verdict
from roadtest.checking import checked
from roadtest.driving.external.names import UNKNOWN_SCENE
from roadtest.driving.external.steps import BadTrajectory
from roadtest.engine.protocols import PROTOCOLS
from roadtest.engine.rules import describe_task
from roadtest.engine.settings import Env, Rewards
from roadtest.files import write_whole
from roadtest.hashing import digest
from roadtest.judging.extras import with_extras
from roadtest.pipeline.jobs import Work
from roadtest.pipeline.jobs.contents import Contents
from roadtest.pipeline.jobs.external_policies import as_it_started
from roadtest.pipeline.jobs.extra_outcomes import ExtraOutcomes
from roadtest.pipeline.jobs.outdated import remove_outdated
from roadtest.pipeline.plan import TABLES
from roadtest.report.console import verdict_text
from roadtest.results import schemas
from roadtest.results.breaks import passed_scenes
from roadtest.results.episodes import save_catalogue
from roadtest.results.reader import Reader
from roadtest.results.records import record_pieces
from roadtest.results.tables import new_tables
from roadtest.results.trajectories import publish_trajectories
from roadtest.scenes.folders import map_name

LIBRARIES = ("roadtest", "snakemake", "numpy", "numba", "torch", "pyarrow", "scipy")

Row = tuple[str | None, ...]


def summarise(work: Work) -> None:
    contents = Contents(work.plan.study)
    scored = _scored_policies(contents, ExtraOutcomes(contents.study, contents.episodes))
    for policy in work.with_progress(scored):
        if policy.info.policy in work.job.policies:
            policy.sum_up_if_new()
    record_pieces(work.layout, work.output, "")


def write_tables(work: Work) -> None:
    study, layout, whole = work.plan.study, work.layout, work.job.subject == TABLES
    contents = Contents(study)
    extras = ExtraOutcomes(study, contents.episodes)
    scored = _scored_policies(contents, extras)
    metadata = {
        "settings": study.recorded_settings,
        "checkpoints": {policy.info.policy: policy.info.sha256 for policy in scored if policy.info.sha256},
        "versions": _versions(),
        # The gate judges by the settings that made the tables, so that the two agree.
        "compare": study.settings.compare,
        "conditions": {name: str(own) for name, own in study.settings.named_conditions.items()},
        "behaviours": study.scored,
        "yes_or_no": extras.yes_or_no,
        "warnings": extras.warnings(),
        "repaired": study.settings.repairs,
        "key": digest(study.tables_key, [policy.key for policy in scored]),
    }
    for policy in work.with_progress(scored):
        policy.sum_up_if_new()
    excluded = [*((*row, None) for row in _excluded(contents)), *_excluded_by_conditions(contents)]
    with work.publishing() as publication:
        with new_tables(layout, metadata) as tables:
            tables.write("scenes", schemas.SCENES, [_text_table(schemas.SCENES, _scenes(contents, extras))])
            tables.write("excluded", schemas.EXCLUDED, [_text_table(schemas.EXCLUDED, excluded)])
            write_verdict(tables, scored, study.settings.compare)
            tables.write("stress", schemas.STRESS, _stress(contents))
            if whole:
                write_episodes(tables, scored)
                publish_trajectories(contents.episodes, publication)
            remove_outdated(contents, study.policies)
            save_catalogue(layout, str(metadata["key"]), contents.episodes.catalogue)
        remove_other_summaries(layout, scored, study.settings.compare)
        write_whole(layout.verdict, verdict_text(Reader(layout.results)))
        publication.add_all([*tables.written, layout.verdict, layout.catalogue(str(metadata["key"]))])


def _scored_policies(contents: Contents, extras: ExtraOutcomes) -> list[ScoredPolicy]:
    study, episodes = contents.study, contents.episodes
    episodes.catalogue.yes_or_no = extras.yes_or_no
    known = with_extras(study.settings.extra_metrics, extras.yes_or_no)
    working = [study.policies[name] for name in episodes.catalogue.policies]
    latest = {(c.info.run, c.info.variant): c for c in working if c.info.run and not c.info.condition}
    classes = digest(TABLES_VERSION, [(name, episodes.catalogue.classes[name].keys) for name in study.scored])
    frames = (contents.packs.entries[key].frames for key in study.sources)
    longest_log, scored = max(frames), []
    for candidate in working:
        info, env, rewards = candidate.info, checked(candidate.env, Env), checked(candidate.rewards, Rewards)
        protocol = PROTOCOLS[info.protocol or study.settings.protocol]
        told = as_it_started(study, contents.store, candidate)
        task = describe_task(protocol, candidate.dialect, env, rewards, longest_log, told)
        is_latest = latest.get((info.run or "", info.variant)) is candidate
        info = replace(info, task=task, protocol=protocol.name, latest=is_latest)
        key = digest(
            classes,
            study.settings.extra_metrics,
            extras.yes_or_no,
            episodes.rows_hashes(info.policy, study.scored),
        )
        rows = functools.partial(episodes.rows, info.policy, study.scored)
        scored.append(ScoredPolicy(info, key, study.scored, rows, study.layout, known))
    return scored


def _stress(contents: Contents) -> Iterator[pa.Table]:
    for policy in contents.episodes.catalogue.policies:
        rows = [passed.row() for passed in passed_scenes(contents.episodes, policy, contents.study.scored)]
        if rows:
            yield schemas.table_of(
                schemas.STRESS, sorted(rows, key=lambda row: (row["scene"], row["scene_hash"]))
            )


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions


def _scenes(contents: Contents, extras: ExtraOutcomes) -> Iterator[Row]:
    layout, here = contents.study.layout, bytes(Path.cwd())
    for behaviour in contents.study.scored:
        maps = layout.maps(behaviour).relative_to(layout.results)
        numbers = contents.map_numbers(behaviour)
        for number, (source, evidence) in zip(numbers, contents.members[behaviour], strict=True):
            entry = contents.packs.entries[source.key]
            path = os.fsdecode(os.path.join(here, source.raw_path)).encode(errors="backslashreplace").decode()  # noqa: PTH118
            map_path = None if entry.unreadable else path if source.is_map else f"{maps}/{map_name(number)}"
            yield (
                behaviour,
                source.name,
                map_path,
                path,
                entry.scene_hash,
                "; ".join([*contents.packs.notes(source.key), *extras.notes(source.key)]) or None,
                evidence,
            )


def _excluded(contents: Contents) -> Iterator[Row]:
    study, episodes = contents.study, contents.episodes
    plain = [name for name in episodes.catalogue.policies if not study.policies[name].info.condition]
    for policy, cause in contents.failures.items():
        if not (info := study.policies[policy].info).condition:
            yield None, None, policy, f"{info.path or policy}: {cause}"
    for policy, named in contents.named_scenes.items():
        if policy not in contents.failures:
            unknown = sorted(named - contents.known_scenes)
            yield from ((None, scene, policy, UNKNOWN_SCENE) for scene in unknown)
    for source in study.unsorted:
        if reason := contents.why_unreadable(source):
            yield None, source.name, None, reason
    for behaviour in study.scored:
        for source, _ in contents.members[behaviour]:
            if reason := contents.why_unreadable(source):
                yield behaviour, source.name, None, reason
        by_policy = {policy: episodes.excluded(policy, behaviour) for policy in plain}
        distinct = {id(reasons): reasons for reasons in by_policy.values()}.values()
        for scene in sorted({scene for reasons in distinct for scene in reasons}):
            cause, *others = {reasons.get(scene, "") for reasons in distinct}
            if not others and not cause.startswith(BadTrajectory.START):  # the scene's own fault
                yield behaviour, scene, None, cause
                continue
            for policy, reasons in by_policy.items():
                if scene in reasons:
                    yield behaviour, scene, policy, reasons[scene]


def _excluded_by_conditions(contents: Contents) -> Iterator[Row]:
    """What a variant lacks and its plain policy has."""
    for policy, candidate in contents.study.policies.items():
        if not (info := candidate.info).condition:
            continue
        if policy in contents.failures:
            yield None, None, policy, contents.failures[policy], info.condition
            continue
        for behaviour in contents.study.scored:
            anyway = contents.episodes.excluded(info.plain, behaviour)
            for scene, reason in sorted(contents.episodes.excluded(policy, behaviour).items()):
                if scene not in anyway:
                    yield behaviour, scene, policy, reason, info.condition


def _text_table(schema: pa.Schema, rows: Iterable[Row]) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.table([pa.array(column, pa.string()) for column in columns], schema)
