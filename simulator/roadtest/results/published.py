"""Rows, rollouts and scenes from the public files alone: for format version 1, or without `.work`."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pyarrow as pa

from roadtest.engine.dialects import DIALECTS, DRIVE_2
from roadtest.engine.rules import Rules
from roadtest.errors import RoadtestError
from roadtest.judging.rollouts import Rollouts
from roadtest.results.layout import Layout
from roadtest.results.rollout_files import as_judged, read_rollouts, stored_rules
from roadtest.results.schemas import EPISODE_KEY
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene
from roadtest.scenes.sources import read_sources


class PublishedEpisodes:
    def __init__(
        self,
        layout: Layout,
        read_table: Callable[..., pa.Table],
        heading_unit: HeadingUnit,
        repair_logs: bool,
        repairs_external: bool,
    ) -> None:
        self._layout, self._read_table, self._heading_unit = layout, read_table, heading_unit
        self._repair_logs, self._repairs_external = repair_logs, repairs_external
        self._maps: dict[str, dict[str, tuple[Path, str, str | None]]] = {}

    def rows(self, policy: str, behaviours: Sequence[str], columns: Sequence[str] | None = None) -> pa.Table:
        wanted = None if columns is None else list(dict.fromkeys([*EPISODE_KEY.names, *columns]))
        filters = [("policy", "=", policy), *([("behaviour", "in", list(behaviours))] if behaviours else [])]
        return self._read_table("episodes", wanted, filters)

    def rollouts(
        self, policy: str, behaviour: str, scenes: Collection[str]
    ) -> Iterator[tuple[Rules, Rollouts]]:
        for path in sorted(self._layout.trajectories("rollouts", policy, behaviour).glob("*.parquet")):
            rules, traffic = (
                stored_rules(path),
                self._layout.trajectories("traffic", policy, behaviour) / path.name,
            )
            load_scene = as_judged(partial(self.scene, behaviour), rules, self._repairs_external)
            for _, rollouts in read_rollouts(path, traffic if traffic.exists() else None, load_scene, scenes):
                yield rules, rollouts

    def has_rollouts(self, policy: str, behaviour: str) -> bool:
        return any(self._layout.trajectories("rollouts", policy, behaviour).glob("*.parquet"))

    def has_scene(self, behaviour: str, scene: str) -> bool:
        maps = self._maps_of(behaviour)
        return scene in maps and maps[scene][0].is_file()

    def scene(self, behaviour: str, scene: str, dialect: str = DRIVE_2) -> Scene:
        logged = self._as_logged(behaviour, scene, dialect)
        return repaired(logged) if self._repair_logs else logged

    def logged_scene(self, behaviour: str, scene: str, dialect: str) -> Scene:
        """Without repairs, and for any dialect: only those of the policies have maps here."""
        path, scene_hash, source = self._maps_of(behaviour)[scene]
        if path.parent == self._layout.maps(behaviour) and not self._layout.maps(behaviour, dialect).exists():
            return self._from_source(scene, scene_hash, source or str(path)).thinned(
                DIALECTS[dialect].thinning
            )
        return self._as_logged(behaviour, scene, dialect)

    def _as_logged(self, behaviour: str, scene: str, dialect: str) -> Scene:
        path, scene_hash, source = self._maps_of(behaviour)[scene]
        standard = Scene.load(path, name=scene)
        if standard.content_hash() != scene_hash:
            return self._from_source(scene, scene_hash, source or str(path)).thinned(
                DIALECTS[dialect].thinning
            )
        own = self._layout.maps(behaviour, dialect) / path.name  # a ready map has none
        has_own = dialect != DRIVE_2 and path.parent == self._layout.maps(behaviour) and own.exists()
        return Scene.load(own, name=scene) if has_own else standard

    def _from_source(self, name: str, scene_hash: str, source: str) -> Scene:
        """A map cannot hold all of a long log, or of one far from the origin."""
        for scene in (
            read_sources(source, self._heading_unit, lambda *_: None) if Path(source).exists() else ()
        ):
            if scene.content_hash() == scene_hash:
                return replace(scene, name=name)
        raise RoadtestError(
            f"Neither {source} nor its map holds {name} as it was scored. Run the pipeline again."
        )

    def _maps_of(self, behaviour: str) -> dict[str, tuple[Path, str, str | None]]:
        """Each readable scene's map, hash and source."""
        if behaviour not in self._maps:
            rows = self._read_table("scenes", None, [("behaviour", "=", behaviour)]).to_pylist()
            self._maps[behaviour] = {
                row["scene"]: (self._layout.results / row["map"], row["scene_hash"], row.get("source"))
                for row in rows
                if row["map"]
            }
        return self._maps[behaviour]
