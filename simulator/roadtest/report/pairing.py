"""What assets/paired.js needs to compare any two policies: each one's gated metrics, scene by scene."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from roadtest.analysis.baselines import gated_columns
from roadtest.analysis.comparisons import CLASSES_PER_ALL, gated_metrics, unlike_tasks
from roadtest.analysis.intervals import DRAWS, DRAWS_AT_ONCE, FEW_EVENTS, LARGEST_RESAMPLED, PICKS_SEED, Z
from roadtest.analysis.scene_values import IDENTITY, SceneIndex, floats, measured_metrics
from roadtest.analysis.settings import Compare
from roadtest.analysis.significance import ALPHA, SIGNS_SEED
from roadtest.judging.table import MetricTable
from roadtest.report.data_files import DataFiles
from roadtest.report.outcomes import SceneRows
from roadtest.results.policies import PolicyInfo


class SceneValueFiles:
    """Policies mostly score the same scenes, so those are indexed and listed only when they differ."""

    def __init__(self, settings: Compare, known: MetricTable, scenes: SceneRows, files: DataFiles) -> None:
        self.columns = list(dict.fromkeys([*gated_columns(settings, known), "success"]))
        self._settings, self._known, self._scenes, self._files = settings, known, scenes, files
        self._identity: pa.Table | None = None
        self._numbers: dict[int, int] = {}  # a scene's key has more bits than a number in JavaScript

    def add(self, episodes: pa.Table) -> tuple[pa.Table, dict[str, Any]]:
        """One policy's `scene_values`, and the names of the files that hold them."""
        if self._identity is None or not episodes.select(IDENTITY).equals(self._identity):
            self._list_scenes(episodes)
        present = [name for name in self.columns if name in episodes.column_names]
        values = self._index.values(episodes.select(present), self._known)
        measured = measured_metrics(values, self._known)
        gated = gated_metrics(self._settings, measured)
        # Success says which scenes broke, and off-road in which a margin counts.
        others = ["success", "offroad"] if any(self._known[name].on_road for name in gated) else ["success"]
        columns = [
            {"metric": name} | self._column(floats(values, name))
            for name in dict.fromkeys([*gated, *others])
            if name in measured
        ]
        return values, {"scenes": self._listing, "columns": columns}

    def _list_scenes(self, episodes: pa.Table) -> None:
        self._identity, self._index = episodes.select(IDENTITY), SceneIndex(episodes)
        index = self._index
        rows = np.empty(len(index.scene_of_entry), np.intp)
        # Of several copies of a scene in one class, the first represents all.
        rows[index.entry_of_row[::-1]] = self._scenes.locate(episodes)[0][::-1]
        keys = index.labels["key"][len(rows) :].to_pylist()
        listing = {
            "keys": [self._numbers.setdefault(key, len(self._numbers)) for key in keys],
            "behaviours": index.behaviours,
            # For each entry, which is one scene in one class:
            "class": index.class_of_entry.tolist(),
            "scene": index.scene_of_entry.tolist(),
            "row": rows.tolist(),
        }
        self._listing = self._files.add(listing)

    def _column(self, values: np.ndarray) -> dict[str, str | None]:
        """A scene has the same value in each of its classes, unless copies of it were driven differently."""
        in_classes, overall = np.split(values, [len(self._index.scene_of_entry)])
        alike = np.array_equal(in_classes, overall[self._index.scene_of_entry], equal_nan=True)
        return {
            "overall": self._files.add_numbers(overall),
            "entries": None if alike else self._files.add_numbers(in_classes),
        }


def method() -> dict[str, Any]:
    """The constants of the statistics, and where their random draws start."""

    def start(seed: int) -> dict[str, str]:
        state = np.random.default_rng(seed).bit_generator.state["state"]
        return {name: str(value) for name, value in state.items()}

    return {
        "alpha": ALPHA,
        "z": Z,
        "draws": DRAWS,
        "draws_at_once": DRAWS_AT_ONCE,
        "few_events": FEW_EVENTS,
        "largest_resampled": LARGEST_RESAMPLED,
        "classes_per_all": CLASSES_PER_ALL,
        "picks": start(PICKS_SEED),
        "signs": start(SIGNS_SEED),
    }


def task_warnings(policies: Sequence[PolicyInfo]) -> tuple[list[int], list[list[str | None]]]:
    """Each policy's task as a number, and the warning for each pair of tasks, about `{old}` and `{new}`."""
    examples = {(info.protocol, info.task): info for info in policies}
    tasks = list(examples)
    olds, news = (
        [msgspec.structs.replace(info, policy=name) for info in examples.values()]
        for name in ("{old}", "{new}")
    )
    warnings = [[unlike_tasks(old, new) for new in news] for old in olds]
    return [tasks.index((info.protocol, info.task)) for info in policies], warnings
