"""One policy's failures by scene, which is the unit of every statistic; and the rows of failures.parquet."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.scene_values import floats
from roadtest.analysis.settings import ALL
from roadtest.judging.causes import CAUSES

CAUSE = "failure_cause"
_IDENTITY = ["scene", "scene_hash", "episode", "agent"]


class Failures:
    """Arrays have a value for each episode, or for each scene where that is said.

    An episode that lies in several classes counts once. Copies of a scene are one scene.
    """

    def __init__(self, rows: pa.Table) -> None:
        """`rows` are one policy's, of episodes.parquet."""
        numbered = rows.select(_IDENTITY).append_column("row", pa.array(np.arange(len(rows))))
        firsts = numbered.group_by(_IDENTITY, use_threads=False).aggregate([("row", "min")])["row_min"]
        kept = np.sort(firsts.to_numpy())
        contents = pc.coalesce(rows["scene_hash"], rows["scene"]).combine_chunks().dictionary_encode()
        self._behaviour_of_row, self._scene_of_row = rows["behaviour"], contents.indices.to_numpy()
        self.contents = contents.dictionary  # (scenes,) by which two policies' scenes are paired
        self.rows, self.scene = rows.take(kept), self._scene_of_row[kept]
        self._cause_of_row = pc.index_in(rows[CAUSE], pa.array(list(CAUSES))).fill_null(-1).to_numpy()
        self.cause = self._cause_of_row[kept]  # its place in CAUSES; -1 for a success
        self.failed = self.cause >= 0

    @cached_property
    def causes(self) -> dict[str, np.ndarray]:
        """Which episodes have each cause that occurs, the commonest first."""
        return dict(_by_cause(self.cause))

    def column(self, name: str) -> np.ndarray:
        return floats(self.rows, name)

    @np.errstate(invalid="ignore")
    def by_scene(self, values: np.ndarray) -> np.ndarray:
        """(scenes,) the mean of those that are not NaN."""
        known, scenes = np.isfinite(values), len(self.contents)
        return np.bincount(self.scene[known], values[known], scenes) / np.bincount(self.scene, known, scenes)

    def in_class(self, behaviour: str) -> np.ndarray:
        """(scenes,) bool."""
        return np.bincount(self.episodes_in(behaviour)[0], minlength=len(self.contents)) > 0

    def episodes_in(self, behaviour: str) -> tuple[np.ndarray, np.ndarray]:
        """The scene and the cause of each episode of a class."""
        if behaviour == ALL:
            return self.scene, self.cause
        rows = pc.equal(self._behaviour_of_row, behaviour).to_numpy()
        return self._scene_of_row[rows], self._cause_of_row[rows]


def failure_rows(rows: pa.Table, behaviours: Sequence[str]) -> Iterator[dict[str, Any]]:
    """One policy's rows of failures.parquet, without its name."""
    if CAUSE not in rows.column_names:
        return
    failures = Failures(rows.select(["behaviour", *_IDENTITY, CAUSE]))
    for behaviour in [*behaviours, ALL]:
        scene, causes = failures.episodes_in(behaviour)
        attempts = np.bincount(scene)
        for cause, episodes in _by_cause(causes):
            yield {
                "behaviour": behaviour,
                CAUSE: cause,
                "episodes": episodes.sum(),
                "scenes": len(np.unique(scene[episodes])),
                "n": np.count_nonzero(attempts),
                "share": (1 / attempts[scene[episodes]]).sum() / np.count_nonzero(attempts),
            }


def _by_cause(cause: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    counts, names = np.bincount(cause[cause >= 0], minlength=len(CAUSES)), list(CAUSES)
    return ((names[i], cause == i) for i in np.argsort(-counts, kind="stable") if counts[i])
