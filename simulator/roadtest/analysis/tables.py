"""Putting the tables together from the policies' summary folders, one policy in memory at a time."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from roadtest.analysis import schemas
from roadtest.analysis.best import best_rows
from roadtest.analysis.groups import group_rows
from roadtest.analysis.pairs import comparison_tables
from roadtest.analysis.reading import METADATA_KEY, SCHEMA_VERSION, table_path
from roadtest.analysis.settings import Compare, PolicyInfo
from roadtest.analysis.storage import DIGEST_KEY, EPISODES, SUMMARY, cheap_encodings, load, table_of
from roadtest.files import whole_file

ROWS_AT_ONCE = 50_000


def write_tables(
    results: Path,
    policies: Sequence[tuple[PolicyInfo, Path]],
    behaviours: Sequence[str],
    compare: Compare,
    metadata: dict[str, Any],
) -> None:
    """Write episodes, summary, comparisons, best, groups and policies, from `summarise_policy`'s folders."""
    infos = [info for info, _ in policies]
    folders = {info.policy: folder.absolute() for info, folder in policies}
    # The gate judges by the settings that made the table, so that the two agree.
    metadata = metadata | {"compare": compare, "behaviours": list(behaviours)}

    def write(name: str, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
        _stream(table_path(results, name), schema, parts, metadata)

    # Dialects and protocols have columns of their own, which are null for the other policies.
    found = [pq.read_schema(folder / EPISODES) for folder in folders.values()]
    schema = pa.unify_schemas([schemas.EPISODE_KEY, *found], promote_options="permissive")
    write(
        "episodes", schema, (part for info in infos for part in _episodes(info, folders[info.policy], schema))
    )

    stored = {policy: load(folder / SUMMARY) for policy, folder in folders.items()}
    digests = {policy: table.schema.metadata[DIGEST_KEY].decode() for policy, table in stored.items()}
    summaries = {info.policy: _labelled(stored[info.policy], info, schemas.SUMMARY) for info in infos}
    write("summary", schemas.SUMMARY, [pa.concat_tables(summaries.values())] if infos else [])

    cache = results / ".work" / "comparisons"
    write(
        "comparisons",
        schemas.COMPARISONS,
        comparison_tables(infos, folders, digests, behaviours, compare, cache),
    )
    best = table_of(schemas.BEST, best_rows(infos, folders, compare))
    write("best", schemas.BEST, [best])
    write("groups", schemas.GROUPS, [table_of(schemas.GROUPS, group_rows(infos, summaries))])
    winners = set(best["policy"].to_pylist())
    rows = (msgspec.structs.asdict(info) | {"best": info.policy in winners} for info in infos)
    write("policies", schemas.POLICIES, [table_of(schemas.POLICIES, rows)])


def write_table(path: Path, table: pa.Table, metadata: dict[str, Any]) -> None:
    """Write one table, whole or not at all, with the record of how it was made."""
    _stream(path, table.schema, [table], metadata)


def _stream(path: Path, schema: pa.Schema, parts: Iterable[pa.Table], metadata: dict[str, Any]) -> None:
    """No row group holds rows of two parts, so a reader that filters on one part skips the others."""
    record = msgspec.to_builtins(metadata | {"schema_version": SCHEMA_VERSION}, enc_hook=str)
    schema = schema.with_metadata({METADATA_KEY: json.dumps(record)})
    with (
        whole_file(path.absolute()) as partial,
        pq.ParquetWriter(partial, schema, **cheap_encodings(schema)) as writer,
    ):
        for part in parts:
            if len(part):
                writer.write_table(part)


def _episodes(info: PolicyInfo, folder: Path, schema: pa.Schema) -> Iterator[pa.Table]:
    with pq.ParquetFile(folder / EPISODES) as file:
        for batch in file.iter_batches(ROWS_AT_ONCE, use_threads=False):
            yield _labelled(pa.table(batch), info, schema)


def _labelled(table: pa.Table, info: PolicyInfo, schema: pa.Schema) -> pa.Table:
    """`table` in the columns of `schema`, with the policy's run and step."""
    labels, present = {"run": info.run, "checkpoint_step": info.checkpoint_step}, set(table.column_names)
    columns = [
        pc.cast(table[field.name], field.type)
        if field.name in present and field.name not in labels
        else pa.repeat(pa.scalar(labels.get(field.name), field.type), len(table))
        for field in schema
    ]
    return pa.table(columns, schema)
