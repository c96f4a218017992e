"""What assets/robustness.js shows of a policy: how it fares under conditions, and its breaking points."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from roadtest.analysis.conditions import Conditions
from roadtest.analysis.margins import stress_rows
from roadtest.engine.participants import SOLO
from roadtest.errors import RoadtestError
from roadtest.report.breaks_text import RESOLUTION, comparison_lines, headline
from roadtest.report.changes import Comparisons
from roadtest.report.replay_choice import in_turn
from roadtest.report.replays import Replays
from roadtest.results.breaks import broken_scenes, searched_policies
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader

MOST_COMPARED = 8  # stressed policies whose margins are all compared with each other
_SUCCESS = ("n", "old_mean", "new_mean", "broken", "fixed", "verdict")


def robustness_files(
    results: Reader,
    policies: Sequence[str],
    replays: Replays,
    replayed: Mapping[str, Iterable[int]],
    limit: int,
) -> dict[str, str]:
    """A file for each of `policies` that has either. Their finds take turns for `limit` replays.

    `replayed` has each policy's scene rows that have a replay already.
    """
    conditions, stressed = Conditions(results), _stressed(results, policies)
    broken = {policy: [row for row in rows if row["margin"]] for policy, rows in stressed.items()}
    allowed = Counter(islice(in_turn([policy] * len(rows) for policy, rows in broken.items()), limit))
    files, firsts = {}, replays.scenes.first_rows()
    for policy in policies:
        entries = list(_conditions(conditions, policy, replays.comparisons, replayed))
        content: dict[str, Any] = {"conditions": entries, "breaks": None}
        if policy in stressed:
            content["breaks"] = {
                "headline": headline("It", stressed[policy]),
                "resolution": RESOLUTION,
                "finds": _finds(policy, broken[policy], allowed[policy], replays, firsts),
                "against": list(_margins_against(policy, stressed, replays.comparisons)),
            }
        if content["conditions"] or content["breaks"]:
            files[policy] = replays.files.add(content)
    return files


def can_be_stressed(info: PolicyInfo) -> bool:
    return info.protocol == "full" and f"control_mode {SOLO}" in (info.task or "")


def _stressed(results: Reader, policies: Sequence[str]) -> dict[str, list[dict[str, Any]]]:
    if not results.has_table("stress"):
        return {}
    present = set(results.table("stress", ["policy"])["policy"].unique().to_pylist())
    present |= searched_policies(results)
    return {policy: stress_rows(results, policy) for policy in policies if policy in present}


def _conditions(
    conditions: Conditions, policy: str, comparisons: Comparisons, replayed: Mapping[str, Iterable[int]]
) -> Iterator[dict[str, Any]]:
    for variant, success, avoidable, inapplicable in conditions.of(policy):
        broken = {row for pair in comparisons.get(variant.policy, ()) for row in pair.broken}
        yield {
            "condition": variant.condition,
            "policy": variant.policy,
            "success": success and {key: success[key] for key in _SUCCESS},
            "avoidable": avoidable,
            "inapplicable": inapplicable,
            "example": next((row for row in replayed.get(variant.policy, ()) if row in broken), None),
        }
    for row in conditions.unscored:
        if row["policy"] == f"{policy}@{row['condition']}":
            yield {"condition": row["condition"], "reason": row["reason"]}


def _margins_against(
    new: str, stressed: dict[str, list[dict[str, Any]]], comparisons: Comparisons
) -> Iterator[dict[str, Any]]:
    paired = [pair.old for pair in comparisons.get(new, ())]
    foremost = list(islice(stressed, MOST_COMPARED))
    for old in dict.fromkeys(paired + foremost if new in foremost else paired):
        if old != new and old in stressed:
            lines = islice(comparison_lines(old, stressed[old], new, stressed[new]), 2)
            yield {"old": old, "lines": [line.plain.strip() for line in lines]}


def _finds(
    policy: str,
    rows: list[dict[str, Any]],
    allowed: int,
    replays: Replays,
    firsts: Mapping[tuple[str, str | None], int],
) -> list[dict[str, Any]]:
    """One for each of these rows of stress.parquet. The first `allowed` get a replay."""
    wanted, stored = {(row["scene"], row["scene_hash"]) for row in rows[:allowed]}, {}
    with suppress(RoadtestError):  # the table outlives the work folder, which has the changed scenes
        passed = broken_scenes(replays.results, policy) if wanted else ()
        stored = replays.write_finds(
            policy, [each for each in passed if (each.scene, each.scene_hash) in wanted]
        )
    return [
        {
            "row": firsts[row["scene"], row["scene_hash"]],
            "margin": row["margin"],
            "change": row["change"],
            "cause": row["failure_cause"],
            "replay": stored.get((row["scene"], row["scene_hash"])),
        }
        for row in rows
    ]
