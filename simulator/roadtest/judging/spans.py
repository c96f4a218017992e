"""Rows that lie track after track in one array."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

Columns = dict[str, np.ndarray]  # one value for each track; nulls are masked


@dataclass(frozen=True)
class Spans:
    """No sum runs from one track into the next, so rounding does not depend on a track's neighbours."""

    count: np.ndarray  # (tracks,) rows, at least one each

    @cached_property
    def first(self) -> np.ndarray:
        return np.cumsum(self.count, dtype=np.int64) - self.count

    @cached_property
    def last(self) -> np.ndarray:
        return self.first + self.count - 1

    @cached_property
    def position(self) -> np.ndarray:
        """(rows,) each row's place in its track."""
        return np.arange(self.count.sum()) - self.spread(self.first)

    def rows_from(self, firsts: np.ndarray) -> np.ndarray:
        """(rows,) where the rows lie in another array, in which the tracks start at `firsts`."""
        return self.spread(firsts) + self.position

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each track's value, for each of its rows."""
        return np.repeat(values, self.count)

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.first, dtype=np.float64)

    def any(self, flags: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(flags, self.first)

    def least(self, values: np.ndarray) -> np.ndarray:
        return np.fmin.reduceat(values, self.first)

    def most(self, values: np.ndarray) -> np.ndarray:
        return np.fmax.reduceat(values, self.first)

    def mean(self, values: np.ndarray, where: np.ndarray) -> np.ndarray:
        return ratio(self.sum(np.where(where, values, 0)), self.sum(where))

    def first_row(self, flags: np.ndarray) -> np.ndarray:
        """Each track's first flagged row, or -1."""
        rows = self.least(np.where(flags, np.arange(len(flags)), len(flags)))
        return np.where(rows < len(flags), rows, -1)


def only(values: np.ndarray, applies: np.ndarray) -> np.ndarray:
    return np.ma.array(values, mask=~applies)


def finite(values: np.ndarray) -> np.ndarray:
    return only(values, np.isfinite(values))


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Null where either is, and where the divisor is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return finite(np.ma.filled(above, np.nan) / np.ma.filled(below, np.nan))


def words(names: tuple[str, ...], index: np.ndarray) -> np.ndarray:
    """Null where the index is negative."""
    return only(np.array(names, object)[index], index >= 0)
