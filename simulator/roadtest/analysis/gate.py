"""The gate: whether one policy, or one group of seeds, is worse than another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import pyarrow as pa

from roadtest.analysis.baselines import Baselines, gated_values
from roadtest.analysis.comparisons import (
    WORSE,
    Row,
    differences,
    gated_metrics,
    judge,
    on_road_only,
    unlike_tasks,
)
from roadtest.analysis.groups import Run, matching_numbers, matching_steps, seeds_of, trained_alike
from roadtest.analysis.intervals import weighted_mean
from roadtest.analysis.names import (
    counted,
    require,
    series_name,
)
from roadtest.analysis.requirements import Check, check_requirement
from roadtest.analysis.scene_values import (
    floats,
    in_class,
    matrix,
    measured_metrics,
)
from roadtest.analysis.scored_names import refuse_stand_ins, scored_policies, unscored_policies
from roadtest.analysis.settings import Compare
from roadtest.analysis.significance import welch
from roadtest.checking import checked
from roadtest.engine.protocols import EXTERNAL
from roadtest.errors import RoadtestError
from roadtest.hashing import file_hash
from roadtest.judging.table import METRICS, MetricTable
from roadtest.results import schemas
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

_SCENE = ("behaviour", "scene", "key")


@dataclass(frozen=True)
class GateResult:
    old: str
    new: str
    tolerance: float
    rows: pa.Table  # the columns of comparisons.parquet, for each class and gated metric
    unpaired: int  # scenes that were left out because not all the policies scored them
    # For groups: the step at which they were compared, and the number of runs in each.
    checkpoint_step: int | None = None
    seeds: tuple[int, int] | None = None
    warnings: tuple[str, ...] = ()  # why the two may not be comparable
    remarks: tuple[str, ...] = ()  # baselines that are ahead of the new side
    # Scenes that `old` scored, and a `new` that was driven elsewhere did not. They may be its worst.
    lost: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()  # of the new side, one for each requirement

    @property
    def worse(self) -> bool:
        return WORSE in self.rows["verdict"].to_pylist()

    @property
    def regressed(self) -> bool:
        return self.worse or bool(self.lost)

    @property
    def passed(self) -> bool:
        return not self.regressed and all(check.met for check in self.checks)


def gate(
    results: Reader,
    old: str,
    new: str,
    *,
    tolerance: float | None = None,
    metrics: Sequence[str] | None = None,
    requirements: Sequence[str] = (),
) -> GateResult:
    """Compare two policies or two groups. What is not given comes from the `compare:` settings of the run."""
    chosen = dict(results.metadata["compare"])
    for name in metrics or ():
        if name not in results.metrics:  # of those, only the ones with a value are worth a hint
            require("metric", name, results.measured_metrics)
    chosen |= {"metrics": metrics} if metrics else {}
    chosen |= {} if tolerance is None else {"tolerance": tolerance}
    settings = checked(chosen, Compare, "compare")
    settings.check_metrics(known := results.metrics)
    (old, new), step, members = _sides(results, old, new)
    for info in members[0] + members[1]:
        _refuse_overwritten(info)
    _refuse_mixed_versions(results, members[0] + members[1])
    checks = tuple(check_requirement(text, results, members[1]) for text in requirements)
    before, after = ([gated_values(results, info.policy, settings) for info in side] for side in members)
    lacking = _lacking(results, members[0] + members[1])
    unpaired = _unpaired(
        before + after, " ".join([f"{old} and {new} have no scene in common that was scored.", *lacking])
    )
    gated = gated_metrics(settings, *(measured_metrics(values, known) for values in before + after))
    if missing := [name for name in settings.metrics or () if name not in gated]:
        raise RoadtestError(
            f"{old} and {new} cannot be compared on {missing[0]}: not both have a value for it."
        )
    behaviours = results.behaviours
    if step is None:
        rows = differences(before[0], after[0], behaviours, gated, known)
    else:
        rows = between_groups(before, after, behaviours, gated, known)
    judge(rows, gated, settings.tolerance, known)
    table = schemas.table_of(schemas.COMPARISONS, ({"old": old, "new": new} | row for row in rows))
    seeds = None if step is None else (len(before), len(after))
    table = table.drop_columns("against")
    baselines = Baselines(results, settings)
    remarks = tuple(remark for info in members[1] for remark in baselines.ahead_of(info.policy))
    warnings, lost = (*_warnings(*members), *lacking), _lost(before, after, members[1])
    if old == new:
        warnings = (f"Both sides are {new}, so nothing can have changed.", *warnings)
    return GateResult(
        old, new, settings.tolerance, table, unpaired, step, seeds, warnings, remarks, lost, checks
    )


def _lacking(results: Reader, policies: list[PolicyInfo]) -> list[str]:
    """For each that was driven elsewhere, a warning of the scenes that it has no rows for."""
    warnings, excluded = [], results.excluded()
    for policy in dict.fromkeys(info.policy for info in policies if info.protocol == EXTERNAL.name):
        own = [row for row in excluded if row["policy"] == policy and row["behaviour"]]
        if reasons := {row["scene"]: row["reason"] for row in own}:
            scene, reason = min(reasons.items())
            warnings.append(f"{policy} lacks {counted(len(reasons), 'scene')}, such as {scene}: {reason}.")
    return warnings


def _lost(old: list[pa.Table], new: list[pa.Table], policies: list[PolicyInfo]) -> tuple[str, ...]:
    lost: set[str] = set()
    for own, info in zip(new, policies, strict=True):
        for other in old if info.protocol == EXTERNAL.name else ():
            lost.update(other["scene"].filter(~np.isin(other["key"], own["key"])).to_pylist())
    return tuple(sorted(lost))


def _sides(results: Reader, old: str, new: str) -> tuple[tuple[str, str], int | None, list[list[PolicyInfo]]]:
    """The whole names of the two sides, their common step if they are groups, and the policies of each."""
    policies = results.policies
    groups = {series_name(*key): seeds for key, seeds in seeds_of(policies).items()}
    by_name = {info.policy: info for info in policies}
    if {old, new} & groups.keys() - by_name.keys():
        if {old, new} & by_name.keys() - groups.keys():
            raise RoadtestError(f"Of {old} and {new}, one is a group and one a policy. Give two of a kind.")
        step, matched = _last_common_step(
            [(name, groups[require("group", name, groups)]) for name in (old, new)]
        )
        refuse_stand_ins(matched, unscored_policies(results))
        return (old, new), step, [matched[: len(groups[old])], matched[len(groups[old]) :]]
    old, new = scored_policies(results, [old, new], groups)
    return (old, new), None, [[by_name[old]], [by_name[new]]]


def _refuse_overwritten(info: PolicyInfo) -> None:
    if info.sha256 and info.path and Path(info.path).is_file() and file_hash(info.path) != info.sha256:
        raise RoadtestError(f"{info.path} has changed since it was evaluated. Run the pipeline again.")


def _refuse_mixed_versions(results: Reader, policies: list[PolicyInfo]) -> None:
    """A run scores every policy alike, but its tables may since have been joined with older ones."""
    scored_by: dict[int, str] = {}
    for info in policies:
        rows = results.rows(info.policy, ["score_version"])
        if "score_version" in rows.column_names:  # PufferDrive's own figures have none
            scored_by |= dict.fromkeys(rows["score_version"].drop_null().unique().to_pylist(), info.policy)
    if len(scored_by) > 1:
        versions = " and ".join(f"{version} ({policy})" for version, policy in sorted(scored_by.items()))
        raise RoadtestError(f"Rows of score_version {versions} cannot be paired. Run the pipeline again.")


def _warnings(old: list[PolicyInfo], new: list[PolicyInfo]) -> tuple[str, ...]:
    found = [unlike_tasks(old[0], other) for other in old[1:] + new]
    trained = sorted({info.agent_steps for info in old + new if info.agent_steps is not None})
    if len(old) > 1 and not trained_alike(old + new):
        found.insert(
            0,
            f"At this checkpoint step, runs had trained for {trained[0]:,} to {trained[-1]:,} agent steps.",
        )
    return tuple(filter(None, found))


def _last_common_step(groups: list[tuple[str, list[Run]]]) -> tuple[int, list[PolicyInfo]]:
    """And each run's checkpoint there. Runs that never trained equally long are compared with a warning."""
    seeds = [run for _, own in groups for run in own]
    if not (steps := matching_steps(seeds) or matching_numbers(seeds)):
        names = " and ".join(name for name, _ in groups)
        raise RoadtestError(f"There is no checkpoint step at which every run of {names} has a checkpoint.")
    for name, own in groups:
        if len(own) < 2:
            raise RoadtestError(f"Group {name} has one run, and a comparison across seeds needs two or more.")
    return max(steps), steps[max(steps)]


