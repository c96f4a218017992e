"""What assets/why.js shows of each policy: its causes of failure, and the findings of `roadtest explain`."""

from collections.abc import Iterable
from typing import Any

from roadtest.analysis.comparisons import WORSE
from roadtest.analysis.explaining import Finding, explain
from roadtest.analysis.failures import CAUSE
from roadtest.analysis.settings import ALL
from roadtest.report.changes import Comparisons
from roadtest.report.data_files import columns_of, split_by
from roadtest.report.outcomes import SceneRows
from roadtest.report.replay_choice import Examples, Standing
from roadtest.results.reader import Reader

MOST_EXAMPLES = 3
# An explanation reads a policy's rows again, and the report is rewritten for every checkpoint that lands.
# So only this many of the others get one, regressions first, and fewer if they have more rows than this:
MOST_OTHERS, MOST_OTHERS_ROWS = 20, 200_000


class Explanations:
    def __init__(
        self, results: Reader, scenes: SceneRows, comparisons: Comparisons, policies: Standing
    ) -> None:
        self._results, self._scenes, self._comparisons = results, scenes, comparisons
        self._causes, self._findings = {}, {}
        if CAUSE not in results.file("episodes").schema_arrow.names:  # an earlier release made these results
            return
        columns = ["policy", CAUSE, "episodes"]
        self._causes = split_by(results.table("failures", columns, [("behaviour", "=", ALL)]), "policy")
        by_need = sorted(policies.others, key=lambda policy: not self._is_worse(policy))
        room = min(MOST_OTHERS, MOST_OTHERS_ROWS // max(len(scenes), 1))
        explained = [*policies.newest, *policies.bests, *policies.variants, *by_need[:room]]
        self._findings = {policy: self._explain(policy) for policy in explained}

    def for_page(self, policy: str) -> dict[str, Any]:
        """`findings` is None if the policy was not explained. `shifts` has a list for each comparison."""
        causes = columns_of(self._causes[policy]) if policy in self._causes else None
        return {"causes": causes, "findings": None, "shifts": []} | self._findings.get(policy, {})

    def examples(self, policy: str) -> Examples:
        own = self._findings.get(policy, {})
        findings = [finding for part in (*own.get("shifts", ()), own.get("findings", ())) for finding in part]
        return [
            [(example["row"], example["episode"]) for example in finding["examples"]] for finding in findings
        ]

    def _is_worse(self, policy: str) -> bool:
        return any(pair.verdict == WORSE for pair in self._comparisons.get(policy, ()))

    def _explain(self, policy: str) -> dict[str, Any]:
        olds: list[str | None] = [pair.old for pair in self._comparisons.get(policy, ())]
        explained = [explain(self._results, policy, old).findings for old in olds or [None]]
        return {
            "findings": self._entries(finding for finding in explained[0] if finding.kind != "shift"),
            "shifts": [self._entries(each for each in own if each.kind == "shift") for own in explained],
        }

    def _entries(self, findings: Iterable[Finding]) -> list[dict[str, Any]]:
        return [
            {
                "kind": finding.kind,
                "sentence": finding.sentence,
                "cause": finding.cause,
                "behaviour": finding.behaviour,
                "examples": [
                    {"row": self._scenes.row(behaviour, scene), "episode": episode, "agent": agent}
                    for scene, behaviour, episode, agent in finding.examples[:MOST_EXAMPLES]
                ],
            }
            for finding in findings
        ]
