"""The columns of the tables. docs/tables.md defines each."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

_KINDS = {
    "text": pa.string(),
    "whole": pa.int64(),
    "index": pa.int32(),
    "real": pa.float64(),
    "flag": pa.bool_(),
    "names": pa.list_(pa.string()),
}


def _schema(*parts: tuple[str, str]) -> pa.Schema:
    return pa.schema([(name, _KINDS[kind]) for kind, names in parts for name in names.split()])


def table_of(schema: pa.Schema, rows: Iterable[Mapping[str, Any]]) -> pa.Table:
    """NaN, and a column that a row lacks, become null."""
    rows = list(rows)
    columns = [
        pa.array([row.get(field.name) for row in rows], field.type, from_pandas=True) for field in schema
    ]
    return pa.table(columns, schema)


# What episodes.parquet holds when no policy has been scored.
EPISODE_KEY = _schema(
    ("text", "policy behaviour scene"),
    ("index", "episode agent"),
    ("text", "protocol run"),
    ("whole", "checkpoint_step"),
    ("text", "scene_hash"),
)
EPISODE_ORDER = ("behaviour", "scene", "episode", "agent")
SCENES = _schema(("text", "behaviour scene map source scene_hash notes evidence"))
EXCLUDED = _schema(("text", "behaviour scene policy reason condition"))
SUMMARY = _schema(
    ("text", "policy behaviour metric"),
    ("whole", "n"),
    ("real", "mean ci_low ci_high"),
    ("text", "run"),
    ("whole", "checkpoint_step human_n"),
    ("real", "human_mean human_ci_low human_ci_high"),
    ("real", "median median_ci_low median_ci_high human_median"),
    ("real", "worst_5 worst_5_ci_low worst_5_ci_high human_worst_5"),
)
COMPARISONS = _schema(
    ("text", "old new against behaviour metric"),
    ("flag", "gated"),
    ("whole", "n unpaired"),
    ("real", "old_mean new_mean difference ci_low ci_high p_value p_adjusted"),
    ("whole", "broken fixed"),
    ("names", "broken_scenes fixed_scenes"),
    ("text", "verdict"),
)
BEST = _schema(
    ("text", "run variant policy"),
    ("whole", "checkpoint_step candidates"),
    ("text", "metric"),
    ("whole", "choice_n"),
    ("real", "choice_mean"),
    ("whole", "n"),
    ("real", "mean ci_low ci_high"),
)
GROUPS = _schema(
    ("text", "group variant"),
    ("whole", "checkpoint_step agent_steps"),
    ("text", "behaviour metric"),
    ("whole", "seeds n"),
    ("real", "mean ci_low ci_high human_mean"),
)
FAILURES = _schema(
    ("text", "policy behaviour failure_cause"), ("whole", "episodes scenes n"), ("real", "share")
)
POLICIES = _schema(
    ("text", "policy kind run"),
    ("whole", "checkpoint_step agent_steps"),
    ("text", "variant group dialect path sha256"),
    ("flag", "latest best"),
    ("text", "task protocol condition"),
)
STRESS = _schema(
    ("text", "policy scene scene_hash"), ("real", "margin"), ("text", "change change_kind failure_cause")
)
