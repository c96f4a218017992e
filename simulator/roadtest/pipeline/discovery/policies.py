"""From checkpoints, baselines and users' classes to the policies of a run, each with its own settings."""

import dataclasses
import fnmatch
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from roadtest.analysis.names import listed
from roadtest.checking import checked
from roadtest.engine.dialects import DIALECTS, DRIVE_2, DRIVE_3
from roadtest.engine.protocols import EXTERNAL, PROTOCOLS
from roadtest.engine.rules import check_settings
from roadtest.engine.settings import Env, given
from roadtest.errors import SettingsError
from roadtest.files import user_path
from roadtest.hashing import FileHashes, digest
from roadtest.pipeline import watching
from roadtest.pipeline.discovery.checkpoints import Checkpoint, by_run
from roadtest.pipeline.discovery.conditions import condition_variants
from roadtest.pipeline.discovery.simulators import bridged_env, find_installation, report_unbridged
from roadtest.pipeline.discovery.user_code import code_hashes
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import PolicyEntry, Settings
from roadtest.pipeline.study import Candidate
from roadtest.results.policies import PolicyInfo

_OF_A_NETWORK = ("dynamics_model", "action_type", "observed_partners", "observed_road_segments")


def make_candidates(
    settings: Settings,
    only_for_3: Collection[str],
    checkpoints: Sequence[Checkpoint],
    trajectories: Iterable[Candidate],
    hashes: FileHashes,
) -> list[Candidate]:
    """`settings` already includes what the INI files give. drive-2.0 gets no env key of `only_for_3`."""
    envs: dict[str, dict[str, Any]] = {DRIVE_3: given(settings.env)}
    envs[DRIVE_2] = {key: value for key, value in envs[DRIVE_3].items() if key not in only_for_3}
    baseline_env = {key: value for key, value in envs[DRIVE_2].items() if key not in _OF_A_NETWORK}
    plain = [
        *(
            Candidate(PolicyInfo(policy=name, kind="baseline"), baseline_env, {})
            for name in settings.baselines
        ),
        *_checkpoints(settings, checkpoints, envs, hashes),
        *(_custom(entry, envs[entry.dialect or DRIVE_2], hashes) for entry in settings.policies),
    ]
    if bridged := [candidate for candidate in plain if candidate.simulator]:
        report_unbridged(settings, envs[DRIVE_2])
        plain = [candidate for candidate in plain if not candidate.simulator]
    check_settings(PROTOCOLS[settings.protocol], settings.env, settings.traffic)
    for candidate in plain:
        check_settings(PROTOCOLS[settings.protocol], checked(candidate.env, Env, "env"), settings.traffic)
    candidates = [variant for candidate in plain for variant in _variants(candidate, settings)]
    under_conditions = list(condition_variants(settings, candidates))
    candidates += bridged
    for candidate in trajectories:
        info = replace(candidate.info, group=_group_of(str(candidate.info.run), settings))
        candidates.append(dataclasses.replace(candidate, info=info))
    if settings.conditions and any(candidate.trajectories for candidate in candidates):
        say("Trajectories were driven elsewhere, so they get no conditions.")
    candidates += under_conditions
    _refuse_clashes(candidates)
    _report_unused(settings, plain, candidates)
    coefficients = {key for named in (settings.rewards, *settings.reward_sets.values()) for key in named}
    if coefficients - {"goal_radius"} and (
        blind := [checkpoint.name for checkpoint in checkpoints if checkpoint.unconditioned]
    ):
        say(f"Without reward conditioning, these take no coefficient but goal_radius: {listed(blind)}.")
    return candidates


def _checkpoints(
    settings: Settings, checkpoints: Sequence[Checkpoint], envs: dict[str, dict[str, Any]], hashes: FileHashes
) -> Iterator[Candidate]:
    loader_hashes, installations = functools.cache(lambda loader: _loader_hashes(loader, hashes)), {}
    for run, members in by_run(checkpoints).items():
        group = _group_of(run, settings)
        for member in members:
            known = member.step is not None and member.steps_per_epoch
            info = PolicyInfo(
                policy=member.name,
                kind="checkpoint",
                run=run,
                checkpoint_step=member.step,
                agent_steps=round((member.step or 0) * (member.steps_per_epoch or 0)) if known else None,
                group=group,
                dialect=member.dialect,
                path=member.path,
                sha256=member.sha256,
            )
            files = _statistics_hash(member.normalization, hashes) + loader_hashes(member.loader)
            env = envs[member.dialect or DRIVE_2] | member.env
            candidate = Candidate(
                info, env, {}, member.normalization, file_hashes=files, loader=member.loader
            )
            if member.simulator:
                if member.normalization or member.dialect:
                    raise SettingsError(
                        f"Settings normalization and dialect have no effect on {member.name}, "
                        "which its own simulator drives."
                    )
                if (entry := digest(member.simulator)) not in installations:
                    installations[entry] = find_installation(member.simulator, hashes)
                candidate = dataclasses.replace(
                    candidate,
                    info=replace(info, protocol=EXTERNAL.name),
                    env=bridged_env(member.name, envs[DRIVE_2], member.env),
                    simulator=installations[entry],
                )
            yield candidate


