"""Who must follow their log in self-play, by the rules of GPUDrive's converter.

A vehicle or cyclist is an expert if it starts on another or on a road edge, or if its path touches an edge:
a policy in its place could not help being penalised.
"""

from typing import NamedTuple

import numpy as np

from roadtest.kernels.maps import EDGE, PEDESTRIAN
from roadtest.scenes.content import Content
from roadtest.scenes.formats.polylines import resampled

_LINE_WIDTH, _LINE_HEIGHT = 0.2, 2.0  # metres, of an edge and of a path
_LEAST_PIECE = 1e-6
_LONGEST_EDGE_PIECE = 2.0  # longer ones are split, so that the search for neighbours stays local
_PAIRS_AT_ONCE = 200_000


class _Boxes(NamedTuple):
    centre: np.ndarray  # (boxes, 3)
    half: np.ndarray  # (boxes, 3) half the length, width and height
    cos: np.ndarray
    sin: np.ndarray

    def take(self, chosen: np.ndarray | slice) -> "_Boxes":
        return _Boxes(*(field[chosen] for field in self))

    @property
    def radius(self) -> np.ndarray:
        return np.hypot(self.half[:, 0], self.half[:, 1])


def find_experts(content: Content) -> np.ndarray:
    """(objects,) bool. Objects that are experts already take no part. The content must be within limits."""
    objects = content.objects
    drivers = np.flatnonzero(
        (objects.kind != PEDESTRIAN) & (objects.expert == 0) & objects.present.any(axis=1)
    )
    driven = objects[drivers]
    path, present = np.stack([driven.x, driven.y, driven.z], axis=-1), driven.present
    first = np.arange(len(drivers)), present.argmax(axis=1)
    sizes, heading = np.stack([driven.length, driven.width, driven.height], axis=-1), driven.heading[first]
    starts = _Boxes(path[first], sizes / 2, np.cos(heading), np.sin(heading))
    owner, frame = np.nonzero(present[:, :-1] & present[:, 1:])
    steps, moved = _pieces(path[owner, frame], path[owner, frame + 1])

    experts, edges = np.zeros(len(objects), bool), _edges(content)
    one, other = _overlapping(starts, starts)
    experts[drivers[one[one != other]]] = True
    experts[drivers[_overlapping(starts, edges)[0]]] = True
    experts[drivers[owner[moved][_overlapping(steps, edges)[0]]]] = True
    return experts


def _edges(content: Content) -> _Boxes:
    edges = map(content.road_points, np.flatnonzero(content.roads["kind"] == EDGE).tolist())
    lines = [np.zeros((0, 3)), *resampled(edges, _LONGEST_EDGE_PIECE)]
    starts, ends = [line[:-1] for line in lines], [line[1:] for line in lines]
    return _pieces(np.concatenate(starts), np.concatenate(ends))[0]


def _pieces(start: np.ndarray, end: np.ndarray) -> tuple[_Boxes, np.ndarray]:
    """Thin boxes from each start to its end, and which pairs were far enough apart to get one."""
    dx, dy, _ = (end - start).T
    length = np.hypot(dx, dy)
    kept = length >= _LEAST_PIECE
    length = length[kept]
    half = np.stack(np.broadcast_arrays(length, _LINE_WIDTH, _LINE_HEIGHT), axis=-1) / 2
    return _Boxes((start + end)[kept] / 2, half, dx[kept] / length, dy[kept] / length), kept


def _overlapping(boxes: _Boxes, others: _Boxes) -> np.ndarray:
    """(2, pairs): the indices of each box and other that overlap."""
    from scipy.spatial import KDTree

    pairs = [np.zeros((2, 0), int)]
    tree = KDTree(others.centre[:, :2], balanced_tree=False, compact_nodes=False)
    reach = boxes.radius + others.radius.max(initial=0)
    counts = tree.query_ball_point(boxes.centre[:, :2], reach, return_length=True)
    batch = np.cumsum(counts) // _PAIRS_AT_ONCE
    for number in np.unique(batch[counts > 0]):
        chosen = np.flatnonzero((batch == number) & (counts > 0))
        neighbours = tree.query_ball_point(boxes.centre[chosen, :2], reach[chosen])
        pair = np.stack([np.repeat(chosen, counts[chosen]), np.concatenate(neighbours)])
        a, b = boxes.take(pair[0]), others.take(pair[1])
        level = np.abs(a.centre[:, 2] - b.centre[:, 2]) <= a.half[:, 2] + b.half[:, 2]
        pairs.append(pair[:, level & _meet_along_axes_of(a, b) & _meet_along_axes_of(b, a)])
    return np.concatenate(pairs, axis=1)


def _meet_along_axes_of(a: _Boxes, b: _Boxes) -> np.ndarray:
    dx, dy, _ = (b.centre - a.centre).T
    cos, sin = np.abs(a.cos * b.cos + a.sin * b.sin), np.abs(a.cos * b.sin - a.sin * b.cos)
    along = np.abs(dx * a.cos + dy * a.sin) <= a.half[:, 0] + b.half[:, 0] * cos + b.half[:, 1] * sin
    across = np.abs(dy * a.cos - dx * a.sin) <= a.half[:, 1] + b.half[:, 0] * sin + b.half[:, 1] * cos
    return along & across
