"""Groups: runs that are seeds of one configuration, summed up at the steps that all of them have."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from roadtest.analysis.intervals import across_seeds, weighted_mean
from roadtest.analysis.names import runs
from roadtest.analysis.scene_values import floats, within_range
from roadtest.judging.table import MetricTable
from roadtest.results.policies import PolicyInfo

Steps = dict[int, list[PolicyInfo]]


def matching_steps(policies: Sequence[PolicyInfo]) -> dict[tuple[str, str | None], Steps]:
    """For each group and variant, and each step that all its runs have: one checkpoint from each run."""
    seeds = defaultdict(list)
    for (_, variant), checkpoints in runs(policies).items():
        if group := checkpoints[-1].group:
            seeds[group, variant].append({info.checkpoint_step or 0: info for info in checkpoints})
    return {
        group: {
            step: [run[step] for run in members] for step in members[0] if all(step in run for run in members)
        }
        for group, members in seeds.items()
    }


def group_rows(
    policies: Sequence[PolicyInfo], summaries: Mapping[str, pa.Table], known: MetricTable
) -> Iterator[dict[str, Any]]:
    for (group, variant), steps in matching_steps(policies).items():
        for step, seeds in steps.items():
            agent_steps = {info.agent_steps for info in seeds}
            label = {"group": group, "variant": variant, "checkpoint_step": step}
            label["agent_steps"] = agent_steps.pop() if len(agent_steps) == 1 else None
            for row in _across([summaries[info.policy] for info in seeds], known):
                yield label | row


def _across(summaries: list[pa.Table], known: MetricTable) -> Iterator[dict[str, Any]]:
    keys = [
        list(zip(table["behaviour"].to_pylist(), table["metric"].to_pylist(), strict=True))
        for table in summaries
    ]
    places = {key: place for place, key in enumerate(dict.fromkeys(key for own in keys for key in own))}

    def stacked(column: str) -> np.ndarray:
        values = np.full((len(summaries), len(places)), np.nan)
        for row, table, own in zip(values, summaries, keys, strict=True):
            row[[places[key] for key in own]] = floats(table, column)
        return values

    found = within_range(across_seeds(stacked("mean")), [metric for _, metric in places], known)
    human = weighted_mean(stacked("human_mean"))[1]
    scenes = np.nanmin(stacked("n"), axis=0).astype(int)
    for (behaviour, metric), i in places.items():
        row = {"behaviour": behaviour, "metric": metric, "seeds": found.n[i], "n": scenes[i]}
        row |= {"mean": found.mean[i], "ci_low": found.low[i], "ci_high": found.high[i]}
        yield row | {"human_mean": human[i]}
