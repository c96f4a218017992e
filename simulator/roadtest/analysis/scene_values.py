"""From episodes to the unit of every statistic: one value for each scene and metric."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.intervals import Estimates
from roadtest.analysis.settings import ALL
from roadtest.judging.table import METRICS

IDENTITY = ("behaviour", "scene", "scene_hash", "protocol")
EPISODE_ORDER = ("behaviour", "scene", "episode", "agent")
# Metrics that are ratios of sums, each with the column that weighs it.
WEIGHTS = {"pd_completion_rate": "pd_goal_attempts"}
# Means in [0, 1] that most scenes put at one end: like a rate, they show no spread until one has failed.
SHARES = (
    *("driving_score", "progress", "comfort_share", "low_ttc_share", "freezing_share", "obstacles_passed"),
    *("pd_score", "pd_completion_rate"),
)
# No other metric can be negative.
SIGNED = (
    *("episode_return", "discounted_return", "value_bias"),
    *("pd_episode_return", "pd_speed_at_goal", "pd_avg_speed_per_agent"),
)


def scene_values(episodes: pa.Table) -> pa.Table:
    """One policy's episodes, in EPISODE_ORDER, averaged within each scene of each class and of `all`.

    Beside `behaviour`, `scene` and the metrics (NaN where one does not apply), `key` identifies a scene by
    name, content and protocol, and `held_out` marks the half on which a best checkpoint is reported.
    """
    identities = list(zip(*(episodes[name].to_pylist() for name in IDENTITY), strict=True))
    in_class, entry_of_row = _numbered(identities)
    in_all, scene_of_entry = _numbered([(ALL, *identity[1:]) for identity in in_class])
    entries = in_class + in_all
    columns = {
        "behaviour": pa.array([entry[0] for entry in entries], pa.string()),
        "scene": pa.array([entry[1] for entry in entries], pa.string()),
        "key": pa.array([_hash(repr(entry[1:])) for entry in entries], pa.int64()),
        "held_out": pa.array([_hash(entry[1]) % 2 == 1 for entry in entries], pa.bool_()),
    }

    def add(name: str, per_class: np.ndarray) -> None:
        columns[name] = pa.array(np.concatenate([per_class, _averaged(per_class, scene_of_entry)]))

    for name in episodes.column_names:
        if name.removeprefix("human_") in METRICS or name in METRICS:
            weights = floats(episodes, WEIGHTS[name]) if name in WEIGHTS else None
            add(name, _averaged(floats(episodes, name), entry_of_row, weights))
            if weights is not None:
                add(f"weight_{name}", np.bincount(entry_of_row, np.nan_to_num(weights)))
    return pa.table(columns)


def in_class(table: pa.Table, behaviour: str) -> pa.Table:
    return table.filter(pc.equal(table["behaviour"], behaviour))


def floats(table: pa.Table, name: str) -> np.ndarray:
    """A column with NaN for null, or all NaN if the table lacks it."""
    if name not in table.column_names:
        return np.full(len(table), np.nan)
    return table[name].cast(pa.float64()).to_numpy()


def matrix(table: pa.Table, names: Sequence[str]) -> np.ndarray:
    return np.array([floats(table, name) for name in names]).reshape(len(names), len(table)).T


def is_bounded(metrics: Iterable[str]) -> np.ndarray:
    return np.array([METRICS[name].kind == "rate" or name in SHARES for name in metrics], bool)


def within_range(found: Estimates, metrics: Sequence[str]) -> Estimates:
    """The intervals of these metrics' means, without the values that they cannot take."""
    unsigned = np.array([name not in SIGNED for name in metrics], bool) & (found.mean >= 0)
    capped = is_bounded(metrics) & (found.mean <= 1)
    return found._replace(
        low=np.where(unsigned, found.low.clip(min=0), found.low),
        high=np.where(capped, found.high.clip(max=1), found.high),
    )


def _numbered(identities: list[tuple]) -> tuple[list[tuple], np.ndarray]:
    """The distinct identities, sorted, and the place of each given one among them."""
    distinct = sorted(set(identities), key=lambda identity: [part or "" for part in identity])
    places = {identity: place for place, identity in enumerate(distinct)}
    return distinct, np.array([places[identity] for identity in identities], np.intp)


@np.errstate(invalid="ignore")
def _averaged(values: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    known = np.isfinite(values)
    weights = np.where(known, 1.0 if weights is None else weights, 0.0)
    return np.bincount(groups, np.where(known, values, 0) * weights) / np.bincount(groups, weights)


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)
