"""comparisons.parquet, sorted by the policy that each comparison is about."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from roadtest.analysis.comparisons import BETTER, NO_CHANGE, TOO_FEW, WORSE
from roadtest.analysis.settings import ALL
from roadtest.report.outcomes import SceneRows
from roadtest.results.reader import Reader

_SHOWN = [
    *("behaviour", "metric", "gated", "n", "unpaired", "old_mean", "new_mean", "difference"),
    *("ci_low", "ci_high", "p_adjusted", "broken", "fixed", "verdict"),
]
_LISTS = ["broken_scenes", "fixed_scenes"]


@dataclass(frozen=True)
class Comparison:
    old: str
    against: str  # previous, reference or plain
    rows: pa.Table
    # The scene rows in which success fell, and rose:
    broken: Sequence[int]
    fixed: Sequence[int]

    @property
    def verdict(self) -> str:
        """One word for all the gated rows. A regression anywhere decides it, as it does for the gate."""
        gated = self.rows.filter(pc.and_(self.rows["gated"], pc.greater(self.rows["n"], 0)))
        verdicts = set(gated["verdict"].to_pylist())
        for verdict in (WORSE, BETTER):
            if verdict in verdicts:
                return verdict
        return NO_CHANGE if verdicts == {NO_CHANGE} else TOO_FEW


Comparisons = dict[str, list[Comparison]]  # by the policy that is the new one in them


def regressions(comparisons: Comparisons, against: str) -> set[tuple[str, str, str]]:
    """Each policy, class and metric that is worse than at the `previous` checkpoint, or the `reference`."""
    worse = set()
    for policy, own in comparisons.items():
        for rows in (comparison.rows for comparison in own if comparison.against == against):
            fallen = rows.select(["behaviour", "metric"]).filter(pc.equal(rows["verdict"], WORSE))
            worse |= {(policy, row["behaviour"], row["metric"]) for row in fallen.to_pylist()}
    return worse


def read_comparisons(results: Reader, scenes: SceneRows) -> Comparisons:
    """The file has one row group for each."""
    comparisons, file, row_of = defaultdict(list), results.file("comparisons"), _rows_by_name(scenes)
    for group in range(file.num_row_groups):
        table = file.read_row_group(group, ["old", "new", "against", *_SHOWN, *_LISTS], use_threads=False)
        old, new, against = (table[name][0].as_py() for name in ("old", "new", "against"))
        wanted = pc.and_(pc.equal(table["metric"], "success"), pc.not_equal(table["behaviour"], ALL))
        classes = table.select(["behaviour", *_LISTS]).filter(wanted).to_pylist()
        broken, fixed = array("i"), array("i")  # a long run has millions
        for row in classes:
            rows = row_of[row["behaviour"]]
            broken.extend(rows[scene] for scene in row["broken_scenes"])
            fixed.extend(rows[scene] for scene in row["fixed_scenes"])
        comparisons[new].append(Comparison(old, against, table.select(_SHOWN), broken, fixed))
    return comparisons


def _rows_by_name(scenes: SceneRows) -> dict[str, dict[str, int]]:
    """Each class's scene rows. A comparison calls copies by their first name, from whichever class."""
    contents = [own or name for name, own in zip(scenes.names, scenes.hashes, strict=True)]
    first_names: dict[str, str] = {}
    for name, content in zip(scenes.names, contents, strict=True):
        first_names[content] = min(name, first_names.get(content, name))
    rows: dict[str, dict[str, int]] = defaultdict(dict)
    for row, (behaviour, name) in enumerate(zip(scenes.behaviours, scenes.names, strict=True)):
        rows[behaviour][name] = row
        rows[behaviour].setdefault(first_names[contents[row]], row)
    return rows
