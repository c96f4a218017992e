"""Reading a results folder, as it was at one moment."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from roadtest.checking import hint
from roadtest.driving.playback import Playback, playback_of
from roadtest.errors import RoadtestError
from roadtest.hashing import FileHashes
from roadtest.judging.extras import ExtraMetric, with_extras
from roadtest.judging.table import MetricTable
from roadtest.results.episodes import Catalogue, StoredEpisodes
from roadtest.results.layout import Layout
from roadtest.results.policies import PolicyInfo
from roadtest.results.published import PublishedEpisodes
from roadtest.results.store import PACK, Store
from roadtest.results.tables import METADATA_KEY, SCHEMA_VERSION, open_tables

Episodes = StoredEpisodes | PublishedEpisodes


class Reader:
    def __init__(self, results: str | os.PathLike[str]) -> None:
        self.layout = Layout(Path(results))
        self._files = open_tables(self.layout)
        self._parquet: dict[str, pq.ParquetFile] = {}
        self._catalogue = b""  # read now, since later runs remove it
        with suppress(RoadtestError, OSError, KeyError):
            self._catalogue = self.layout.catalogue(self.metadata["key"]).read_bytes()

    def file(self, name: str) -> pq.ParquetFile:
        """`tables/<name>.parquet`."""
        if name not in self._parquet:
            self._parquet[name] = self._checked_file(name)
        return self._parquet[name]

    def table(self, name: str, columns: Sequence[str] | None = None, filters: Any = None) -> pa.Table:
        """Those of `columns` that it has. `filters` are pyarrow's, such as `[("policy", "=", "idm")]`."""
        file = self.file(name)
        present = (
            None if columns is None else [column for column in columns if column in file.schema_arrow.names]
        )
        if filters is None:
            return file.read(present, use_threads=False)
        return pq.read_table(self._files[name], columns=present, filters=filters, use_threads=False)

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """What the tables record of their making."""
        return _metadata(self.file("policies"))

    @cached_property
    def policies(self) -> list[PolicyInfo]:
        return msgspec.convert(self.table("policies").to_pylist(), list[PolicyInfo])

    @cached_property
    def plain_policies(self) -> list[PolicyInfo]:
        """Without the variants that conditions add."""
        return [info for info in self.policies if not info.condition]

    @property
    def behaviours(self) -> list[str]:
        """The classes in the order of the settings, without `all`."""
        return list(self.metadata["behaviours"])

    @cached_property
    def shown_behaviours(self) -> list[str]:
        """Without those into which `classify` sorted no scene that could be scored."""
        if not self.metadata.get("settings", {}).get("classify"):
            return self.behaviours
        scored = self.table("summary", ["behaviour"], [("n", ">", 0)])["behaviour"].unique().to_pylist()
        return [name for name in self.behaviours if name in scored]

    @cached_property
    def metrics(self) -> MetricTable:
        """With the user's own, as the tables record them: their functions are not needed."""
        extras = self.metadata.get("settings", {}).get("extra_metrics", {})
        return with_extras(
            msgspec.convert(extras, dict[str, ExtraMetric]), self.metadata.get("yes_or_no", ())
        )

    @cached_property
    def measured_metrics(self) -> list[str]:
        """Those for which any policy has a value."""
        return self.table("summary", ["metric"], [("n", ">", 0)])["metric"].unique().to_pylist()

    @property
    def repaired(self) -> bool:
        """Whether the logs were repaired before they were driven."""
        return self.metadata.get("repaired", False)

    @property
    def made(self) -> datetime:
        return datetime.fromtimestamp(self.layout.table("policies").stat().st_mtime, UTC)

    def excluded(self, of_conditions: bool = False) -> list[dict[str, Any]]:
        """The rows about plain policies, or else those that only a condition brought about."""
        rows = self.table("excluded").to_pylist() if "excluded" in self._files else []
        return [row for row in rows if bool(row.get("condition")) == of_conditions]

    @cached_property
    def excluded_policies(self) -> list[dict[str, Any]]:
        """The rows about a whole policy or variant."""
        whole = pc.field("scene").is_null()
        return self.table("excluded", filters=whole).to_pylist() if "excluded" in self._files else []

    def by_scene_file(self, rows: Iterable[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
        """The rows that name a scene, by its file. Classes may share a file, and files may share a name."""
        rows = [row for row in rows if row["scene"] is not None]
        named = pa.array({row["scene"] for row in rows}, pa.string())
        scenes = self.table("scenes", ["behaviour", "scene", "source"], [("scene", "in", named)]).to_pylist()
        sources = {(row["behaviour"], row["scene"]): row["source"] for row in scenes}
        by_file = defaultdict(list)
        for row in rows:
            by_file[sources.get((row["behaviour"], row["scene"])) or "", row["scene"]].append(row)
        return {f"{source}:{scene}": own for (source, scene), own in by_file.items()}

    def class_of(self, scene: str, behaviour: str | None) -> str:
        """A class that has the scene. One scene that lies in several is driven alike in all of them."""
        rows = self.table("scenes", ["behaviour", "scene_hash"], [("scene", "=", scene)]).to_pylist()
        hashes = {row["behaviour"]: row["scene_hash"] for row in rows}
        if not hashes:
            known = self.table("scenes", ["scene", "source"]).to_pylist()
            # A manifest names a map after the scene that it was made from.
            in_file = [row["scene"] for row in known if Path(row.get("source") or "").stem == scene]
            advice = (
                f"That file holds {in_file[0]}." if in_file else hint(scene, (row["scene"] for row in known))
            )
            raise RoadtestError(f"{self.layout.results} has no scene {scene}. {advice}")
        if behaviour not in hashes and (behaviour is not None or len(set(hashes.values())) > 1):
            raise RoadtestError(f"{scene} is in {', '.join(hashes)}: choose one of these classes.")
        if hashes[chosen := behaviour or next(iter(hashes))] is None:
            raise RoadtestError(f"{scene} could not be read: {self.layout.table('excluded')} says why.")
        return chosen

    def episodes(self, policy: str | None = None) -> Episodes:
        """Where the scenes are to be had, and a policy's rows and rollouts."""
        stored = self._stored
        if stored and (policy is None or (policy in stored.catalogue.policies and stored.is_whole(policy))):
            return stored
        if self.is_replaced:  # and the public files with them
            raise RoadtestError(
                f"A later evaluation has replaced the results in {self.layout.results}. Open them again."
            )
        if not self.has_episodes:  # the public trajectories are written with it
            self.file("episodes")
        return self._published

    def rows(self, policy: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A policy's rows of episodes.parquet. After the target `verdict`, that file need not hold them."""
        source = self._published if self.has_episodes else self.episodes(policy)
        return source.rows(policy, self.behaviours, columns)

    @property
    def has_episodes(self) -> bool:
        return self.has_table("episodes")

    def has_table(self, name: str) -> bool:
        """Whether it is there, and belongs to these tables."""
        with suppress(RoadtestError):
            return bool(self.file(name))
        return False

    @property
    def is_replaced(self) -> bool:
        """Whether a later run has published other tables."""
        return Reader(self.layout.results).metadata != self.metadata

    @cached_property
    def _published(self) -> PublishedEpisodes:
        settings = self.metadata.get("settings", {})
        heading_unit, external = settings.get("heading_unit", "auto"), settings.get("repair_logs", False)
        return PublishedEpisodes(self.layout, self.table, heading_unit, self.repaired, external)

    @cached_property
    def _stored(self) -> StoredEpisodes | None:
        with suppress(OSError, msgspec.DecodeError):
            catalogue, store = (
                msgspec.msgpack.decode(self._catalogue, type=Catalogue),
                Store.read(self.layout),
            )
            store.verify(FileHashes(self.layout.file_hashes))
            packed = {key for shard in store.shards_with(PACK) for key in store.scenes(shard)}
            if all(packed.issuperset(members.keys) for members in catalogue.classes.values()):
                return StoredEpisodes(store, catalogue)
        return None

    def _checked_file(self, name: str) -> pq.ParquetFile:
        path = self.layout.table(name)
        if name == "failures" and name not in self._files and "policies" in self._files:
            raise RoadtestError(
                f"{path} is missing, as it is in results that an earlier roadtest made. "
                "Run `roadtest run` to add the causes of failure."
            )
        if name not in self._files and not (name == "episodes" and "policies" in self._files):
            raise RoadtestError(
                f"There are no results in the folder {self.layout.results}: {path} is missing. "
                "Run `roadtest run` first, or name the folder that holds `tables`."
            )
        try:
            file = pq.ParquetFile(self._files[name]) if name in self._files else None
        except (pa.ArrowInvalid, OSError) as error:
            raise RoadtestError(f"{path} cannot be read: {error}") from None
        if file and METADATA_KEY not in (file.metadata.metadata or {}):
            raise RoadtestError(f"{path} was not written by roadtest. Delete it and run the pipeline again.")
        if file and (version := _metadata(file)["schema_version"]) > SCHEMA_VERSION:
            raise RoadtestError(
                f"{path} has schema version {version}, and this roadtest reads up to "
                f"{SCHEMA_VERSION}. Upgrade roadtest."
            )
        if not file or (name != "policies" and _metadata(file).get("key") != self.metadata.get("key")):
            raise RoadtestError(f"{path} is behind the other tables. Run the target `tables`.")
        return file


def _metadata(file: pq.ParquetFile) -> dict[str, Any]:
    return json.loads(file.metadata.metadata[METADATA_KEY])


def playbacks(
    episodes: Episodes, policy: str, behaviour: str, chosen: Mapping[str, int]
) -> Iterator[Playback]:
    """The chosen episode of each of these scenes that the policy drove, in the order in which they lie."""
    for rules, rollouts in episodes.rollouts(policy, behaviour, chosen):
        for index, scene in enumerate(rollouts.scenes):
            own = (rollouts.tracks["scene"] == index) & (rollouts.tracks["episode"] == chosen[scene.name])
            if own.any():
                yield playback_of(rollouts, rollouts.tracks[own], policy, rules)
