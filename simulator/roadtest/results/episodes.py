"""Rows, rollouts and scenes by policy and class, from the stored pieces."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from roadtest.engine.dialects import DRIVE_2
from roadtest.engine.rules import Rules
from roadtest.judging.rollouts import Rollouts
from roadtest.results.arrow_files import load_table
from roadtest.results.layout import Layout
from roadtest.results.packs import Packs
from roadtest.results.records import load, save
from roadtest.results.rollout_files import as_judged, read_rollouts, stored_rules
from roadtest.results.schemas import EPISODE_KEY, EPISODE_ORDER
from roadtest.results.stamps import drive_key, write_stamp
from roadtest.results.store import EXCLUDED, ROLLOUTS, Store, piece, rows_piece
from roadtest.scenes.scene import Scene


class ClassList(msgspec.Struct, dict=True):
    """A class's readable scenes."""

    names: list[str] = []
    keys: list[int] = []
    hashes: list[str] = []

    @cached_property
    def key_of(self) -> dict[str, int]:
        return dict(zip(self.names, self.keys, strict=True))

    @cached_property
    def table(self) -> pa.Table:
        columns = {"key": self.keys, "scene": self.names, "scene_hash": self.hashes}
        return pa.table(
            columns, pa.schema({"key": pa.int64(), "scene": pa.string(), "scene_hash": pa.string()})
        )


class PolicyKeys(msgspec.Struct):
    drivers: dict[str, str]  # by class, since a class may have its own episode length
    run: str | None
    checkpoint_step: int | None
    condition: str | None = None  # its name, which is no part of what is stored


class Catalogue(msgspec.Struct):
    """Which pieces are behind the names in a set of tables."""

    classes: dict[str, ClassList]
    policies: dict[str, PolicyKeys]
    scoring: str
    repair_logs: bool
    # What else the study needs, and `clean` must keep:
    sources: list[int]  # every scene's key, in a class or not
    weights: list[str]
    trajectories: list[str] = []  # the keys of users' files
    yes_or_no: list[str] = []  # the user's metrics whose values are all booleans
    searching: str = ""  # the key of what `stress` has stored
    judging: str = ""  # what the built-in columns, and so the videos, depend on
    repairs_external: bool = False  # trajectories from elsewhere were judged on repaired logs


# Stored rows have a user's metric as a number, and beside it two columns that are never published.


def yes_or_no_column(metric: str) -> str:
    return f".yes_or_no.{metric}"


def fault_column(metric: str) -> str:
    return f".fault.{metric}"


def save_catalogue(layout: Layout, tables_key: str, catalogue: Catalogue) -> None:
    """The one before it stays, for whoever is reading the tables that it belongs to."""
    for path in sorted(layout.catalogues.glob("*"), key=lambda path: path.stat().st_mtime_ns)[:-1]:
        path.unlink()
    save(layout.catalogue(tables_key), catalogue)


