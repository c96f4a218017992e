"""The public folders of rollouts, traffic and transitions: each class's share of the stored pieces."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from roadtest.driving.rows import labelled
from roadtest.driving.transitions import transitions_metadata
from roadtest.files import whole_file
from roadtest.hashing import digest
from roadtest.results.episodes import StoredEpisodes, of_scenes
from roadtest.results.layout import TRAJECTORIES
from roadtest.results.records import Publication
from roadtest.results.rollout_files import parquet_writer
from roadtest.results.store import piece


def publish_trajectories(episodes: StoredEpisodes, publication: Publication) -> None:
    store, share_keys = episodes.store, dict[int, str]()
    for policy, keys in episodes.catalogue.policies.items():
        for behaviour, driver in keys.drivers.items():
            shares = episodes.shares(policy, behaviour)
            for kind in TRAJECTORIES:
                folder = store.layout.trajectories(kind, policy, behaviour)
                for number, (shard, share) in enumerate(shares.items()):
                    if not (source := store.find(shard, piece(driver, kind))):
                        continue
                    if id(share) not in share_keys:  # most policies have the same shares
                        share_keys[id(share)] = digest(share["key"].to_numpy().tobytes())
                    path = folder / f"{number}.parquet"
                    key = digest(
                        store.sha256(shard, piece(driver, kind)), share_keys[id(share)], keys.checkpoint_step
                    )
                    if not publication.keeps(path, key):
                        metadata = (
                            transitions_metadata(keys.checkpoint_step) if kind == "transitions" else None
                        )
                        _copy(source, path, share, (policy, behaviour), metadata)
                        publication.add(path, key)
                publication.remove_others(folder, "[0-9]*.parquet")


def _copy(
    source: Path, path: Path, scenes: pa.Table, labels: tuple[str, str], metadata: dict[str, str] | None
) -> None:
    """Row group by row group, even empty ones, so that those of rollouts and traffic stay in step."""
    with pq.ParquetFile(source.absolute()) as file, whole_file(path) as partial:
        stored = file.schema_arrow
        schema = labelled(of_scenes(stored.empty_table(), scenes)[0], *labels).schema
        with parquet_writer(partial, schema.with_metadata(metadata or stored.metadata)) as writer:
            for group in range(file.num_row_groups):
                rows, _ = of_scenes(file.read_row_group(group, use_threads=False), scenes)
                writer.write_table(labelled(rows, *labels), row_group_size=max(len(rows), 1))
