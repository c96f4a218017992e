"""What `stress` has stored: for each scene that a policy passes, the smallest change that breaks it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from roadtest.driving.playback import Playback, playback_of
from roadtest.engine.rules import Rules
from roadtest.errors import RoadtestError
from roadtest.results.episodes import StoredEpisodes
from roadtest.results.reader import Reader
from roadtest.results.records import load, save
from roadtest.results.store import breaks_piece
from roadtest.scenes.scene import Scene
from roadtest.stress.finds import Find
from roadtest.stress.plausible import for_map


class _Searched(msgspec.Struct):
    rules: Rules
    finds: dict[int, Find | None]  # by the key of each scene that the policy passes


@dataclass(frozen=True)
class Passed:
    """A scene that a policy passes. `find` is None if nothing broke it."""

    policy: str
    behaviour: str  # the first class that has it
    scene: str
    scene_hash: str
    find: Find | None
    rules: Rules
    stored: StoredEpisodes

    def row(self) -> dict[str, Any]:
        """Of stress.parquet."""
        row: dict[str, Any] = {"policy": self.policy, "scene": self.scene, "scene_hash": self.scene_hash}
        if find := self.find:
            row |= {"margin": find.change.margin, "change": find.words, "change_kind": find.change.kind}
            row["failure_cause"] = find.row["failure_cause"]
        return row

    def changed_scene(self, dialect: str) -> Scene:
        assert self.find
        return self.find.scene(self.stored.scene(self.behaviour, self.scene, dialect))

    def scene_for_map(self, dialect: str) -> Scene:
        return for_map(self.changed_scene(dialect), self.rules.values.goal_radius)

    def failure(self) -> Playback:
        assert self.find
        rollouts = self.find.rollouts(self.stored.scene(self.behaviour, self.scene))
        return playback_of(rollouts, rollouts.tracks, self.policy, self.rules)


def save_finds(
    folder: Path, driver: str, searching: str, rules: Rules, finds: dict[int, Find | None]
) -> None:
    save(folder / breaks_piece(driver, searching), _Searched(rules, finds))


def passed_scenes(stored: StoredEpisodes, policy: str, behaviours: list[str]) -> Iterator[Passed]:
    """Those of these classes that have been searched, each once, shard by shard."""
    catalogue, seen = stored.catalogue, set()
    for driver in dict.fromkeys(catalogue.policies[policy].drivers[name] for name in behaviours):
        name = breaks_piece(driver, catalogue.searching)
        if not (shards := sorted(stored.store.shards_with(name))):
            continue
        scenes = {}
        for behaviour in reversed(behaviours):
            if catalogue.policies[policy].drivers[behaviour] == driver:
                members = catalogue.classes[behaviour]
                for key, scene, scene_hash in zip(members.keys, members.names, members.hashes, strict=True):
                    scenes[key] = (behaviour, scene, scene_hash)
        for shard in shards:
            searched = load(stored.store.path(shard, name), _Searched)
            for key, find in searched.finds.items():
                if key in scenes and key not in seen:
                    seen.add(key)
                    yield Passed(policy, *scenes[key], find, searched.rules, stored)


def searched_policies(results: Reader) -> set[str]:
    """Unlike stress.parquet, this has those that passed no scene."""
    stored = results.episodes()
    if not isinstance(stored, StoredEpisodes):
        return set()
    searching = stored.catalogue.searching
    return {
        name
        for name, policy in stored.catalogue.policies.items()
        if any(stored.store.shards_with(breaks_piece(key, searching)) for key in set(policy.drivers.values()))
    }


def is_stressed(results: Reader, policy: str) -> bool:
    return (
        results.has_table("stress") and len(results.table("stress", ["scene"], [("policy", "=", policy)])) > 0
    )


def broken_scenes(results: Reader, policy: str) -> Iterator[Passed]:
    """The finds behind a policy's rows of stress.parquet."""
    if not is_stressed(results, policy):
        raise RoadtestError(
            f"{policy} has not been stressed in any scene that it passes. See `roadtest stress`."
        )
    stored = results.episodes(policy)
    if not isinstance(stored, StoredEpisodes):
        raise RoadtestError(f"The changed scenes are gone from {results.layout.work}. Run `roadtest stress`.")
    yield from (passed for passed in passed_scenes(stored, policy, results.behaviours) if passed.find)
