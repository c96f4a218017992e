"""Groups: runs that are seeds of one configuration, aggregated where all of them have trained as long."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from roadtest.analysis.intervals import Estimates, across_seeds_and_scenes, weighted_mean
from roadtest.analysis.names import runs
from roadtest.analysis.scene_values import floats, within_range
from roadtest.judging.table import MetricTable
from roadtest.results.policies import PolicyInfo

EQUAL_TRAINING = 1.05  # the greatest ratio of agent steps that counts as equal

Run = list[PolicyInfo]  # its checkpoints, oldest first
Steps = dict[int, list[PolicyInfo]]  # one checkpoint from each run, under the first run's number


def seeds_of(policies: Sequence[PolicyInfo]) -> dict[tuple[str, str | None], list[Run]]:
    """The runs of each group and variant."""
    seeds = defaultdict(list)
    for (_, variant), checkpoints in runs(policies).items():
        if group := checkpoints[-1].group:
            seeds[group, variant].append(checkpoints)
    return dict(seeds)


def matching_steps(seeds: Sequence[Run]) -> Steps:
    """By agent steps where all are known, since a file's number means more steps in a larger batch."""
    if any(info.agent_steps is None for run in seeds for info in run):
        return matching_numbers(seeds)
    steps = {}
    for first in seeds[0]:
        matched = [first, *(_nearest(run, first) for run in seeds[1:])]
        # Each must be the other's nearest, so that no checkpoint counts at two steps.
        if trained_alike(matched) and all(_nearest(seeds[0], info) is first for info in matched):
            steps[first.checkpoint_step or 0] = matched
    return steps


def matching_numbers(seeds: Sequence[Run]) -> Steps:
    numbered = [{info.checkpoint_step or 0: info for info in run} for run in seeds]
    common = [step for step in numbered[0] if all(step in run for run in numbered)]
    return {step: [run[step] for run in numbered] for step in common}


def trained_alike(checkpoints: Sequence[PolicyInfo]) -> bool:
    """As far as their agent steps are known."""
    trained = [info.agent_steps for info in checkpoints if info.agent_steps is not None]
    return not trained or max(trained) <= EQUAL_TRAINING * min(trained)


def _nearest(run: Run, other: PolicyInfo) -> PolicyInfo:
    return min(reversed(run), key=lambda info: abs((info.agent_steps or 0) - (other.agent_steps or 0)))


def group_rows(
    policies: Sequence[PolicyInfo], summaries: Mapping[str, pa.Table], known: MetricTable
) -> Iterator[dict[str, Any]]:
    for (group, variant), seeds in seeds_of(policies).items():
        for step, matched in matching_steps(seeds).items():
            trained = [info.agent_steps for info in matched if info.agent_steps is not None]
            label = {"group": group, "variant": variant, "checkpoint_step": step}
            label["agent_steps"] = sum(trained) // len(trained) if len(trained) == len(matched) else None
            for row in across_seeds([summaries[info.policy] for info in matched], known):
                yield label | row


def across_seeds(summaries: list[pa.Table], known: MetricTable) -> Iterator[dict[str, Any]]:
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

    seeds = Estimates(*map(stacked, ("n", "mean", "ci_low", "ci_high")))
    group = within_range(across_seeds_and_scenes(seeds), [metric for _, metric in places], known)
    human = weighted_mean(stacked("human_mean"))[1]
    scenes = np.nanmin(seeds.n, axis=0).astype(int)
    for (behaviour, metric), i in places.items():
        row = {"behaviour": behaviour, "metric": metric, "seeds": group.n[i], "n": scenes[i]}
        row |= {"mean": group.mean[i], "ci_low": group.low[i], "ci_high": group.high[i]}
        yield row | {"human_mean": human[i]}
