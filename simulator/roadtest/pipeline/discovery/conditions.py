"""The variants that `conditions` adds to the policies of an evaluation."""

import dataclasses
import fnmatch
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from roadtest.analysis.names import BEST, LATEST, find_policy, listed, series_name
from roadtest.checking import checked
from roadtest.engine.protocols import PROTOCOLS
from roadtest.engine.rules import check_condition
from roadtest.engine.settings import Env
from roadtest.errors import RoadtestError
from roadtest.pipeline.discovery.roles import with_roles
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import Settings
from roadtest.pipeline.study import Candidate
from roadtest.policies.baselines import Baseline
from roadtest.results.policies import PolicyInfo


def condition_variants(settings: Settings, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
    """`candidates` are those that are driven here, with each run's checkpoints by training step."""
    if not settings.named_conditions:
        return
    for candidate in _chosen(settings, candidates):
        info, env = candidate.info, checked(candidate.env, Env, "env")
        for name, condition in settings.named_conditions.items():
            check_condition(condition, PROTOCOLS[settings.protocol], env, f"conditions.{name}")
            if info.kind == "baseline" and (unfelt := Baseline(info.policy).unfelt(condition)):
                say(f"In the condition {name}, {info.policy} is not affected by {' or '.join(unfelt)}.")
            variant = series_name(info.variant, name) if info.variant else name
            named = replace(info, policy=f"{info.policy}@{name}", variant=variant, condition=name)
            yield dataclasses.replace(candidate, info=named, condition=condition)


def _chosen(settings: Settings, candidates: Sequence[Candidate]) -> list[Candidate]:
    infos = with_roles(settings, candidates, settings.conditions_for)
    matches = {word: _meant(word, infos) for word in settings.conditions_for}
    # Not an error, as a checkpoint may have yet to land.
    if unmatched := [word for word, found in matches.items() if not found and word not in (LATEST, "all")]:
        say(f"Setting conditions_for: {listed(unmatched)} matches no policy in roadtest's simulator yet.")
    chosen = {policy for found in matches.values() for policy in found}
    return [candidate for candidate in candidates if candidate.info.policy in chosen]


def _meant(word: str, infos: Sequence[PolicyInfo]) -> list[str]:
    trained = [info for info in infos if info.kind != "baseline"]
    if word == LATEST:
        return list({(info.run or info.policy, info.variant): info.policy for info in trained}.values())
    if word in ("all", BEST):
        return [info.policy for info in trained if word == "all" or info.best]
    if matches := [info.policy for info in infos if _names(word, info.policy, info.variant)]:
        return matches
    with suppress(RoadtestError):
        return [find_policy(word, infos)]
    return []


def _names(pattern: str, policy: str, reward_set: str | None) -> bool:
    names = (policy, policy.removesuffix(f"@{reward_set}"))
    return any(name == pattern or fnmatch.fnmatchcase(name, pattern) for name in names)
