"""Tables of made-up episodes, larger than could be driven in a benchmark."""

import functools
from pathlib import Path

import numpy as np
import pyarrow as pa

from roadtest.analysis.cache import ScoredPolicy
from roadtest.analysis.settings import Compare
from roadtest.analysis.tables import ROWS_AT_ONCE, write_verdict
from roadtest.hashing import digest
from roadtest.judging.table import METRICS
from roadtest.results import schemas
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo
from roadtest.results.tables import new_tables

RUNS, CLASSES = 5, [f"class_{k:02}" for k in range(15)]
# What the report reads of each scene. The other metrics only reach it through the summaries.
_BY_SCENE = (
    "success",
    "driving_score",
    "goal_reached",
    "collided",
    "at_fault_collision",
    "offroad",
    "min_ttc",
)
_SUMMARISED = tuple(name for name, metric in METRICS.items() if metric.measure)


def policy_name(number: int) -> str:
    return f"run_{number % RUNS}/model_{number // RUNS:06}"


def write_tables(results: Path, scenes: int, checkpoints: int) -> None:
    """Every policy has episodes of its own, but the summaries of three are used in turn."""
    layout, settings, listed = Layout(results), Compare(), _scenes(scenes)
    infos = [
        PolicyInfo(policy=policy_name(k), kind="checkpoint", run=f"run_{k % RUNS}", checkpoint_step=k // RUNS)
        for k in range(checkpoints)
    ]
    infos += [PolicyInfo(policy=name, kind="baseline") for name in ("log_replay", "constant_velocity")]
    scored = [
        ScoredPolicy(
            info,
            digest(k % 3),
            CLASSES,
            functools.partial(_episodes, listed, info, k, _SUMMARISED),
            layout,
        )
        for k, info in enumerate(infos)
    ]
    with new_tables(layout, {"compare": settings, "behaviours": CLASSES}) as tables:
        tables.write("scenes", schemas.SCENES, [schemas.table_of(schemas.SCENES, listed.to_pylist())])
        tables.write("excluded", schemas.EXCLUDED, [])
        write_verdict(tables, scored, settings)
        whole = (_episodes(listed, info, k, _BY_SCENE) for k, info in enumerate(infos))
        parts = (
            rows.slice(start, ROWS_AT_ONCE) for rows in whole for start in range(0, len(rows), ROWS_AT_ONCE)
        )
        tables.write("episodes", _episodes(listed, infos[0], 0, _BY_SCENE).schema, parts)


def _scenes(count: int) -> pa.Table:
    """Each is in two classes, as real ones are on average. The classes hold from 1% to 30% of them."""
    random, shares = np.random.default_rng(0), np.geomspace(1, 40, len(CLASSES))
    ranked = np.argsort(random.exponential(size=(count, len(CLASSES))) / shares)
    rows = sorted((CLASSES[k], f"tfrecord-{scene:06}") for scene in range(count) for k in ranked[scene, :2])
    behaviours, names = zip(*rows, strict=True)
    hashes = [digest(name)[:16] for name in names]
    return pa.table({"behaviour": behaviours, "scene": names, "scene_hash": hashes})


def _episodes(scenes: pa.Table, info: PolicyInfo, seed: int, metrics: tuple[str, ...]) -> pa.Table:
    random, size = np.random.default_rng(seed), len(scenes)
    scene = scenes["scene"].combine_chunks().dictionary_encode().indices.to_numpy()
    columns = {name: scenes[name] for name in scenes.column_names}
    columns |= {"policy": pa.repeat(info.policy, size)} | dict.fromkeys(
        ("episode", "agent"), np.zeros(size, np.int32)
    )
    for name in metrics:
        values = random.random(scene.max() + 1)[scene]
        share = 0.85 - 0.02 * (seed % 3) if METRICS[name].better == "higher" else 0.1
        columns[name] = values < share if METRICS[name].range.yes_or_no else values
    return pa.table(columns)
