"""Summing up one policy. This is done once for each; the tables are put together from the results."""

import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from roadtest.analysis import schemas
from roadtest.analysis.intervals import estimate, quantile
from roadtest.analysis.scene_values import (
    EPISODE_ORDER,
    WEIGHTS,
    floats,
    in_class,
    is_bounded,
    matrix,
    scene_values,
    within_range,
)
from roadtest.analysis.settings import ALL
from roadtest.analysis.storage import DIGEST_KEY, EPISODES, SCENES, SUMMARY, load, save, table_of
from roadtest.judging.table import METRICS


def summarise_policy(policy: str, shards: Sequence[Path], behaviours: Sequence[str], folder: Path) -> None:
    """Write the policy's episodes, its values per scene and, last, its summary into `folder`."""
    episodes = _joined(shards).sort_by([(name, "ascending") for name in EPISODE_ORDER])
    save(folder / EPISODES, episodes)
    values = scene_values(episodes)
    save(folder / SCENES, values)
    with (folder / SCENES).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    rows = (
        {"policy": policy, "behaviour": behaviour} | row
        for behaviour in [*behaviours, ALL]
        for row in _figures(in_class(values, behaviour))
    )
    save(folder / SUMMARY, table_of(schemas.SUMMARY, rows).replace_schema_metadata({DIGEST_KEY: digest}))


def _joined(shards: Sequence[Path]) -> pa.Table:
    tables = [load(shard) for shard in shards]
    # An empty shard may lack columns, and so must not decide their order.
    tables = [table for table in tables if len(table)] or tables or [schemas.EPISODE_KEY.empty_table()]
    return pa.concat_tables(tables, promote_options="permissive").replace_schema_metadata()


def _figures(scenes: pa.Table) -> Iterator[dict[str, Any]]:
    """A row for each metric, from the scenes of one class."""
    metrics = [name for name in METRICS if name in scenes.column_names] or ["success"]
    with_human = [name for name in metrics if f"human_{name}" in scenes.column_names]
    names = metrics + [f"human_{name}" for name in with_human]
    weights = np.ones((len(scenes), len(names)))
    for name in WEIGHTS.keys() & metrics:
        weights[:, names.index(name)] = floats(scenes, f"weight_{name}")
    found = estimate(matrix(scenes, names), is_bounded(metrics + with_human), weights)
    found = within_range(found, metrics + with_human)
    for i, name in enumerate(metrics):
        row = {"metric": name, "n": found.n[i], "mean": found.mean[i]}
        row |= {"ci_low": found.low[i], "ci_high": found.high[i]}
        if name in with_human:
            j = len(metrics) + with_human.index(name)
            row |= {"human_n": found.n[j], "human_mean": found.mean[j]}
            row |= {"human_ci_low": found.low[j], "human_ci_high": found.high[j]}
        if METRICS[name].quantiles:
            worst = 0.05 if METRICS[name].better == "higher" else 0.95
            for label, share in (("median", 0.5), ("worst_5", worst)):
                row[label], row[f"{label}_ci_low"], row[f"{label}_ci_high"] = quantile(
                    floats(scenes, name), share
                )
                row[f"human_{label}"] = quantile(floats(scenes, f"human_{name}"), share)[0]
        yield row
