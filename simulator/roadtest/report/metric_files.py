"""The report's curves: a file for each metric, with its value for every policy, group and class."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from roadtest.report.changes import Comparisons, regressions
from roadtest.report.data_files import DataFiles, columns_of, split_by
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

ESTIMATE = ["behaviour", "metric", "n", "mean", "ci_low", "ci_high", "human_mean"]
_DESCRIBED = ("better", "unit", "label", "caveat", "quantiles", "bounded", "on_road")


def metric_entries(
    results: Reader,
    summary: pa.Table,
    policies: Sequence[PolicyInfo],
    comparisons: Comparisons,
    files: DataFiles,
) -> list[dict[str, Any]]:
    """What the page knows of each metric, with the name of its file."""
    places = pc.index_in(summary["policy"], pa.array([info.policy for info in policies], pa.string()))
    points = summary.select(ESTIMATE).append_column("policy", places)
    keys = pc.binary_join_element_wise(summary["policy"], summary["behaviour"], summary["metric"], "\0")
    for against in ("previous", "reference"):
        worse = pa.array(["\0".join(key) for key in regressions(comparisons, against)], pa.string())
        points = points.append_column(f"below_{against}", pc.is_in(keys, worse))
    values = split_by(points, "metric")
    groups = results.table(
        "groups", ["group", "variant", "checkpoint_step", "agent_steps", "seeds", *ESTIMATE]
    )
    of_groups = split_by(groups, "metric")
    return [
        {
            "name": name,
            "kind": "rate" if metric.range.yes_or_no else "mean",
            **{key: getattr(metric, key) for key in _DESCRIBED},
            "description": f"{metric.description} {metric.caveat}".strip(),
            "file": files.add(
                {"policies": columns_of(values[name]), "groups": columns_of(of_groups.get(name, groups[:0]))}
            ),
        }
        for name, metric in results.metrics.items()
        if name in values
    ]
