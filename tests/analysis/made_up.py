"""Results folders from made-up episodes, through the real summaries and tables."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from roadtest.analysis.reading import read_table

from roadtest.analysis.settings import Compare, PolicyInfo
from roadtest.analysis.summary import summarise_policy
from roadtest.analysis.tables import write_tables
from roadtest.files import policy_folder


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


def summarised(results, info, shards, behaviours):
    """The policy's summary folder. Its shards are deleted, as the pipeline may do."""
    folder = results / ".work" / policy_folder(info.policy)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"shard{i}" for i in range(len(shards))]
    for path, shard in zip(paths, shards, strict=True):
        pq.write_table(shard.add_column(0, "policy", pa.repeat(info.policy, len(shard))), path.absolute())
    summarise_policy(info.policy, paths, behaviours, folder)
    for path in paths:
        path.unlink()
    return info, folder


def make_results(results, policies, behaviours=("a",), metadata=None, **compare):
    """`policies` maps each PolicyInfo to its shards. Returns what `write_tables` was given."""
    folders = [summarised(results, info, shards, behaviours) for info, shards in policies.items()]
    write_tables(results, folders, behaviours, Compare(**compare), metadata or {})
    return folders


def rows(results, table, **wanted):
    found = read_table(results, table).to_pylist()
    return [row for row in found if all(row[name] == value for name, value in wanted.items())]


def row(results, table, **wanted):
    (found,) = rows(results, table, **wanted)
    return found
