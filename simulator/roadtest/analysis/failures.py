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
        self.cause = pc.index_in(self.rows[CAUSE], pa.array(list(CAUSES))).fill_null(-1).to_numpy()
        self.failed = self.cause >= 0

    @cached_property
    def causes(self) -> dict[str, np.ndarray]:
        """Which episodes have each cause that occurs, the commonest first."""
        counts, names = np.bincount(self.cause[self.failed], minlength=len(CAUSES)), list(CAUSES)
        return {names[i]: self.cause == i for i in np.argsort(-counts, kind="stable") if counts[i]}

    def column(self, name: str) -> np.ndarray:
        return floats(self.rows, name)

    @np.errstate(invalid="ignore")
    def by_scene(self, values: np.ndarray) -> np.ndarray:
        """(scenes,) the mean of those that are not NaN."""
        known, scenes = np.isfinite(values), len(self.contents)
        return np.bincount(self.scene[known], values[known], scenes) / np.bincount(self.scene, known, scenes)

    def scenes_with(self, episodes: np.ndarray) -> int:
        return len(np.unique(self.scene[episodes]))

    def in_class(self, behaviour: str) -> np.ndarray:
        """(scenes,) bool."""
        rows = pc.equal(self._behaviour_of_row, behaviour).to_numpy()
        return np.bincount(self._scene_of_row[rows], minlength=len(self.contents)) > 0


def failure_rows(rows: pa.Table, behaviours: Sequence[str]) -> Iterator[dict[str, Any]]:
    """One policy's rows of failures.parquet, without its name."""
    if CAUSE not in rows.column_names:
        return
    rows = rows.select(["behaviour", *_IDENTITY, CAUSE])
    for behaviour in [*behaviours, ALL]:
        own = rows if behaviour == ALL else rows.filter(pc.equal(rows["behaviour"], behaviour))
        failures = Failures(own)
        for cause, episodes in failures.causes.items():
            yield {
                "behaviour": behaviour,
                CAUSE: cause,
                "episodes": episodes.sum(),
                "scenes": failures.scenes_with(episodes),
                "n": len(failures.contents),
                "share": failures.by_scene(episodes).mean(),
            }
