"""`score`: the rows of trajectories that were driven elsewhere, in memory."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from roadtest.checking import checked
from roadtest.driving.external.columns import CUT_SHORT, cut_short_notice
from roadtest.driving.external.files import file_steps
from roadtest.driving.external.names import (
    SUBMISSION,
    SUBMISSION_START,
    UNKNOWN_SCENE,
    kind_of,
    none_known,
    stem_of,
    trajectory_files,
)
from roadtest.driving.external.rollouts import TASK_KEYS, external_batches, external_rules
from roadtest.driving.external.steps import FOREIGN_STEP, BadTrajectory
from roadtest.driving.external.tables import SceneSteps, known_columns, table_steps
from roadtest.driving.rows import episode_rows, labelled
from roadtest.engine.settings import Env, given
from roadtest.errors import SettingsError, TrajectoryError, naming
from roadtest.judging.rollouts import Rollouts, join_records
from roadtest.judging.thresholds import Thresholds
from roadtest.kernels import Backend, using_backend
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene
from roadtest.scenes.sources import Source, read_sources

if TYPE_CHECKING:
    import pandas as pd

_LOG = logging.getLogger("roadtest")


def score(
    scenes: Source | Iterable[Source],
    trajectories: "pd.DataFrame | pa.Table | str | os.PathLike[str]",
    *,
    env: Mapping[str, Any] | None = None,
    metrics: Mapping[str, Any] | None = None,
    behaviour: str = "all",
    heading_unit: HeadingUnit = "auto",
    repair_logs: bool = True,
    backend: Backend | None = None,
) -> "pd.DataFrame":
    """`evaluate`'s rows for one driver's trajectories: a table, a file, or a folder or pattern of parts.

    They need the columns scene, step, x, y and heading. Scenes that they leave out, misstate or name in vain
    are logged, and listed with their reasons in the result's `attrs["excluded"]`. Raises TrajectoryError if
    the mistake is the whole table's, or leaves nothing to score.
    """
    env, thresholds = given(checked(env or {}, Env, "env")), checked(metrics or {}, Thresholds, "metrics")
    if unread := sorted(env.keys() - set(TASK_KEYS)):
        raise SettingsError(f"Setting env.{unread[0]} has no effect on trajectories.")
    pieces: dict[str, list[np.ndarray]] = defaultdict(list)
    if isinstance(trajectories, str | os.PathLike):
        place, policy = os.fspath(trajectories), stem_of(Path(trajectories))
        if not (paths := trajectory_files(place)):
            raise TrajectoryError(f"{place}: there is no file of trajectories there.")
        for path in paths:
            with naming(path, TrajectoryError, end="."):
                _gather(file_steps(path), pieces)
        if all(kind_of(path) == SUBMISSION for path in paths):
            env["init_steps"] = SUBMISSION_START
    else:
        place, policy = "The table of trajectories", "trajectories"
        with naming(place, TrajectoryError, end="."):
            _gather(table_steps(_as_table(trajectories)), pieces)

    rules, excluded, met = external_rules(env), dict[str, str](), set[str]()

    def driven() -> Iterator[tuple[Scene, np.ndarray | None]]:
        readable = read_sources(scenes, heading_unit, excluded.__setitem__)
        for scene in map(repaired, readable) if checked(repair_logs, bool, "repair_logs") else readable:
            met.add(scene.name)
            yield scene, join_records(pieces[scene.name], FOREIGN_STEP) if scene.name in pieces else None

    with using_backend(backend), naming(place, TrajectoryError, end="."):
        batches = external_batches(driven(), rules, lambda scene, why: excluded.update({scene.name: why}))
        tables = [episode_rows(rollouts, rules, thresholds) for rollouts in batches]
        if not tables:
            _refuse_if_at_fault(set(pieces), met | excluded.keys(), excluded)
            tables = [episode_rows(Rollouts.empty(), rules, thresholds)]
    table = labelled(pa.concat_tables(tables), policy, behaviour)
    excluded = dict.fromkeys(sorted(pieces.keys() - met), UNKNOWN_SCENE) | excluded
    if excluded:
        example = "{}: {}".format(*next(iter(excluded.items())))
        _LOG.warning('Scenes not scored: %d, such as %s. See attrs["excluded"].', len(excluded), example)
    if notice := cut_short_notice(table[CUT_SHORT]):
        _LOG.warning("%s: %s", place, notice)
    rows = table.to_pandas()
    rows.attrs["excluded"] = excluded
    return rows


def _gather(steps: Iterable[SceneSteps], pieces: dict[str, list[np.ndarray]]) -> None:
    for scene, piece in steps:
        pieces[scene].append(piece)


def _as_table(trajectories: Any) -> pa.Table:
    import pandas as pd

    if isinstance(trajectories, pa.Table):
        return trajectories
    if not isinstance(trajectories, pd.DataFrame):
        raise TrajectoryError(f"it is a {type(trajectories).__name__}, and not a DataFrame or a path")
    levels = [name for name in trajectories.index.names if name and name not in trajectories.columns]
    frame = trajectories.reset_index(levels) if levels else trajectories
    try:
        return pa.table({name: frame[heading] for name, heading in known_columns(frame.columns).items()})
    except pa.ArrowException as error:
        raise TrajectoryError(f"a column holds values of several kinds ({error})") from None


def _refuse_if_at_fault(named: set[str], scenes: set[str], excluded: Mapping[str, str]) -> None:
    """When nothing was scored."""
    if not named:
        raise TrajectoryError("it holds no rows")
    if named.isdisjoint(scenes):
        raise TrajectoryError(none_known(named, scenes))
    for scene, reason in excluded.items():
        if scene in named and reason.startswith(BadTrajectory.START):
            raise TrajectoryError(
                f"no scene can be scored. In {scene}, {reason.removeprefix(BadTrajectory.START)}"
            )
