"""Bringing other data sets' lines to the shape of Waymo's. A line is a (points, 2 or 3) array."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from roadtest.errors import SceneError
from roadtest.scenes.limits import FARTHEST, check_count

SPACING = 0.5  # metres between Waymo's points


def resampled(lines: Iterable[np.ndarray], spacing: float = SPACING) -> Iterator[np.ndarray]:
    """With points added until no piece is longer than `spacing`. A policy sees a piece by its midpoint."""
    points = 0
    for line in lines:
        dense = _resampled(line, spacing)
        points += len(dense)
        check_count(points, "road points")
        yield dense


def _resampled(line: np.ndarray, spacing: float) -> np.ndarray:
    if not np.isfinite(line).all():
        raise SceneError("a point of a road is missing or not a number")
    if np.abs(line).max(initial=0) > FARTHEST:
        raise SceneError(f"a point of a road is beyond the limit of ±{FARTHEST:,} m")
    pieces = np.diff(line, axis=0)
    parts = np.ceil(np.hypot(pieces[:, 0], pieces[:, 1]) / spacing)
    check_count(int(parts.sum()), "road points")
    parts = parts.astype(np.int64)
    piece = np.repeat(np.arange(len(parts)), parts)
    share = (np.arange(len(piece)) - (np.cumsum(parts) - parts)[piece]) / parts[piece]
    return np.concatenate([line[piece] + share[:, None] * pieces[piece], line[-1:]])


def stretches(line: np.ndarray, kept: np.ndarray) -> list[np.ndarray]:
    """The lines that remain when only the `kept` pieces are."""
    changes = np.flatnonzero(np.diff(kept, prepend=False, append=False))
    return [line[start : end + 1] for start, end in changes.reshape(-1, 2).tolist()]


def joined(lines: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each line continued by one that starts exactly where it ends."""
    starting: dict[tuple[float, ...], list[np.ndarray]] = defaultdict(list)
    for line in lines:
        starting[tuple(line[0])].append(line)
    chains = []
    for waiting in list(starting.values()):
        while waiting:
            chain = [waiting.pop()]
            while following := starting.get(tuple(chain[-1][-1])):
                chain.append(following.pop()[1:])
            chains.append(np.concatenate(chain))
    return chains