def _loader_hashes(loader: str | None, hashes: FileHashes) -> tuple[str, ...]:
    """The function's name counts, and its file's does not."""
    return (loader.rpartition(":")[2], *code_hashes(loader, {}, hashes)) if loader else ()


def _group_of(run: str, settings: Settings) -> str | None:
    groups = [
        name
        for name, patterns in settings.groups.items()
        if any(run == pattern or fnmatch.fnmatchcase(run, pattern) for pattern in patterns)
    ]
    if len(groups) > 1:
        raise SettingsError(f"Setting groups puts the run {run} in both {groups[0]} and {groups[1]}.")
    return groups[0] if groups else None


def _custom(entry: PolicyEntry, env: dict[str, Any], hashes: FileHashes) -> Candidate:
    info = PolicyInfo(policy=entry.name, kind="custom", dialect=entry.dialect, path=entry.target)
    files = code_hashes(entry.target, entry.arguments, hashes) + _statistics_hash(entry.normalization, hashes)
    return Candidate(info, env | given(entry.env), {}, entry.normalization, entry, files)


def _statistics_hash(normalization: str | None, hashes: FileHashes) -> tuple[str, ...]:
    if not normalization:
        return ()
    watching.notice(normalization)
    return tuple(hashes.of([user_path(normalization)]))


def _variants(candidate: Candidate, settings: Settings) -> Iterator[Candidate]:
    """Keep only the settings that the policy's dialect reads, so that no other can re-run it."""
    env = {key: value for key, value in candidate.env.items() if key in DIALECTS[candidate.dialect].defaults}
    info = replace(candidate.info, dialect=candidate.dialect)
    if not DIALECTS[candidate.dialect].has_coefficients:
        yield dataclasses.replace(candidate, info=info, env=env)
        return
    sets = settings.reward_sets or {"": {}}
    for name, coefficients in sets.items():
        named = replace(info, policy=f"{info.policy}@{name}", variant=name) if len(sets) > 1 else info
        yield dataclasses.replace(candidate, info=named, env=env, rewards=settings.rewards | coefficients)


def _refuse_clashes(candidates: Sequence[Candidate]) -> None:
    owners: dict[str, Candidate] = {}
    for candidate in candidates:
        name = candidate.info.policy
        if not all(name.split("/")):
            raise SettingsError(f"The policy name {name!r} needs some text on each side of a slash.")
        if (first := owners.setdefault(name, candidate)) is not candidate:
            sources = [owner.info.path or "a baseline" for owner in (first, candidate)]
            raise SettingsError(f"{sources[0]} and {sources[1]} would both be the policy {name}.")


def _report_unused(
    settings: Settings,
    plain: Sequence[Candidate],
    candidates: Sequence[Candidate],
) -> None:
    asked = {*given(settings.env), *(key for candidate in plain for key in candidate.env)}
    read = {key for candidate in candidates for key in candidate.env}
    # A drive.ini can give drive-3.0 some of its coefficients through drive-2.0's keys.
    coefficients = {f"rewards.{name}": value for name, value in settings.rewards.items()}
    passed_on = {
        key
        for key, value in given(settings.env).items()
        if coefficients.get(DIALECTS[DRIVE_3].successors.get(key, "")) == value
    }
    if unread := sorted(asked - read - passed_on):
        say(f"No policy reads these env keys: {', '.join(unread)}.")
    trained = [candidate for candidate in candidates if candidate.info.kind != "baseline"]
    if trained and (
        unread := sorted(read - passed_on - {key for candidate in trained for key in candidate.env})
    ):
        say(f"Only the baselines read these env keys: {', '.join(unread)}.")
    if (settings.rewards or settings.reward_sets) and not any(
        DIALECTS[candidate.dialect].has_coefficients for candidate in candidates
    ):
        say("The reward coefficients are unused, as they apply only to drive-3.0 policies.")
    for group in sorted(settings.groups.keys() - {candidate.info.group for candidate in candidates}):
        say(f"No run is in the group {group} yet.")
