"""Progress along the human's path."""

import math

import numpy as np

from roadtest.kernels.judging import KNOWN_HEIGHT_RANGE
from roadtest.kernels.numba.jit import Record, jit

SEARCH_METRES = 5.0  # beyond twice the distance moved: too little to jump across a U-turn
START_METRES = 0.5  # a standing human's position jitters, so the path's start is wider than a point


@jit
def _measure_path(human: Record, poses: np.ndarray) -> None:
    arc = 0.0
    for row in range(human.first, human.first + human.count):
        pose, before = poses[row], poses[max(row - 1, human.first)]
        dx, dy = pose.x - before.x, pose.y - before.y
        arc += math.sqrt(dx * dx + dy * dy)
        pose.arc, pose.route_row, pose.route_offset = arc, row, 0.0


@jit
def _follow(subject: Record, human: Record, poses: np.ndarray) -> None:
    last, start, arc = human.first + human.count - 1, human.first, 0.0
    for row in range(subject.first, subject.first + subject.count):
        pose, before = poses[row], poses[max(row - 1, subject.first)]
        dx, dy = pose.x - before.x, pose.y - before.y
        window = SEARCH_METRES + 2 * math.sqrt(dx * dx + dy * dy)
        while start > human.first and poses[start].arc > arc - window:
            start -= 1
        least, end, index, nearest = math.inf, arc + window, start, start
        while index <= last and poses[index].arc <= end:
            a, b = poses[index], poses[min(index + 1, last)]
            ex, ey, dx, dy = b.x - a.x, b.y - a.y, pose.x - a.x, pose.y - a.y
            span = ex * ex + ey * ey
            share = min(max((dx * ex + dy * ey) / span, 0.0), 1.0) if span > 0 else 0.0
            dx, dy = dx - share * ex, dy - share * ey
            if dx * dx + dy * dy < least:
                least, arc = dx * dx + dy * dy, a.arc + share * (b.arc - a.arc)
                nearest = index + 1 if share > 0.5 else index
            index += 1
        start, there = nearest, poses[nearest]
        dx, dy = pose.x - there.x, pose.y - there.y
        pose.route_row, pose.route_offset = nearest, dy * there.cos - dx * there.sin
        pose.ground = there.ground if least < KNOWN_HEIGHT_RANGE * KNOWN_HEIGHT_RANGE else math.nan
        behind = -(dx * there.cos + dy * there.sin)
        pose.arc = -behind if arc < START_METRES < behind else arc


@jit
def follow_routes(subjects: np.ndarray, poses: np.ndarray) -> None:
    for index in range(len(subjects)):
        if subjects[index].human == index:
            _measure_path(subjects[index], poses)
    for index in range(len(subjects)):
        if subjects[index].human != index:
            _follow(subjects[index], subjects[subjects[index].human], poses)
