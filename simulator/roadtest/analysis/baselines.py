"""Saying so when a policy does worse than a baseline that has learnt nothing."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pyarrow as pa

from roadtest.analysis.comparisons import gated_metrics, paired_values, sign_of
from roadtest.analysis.intervals import weighted_mean
from roadtest.analysis.names import counted
from roadtest.analysis.scene_values import in_class, measured_metrics, scene_values
from roadtest.analysis.settings import ALL, DEFAULT_GATED, Compare
from roadtest.analysis.significance import ALPHA, holm, paired_p
from roadtest.judging.table import MetricTable
from roadtest.results.reader import Reader

HUMAN = "log_replay"


def gated_columns(settings: Compare, known: MetricTable) -> list[str]:
    """The columns of episodes that the gate needs."""
    metrics = settings.metrics or DEFAULT_GATED
    weights = [weight for name in metrics if (weight := known[name].weight)]
    return list(dict.fromkeys([*metrics, *weights, "offroad"]))


def gated_values(results: Reader, policy: str, settings: Compare) -> pa.Table:
    """A policy's `scene_values`, of no more metrics than the gate needs."""
    return scene_values(results.rows(policy, gated_columns(settings, results.metrics)), results.metrics)


class Baselines:
    """Those of a results folder, without the human, whom few policies beat."""

    def __init__(self, results: Reader, settings: Compare) -> None:
        self._results, self._settings = results, settings
        self._names = [info.policy for info in results.plain_policies if info.kind == "baseline"]
        # A variant faced a harder task than the baselines did.
        self._variants = {info.policy for info in results.policies if info.condition}

    def ahead_of(self, policy: str, values: pa.Table | None = None) -> list[str]:
        """A sentence for each that leads the policy by more than the tolerance, over all their scenes.

        `values` are its `gated_values`, where those are at hand.
        """
        if policy in self._names or policy in self._variants or not self._values:
            return []
        return list(self._leads(policy, self._overall(policy) if values is None else in_class(values, ALL)))

    def _leads(self, policy: str, own: pa.Table) -> Iterator[str]:
        known = self._results.metrics
        for baseline, theirs in self._values.items():
            metrics = gated_metrics(
                self._settings, measured_metrics(own, known), measured_metrics(theirs, known)
            )
            _, behind, ahead = paired_values(own, theirs, metrics, known)
            (n, own_means), their_means = weighted_mean(behind), weighted_mean(ahead)[1]
            leads = (their_means - own_means) * [sign_of(known[name]) for name in metrics]
            if not len(leading := np.flatnonzero(leads > self._settings.tolerance + 1e-12)):
                continue
            p = np.minimum(holm(np.nan_to_num(paired_p(ahead - behind), nan=1)) * len(self._values), 1)
            certain = leading[p[leading] <= ALPHA]
            i = certain[0] if len(certain) else leading[0]
            figures = f"{metrics[i]} {their_means[i]:.2f} against {own_means[i]:.2f}"
            figures += f" on {counted(int(n[i]), 'scene')}"
            if len(certain):
                yield f"The baseline {baseline} beats {policy}: {figures}, which is beyond chance."
            else:
                yield f"The baseline {baseline} is ahead of {policy}: {figures}, which could be chance."

    @cached_property
    def _values(self) -> dict[str, pa.Table]:
        return {name: self._overall(name) for name in self._names if name != HUMAN}

    def _overall(self, policy: str) -> pa.Table:
        return in_class(gated_values(self._results, policy, self._settings), ALL)
