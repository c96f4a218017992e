"""What the user's own classes and metrics returned, and where they failed, as the stored pieces tell."""

from collections import defaultdict

import pyarrow.compute as pc

from roadtest.analysis.names import counted
from roadtest.pipeline.sorting import load_sorted
from roadtest.pipeline.study import Study
from roadtest.results.arrow_files import load_table
from roadtest.results.episodes import StoredEpisodes, fault_column, yes_or_no_column


class ExtraOutcomes:
    def __init__(self, study: Study, episodes: StoredEpisodes) -> None:
        self._study = study
        # By setting and scene key: the first thing that went wrong, and under which policy.
        self._faults: dict[str, dict[int, tuple[str, str | None]]] = defaultdict(dict)
        self._booleans: dict[str, bool] = {}
        if study.settings.extra_classes:
            for scene, sorting in load_sorted(study, episodes.store).items():
                for name, fault in sorting.faults.items():
                    self._add_fault(f"extra_classes.{name}", scene, fault, None)
        for policy in episodes.catalogue.policies if study.settings.extra_metrics else ():
            self._read_metrics(episodes, policy)

    @property
    def yes_or_no(self) -> list[str]:
        """The metrics that returned booleans, and never a number."""
        return sorted(name for name, booleans in self._booleans.items() if booleans)

    def notes(self, scene: int) -> list[str]:
        return [
            f"{setting} {faults[scene][0]}" for setting, faults in self._faults.items() if scene in faults
        ]

    def warnings(self) -> list[str]:
        """A line for each function that failed."""
        lines, sources = [], self._study.sources
        for setting, faults in self._faults.items():
            first = min(faults, key=lambda scene: sources[scene].name)
            fault, policy = faults[first]
            where = sources[first].name + (f", driven by {policy}," if policy else "")
            lines.append(f"{setting} failed in {counted(len(faults), 'scene')}. In {where} it {fault}")
        return lines

    def _read_metrics(self, episodes: StoredEpisodes, policy: str) -> None:
        names = self._study.settings.extra_metrics
        columns = ["scene", *map(yes_or_no_column, names), *map(fault_column, names)]
        for shard, piece in episodes.rows_pieces(policy, self._study.scored):
            rows = load_table(episodes.store.path(shard, piece), columns)
            for name in names if len(rows) else ():
                if (booleans := pc.all(rows[yes_or_no_column(name)]).as_py()) is not None:
                    self._booleans[name] = booleans and self._booleans.get(name, True)
                failed = rows.select(["scene", fault_column(name)]).drop_null()
                for scene, fault in zip(*failed.to_pydict().values(), strict=True):
                    self._add_fault(f"extra_metrics.{name}", scene, fault, policy)

    def _add_fault(self, setting: str, scene: int, fault: str, policy: str | None) -> None:
        if scene in self._study.sources:  # a piece may also hold scenes that have gone
            self._faults[setting].setdefault(scene, (fault, policy))