def _unpaired(policies: list[pa.Table], if_none: str) -> int:
    keys = [table["key"].to_numpy() for table in policies]
    common = len(reduce(np.intersect1d, keys))
    if not common:
        raise RoadtestError(if_none)
    return len(reduce(np.union1d, keys)) - common


def between_groups(
    old: list[pa.Table],
    new: list[pa.Table],
    behaviours: Sequence[str],
    metrics: Sequence[str],
    known: MetricTable = METRICS,
) -> list[Row]:
    """A change between groups must show both across scenes and across seeds: either could be luck."""
    aligned = _on_the_road(_on_common_scenes(old + new), metrics, known)
    old, new = aligned[: len(old)], aligned[len(old) :]
    rows = differences(_mean_of_seeds(old, metrics), _mean_of_seeds(new, metrics), behaviours, metrics, known)
    for row in rows:
        before, after = (
            np.array(
                [weighted_mean(matrix(in_class(seed, row["behaviour"]), [row["metric"]]))[1] for seed in side]
            )
            for side in (old, new)
        )
        change, p = welch(before, after)
        limit = 1 if known[row["metric"]].bounded else np.inf
        row["ci_low"] = np.minimum(row["ci_low"], change.low[0]).clip(-limit)
        row["ci_high"] = np.maximum(row["ci_high"], change.high[0]).clip(max=limit)
        row["p_value"] = np.maximum(row["p_value"], p[0])
        row["unpaired"] = None
    return rows


def _on_common_scenes(policies: list[pa.Table]) -> list[pa.Table]:
    """The same rows in the same order for each policy."""
    entries = [
        list(zip(table["behaviour"].to_pylist(), table["key"].to_pylist(), strict=True)) for table in policies
    ]
    common = set.intersection(*map(set, entries))
    return [
        table.filter([entry in common for entry in own]) for table, own in zip(policies, entries, strict=True)
    ]


def _on_the_road(policies: list[pa.Table], metrics: Sequence[str], known: MetricTable) -> list[pa.Table]:
    left_the_road = np.any([floats(table, "offroad") > 0 for table in policies], axis=0)
    tables = []
    for table in policies:
        values = on_road_only(matrix(table, metrics), left_the_road, metrics, known)
        tables.append(
            pa.table({name: table[name] for name in _SCENE} | dict(zip(metrics, values.T, strict=True)))
        )
    return tables


def _mean_of_seeds(seeds: list[pa.Table], metrics: Sequence[str]) -> pa.Table:
    means = {name: weighted_mean(np.array([floats(seed, name) for seed in seeds]))[1] for name in metrics}
    return pa.table({name: seeds[0][name] for name in _SCENE} | means)
