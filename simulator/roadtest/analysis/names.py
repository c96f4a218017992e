"""Finding what the user named, and the order of a run's checkpoints."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable

from roadtest.checking import choose_from, hint, nearest
from roadtest.errors import RoadtestError
from roadtest.results.policies import PolicyInfo

MOST_LISTED = 4
LATEST, BEST, PREVIOUS = "latest", "best", "previous"


def series_name(name: str, variant: str | None) -> str:
    """A run or group as evaluated in one way."""
    return f"{name}@{variant}" if variant else name


def runs(policies: Iterable[PolicyInfo]) -> dict[tuple[str, str | None], list[PolicyInfo]]:
    """The numbered checkpoints of each run and variant, oldest first."""
    found = defaultdict(list)
    for info in sorted(policies, key=lambda info: (info.checkpoint_step or 0, info.policy)):
        if info.run is not None and info.checkpoint_step is not None and not info.condition:
            found[info.run, info.variant].append(info)
    return dict(sorted(found.items(), key=lambda item: series_name(*item[0])))


def find_policy(name: str, policies: Collection[PolicyInfo], groups: Collection[str] = ()) -> str:
    """The policy that `name` means: its whole name, or its file, its step, `latest` or `best`.

    The short names may have `run/` in front, and `@variant` behind.
    """
    if any(info.policy == name for info in policies):
        return name
    if not policies:
        raise RoadtestError(f"There is no policy {name}: these results hold none.")
    matches = _meant(name, policies)
    stem, _, condition = name.rpartition("@")
    if not matches and (variants := [info for info in policies if info.condition == condition]):
        plain = _meant(stem, policies)
        matches = [info.policy for info in variants if info.plain in plain]
        if plain and not matches:
            raise RoadtestError(f"{listed(plain)} was not driven under {condition}: see conditions_for.")
    if not matches:
        raise RoadtestError(f"There is no policy {name}. {_policy_hint(name, policies, groups)}")
    if len(matches) > 1:
        raise RoadtestError(f"{name} could be any of {listed(matches)}. Give the whole name.")
    return matches[0]


def find_pair(
    old: str, new: str, policies: Collection[PolicyInfo], groups: Collection[str] = ()
) -> tuple[str, str]:
    """As `find_policy`, but that either may be `previous`: the checkpoint before the other, in its run."""
    if means_previous(old, policies):
        new = find_policy(new, policies, groups)
        return _previous(old, new, policies), new
    old = find_policy(old, policies, groups)
    if means_previous(new, policies):
        return old, _previous(new, old, policies)
    return old, find_policy(new, policies, groups)


def means_previous(name: str, policies: Collection[PolicyInfo]) -> bool:
    return role_in(name) == PREVIOUS and not _called(name, policies)


def role_in(name: str) -> str:
    """The `latest` of `run/latest@variant`."""
    return name.rpartition("/")[2].partition("@")[0]


def require(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise RoadtestError(
            f"There is no {kind} {name}. {hint(name, known) if known else 'These results have none.'}"
        )
    return name


def listed(names: list[str], most: int = MOST_LISTED) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(number: int, one: str, several: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _meant(name: str, policies: Collection[PolicyInfo]) -> list[str]:
    """The plain policies that the name could mean."""
    plain = [info for info in policies if not info.condition]
    # A file called best.pt is meant sooner than the checkpoint that scored best.
    matches = _called(name, plain) or [info for info in plain if name in _spellings(info, _roles(info))]
    return [info.policy for info in matches]


def _called(name: str, policies: Iterable[PolicyInfo]) -> list[PolicyInfo]:
    """Those that have this name, file or step."""
    matches = []
    for info in policies:
        whole = info.policy.removesuffix(f"@{info.variant}")
        stems = [whole.split("/")[-1]]
        if info.checkpoint_step is not None:
            stems += [str(info.checkpoint_step), stems[0][len(stems[0].rstrip("0123456789")) :]]
        if info.path:
            stems.append(info.path.split("/")[-1])
        if name in _spellings(info, [*stems, whole, info.path or whole]):
            matches.append(info)
    return matches


def _roles(info: PolicyInfo) -> list[str]:
    return [role for role, has_it in ((LATEST, info.latest), (BEST, info.best)) if has_it]


def _spellings(info: PolicyInfo, stems: list[str]) -> set[str]:
    names = {*stems, *(f"{info.run}/{stem}" for stem in stems if info.run)}
    return names | {series_name(name, info.variant) for name in names}


def _previous(name: str, later: str, policies: Collection[PolicyInfo]) -> str:
    info = next(info for info in policies if info.policy == later)
    if name not in _spellings(info, [PREVIOUS]):
        raise RoadtestError(f"{name} must be of the same run as {later}. Write just {PREVIOUS}.")
    if info.condition:
        raise RoadtestError(f"{later} is under a condition. Name the other side, such as {info.plain}.")
    others = [other.policy for other in policies if other is not info and not other.condition]
    advice = f"so it has no previous one. Name the other side. {choose_from(others[::-1])}"
    if info.run is None or info.checkpoint_step is None:
        raise RoadtestError(f"{later} is not a numbered checkpoint of a run, {advice}")
    checkpoints = runs(policies)[info.run, info.variant]
    if checkpoints[0] == info:
        raise RoadtestError(f"{later} is the first scored checkpoint of its run, {advice}")
    return checkpoints[checkpoints.index(info) - 1].policy


def _policy_hint(name: str, policies: Collection[PolicyInfo], groups: Collection[str]) -> str:
    if role_in(name) == PREVIOUS:
        return "That word means the checkpoint before the other side of a comparison."
    known = {group: f"the group {group}" for group in groups}
    for info in policies:
        # Another number is another checkpoint, and no slip of the finger.
        if _last_number(name) in (None, _last_number(info.policy)):
            known |= dict.fromkeys([info.policy, info.policy.split("/")[-1]], info.policy)
        known |= {role: role for role in sorted(_spellings(info, _roles(info)))}
    if any(info.latest for info in policies):
        known[PREVIOUS] = PREVIOUS
    if meant := nearest(name, known):
        return f"Did you mean {known[meant]}?"
    named_run = name.rpartition("/")[0] or name
    likeliest = sorted(policies, key=lambda info: (info.run != named_run, not info.latest))
    return choose_from([*groups, *(info.policy for info in likeliest)])


def _last_number(name: str) -> int | None:
    numbers = re.findall(r"\d+", role_in(name))
    return int(numbers[-1]) if numbers else None
