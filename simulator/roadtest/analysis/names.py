"""Finding what the user named, and the order of a run's checkpoints."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from roadtest.checking import nearest
from roadtest.errors import RoadtestError
from roadtest.results.policies import PolicyInfo

MOST_LISTED = 4


def series_name(name: str, variant: str | None) -> str:
    """A run or group as evaluated in one way."""
    return f"{name}@{variant}" if variant else name


def runs(policies: Iterable[PolicyInfo]) -> dict[tuple[str, str | None], list[PolicyInfo]]:
    """The numbered checkpoints of each run and variant, oldest first."""
    found = defaultdict(list)
    for info in sorted(policies, key=lambda info: (info.checkpoint_step or 0, info.policy)):
        if info.run is not None and info.checkpoint_step is not None:
            found[info.run, info.variant].append(info)
    return dict(sorted(found.items(), key=lambda item: series_name(*item[0])))


def find_policy(name: str, policies: Collection[PolicyInfo], groups: Iterable[str] = ()) -> str:
    """The policy that `name` means: its whole name, or its file, step or `latest`, with or without `run/`."""
    if any(info.policy == name for info in policies):
        return name
    if not policies:
        raise RoadtestError(f"There is no policy {name}: these results hold none.")
    matches = [info.policy for info in policies if name in _short_names(info)]
    if not matches:
        known = {
            short: info.policy for info in policies for short in (info.policy, info.policy.split("/")[-1])
        }
        known |= {group: f"the group {group}" for group in groups}
        raise RoadtestError(f"There is no policy {name}. Did you mean {known[nearest(name, known)]}?")
    if len(matches) > 1:
        raise RoadtestError(f"{name} could be any of {listed(matches)}. Give the whole name.")
    return matches[0]


def require(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        hint = f"Did you mean {nearest(name, known)}?" if known else "These results have none."
        raise RoadtestError(f"There is no {kind} {name}. {hint}")
    return name


def listed(names: list[str]) -> str:
    more = f" and {len(names) - MOST_LISTED:,} more" if len(names) > MOST_LISTED else ""
    return ", ".join(names[:MOST_LISTED]) + more


def counted(number: int, one: str, several: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def _short_names(info: PolicyInfo) -> set[str]:
    whole = info.policy.removesuffix(f"@{info.variant}")
    stems = [whole.split("/")[-1]]
    if info.checkpoint_step is not None:
        stems += [str(info.checkpoint_step), stems[0][len(stems[0].rstrip("0123456789")) :]]
    if info.latest:
        stems.append("latest")
    if info.path:
        stems.append(info.path.split("/")[-1])
    names = {whole, info.path or whole, *stems, *(f"{info.run}/{stem}" for stem in stems if info.run)}
    return names | {series_name(name, info.variant) for name in names}
