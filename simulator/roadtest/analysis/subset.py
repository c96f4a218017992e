"""Choosing scenes for `roadtest subset`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.names import LATEST, require
from roadtest.analysis.scored_names import scored_policies
from roadtest.analysis.settings import ALL
from roadtest.engine.dialects import DIALECTS, DRIVE_2
from roadtest.errors import RoadtestError
from roadtest.judging.causes import CAUSES
from roadtest.results.breaks import Passed, broken_scenes
from roadtest.results.reader import Reader
from roadtest.scenes.scene import Scene

Reasons = dict[str, list[str]]  # why a filter lets each scene through, by scene_hash


class Choice(NamedTuple):
    scene_hash: str
    behaviour: str  # one that has the scene
    scene: str
    note: str


class Subset:
    """The scenes that pass every filter. Within one filter, any of its names will do."""

    def __init__(
        self,
        results: Reader,
        *,
        behaviours: Sequence[str] = (),
        causes: Sequence[str] = (),
        failed: Sequence[str] = (),
        broken: tuple[str, str] | None = None,
        stressed: str | None = None,
    ) -> None:
        self._results = results
        for name in behaviours:
            require("class", name, [*results.behaviours, ALL])
        self._behaviours = list(behaviours) if behaviours and ALL not in behaviours else results.behaviours
        self._causes = [require("cause", name, CAUSES) for name in causes]
        self._broken = scored_policies(results, broken or ())
        self._stressed = stressed and scored_policies(results, [stressed])[0]
        finds = self._finds_of(self._stressed) if self._stressed else []
        self._finds = {
            passed.scene_hash: passed for passed in finds if passed.find and passed.find.holds_as_map
        }
        self.unsaved = sorted(passed.scene for passed in finds if passed.scene_hash not in self._finds)
        if causes and not failed and not stressed:  # a cause is that of some policy's failure
            failed = [self._broken[1] if self._broken else LATEST]
        self.failed = list(dict.fromkeys(scored_policies(results, failed)))
        named = {*self.failed, *self._broken}
        self.conditions = sorted(
            {info.condition for info in results.policies if info.condition and info.policy in named}
        )
        self._choices = self._choose()

    def dialect(self) -> str:
        """That of the policies whose failures these are, or else that of all the checkpoints."""
        policies, named = self._results.policies, {*self.failed, self._stressed, *self._broken[1:]}
        checkpoints = [info for info in policies if info.kind != "baseline" and info.dialect in DIALECTS]
        relevant = [info for info in checkpoints if info.policy in named] or checkpoints
        if len(dialects := sorted({str(info.dialect) for info in relevant})) > 1:
            raise RoadtestError(f"The checkpoints are of {' and '.join(dialects)}. Choose with --dialect.")
        return dialects[0] if dialects else DRIVE_2

    def scenes(self, dialect: str) -> Iterator[tuple[Scene, str]]:
        """Each with its note. Unless `stress` changed it, it is as logged and not repaired."""
        episodes = self._results.episodes()
        for choice in self._choices:
            if self._stressed:
                yield self._finds[choice.scene_hash].scene_for_map(dialect), choice.note
            else:
                yield episodes.logged_scene(choice.behaviour, choice.scene, dialect), choice.note

    def _choose(self) -> list[Choice]:
        filters = [self._failures()] if self.failed else []
        if self._broken:
            filters.append(self._broken_between(*self._broken))
        if self._stressed:
            note = "{change} (margin {margin:g}), and {policy} failed: {failure_cause}"
            filters.append({key: [note.format(**passed.row())] for key, passed in self._finds.items()})
        copies = defaultdict(list)
        scenes = self._in_classes(self._results.table("scenes", ["behaviour", "scene", "scene_hash"]))
        for row in scenes.sort_by("scene").to_pylist():
            if row["scene_hash"] and all(row["scene_hash"] in reasons for reasons in filters):
                copies[row["scene_hash"]].append(row)
        choices = []
        for scene_hash, rows in copies.items():
            notes = ["in " + ", ".join(dict.fromkeys(row["behaviour"] for row in rows))]
            notes += [reason for reasons in filters for reason in reasons[scene_hash]]
            choices.append(Choice(scene_hash, rows[0]["behaviour"], rows[0]["scene"], "; ".join(notes)))
        return choices

    def _finds_of(self, policy: str) -> list[Passed]:
        return [
            passed
            for passed in broken_scenes(self._results, policy)
            if not self._causes or passed.row()["failure_cause"] in self._causes
        ]

    def _failures(self) -> Reasons:
        """Of any episode or scored agent."""
        reasons: Reasons = defaultdict(list)
        for policy in self.failed:
            rows = self._rows(policy)
            if self._causes and "failure_cause" not in rows.column_names:
                raise RoadtestError(f"The rows of {policy} have no causes yet. Run the pipeline again.")
            for row in rows.filter(pc.invert(rows["success"])).to_pylist():
                cause = row.get("failure_cause")
                if not self._causes or cause in self._causes:
                    reason = f"{policy} failed" + (f": {cause}" if cause else "")
                    if reason not in reasons[row["scene_hash"]]:
                        reasons[row["scene_hash"]].append(reason)
        return reasons

    def _broken_between(self, old: str, new: str) -> Reasons:
        """As comparisons.parquet has it for `success`: a smaller share of the scene's episodes succeeds."""
        before, after = self._success_by_scene(old), self._success_by_scene(new)
        if not (common := before.keys() & after.keys()) and before and after:
            raise RoadtestError(f"{old} and {new} have no scene in common that was scored.")
        return {key: [f"broken from {old} to {new}"] for key in common if after[key] < before[key]}

    def _success_by_scene(self, policy: str) -> dict[str, float]:
        means = self._rows(policy).group_by("scene_hash").aggregate([("success", "mean")]).to_pydict()
        return dict(zip(means["scene_hash"], means["success_mean"], strict=True))

    def _rows(self, policy: str) -> pa.Table:
        rows = self._results.rows(policy, ["success", "failure_cause"])
        if "success" not in rows.column_names:
            raise RoadtestError(f"{policy} was scored on no scene.")
        return self._in_classes(rows.filter(rows["success"].is_valid()))

    def _in_classes(self, table: pa.Table) -> pa.Table:
        return table.filter(pc.is_in(table["behaviour"], pa.array(self._behaviours, pa.string())))
