"""Episode rows from trajectories."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.rows import Labels, episode_rows
from roadtest.engine.rules import Rules
from roadtest.files import whole_file
from roadtest.judging.rollouts import Rollouts
from roadtest.pipeline.jobs.maps import ShardMaps
from roadtest.pipeline.plan import Behaviour, Candidate, Plan
from roadtest.results.rollout_files import read_rollouts, stored_rules

Verdicts = Mapping[str, np.ndarray]


def labels_of(candidate: Candidate, behaviour: Behaviour) -> Labels:
    return Labels(candidate.info.policy, behaviour.name, candidate.info.run, candidate.info.checkpoint_step)


@contextmanager
def scorer(
    path: Path, plan: Plan, labels: Labels, rules: Rules, hashes: Mapping[str, str]
) -> Iterator[Callable[[Rollouts, Verdicts], None]]:
    """Yields a function that scores a wave. The rows are written at the end."""
    tables: list[pa.Table] = []

    def score(rollouts: Rollouts, verdicts: Verdicts) -> None:
        tables.append(episode_rows(rollouts, verdicts, labels, rules, plan.settings.metrics, hashes))

    yield score
    if not tables:
        score(Rollouts.empty(), {})
    with whole_file(path.absolute()) as partial:
        pq.write_table(pa.concat_tables(tables), partial, compression="zstd")


def rescore(plan: Plan, candidate: Candidate, behaviour: Behaviour, shard: int) -> None:
    """Score the stored trajectories again. PufferDrive's own verdicts come from the first scoring."""
    layout, job = plan.layout, (candidate.folder, behaviour.folder, shard)
    maps, path = ShardMaps(plan, behaviour, shard), layout.shard("rollouts", *job).absolute()
    rules, labels = stored_rules(path), labels_of(candidate, behaviour)
    with pq.ParquetFile(layout.driven(*job, "parquet").absolute()) as file:
        names = [
            name for name in file.schema_arrow.names if name.startswith("pd_") or name == "collided_with"
        ]
        first = file.read([] if rules.full else names, use_threads=False)
    with scorer(layout.scored(*job), plan, labels, rules, maps.hashes) as score:
        for rollouts in read_rollouts(path, layout.shard("traffic", *job).absolute(), maps.read):
            count = int(np.count_nonzero(rollouts.tracks["scored"]))
            score(
                rollouts, {name: first[name][:count].fill_null(-1).to_numpy() for name in first.column_names}
            )
            first = first.slice(count)
