"""`evaluate`: what the pipeline does for one policy and one class, in memory."""

import logging
import operator
import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pyarrow as pa
from msgspec import Meta

from roadtest.checking import checked
from roadtest.engine.dialects import DRIVE_2
from roadtest.engine.rules import library_rules
from roadtest.engine.settings import Protocol, Traffic
from roadtest.evaluation.episodes import Labels, episode_rows
from roadtest.evaluation.loop import Options, drive
from roadtest.evaluation.rollouts import Rollouts
from roadtest.evaluation.thresholds import Thresholds
from roadtest.evaluation.transitions import transition_writer
from roadtest.kernels import Backend, using_backend
from roadtest.policies.loading import load_policy, naming
from roadtest.scenes.folders import HeadingUnit
from roadtest.scenes.reading import read_scene
from roadtest.scenes.scene import Scene
from roadtest.scenes.sources import Source, read_sources

if TYPE_CHECKING:
    import pandas as pd


def evaluate(
    scenes: Source | Iterable[Source],
    policy: Any,
    *,
    protocol: Protocol = "full",
    actions: Literal["greedy", "sample"] | None = None,
    episodes: int = 1,
    seed: int = 0,
    traffic: Traffic = "replay",
    env: Mapping[str, Any] | None = None,
    rewards: Mapping[str, float] | None = None,
    metrics: Mapping[str, Any] | None = None,
    others: Any = None,
    transitions: str | os.PathLike[str] | None = None,
    behaviour: str = "all",
    heading_unit: HeadingUnit = "auto",
    backend: Backend | None = None,
    threads: int = 1,
) -> "pd.DataFrame":
    """The rows of episodes.parquet for scenes, files or folders. The keywords are the pipeline's settings.

    `policy` and `others` are anything that `load_policy` takes. Scenes that cannot be read or driven are
    logged, and listed with their reasons in the result's `attrs["excluded"]`. `transitions` names a
    Parquet file to write, for `load_transitions`.
    """
    loaded = load_policy(policy)
    rules = library_rules(protocol, loaded.interface, env or {}, rewards, traffic)
    thresholds = checked(metrics or {}, Thresholds, "metrics")
    actions = checked(actions, Literal["greedy", "sample"] | None, "actions")
    options = Options(
        sample=actions == "sample" if actions else not rules.full,
        episodes=checked(episodes, Annotated[int, Meta(ge=1)], "episodes"),
        seed=operator.index(seed),
        threads=checked(threads, Annotated[int, Meta(ge=1)], "threads"),
        others=None if others is None else load_policy(others),
        keep_observations=transitions is not None,
    )
    labels, excluded = Labels(loaded.name, behaviour), dict[str, str]()
    writer = nullcontext() if transitions is None else transition_writer(Path(transitions), labels)
    with using_backend(backend), naming(loaded.name), writer as store:
        judged_on: dict[str, Scene] = {}
        reader = partial(_read, judged_on, heading_unit, loaded.interface.dialect)
        read = read_sources(scenes, reader, excluded.__setitem__)
        tables = []
        for wave in drive(read, loaded, rules, options, excluded.__setitem__):
            driven = wave.rollouts.scenes
            rollouts = replace(wave.rollouts, scenes=[judged_on.get(scene.name, scene) for scene in driven])
            for name in judged_on.keys() - {driven[-1].name}:  # only the last can go on in the next wave
                del judged_on[name]
            tables.append(episode_rows(rollouts, wave.verdicts, labels, rules, thresholds, {}))
            if store:
                store(wave)
        tables = tables or [episode_rows(Rollouts.empty(), {}, labels, rules, thresholds, {})]
    rows = pa.concat_tables(tables).drop_columns(["run", "checkpoint_step", "scene_hash"]).to_pandas()
    if excluded:
        logging.getLogger("roadtest").warning('Scenes not scored: %d. See attrs["excluded"].', len(excluded))
    rows.attrs["excluded"] = excluded
    return rows


def _read(
    judged_on: dict[str, Scene], heading_unit: HeadingUnit, dialect: str, file: Path, name: str
) -> Scene:
    """Every policy is judged on the same roads, so a scene thinned for another dialect gets a twin."""
    scene = read_scene(file, name=name, heading_unit=heading_unit, dialect=dialect)
    if dialect != DRIVE_2 and file.suffix.lower() == ".json":
        judged_on[name] = read_scene(file, name=name, heading_unit=heading_unit)
    return scene