class StoredEpisodes:
    def __init__(self, store: Store, catalogue: Catalogue, packs: Packs | None = None) -> None:
        self.store, self.catalogue, self._packs = store, catalogue, packs
        self._shares: dict[tuple[str, tuple[str, ...]], dict[str, pa.Table]] = {}
        self._excluded: dict[tuple, dict[str, str]] = {}

    def shares(self, policy: str, behaviour: str) -> dict[str, pa.Table]:
        """The shards in which a policy drove a class, largest first, each with the scenes that it holds."""
        driver = self.catalogue.policies[policy].drivers[behaviour]
        shards = tuple(sorted(self.store.shards_with(piece(driver, ROLLOUTS))))
        if (behaviour, shards) not in self._shares:
            shares, left = {}, self.catalogue.classes[behaviour].table
            for shard in sorted(shards, key=lambda shard: -len(self.store.scenes(shard))):
                inside = pc.is_in(left["key"], pa.array(np.asarray(self.store.scenes(shard), np.int64)))
                if len(share := left.filter(inside)):
                    shares[shard], left = share, left.filter(pc.invert(inside))
            self._shares[behaviour, shards] = shares
        return self._shares[behaviour, shards]

    def is_whole(self, policy: str) -> bool:
        """Whether every scene's rows are still stored."""
        for behaviour, driver in self.catalogue.policies[policy].drivers.items():
            shares = self.shares(policy, behaviour)
            scored = self.store.shards_with(rows_piece(driver, self.catalogue.scoring))
            held = sum(len(share) for shard, share in shares.items() if shard in scored)
            if held < len(self.catalogue.classes[behaviour].keys):
                return False
        return True

    def rows_pieces(self, policy: str, behaviours: Sequence[str]) -> list[tuple[str, str]]:
        """The shard and name of each piece that `rows` reads."""
        drivers, scoring = self.catalogue.policies[policy].drivers, self.catalogue.scoring
        pieces = {(shard, drivers[name]): None for name in behaviours for shard in self.shares(policy, name)}
        return [(shard, rows_piece(driver, scoring)) for shard, driver in pieces]

    def rows_hashes(self, policy: str, behaviours: Sequence[str]) -> list[str | None]:
        return [self.store.sha256(*where) for where in self.rows_pieces(policy, behaviours)]

    def rows(self, policy: str, behaviours: Sequence[str], columns: Sequence[str] | None = None) -> pa.Table:
        """As in episodes.parquet: the key, and those of `columns` that the policy has."""
        keys, parts, loaded = self.catalogue.policies[policy], [], dict[Path, pa.Table]()
        wanted = None if columns is None else [*EPISODE_KEY.names, *columns]
        for behaviour in behaviours:
            name = rows_piece(keys.drivers[behaviour], self.catalogue.scoring)
            for shard, share in self.shares(policy, behaviour).items():
                if (path := self.store.path(shard, name)) not in loaded:
                    loaded[path] = load_table(path, wanted)
                rows, scenes = of_scenes(loaded[path], share)
                rows = rows.append_column("scene_hash", scenes["scene_hash"])
                parts.append(rows.append_column("behaviour", pa.repeat(behaviour, len(rows))))
        loaded.clear()
        # An empty part may lack columns, and so must not decide their order.
        parts = [part for part in parts if len(part)] or parts or [EPISODE_KEY.empty_table()]
        table = pa.concat_tables(parts, promote_options="permissive")
        table = table.sort_by([(name, "ascending") for name in EPISODE_ORDER])
        labels = {"policy": policy, "run": keys.run, "checkpoint_step": keys.checkpoint_step}
        joined = {
            field.name: pa.repeat(pa.scalar(labels[field.name], field.type), len(table))
            if field.name in labels
            else table[field.name]
            for field in EPISODE_KEY
        }
        for name in table.column_names:
            if name not in joined and not name.startswith("."):
                is_flag = name.removeprefix("human_") in self.catalogue.yes_or_no
                joined[name] = table[name].cast(pa.bool_()) if is_flag else table[name]
        if "condition" in joined:
            joined["condition"] = pa.repeat(pa.scalar(keys.condition, pa.string()), len(table))
        return pa.table(joined)

    def excluded(self, policy: str, behaviour: str) -> dict[str, str]:
        """Why the policy did not drive some scenes of a class, by name. Equal answers are shared."""
        name = piece(self.catalogue.policies[policy].drivers[behaviour], EXCLUDED)
        shares = self.shares(policy, behaviour)
        content = (behaviour, *((shard, self.store.sha256(shard, name)) for shard in shares))
        if content not in self._excluded:
            reasons = self._excluded[content] = {}
            for shard, share in shares.items():
                by_key = load(path, dict[int, str]) if (path := self.store.find(shard, name)) else {}
                own = share.filter(pc.is_in(share["key"], pa.array(list(by_key), pa.int64())))
                reasons |= {row["scene"]: by_key[row["key"]] for row in own.to_pylist()}
        return self._excluded[content]

    def rollouts(
        self, policy: str, behaviour: str, scenes: Collection[str]
    ) -> Iterator[tuple[Rules, Rollouts]]:
        driver, key_of = (
            self.catalogue.policies[policy].drivers[behaviour],
            self.catalogue.classes[behaviour].key_of,
        )
        wanted = {key_of[scene] for scene in scenes if scene in key_of}
        for shard, share in self.shares(policy, behaviour).items():
            if keys := wanted.intersection(share["key"].to_pylist()):
                path, traffic = (
                    self.store.path(shard, piece(driver, ROLLOUTS)),
                    self.store.find(shard, piece(driver, "traffic")),
                )
                rules = stored_rules(path)
                load_scene = as_judged(self.packs.scene, rules, self.catalogue.repairs_external)
                for _, rollouts in read_rollouts(path, traffic, load_scene, keys):
                    yield rules, rollouts

    def adopt_video(self, video: Path, policy: str, behaviour: str, scene: str) -> None:
        """Stamp a video that was put where the pipeline's would lie, so that it goes when it is outdated."""
        layout, catalogue = self.store.layout, self.catalogue
        place = layout.video(policy, behaviour, scene, video.suffix.removeprefix("."))
        if video.resolve() == place.resolve():
            driver, key = (
                catalogue.policies[policy].drivers[behaviour],
                catalogue.classes[behaviour].key_of[scene],
            )
            write_stamp(layout, place, scene, drive_key(driver, catalogue.judging, key), look="")

    def has_rollouts(self, policy: str, behaviour: str) -> bool:
        return bool(self.shares(policy, behaviour))

    def has_scene(self, behaviour: str, scene: str) -> bool:
        return scene in self.catalogue.classes[behaviour].key_of

    def scene(self, behaviour: str, scene: str, dialect: str = DRIVE_2) -> Scene:
        return self.packs.scene(self.catalogue.classes[behaviour].key_of[scene], dialect)

    def logged_scene(self, behaviour: str, scene: str, dialect: str) -> Scene:
        """Without repairs."""
        return self._logged_packs.scene(self.catalogue.classes[behaviour].key_of[scene], dialect)

    @cached_property
    def _logged_packs(self) -> Packs:
        return Packs.of(self.store, repair_logs=False)

    @property
    def packs(self) -> Packs:
        self._packs = self._packs or Packs.of(self.store, self.catalogue.repair_logs)
        return self._packs


def of_scenes(stored: pa.Table, scenes: pa.Table) -> tuple[pa.Table, pa.Table]:
    """A piece's rows about these scenes, with names in place of keys; and the scene of each row."""
    places = pc.index_in(stored["scene"], scenes["key"].combine_chunks())
    rows, scenes = stored.filter(places.is_valid()), scenes.take(places.drop_null())
    return rows.set_column(0, "scene", scenes["scene"]), scenes
