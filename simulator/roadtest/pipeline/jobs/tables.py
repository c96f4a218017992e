"""The tables of a run."""

import importlib.metadata
import platform
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec
import pyarrow as pa
from msgspec.structs import replace

from roadtest.analysis.settings import PolicyInfo
from roadtest.analysis.tables import write_table, write_tables
from roadtest.engine.dialects import DRIVE_2
from roadtest.files import write_whole
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.plan import Behaviour, Plan, Sorted
from roadtest.pipeline.records import Converted, Outcome, read_record

LIBRARIES = ("roadtest", "snakemake", "numpy", "numba", "torch", "pyarrow", "scipy")
SCENE_COLUMNS = ("behaviour", "scene", "map", "source", "scene_hash", "notes", "evidence")
EXCLUDED_COLUMNS = ("behaviour", "scene", "policy", "reason")

Row = tuple[str | None, ...]


def make_tables(plan: Plan) -> None:
    layout, keys = plan.layout, Keys(plan)
    outcomes = {
        each.info.policy: read_record(layout.summarised(each.folder), Outcome) for each in plan.candidates
    }
    working = [each for each in plan.candidates if not outcomes[each.info.policy].failure]
    metadata = {
        "settings": keys.recorded_settings,
        "checkpoints": {each.info.policy: each.info.sha256 for each in working if each.info.sha256},
        "versions": _versions(),
    }
    converted = {behaviour.name: _converted(plan, behaviour) for behaviour in plan.scored}
    found = read_record(layout.classes(keys.classes), Sorted) if plan.unsorted else Sorted()
    write_table(layout.table("scenes"), _table(SCENE_COLUMNS, _scenes(plan, converted, found)), metadata)
    excluded = _excluded(plan, converted, found, outcomes)
    write_table(layout.table("excluded"), _table(EXCLUDED_COLUMNS, excluded), metadata)
    infos = _with_latest([each.info for each in working])
    folders = [layout.summarised(each.folder).parent for each in working]
    policies = list(zip(infos, folders, strict=True))
    write_tables(layout.results, policies, list(converted), plan.settings.compare, metadata)
    write_whole(layout.done("tables"), keys.tables)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[library] = importlib.metadata.version(library)
    return versions


def _with_latest(infos: list[PolicyInfo]) -> list[PolicyInfo]:
    """The plan lists each run's checkpoints by training step."""
    last = {(info.run, info.variant): info for info in infos if info.kind == "checkpoint"}
    return [replace(info, latest=last.get((info.run, info.variant)) is info) for info in infos]


def _converted(plan: Plan, behaviour: Behaviour) -> Converted:
    whole = Converted()
    for shard in range(len(plan.shards(behaviour.scenes))):
        part = read_record(plan.layout.converted(DRIVE_2, behaviour.folder, shard), Converted)
        whole.hashes |= part.hashes
        whole.notes |= part.notes
        whole.unreadable |= part.unreadable
    return whole


def _scenes(plan: Plan, converted: Mapping[str, Converted], found: Sorted) -> Iterator[Row]:
    for behaviour in plan.scored:
        record = converted[behaviour.name]
        for index, scene in enumerate(behaviour.scenes):
            source, path = scene.path.absolute(), plan.map_path(behaviour, index)
            path = source if scene.ready else path.relative_to(plan.layout.results)
            evidence = found.classes.get(scene.name, {}).get(behaviour.name)
            yield (
                behaviour.name,
                scene.name,
                _text(path) if scene.name in record.hashes else None,
                _text(source),
                record.hashes.get(scene.name),
                record.notes.get(scene.name),
                evidence and msgspec.json.encode(evidence).decode(),
            )


def _excluded(
    plan: Plan, converted: Mapping[str, Converted], found: Sorted, outcomes: Mapping[str, Outcome]
) -> Iterator[Row]:
    for candidate in plan.candidates:
        if failure := outcomes[candidate.info.policy].failure:
            yield (
                None,
                None,
                candidate.info.policy,
                f"{candidate.info.path or candidate.info.policy}: {failure}",
            )
    yield from ((None, scene, None, reason) for scene, reason in found.unreadable.items())
    for behaviour, record in converted.items():
        yield from ((behaviour, scene, None, reason) for scene, reason in record.unreadable.items())
        own = {name: each.excluded.get(behaviour, {}) for name, each in outcomes.items() if not each.failure}
        for scene in sorted({scene for reasons in own.values() for scene in reasons}):
            reasons = {policy: reasons.get(scene) for policy, reasons in own.items()}
            if len(distinct := set(reasons.values())) == 1:  # the scene's own fault, whoever drives
                yield behaviour, scene, None, distinct.pop()
            else:
                yield from ((behaviour, scene, policy, why) for policy, why in reasons.items() if why)


def _text(value: Any) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def _table(columns: tuple[str, ...], rows: Iterator[Row]) -> pa.Table:
    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    return pa.table({name: pa.array(own, pa.string()) for name, own in zip(columns, values, strict=True)})
