"""Every event of every attempt, which is one agent in one episode. The page loads only the parts it shows."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from roadtest.report.data_files import DataFiles, rounded
from roadtest.report.outcomes import (
    SCORE_DIGITS,
    Outcomes,
    SceneRows,
    cause_bits,
    episode_flags,
    episode_scores,
)

COLUMNS = ("episode", "agent", "events")  # beyond those of the outcomes
PART_ATTEMPTS = 20_000  # a file has about this many, and always whole scenes


def outcomes_file(episodes: pa.Table, scenes: SceneRows, files: DataFiles) -> str:
    """Write one policy's outcomes, which name the files of its attempts."""
    rows, outdated = scenes.locate(episodes)
    outcomes = Outcomes.at(episodes, rows, outdated, len(scenes))
    order = np.argsort(rows, kind="stable")
    starts = np.cumsum([0, *outcomes.counts.tolist()])
    firsts = np.unique(rows[order[::PART_ATTEMPTS]]).tolist()
    present = [name for name in COLUMNS if name in episodes.column_names]
    parts = []
    for first, end in pairwise([*firsts, len(scenes)]):
        chosen = order[starts[first] : starts[end]]
        content: dict[str, Any] = {"counts": outcomes.counts[first:end].tolist(), "events": []}
        content |= episodes.select(present).take(chosen).to_pydict()
        if outcomes.has_several:  # or else these are the scene's own
            own = episodes.take(chosen)
            content["flags"] = episode_flags(own, outdated[chosen]).tolist()
            content["causes"] = cause_bits(own).tolist()
            content["score"] = rounded(episode_scores(own), SCORE_DIGITS)
        parts.append({"first": first, "file": files.add(content)})
    return files.add(outcomes.for_page() | {"attempts": parts})
