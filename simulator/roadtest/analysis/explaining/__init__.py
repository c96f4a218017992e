"""Why a policy fails, as plain data. It needs only a few columns of the rows, and no rollouts."""

from collections.abc import Iterator

from roadtest.analysis.comparisons import unlike_tasks
from roadtest.analysis.explaining import counts
from roadtest.analysis.explaining.findings import Example, Explanation, Finding, out_of, unit
from roadtest.analysis.explaining.gatherings import gatherings
from roadtest.analysis.explaining.shifts import partners, shifts
from roadtest.analysis.failures import CAUSE, Failures
from roadtest.analysis.names import counted
from roadtest.errors import RoadtestError
from roadtest.results.reader import Reader

__all__ = ["Example", "Explanation", "Finding", "explain"]

_COLUMNS = [
    CAUSE,
    *counts.HABITS,
    *("collided_shrunk", "impact_speed", "collision_penalised", "straight_line_free", "human_fails"),
    *("peak_speed", "human_peak_speed", "peak_speed_ratio", "avoidable"),
]


def explain(reader: Reader, policy: str, against: str | None = None) -> Explanation:
    """Both by their whole names."""
    new = _failures(reader, policy)
    findings, warnings = [], []
    headline = f"{policy} fails {_rate(new)}"
    if against is not None:
        old = _failures(reader, against)
        findings, warnings = shifts(old, new), list(_warnings(reader, against, policy, old, new))
        headline += f"; {against} fails {_rate(old)}"
    findings += [*counts.causes(new), *counts.crashes(new), *counts.habits(new)]
    findings += gatherings(new, reader.behaviours)
    return Explanation(policy, against, f"{headline}.", tuple(findings), tuple(warnings))


def _failures(reader: Reader, policy: str) -> Failures:
    reader.file("failures")  # which says so if an earlier release made these results
    rows = reader.rows(policy, _COLUMNS)
    if not len(rows):
        raise RoadtestError(f"{policy} was scored in no scene: {reader.layout.table('excluded')} says why.")
    return Failures(rows)


def _rate(failures: Failures) -> str:
    failed, episodes = int(failures.failed.sum()), len(failures.failed)
    scenes = "" if unit(failures) == "scene" else f" in {counted(len(failures.contents), 'scene')}"
    return f"{out_of(failures, failed, episodes)}{scenes} ({counts.percent(failed / episodes)})"


def _warnings(reader: Reader, against: str, policy: str, old: Failures, new: Failures) -> Iterator[str]:
    paired = int((partners(old, new) >= 0).sum())
    if paired < max(len(old.contents), len(new.contents)):
        yield f"Shifts are over the {counted(paired, 'scene')} that both scored."
    infos = {info.policy: info for info in reader.policies}
    if warning := unlike_tasks(infos[against], infos[policy]):
        yield warning
