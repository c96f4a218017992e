"""Results folders from made-up episodes, through the real summaries and tables."""

import numpy as np
import pyarrow as pa

from roadtest.analysis.cache import ScoredPolicy, remove_other_summaries
from roadtest.analysis.settings import Compare
from roadtest.analysis.tables import write_episodes, write_verdict
from roadtest.hashing import digest
from roadtest.results import schemas
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader
from roadtest.results.tables import new_tables


def episodes(behaviour="a", scenes=None, *, episode=0, agent=0, protocol="full", content="", **metrics):
    """One row for each value of the metrics. Scenes are named after their class unless `scenes` is given."""
    size = len(next(iter(metrics.values())))
    scenes = [f"{behaviour}_{i:04}" for i in range(size)] if scenes is None else scenes
    return pa.table(
        {
            "behaviour": pa.repeat(behaviour, size),
            "scene": pa.array(scenes, pa.string()),
            "episode": np.full(size, episode, np.int32),
            "agent": np.full(size, agent, np.int32),
            "protocol": pa.repeat(protocol, size),
            "scene_hash": pa.array([scene + content for scene in scenes], pa.string()),
        }
        | metrics
    )


def passing(good, size):
    return np.arange(size) < good


def checkpoint(step, run="run", variant=None, **fields):
    policy = f"{run}/model_{step:06}" + (f"@{variant}" if variant else "")
    return PolicyInfo(
        policy=policy, kind="checkpoint", run=run, checkpoint_step=step, variant=variant, **fields
    )


def baseline(name):
    return PolicyInfo(policy=name, kind="baseline")


def scored_policy(layout, info, shards, behaviours):
    table = pa.concat_tables(shards or [schemas.EPISODE_KEY.empty_table()], promote_options="permissive")
    table = table.sort_by([(name, "ascending") for name in schemas.EPISODE_ORDER])
    key = digest(list(behaviours), repr(table.to_pydict()))
    labels = {"policy": info.policy, "run": info.run, "checkpoint_step": info.checkpoint_step}
    for name, value in labels.items():
        if name not in table.column_names:
            table = table.append_column(
                name, pa.array([value] * len(table), schemas.EPISODE_KEY.field(name).type)
            )
    return ScoredPolicy(info, key, behaviours, lambda: table, layout)


def make_results(results, policies, behaviours=("a",), metadata=None, scenes=(), **compare):
    """`policies` maps each PolicyInfo to its shards. `scenes` are the rows of that table."""
    layout, settings = Layout(results), Compare(**compare)
    scored = [scored_policy(layout, info, shards, behaviours) for info, shards in policies.items()]
    with new_tables(layout, (metadata or {}) | {"compare": settings, "behaviours": behaviours}) as tables:
        tables.write("scenes", schemas.SCENES, [schemas.table_of(schemas.SCENES, scenes)])
        tables.write("excluded", schemas.EXCLUDED, [])
        write_verdict(tables, scored, settings)
        write_episodes(tables, scored)
    remove_other_summaries(layout, scored, settings)


def write_rows(results, table, rows):
    """Replace `scenes` or `excluded`."""
    schema = {"scenes": schemas.SCENES, "excluded": schemas.EXCLUDED}[table]
    with new_tables(Layout(results), Reader(results).metadata) as tables:
        tables.write(table, schema, [schemas.table_of(schema, rows)])


def rows(results, table, **wanted):
    stored = Reader(results).table(table).to_pylist()
    return [row for row in stored if all(row[name] == value for name, value in wanted.items())]


def row(results, table, **wanted):
    (only,) = rows(results, table, **wanted)
    return only
