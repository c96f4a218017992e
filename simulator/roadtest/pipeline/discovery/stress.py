"""Which policies `stress` searches."""

import os
from collections.abc import Sequence

import msgspec

from roadtest.analysis.names import BEST, LATEST, find_pair, find_policy
from roadtest.engine.participants import SOLO
from roadtest.engine.protocols import PROTOCOLS
from roadtest.errors import RoadtestError, SettingsError
from roadtest.pipeline.discovery.roles import with_roles
from roadtest.pipeline.messages import ASKED_TO_STRESS, say
from roadtest.pipeline.settings import Settings
from roadtest.pipeline.study import Candidate

DEMO_SCENES = 16


def asked_to_stress(settings: Settings, candidates: Sequence[Candidate]) -> list[str]:
    """The policies that `roadtest stress` names: one, or the old and the new."""
    if not (names := msgspec.json.decode(os.environ.get(ASKED_TO_STRESS, "[]"))):
        return []
    infos = with_roles(settings, candidates, names)
    policies = list(find_pair(names[0], names[1], infos)) if names[1:] else [find_policy(names[0], infos)]
    for candidate in candidates:
        if candidate.info.policy in policies and (obstacle := _obstacle(settings, candidate)):
            raise SettingsError(f"{candidate.info.policy} cannot be stressed: {obstacle}.")
    return policies


def always_stressed(settings: Settings, candidates: Sequence[Candidate]) -> list[str]:
    """Those of the setting `stress.policies`. The demo shows its latest checkpoint's breaking points."""
    named = settings.stress.policies
    names = [named] if isinstance(named, str) else list(named or ())
    for_demo = named is None and settings.is_pure_demo
    if not names and not for_demo:
        return []
    infos, policies = with_roles(settings, candidates, names), set()
    for name in names or [LATEST]:
        if name in (LATEST, BEST):  # of every run
            policies |= {info.policy for info in infos if getattr(info, name)}
            continue
        try:
            policies.add(find_policy(name, infos))
        except RoadtestError as error:  # it may have yet to land
            say(f"Setting stress.policies: {error}")
    chosen = []
    for candidate in (candidate for candidate in candidates if candidate.info.policy in policies):
        if not (obstacle := _obstacle(settings, candidate)):
            chosen.append(candidate.info.policy)
        elif not for_demo:
            say(f"{candidate.info.policy} is not stressed: {obstacle}.")
    return chosen


def most_stressed_scenes(settings: Settings, asked: Sequence[str]) -> int | None:
    for_demo = settings.stress.policies is None and not asked
    return settings.stress.max_scenes or (DEMO_SCENES if for_demo else None)


def _obstacle(settings: Settings, candidate: Candidate) -> str | None:
    if candidate.trajectories or candidate.simulator:
        return "it is driven elsewhere, and the search needs roadtest's simulator"
    if candidate.info.condition:
        return f"it is under a condition; name {candidate.info.plain}"
    if PROTOCOLS[settings.protocol].native_metrics:
        return f"the protocol {settings.protocol} knows nothing of fault; use full"
    if candidate.env.get("control_mode", SOLO) != SOLO:
        return f"the search drives the recording car alone; set env.control_mode to {SOLO}"
    if candidate.env.get("init_mode") == "create_only_controlled":
        return "under env.init_mode create_only_controlled there is nobody to meet"
    return None
