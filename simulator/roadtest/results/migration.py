"""Taking over a results folder of format version 1.

Its weights, history and trackers' ledgers lie where they always do, and its public files are read as they are
until a run replaces them. Scenes are read and driven once more. Only its videos need looking after: most are
of checkpoints that would not get one again.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from roadtest.errors import RoadtestError
from roadtest.results.layout import Layout
from roadtest.results.reader import Reader

# What only version 1 used, under `.work`.
LEFTOVERS = (
    *("classes", "classified", "comparisons", "converted", "driven", "loaded", "policies", "rendered"),
    *("retries", "scored", "hashes.json", "owner", "plan.json", "video-look", "*.done"),
)
_DRIVING = ("protocol", "traffic", "env", "rewards", "reward_sets", "others", "policies", "metrics")
_SAMPLING = ("actions", "episodes", "seed")


class Version1:
    """What the tables of version 1 say of the drives that its videos show."""

    def __init__(self, layout: Layout, settings: Mapping[str, Any]) -> None:
        """`settings` are today's, as the tables would record them."""
        self._layout, self._settings = layout, settings

    def drove(self, policy: str, sha256: str | None, scene: str, scene_hash: str | None) -> bool:
        """Whether it drove these weights through this scene, under the same settings."""
        checkpoints, scenes = self._contents
        return checkpoints.get(policy) == sha256 and (scene, scene_hash) in scenes

    @cached_property
    def _contents(self) -> tuple[dict[str, str], set[tuple[str, str]]]:
        with suppress(RoadtestError):
            tables = Reader(self._layout.results)
            then, now = tables.metadata["settings"], self._settings
            alike = all(_within(then.get(name), now.get(name)) for name in _DRIVING)
            if alike and all(then["eval"][name] == now["eval"][name] for name in _SAMPLING):
                scenes = tables.table("scenes", ["scene", "scene_hash"]).to_pydict().values()
                return tables.metadata["checkpoints"], set(zip(*scenes, strict=True))
        return {}, set()


def _within(then: Any, now: Any) -> bool:
    """Equal, but for keys that version 1 did not have."""
    if isinstance(then, dict) and isinstance(now, dict) and then:
        return all(_within(value, now.get(key)) for key, value in then.items())
    return then == now
