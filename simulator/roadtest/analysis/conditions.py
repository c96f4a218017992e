"""How a policy fares under each of its conditions."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow.compute as pc

from roadtest.analysis.settings import ALL
from roadtest.driving.changed_scenes import CANNOT_APPLY
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader


class UnderCondition(NamedTuple):
    variant: PolicyInfo
    success: dict[str, Any] | None  # its row of comparisons.parquet, if any scene was scored
    avoidable: int  # of the broken scenes, those in which the careful driver came through
    inapplicable: int  # scenes


class Conditions:
    def __init__(self, results: Reader) -> None:
        self._results = results
        self.variants: dict[str, list[PolicyInfo]] = defaultdict(list)  # by their plain policy
        for info in results.policies:
            if info.condition:
                self.variants[info.plain].append(info)
        excluded = results.excluded(of_conditions=True)
        self.unscored = [row for row in excluded if row["scene"] is None]
        # By their content, as a comparison counts scenes.
        self._inapplicable: dict[str, set[str]] = defaultdict(set)
        if inapplicable := [row for row in excluded if row["reason"].startswith(CANNOT_APPLY)]:
            scenes = results.table("scenes", ["behaviour", "scene", "scene_hash"]).to_pylist()
            hashes = {(row["behaviour"], row["scene"]): row["scene_hash"] for row in scenes}
            for row in inapplicable:
                self._inapplicable[row["policy"]].add(hashes[row["behaviour"], row["scene"]])

    def of(self, policy: str) -> Iterator[UnderCondition]:
        for info in self.variants.get(policy, ()):
            wanted = {"new": info.policy, "against": "plain", "behaviour": ALL, "metric": "success"}
            rows = self._results.table("comparisons", filters=[(key, "=", wanted[key]) for key in wanted])
            success = next((row for row in rows.to_pylist() if row["n"]), None)
            avoidable = self._avoidable(info, success["broken_scenes"]) if success else 0
            yield UnderCondition(info, success, avoidable, len(self._inapplicable[info.policy]))

    def _avoidable(self, info: PolicyInfo, broken: list[str]) -> int:
        if not broken:
            return 0
        rows = self._results.rows(info.policy, ["success", "avoidable"])
        scenes = set(rows["scene"].filter(pc.and_not(rows["avoidable"], rows["success"])).to_pylist())
        return sum(scene in scenes for scene in broken)
