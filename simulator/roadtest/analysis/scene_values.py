"""From episodes to the unit of every statistic: one value for each scene and metric."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.intervals import Estimates
from roadtest.analysis.settings import ALL
from roadtest.judging.table import METRICS, MetricTable

IDENTITY = ("behaviour", "scene", "scene_hash")
VALUES_AT_ONCE = 500_000  # so that memory does not grow with scenes times metrics


def scene_values(episodes: pa.Table, known: MetricTable = METRICS) -> pa.Table:
    """One policy's episodes, in EPISODE_ORDER, averaged within each scene of each class and of `all`.

    Beside `behaviour`, `scene` and the metrics (NaN where one does not apply), `key` identifies a scene by
    content, and `held_out` marks the half on which a best checkpoint is reported. Copies of a scene
    are one scene, under the first of their names: they are no further evidence.
    """
    return SceneIndex(episodes).values(episodes, known)


class SceneIndex:
    """Which scene each row of episodes belongs to. Policies with equal IDENTITY columns can share it."""

    def __init__(self, episodes: pa.Table) -> None:
        # Rows of one class and name lie together, so each change of identity starts a run of them.
        starts = np.arange(len(episodes)) == 0
        for name in IDENTITY:
            column = episodes[name]
            starts[1:] |= pc.not_equal(column[1:], column[:-1]).fill_null(False).to_numpy()
        runs = episodes.select(IDENTITY).filter(starts).to_pydict()
        scenes, scene_of_run = _distinct_scenes(runs["scene"], runs["scene_hash"])
        behaviours = {name: place for place, name in enumerate(dict.fromkeys(runs["behaviour"]))}
        class_of_run = np.array([behaviours[name] for name in runs["behaviour"]], np.intp)
        # An entry is one scene in one class.
        entries, entry_of_run = np.unique(class_of_run * len(scenes) + scene_of_run, return_inverse=True)
        self.behaviours = list(behaviours)
        self.class_of_entry, self.scene_of_entry = np.divmod(entries, len(scenes))
        self.entry_of_row = entry_of_run[np.cumsum(starts) - 1]
        order = np.concatenate([self.scene_of_entry, np.arange(len(scenes))])
        classes = np.concatenate([self.class_of_entry, np.full(len(scenes), len(behaviours))])
        self.labels = {
            "behaviour": pa.array([*behaviours, ALL], pa.string()).take(classes),
            "scene": pa.array([scene[0] for scene in scenes], pa.string()).take(order),
            "key": pa.array([_hash(scene[1]) for scene in scenes], pa.int64()).take(order),
            "held_out": pa.array([_hash(scene[0]) % 2 == 1 for scene in scenes], pa.bool_()).take(order),
        }

    def values(self, episodes: pa.Table, known: MetricTable) -> pa.Table:
        """A row for each entry, and then one for each scene of `all`."""
        columns = dict(self.labels)

        def add(name: str, per_class: np.ndarray) -> None:
            columns[name] = pa.array(np.concatenate([per_class, _averaged(per_class, self.scene_of_entry)]))

        for name in episodes.column_names:
            if name.removeprefix("human_") in known or name in known:
                weight = known[name].weight if name in known else None
                weights = floats(episodes, weight) if weight else None
                add(name, _averaged(floats(episodes, name), self.entry_of_row, weights))
                if weights is not None:
                    add(f"weight_{name}", np.bincount(self.entry_of_row, np.nan_to_num(weights)))
        return pa.table(columns)


def in_class(table: pa.Table, behaviour: str) -> pa.Table:
    """Of scene values, in which a class's rows lie together."""
    rows = np.flatnonzero(pc.equal(table["behaviour"], behaviour).to_numpy())
    return table.slice(rows[0] if len(rows) else 0, len(rows))


def in_groups(columns: Sequence[str], rows: int, times: int = 1) -> list[list[str]]:
    """The columns, in groups that hold at most `times` VALUES_AT_ONCE values; at least one group."""
    count = max(times * VALUES_AT_ONCE // max(rows, 1), 1)
    return [list(columns[start : start + count]) for start in range(0, max(len(columns), 1), count)]


def measured_metrics(values: pa.Table, known: MetricTable) -> list[str]:
    """Those with a value in some scene."""
    present = set(values.column_names)
    return [name for name in known if name in present and not np.isnan(floats(values, name)).all()]


def floats(table: pa.Table, name: str) -> np.ndarray:
    """A column with NaN for null, or all NaN if the table lacks it."""
    if table.schema.get_field_index(name) < 0:
        return np.full(len(table), np.nan)
    column = table[name]
    return (column if pa.types.is_float64(column.type) else column.cast(pa.float64())).to_numpy()


def matrix(table: pa.Table, names: Sequence[str]) -> np.ndarray:
    return np.array([floats(table, name) for name in names]).reshape(len(names), len(table)).T


def is_bounded(metrics: Iterable[str], known: MetricTable) -> np.ndarray:
    return np.array([known[name].bounded for name in metrics], bool)


def within_range(figures: Estimates, metrics: Sequence[str], known: MetricTable) -> Estimates:
    """The intervals of these metrics' means, without the values that they cannot take."""
    least = np.array([known[name].range.low for name in metrics], float)
    most = np.array([known[name].range.high for name in metrics], float)
    return figures._replace(
        low=np.where(figures.mean >= least, np.maximum(figures.low, least), figures.low),
        high=np.where(figures.mean <= most, np.minimum(figures.high, most), figures.high),
    )


def _distinct_scenes(names: list[str], hashes: list[str | None]) -> tuple[list[tuple[str, str]], np.ndarray]:
    """The name and content of each, sorted; and the place of each given scene among them."""
    contents = [own or name for name, own in zip(names, hashes, strict=True)]
    first_names = dict(sorted(zip(contents, names, strict=True), key=lambda pair: pair[1], reverse=True))
    distinct = sorted((name, content) for content, name in first_names.items())
    places = {scene[1]: place for place, scene in enumerate(distinct)}
    return distinct, np.array([places[content] for content in contents], np.intp)


@np.errstate(invalid="ignore")
def _averaged(values: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    known = np.isfinite(values)
    weights = np.where(known, 1.0 if weights is None else weights, 0.0)
    return np.bincount(groups, np.where(known, values, 0) * weights) / np.bincount(groups, weights)


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)
