"""Putting the tables together from the policies' summaries, with one policy's rows in memory at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.best import best_rows
from roadtest.analysis.cache import ScoredPolicy
from roadtest.analysis.groups import group_rows
from roadtest.analysis.pairs import pairs
from roadtest.analysis.settings import Compare
from roadtest.results import schemas
from roadtest.results.schemas import table_of
from roadtest.results.tables import TableSet

ROWS_AT_ONCE = 50_000


def write_verdict(tables: TableSet, scored: Sequence[ScoredPolicy], settings: Compare) -> None:
    """Write summary, comparisons, best, groups, failures and policies."""
    policies, infos = {policy.info.policy: policy for policy in scored}, [policy.info for policy in scored]
    tables.write("summary", schemas.SUMMARY, [_summary(scored)] if scored else [])
    best = table_of(schemas.BEST, best_rows(policies, settings))
    tables.write("best", schemas.BEST, [best])
    winners = set(best["policy"].to_pylist())
    infos = [msgspec.structs.replace(info, best=info.policy in winners) for info in infos]
    comparisons = (
        _named(policies[new].compared_with(policies[old], settings), old=old, new=new, against=against)
        for old, new, against in pairs(infos, settings.reference)
    )
    tables.write("comparisons", schemas.COMPARISONS, comparisons)
    figures = {name: policy.figures for name, policy in policies.items()}
    groups = group_rows(infos, figures, scored[0].known) if scored else ()
    tables.write("groups", schemas.GROUPS, [table_of(schemas.GROUPS, groups)])
    tables.write("failures", schemas.FAILURES, [_failures(scored)] if scored else [])
    rows = map(msgspec.structs.asdict, infos)
    tables.write("policies", schemas.POLICIES, [table_of(schemas.POLICIES, rows)])


def write_episodes(tables: TableSet, scored: Sequence[ScoredPolicy]) -> None:
    # Dialects and protocols have columns of their own, which are null for the other policies.
    schema = pa.unify_schemas(
        [schemas.EPISODE_KEY, *(policy.row_schema for policy in scored)], promote_options="permissive"
    )
    tables.write(
        "episodes", schema, chain.from_iterable(_episodes(policy.rows(), schema) for policy in scored)
    )
    pa.default_memory_pool().release_unused()


def _summary(scored: Sequence[ScoredPolicy]) -> pa.Table:
    table = pa.concat_tables(policy.figures.replace_schema_metadata() for policy in scored).combine_chunks()
    owner = np.repeat(np.arange(len(scored)), [len(policy.figures) for policy in scored])
    for name in ("policy", "run", "checkpoint_step"):
        labels = pa.array([getattr(policy.info, name) for policy in scored], schemas.SUMMARY.field(name).type)
        table = table.set_column(table.column_names.index(name), name, labels.take(owner))
    return table


def _failures(scored: Sequence[ScoredPolicy]) -> pa.Table:
    return pa.concat_tables(_named(policy.failures, policy=policy.info.policy) for policy in scored)


def _named(table: pa.Table, **labels: str) -> pa.Table:
    for name, value in labels.items():
        table = table.set_column(table.column_names.index(name), name, pa.repeat(value, len(table)))
    return table


def _episodes(rows: pa.Table, schema: pa.Schema) -> Iterator[pa.Table]:
    present = set(rows.column_names)
    columns = [
        pc.cast(rows[field.name], field.type) if field.name in present else pa.nulls(len(rows), field.type)
        for field in schema
    ]
    table = pa.table(columns, schema)
    for start in range(0, len(table), ROWS_AT_ONCE):
        yield table.slice(start, ROWS_AT_ONCE)
