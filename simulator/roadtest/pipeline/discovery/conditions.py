"""The variants that `conditions` adds to the policies of an evaluation."""

import dataclasses
import fnmatch
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from roadtest.analysis.names import listed, series_name
from roadtest.checking import checked
from roadtest.engine.protocols import PROTOCOLS
from roadtest.engine.rules import check_condition
from roadtest.engine.settings import Env
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import Settings
from roadtest.pipeline.study import Candidate
from roadtest.policies.baselines import Baseline
from roadtest.results.policies import PolicyInfo


def condition_variants(settings: Settings, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """`candidates` are those that are driven here, with each run's checkpoints by training step."""
    if not settings.named_conditions:
        return
    for candidate in _chosen(settings.conditions_for, candidates):
        info, env = candidate.info, checked(candidate.env, Env, "env")
        for name, condition in settings.named_conditions.items():
            check_condition(condition, PROTOCOLS[settings.protocol], env, f"conditions.{name}")
            if info.kind == "baseline" and (unfelt := Baseline(info.policy).unfelt(condition)):
                say(f"In the condition {name}, {info.policy} is not affected by {' or '.join(unfelt)}.")
            variant = series_name(info.variant, name) if info.variant else name
            named = replace(info, policy=f"{info.policy}@{name}", variant=variant, condition=name)
            yield dataclasses.replace(candidate, info=named, condition=condition)


def _chosen(wanted: Sequence[str], candidates: Sequence[Candidate]) -> list[Candidate]:
    infos = [candidate.info for candidate in candidates]
    latest = {(info.run or info.policy, info.variant): info for info in infos if info.kind != "baseline"}
    chosen, unmatched = set[PolicyInfo](), []
    for word in wanted:
        if word == "latest":
            chosen.update(latest.values())
        elif word == "all":
            chosen.update(info for info in infos if info.kind != "baseline")
        elif matches := [info for info in infos if _names(word, info.policy, info.variant)]:
            chosen.update(matches)
        else:
            unmatched.append(word)
    if unmatched:  # not an error, as a checkpoint may have yet to land
        say(f"conditions_for names no policy that is driven here with {listed(unmatched)}.")
    return [candidate for candidate in candidates if candidate.info in chosen]


def _names(pattern: str, policy: str, reward_set: str | None) -> bool:
    names = (policy, policy.removesuffix(f"@{reward_set}"))
    return any(name == pattern or fnmatch.fnmatchcase(name, pattern) for name in names)
