"""How each policy fared in each scene, as arrays with one place for each row of the page's scene table."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from roadtest.analysis.scene_values import floats
from roadtest.judging.causes import CAUSES
from roadtest.report.data_files import rounded
from roadtest.results.reader import Reader

# Columns of episodes.parquet that become bits of the same name.
_EVENTS = (
    "collided",
    "at_fault_collision",
    "not_at_fault_collision",
    "vru_collision",
    "artefact_overlap",
    "offroad",
    "red_light",
    "human_fails",
)
# `outdated`: scored on an earlier version of the scene's file.
FLAGS = {name: 1 << bit for bit, name in enumerate(("scored", "failed", "missed_goal", *_EVENTS, "outdated"))}
NOTHING_SCORED: dict[str, Any] = {"flags": [], "causes": [], "score": [], "ttc": [], "attempts": []}
CAUSE_LABELS = [{"name": name, "label": cause.label} for name, cause in CAUSES.items()]  # one for each bit
# As many as the page shows: a number that is rounded twice can come out wrong.
SCORE_DIGITS, TTC_DIGITS = 2, 1
_COLUMNS = (
    *("behaviour", "scene", "scene_hash", "success", "goal_reached", "driving_score", "pd_score", "min_ttc"),
    *_EVENTS,
    "failure_cause",
)


class SceneRows:
    """Numbers each class and scene: those of scenes.parquet, then any that only kept history knows."""

    def __init__(self, results: Reader) -> None:
        table = results.table("scenes", ["behaviour", "scene", "scene_hash"]).combine_chunks()
        self.behaviours: list[str] = table["behaviour"].to_pylist()
        self.names: list[str] = table["scene"].to_pylist()
        self.hashes: list[str | None] = table["scene_hash"].to_pylist()
        self._keys, self._hashes = _keys(table), table["scene_hash"].cast(pa.string())
        self._numbers = {key: row for row, key in enumerate(zip(self.behaviours, self.names, strict=True))}

    def __len__(self) -> int:
        return len(self.names)

    def row(self, behaviour: str, scene: str) -> int:
        return self._numbers[behaviour, scene]

    def locate(self, episodes: pa.Table) -> tuple[np.ndarray, np.ndarray]:
        """Each episode's row, and whether the scene's file has since changed or gone."""
        found = pc.index_in(_keys(episodes), self._keys)
        rows = found.fill_null(-1).to_numpy().copy()
        gone = np.flatnonzero(rows < 0)
        others = episodes.select(["behaviour", "scene", "scene_hash"]).take(gone)
        rows[gone] = [self._add(**episode) for episode in others.to_pylist()]
        changed = pc.not_equal(episodes["scene_hash"], self._hashes.take(found)).fill_null(False)
        return rows, changed.to_numpy() | found.is_null().to_numpy()

    def first_rows(self) -> dict[tuple[str, str | None], int]:
        """By name and hash: one file may stand in several classes."""
        return {(self.names[row], self.hashes[row]): row for row in reversed(range(len(self)))}

    def originals(self) -> list[int]:
        """For each row, the first with the same scene."""
        firsts = self.first_rows()
        return [firsts[key] for key in zip(self.names, self.hashes, strict=True)]

    def _add(self, behaviour: str, scene: str, scene_hash: str | None) -> int:
        row = self._numbers.setdefault((behaviour, scene), len(self))
        if row == len(self):
            self.behaviours.append(behaviour)
            self.names.append(scene)
            self.hashes.append(scene_hash)
        return row


def _keys(table: pa.Table) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(table["behaviour"], table["scene"], "\0")


class Episodes:
    """episodes.parquet, a policy at a time. No row group in it mixes policies."""

    def __init__(self, file: pq.ParquetFile) -> None:
        self.file = file
        self.groups: dict[str, list[int]] = defaultdict(list)
        for group in range(file.num_row_groups):
            for first_row in file.iter_batches(1, [group], ["policy"], use_threads=False):
                self.groups[first_row[0][0].as_py()].append(group)
                break

    def of(self, policy: str, more_columns: Sequence[str] = ()) -> pa.Table:
        """The columns that outcomes need, and `more_columns`, where the protocol has them."""
        columns = [name for name in (*_COLUMNS, *more_columns) if name in self.file.schema_arrow.names]
        return self.file.read_row_groups(self.groups[policy], columns, use_threads=False)


def episode_flags(episodes: pa.Table, outdated: np.ndarray) -> np.ndarray:
    bits = {name: floats(episodes, name) == 1 for name in _EVENTS} | {
        "scored": np.ones(len(episodes), bool),
        "failed": floats(episodes, "success") == 0,
        "missed_goal": floats(episodes, "goal_reached") == 0,
        "outdated": outdated,
    }
    return np.array([FLAGS[name] * bit for name, bit in bits.items()]).sum(axis=0).astype(np.int16)


def cause_bits(episodes: pa.Table) -> np.ndarray:
    if "failure_cause" not in episodes.column_names:
        return np.zeros(len(episodes), np.int32)
    places = pc.index_in(episodes["failure_cause"].cast(pa.string()), pa.array(list(CAUSES)))
    return pc.shift_left(pa.scalar(1, pa.int32()), places).fill_null(0).to_numpy()


def episode_scores(episodes: pa.Table) -> np.ndarray:
    """Each protocol has one of the two scores."""
    return np.fmax(floats(episodes, "driving_score"), floats(episodes, "pd_score"))


@dataclass(frozen=True)
class Outcomes:
    """One policy's attempts, joined over the episodes and agents of each scene."""

    flags: np.ndarray  # what happened in any of them
    causes: np.ndarray
    counts: np.ndarray
    failures: np.ndarray
    score: np.ndarray  # their mean
    min_ttc: np.ndarray  # their least

    @classmethod
    def of(cls, episodes: pa.Table, scenes: SceneRows) -> "Outcomes":
        return cls.at(episodes, *scenes.locate(episodes), len(scenes))

    @classmethod
    def at(cls, episodes: pa.Table, rows: np.ndarray, outdated: np.ndarray, size: int) -> "Outcomes":
        """Of episodes that have been located among `size` scene rows."""
        own_flags = episode_flags(episodes, outdated)
        flags, causes, min_ttc = np.zeros(size, np.int16), np.zeros(size, np.int32), np.full(size, np.nan)
        np.bitwise_or.at(flags, rows, own_flags)
        np.bitwise_or.at(causes, rows, cause_bits(episodes))
        np.fmin.at(min_ttc, rows, floats(episodes, "min_ttc"))
        counts = np.bincount(rows, minlength=size)
        failures = np.bincount(rows[own_flags & FLAGS["failed"] != 0], minlength=size)
        with np.errstate(invalid="ignore"):
            score = np.bincount(rows, episode_scores(episodes), size) / counts
        return cls(flags, causes, counts, failures, score, min_ttc)

    @property
    def has_several(self) -> bool:
        return self.counts.max(initial=0) > 1

    def for_page(self) -> dict[str, Any]:
        content = {
            "flags": self.flags.tolist(),
            "causes": self.causes.tolist(),
            "score": rounded(self.score, SCORE_DIGITS),
            "ttc": rounded(self.min_ttc, TTC_DIGITS),
        }
        if self.has_several:
            content |= {"counts": self.counts.tolist(), "failures": self.failures.tolist()}
        return content
