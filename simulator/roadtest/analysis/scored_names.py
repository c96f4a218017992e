"""The policies that a command names, where one that was not scored must not be taken for another."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from roadtest.analysis.names import LATEST, find_pair, find_policy, listed, means_previous, role_in
from roadtest.errors import RoadtestError
from roadtest.hashing import file_hash
from roadtest.policies.names import checkpoint_step
from roadtest.results.policies import PolicyInfo
from roadtest.results.reader import Reader


def scored_policies(results: Reader, names: Sequence[str], groups: Collection[str] = ()) -> list[str]:
    """Their whole names. `groups` are only offered where a name is unknown."""
    policies, unscored = results.policies, unscored_policies(results)
    chosen: dict[str, str] = {}
    # `previous` comes last, since it depends on the other side.
    for name in sorted(names, key=lambda name: means_previous(name, policies)):
        if chosen and means_previous(name, policies):
            chosen[name] = find_pair(name, next(iter(chosen.values())), policies)[0]
            continue
        # A checkpoint that failed is no typing error, and its neighbour must not be offered in its place.
        policy = _policy_in_file(name, policies) or find_policy(name, [*policies, *unscored], groups)
        for info, reason in unscored.items():
            if info.policy == policy:
                raise RoadtestError(f"{policy} was not scored. {reason}")
        if role_in(name) == LATEST:
            refuse_stand_ins([info for info in policies if info.policy == policy and info.latest], unscored)
        chosen[name] = policy
    return [chosen[name] for name in names]


def unscored_policies(results: Reader) -> dict[PolicyInfo, str]:
    """The policies that were left out whole, as far as their names describe them, and why."""
    unscored = {}
    for row in results.excluded_policies:
        name, condition = row["policy"], row.get("condition")
        run, _, file = name.rpartition("/")
        step = checkpoint_step(Path(f"{file.partition('@')[0]}.pt"))
        info = PolicyInfo(policy=name, kind="checkpoint", run=run, checkpoint_step=step, condition=condition)
        unscored[info] = row["reason"]
    return unscored


def _policy_in_file(name: str, policies: Sequence[PolicyInfo]) -> str | None:
    """Where `name` is a checkpoint's file, by any path: the policy that was evaluated with its content."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not path.is_file() or any(name in (info.policy, info.path) for info in policies):
        return None
    sha256 = file_hash(path)
    equal = [info for info in policies if info.sha256 == sha256 and not info.condition]
    if not equal:
        raise RoadtestError(f"{name} has not been evaluated as it is now. Run the pipeline again.")
    same_file = [info for info in equal if Path(str(info.path)).resolve() == path.resolve()]
    if len(matches := same_file or equal) > 1:
        raise RoadtestError(
            f"{name} could be any of {listed([info.policy for info in matches])}. Give the whole name."
        )
    return matches[0].policy


def refuse_stand_ins(newest: Iterable[PolicyInfo], failures: Mapping[PolicyInfo, str]) -> None:
    """A run that has diverged must not pass on its last checkpoint that could still be scored."""
    for info in newest:
        for failed, reason in failures.items():
            is_later = failed.run == info.run and (failed.checkpoint_step or 0) > (info.checkpoint_step or 0)
            if is_later and not failed.condition:
                raise RoadtestError(
                    f"{failed.policy} is later than {info.policy}, but was not scored. {reason}"
                )
