"""`Results`: a results folder, for users' own code."""

import html
import os
from typing import TYPE_CHECKING

import pyarrow as pa

from roadtest.analysis.gate import gate
from roadtest.analysis.names import counted, find_policy, listed, require
from roadtest.driving.rows import labelled
from roadtest.errors import RoadtestError
from roadtest.judging.rollouts import Rollouts
from roadtest.results.layout import TABLES
from roadtest.results.reader import Reader
from roadtest.results.rollout_files import step_table
from roadtest.scenes.scene import Scene

if TYPE_CHECKING:
    import pandas as pd

MOST_SHOWN = 20  # names in a line


class Results:
    """The results as they are when this is made: a later run does not change the tables that it gives."""

    def __init__(self, folder: str | os.PathLike[str] = "results") -> None:
        self._reader = Reader(os.path.expanduser(folder))  # noqa: PTH111
        self._policies = self._reader.policies

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def _repr_html_(self) -> str:
        """What there is to ask for."""
        lines = {
            "Classes": listed(self._reader.shown_behaviours, MOST_SHOWN),
            "Latest": listed(
                [info.policy for info in self._policies if info.run and info.latest], MOST_SHOWN
            ),
            "Best": listed([info.policy for info in self._policies if info.best], MOST_SHOWN),
            "Other policies": listed([info.policy for info in self._policies if not info.run], MOST_SHOWN),
            "Tables": ", ".join(TABLES),
        }
        items = "".join(f"<li>{title}: {html.escape(names)}</li>" for title, names in lines.items() if names)
        return f"<p><b>{html.escape(self._headline())}</b></p><ul>{items}</ul>"

    def _headline(self) -> str:
        policies = counted(len(self._policies), "policy", "policies")
        classes = counted(len(self._reader.behaviours), "class", "classes")
        return f"Results in {self._reader.layout.results}: {policies} in {classes}"

    def table(self, name: str) -> "pd.DataFrame":
        """One of the tables, such as `summary`."""
        reader = self._reader
        if require("table", name, TABLES) == "episodes" and self._policies and not reader.has_episodes:
            rows = [reader.rows(info.policy) for info in self._policies]
            return pa.concat_tables(rows, promote_options="permissive").to_pandas()
        return reader.table(name).to_pandas()

    def track(self, policy: str, scene: str, *, behaviour: str | None = None) -> "pd.DataFrame":
        """The rollout rows of a policy in a scene, of every episode and scored agent."""
        policy, behaviour = find_policy(policy, self._policies), self._reader.class_of(scene, behaviour)
        waves = self._rollouts(policy, behaviour, scene)
        steps = [step_table(rollouts, pa.array([scene]), scored=True) for rollouts in waves]
        return labelled(pa.concat_tables(steps), policy, behaviour).to_pandas()

    def _rollouts(self, policy: str, behaviour: str, scene: str) -> list[Rollouts]:
        waves = [
            rollouts for _, rollouts in self._reader.episodes(policy).rollouts(policy, behaviour, [scene])
        ]
        if not waves:
            excluded = self._reader.excluded(of_conditions=True) + self._reader.excluded()
            own = [row for row in excluded if row["scene"] == scene and row["policy"] in (policy, None)]
            reasons = [row["reason"] for row in own]
            raise RoadtestError(
                f"{policy} has no rollout in {scene}: {reasons[0] if reasons else 'it is not stored'}."
            )
        return waves

    def scene(self, name: str, *, behaviour: str | None = None, policy: str | None = None) -> Scene:
        """The scene as it was judged; for a `policy` under a condition, with that condition's changes.

        `behaviour` is needed only where different scenes have one name.
        """
        behaviour = self._reader.class_of(name, behaviour)
        if policy is None:
            return self._reader.episodes().scene(behaviour, name)
        return self._rollouts(find_policy(policy, self._policies), behaviour, name)[0].scenes[0]

    def compare(self, old: str, new: str) -> "pd.DataFrame":
        """The gate's rows for two policies or groups, in the columns of comparisons.parquet."""
        from roadtest.analysis.comparison_frame import Comparison  # which imports pandas

        result = gate(self._reader, old, new)
        rows = Comparison(result.rows.to_pandas())
        rows.attrs |= {"regressed": result.regressed, "warnings": list(result.warnings)}
        return rows
