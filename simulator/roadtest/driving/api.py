"""`evaluate`: what the pipeline does for one policy and one class, in memory."""

import logging
import operator
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import pyarrow as pa
from msgspec import Meta

from roadtest.checking import checked
from roadtest.driving.changed_scenes import under_condition
from roadtest.driving.loop import run_episodes
from roadtest.driving.rows import episode_rows, labelled
from roadtest.driving.transitions import transition_table, transition_writer
from roadtest.driving.waves import Options
from roadtest.engine.participants import NotDrivable
from roadtest.engine.protocols import ProtocolName
from roadtest.engine.rules import Rules, library_rules
from roadtest.engine.settings import Traffic
from roadtest.errors import PolicyError, naming
from roadtest.judging.rollouts import Rollouts
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels import Backend, using_backend
from roadtest.policies.in_memory import torch_left_as_it_was
from roadtest.policies.loading import load_policy
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene
from roadtest.scenes.sources import Source, read_sources

if TYPE_CHECKING:
    import pandas as pd

_LOG = logging.getLogger("roadtest")


def evaluate(
    scenes: Source | Iterable[Source],
    policy: Any,
    *,
    protocol: ProtocolName = "full",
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
    repair_logs: bool = True,
    condition: Mapping[str, float] | None = None,
    backend: Backend | None = None,
    threads: int = 1,
) -> "pd.DataFrame":
    """The rows of episodes.parquet for scenes, files or folders. The keywords are the pipeline's settings.

    `policy` and `others` are anything that `load_policy` takes. Scenes that cannot be read or driven are
    logged, and listed with their reasons in the result's `attrs["excluded"]`. `transitions` names a
    Parquet file to write, for `load_transitions`. `condition` is one entry of `conditions`.
    """
    loaded = load_policy(policy)
    rules = library_rules(
        protocol, loaded.interface, env or {}, rewards, traffic, condition, operator.index(seed)
    )
    if unfelt := loaded.unfelt(rules.condition):
        _LOG.warning("%s is not affected by %s.", loaded.name, " or ".join(unfelt))
    thresholds = checked(metrics or {}, Thresholds, "metrics")
    actions = checked(actions, Literal["greedy", "sample"] | None, "actions")
    options = Options(
        sample=actions == "sample" if actions else rules.protocol.samples_actions,
        episodes=checked(episodes, Annotated[int, Meta(ge=1)], "episodes"),
        seed=operator.index(seed),
        threads=checked(threads, Annotated[int, Meta(ge=1)], "threads"),
        others=None if others is None else load_policy(others),
        keep_observations=transitions is not None,
    )
    excluded: dict[str, str] = {}
    too_short: set[str] = set()
    writer = nullcontext() if transitions is None else transition_writer(Path(transitions))
    with using_backend(backend), naming(loaded.name, PolicyError), torch_left_as_it_was(), writer as store:
        tables, readable = [], read_sources(scenes, heading_unit, excluded.__setitem__)
        if checked(repair_logs, bool, "repair_logs") and rules.protocol.repairs_logs:
            readable = map(repaired, readable)
        drivable = _under_condition(readable, rules, excluded)
        for recording in run_episodes(drivable, loaded, rules, options, excluded.__setitem__):
            tables.append(episode_rows(recording.rollouts, rules, thresholds))
            too_short |= {scene.name for scene in recording.rollouts.scenes if scene.too_short}
            if store:
                store(labelled(transition_table(recording), loaded.name, behaviour))
        tables = tables or [episode_rows(Rollouts.empty(), rules, thresholds)]
    rows = labelled(pa.concat_tables(tables), loaded.name, behaviour).to_pandas()
    if too_short:
        _LOG.warning("Logs too short to tell anything: %d, such as %s.", len(too_short), min(too_short))
    if excluded:
        _LOG.warning('Scenes not scored: %d. See attrs["excluded"].', len(excluded))
    rows.attrs["excluded"] = excluded
    return rows


def _under_condition(scenes: Iterable[Scene], rules: Rules, excluded: dict[str, str]) -> Iterator[Scene]:
    for scene in scenes:
        try:
            yield under_condition(scene, rules)
        except NotDrivable as refusal:
            excluded[scene.name] = refusal.reason
