"""Which policies are compared in comparisons.parquet, and the cache that spares comparing them twice."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pyarrow as pa

from roadtest.analysis import schemas
from roadtest.analysis.comparisons import compare
from roadtest.analysis.names import find_policy, runs
from roadtest.analysis.settings import Compare, PolicyInfo
from roadtest.analysis.storage import SCENES, load, save, table_of
from roadtest.errors import RoadtestError
from roadtest.evaluation import catalogue


def pairs(policies: Sequence[PolicyInfo], reference: str | None) -> Iterator[tuple[str, str, str]]:
    """`old`, `new` and `against` of each comparison."""
    for checkpoints in runs(policies).values():
        for old, new in pairwise(checkpoints):
            yield old.policy, new.policy, "previous"
    # A reference that has not landed must not hold up the tables. The summary at the end of a run reports it.
    with suppress(RoadtestError):
        if reference is not None:
            chosen = find_policy(reference, policies)
            for info in policies:
                if info.kind != "baseline" and info.policy != chosen:
                    yield chosen, info.policy, "reference"


def comparison_tables(
    policies: Sequence[PolicyInfo],
    folders: Mapping[str, Path],
    digests: Mapping[str, str],
    behaviours: Sequence[str],
    settings: Compare,
    cache: Path,
) -> Iterator[pa.Table]:
    """The rows of each pair. `digests` are the hashes of the policies' scene values."""
    recipe = [_code_digest(), list(behaviours), settings.metrics, settings.tolerance]
    stale = set(cache.glob("*.parquet"))
    for old, new, against in pairs(policies, settings.reference):
        key = hashlib.sha256(json.dumps([recipe, digests[old], digests[new]]).encode()).hexdigest()
        path = cache / f"{key[:32]}.parquet"
        if not path.exists():
            rows = compare(load(folders[old] / SCENES), load(folders[new] / SCENES), behaviours, settings)
            save(path, table_of(schemas.COMPARISONS, rows))
        stale.discard(path)
        table = load(path)
        for place, (name, value) in enumerate({"old": old, "new": new, "against": against}.items()):
            table = table.set_column(place, name, pa.repeat(value, len(table)))
        yield table
    for path in stale:
        path.unlink(missing_ok=True)


def _code_digest() -> str:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(catalogue.__file__)]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()
