"""Which policy is a run's latest and which its best, before the tables are written."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from roadtest.analysis.names import BEST, role_in
from roadtest.errors import RoadtestError
from roadtest.files import user_path
from roadtest.pipeline.settings import Settings
from roadtest.pipeline.study import Candidate
from roadtest.results.policies import PolicyInfo


def with_roles(settings: Settings, candidates: Sequence[Candidate], names: Sequence[str]) -> list[PolicyInfo]:
    """With `latest`; and with `best` as the last tables had it, if a name needs that."""
    infos, best = [candidate.info for candidate in candidates], set()
    latest = {(info.run, info.variant): info.policy for info in infos if info.run and not info.condition}
    if BEST in map(role_in, names):
        from roadtest.results.reader import Reader

        with suppress(RoadtestError):
            best = {info.policy for info in Reader(user_path(settings.results)).policies if info.best}
    return [replace(info, latest=info.policy in latest.values(), best=info.policy in best) for info in infos]
