"""Each run's best checkpoint. The best of many is flattered by being picked, so other scenes report on it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.cache import ScoredPolicy, choice
from roadtest.analysis.comparisons import gated_metrics
from roadtest.analysis.intervals import estimate
from roadtest.analysis.names import runs
from roadtest.analysis.scene_values import floats, in_class, is_bounded, within_range
from roadtest.analysis.settings import ALL, Compare
from roadtest.hashing import digest


def best_rows(policies: Mapping[str, ScoredPolicy], settings: Compare) -> Iterator[dict[str, Any]]:
    for (run, variant), checkpoints in runs(policy.info for policy in policies.values()).items():
        newest_first = [policies[info.policy] for info in reversed(checkpoints)]
        if row := _best([policy for policy in newest_first if policy.overall["metrics"]], settings):
            yield {"run": run, "variant": variant} | row


def _best(checkpoints: Sequence[ScoredPolicy], settings: Compare) -> dict[str, Any] | None:
    if not checkpoints:
        return None
    candidates, common = _on_common_scenes(checkpoints)
    metrics = gated_metrics(settings, *(policy.overall["metrics"] for policy in candidates))
    if not metrics:
        return None
    known = candidates[0].known
    metric, same_scenes = metrics[0], digest(common.to_numpy().tobytes())

    def scenes_of(policy: ScoredPolicy) -> pa.Table:
        scenes = in_class(policy.values(["behaviour", "key", "held_out", metric]), ALL)
        return scenes.filter(pc.is_in(scenes["key"], common))

    choices = [
        policy.overall["metrics"][metric]
        if policy.overall["scenes"] == same_scenes
        else choice(scenes_of(policy), metric)
        for policy in candidates
    ]
    n, means = map(np.array, zip(*choices, strict=True))
    if not n.any():
        return None
    # Candidates are newest first, so a tie goes to the later checkpoint.
    winner = int(np.nanargmax(means if known[metric].better == "higher" else -means))
    scenes = scenes_of(candidates[winner])
    held_out = floats(scenes, metric)[scenes["held_out"].to_numpy(), None]
    reported = within_range(estimate(held_out, is_bounded([metric], known)), [metric], known)
    return {
        "policy": candidates[winner].info.policy,
        "checkpoint_step": candidates[winner].info.checkpoint_step,
        "candidates": len(candidates),
        "metric": metric,
        "choice_n": n[winner],
        "choice_mean": means[winner],
        "n": reported.n[0],
        "mean": reported.mean[0],
        "ci_low": reported.low[0],
        "ci_high": reported.high[0],
    }


def _on_common_scenes(checkpoints: Sequence[ScoredPolicy]) -> tuple[list[ScoredPolicy], pa.Array]:
    """Those that share scenes with the newest, and the keys of the scenes that all of those scored."""
    keys: dict[str, pa.Array] = {}  # most checkpoints scored the very same scenes
    for policy in checkpoints:
        if policy.overall["scenes"] not in keys:
            keys[policy.overall["scenes"]] = in_class(policy.values(["behaviour", "key"]), ALL)[
                "key"
            ].combine_chunks()
    newest = common = keys[checkpoints[0].overall["scenes"]]
    keys = {name: own for name, own in keys.items() if pc.any(pc.is_in(newest, own)).as_py()}
    for own in keys.values():
        common = common.filter(pc.is_in(common, own))
    return [policy for policy in checkpoints if policy.overall["scenes"] in keys], common
