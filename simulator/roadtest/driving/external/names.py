"""Finding files of trajectories, and what their names say."""

import re
from collections.abc import Collection
from pathlib import Path

from roadtest.checking import nearest
from roadtest.files import files_matching, user_path

PARQUET, CSV, SUBMISSION = "Parquet", "CSV", "a Sim Agents submission"
SUBMISSION_START = 10  # the frame that its rollouts go on from
UNKNOWN_SCENE = "the trajectories name it, but there is no such scene"
SHARD = r"-\d+-of-\d+"
_SUFFIXES = {PARQUET: r"\.(parquet|pq)", CSV: r"\.(csv|tsv|txt)(\.gz)?", SUBMISSION: rf"\.binproto({SHARD})?"}
_ANY_SUFFIX = re.compile(f"({'|'.join(_SUFFIXES.values())})$", re.IGNORECASE)


def kind_of(path: Path) -> str | None:
    kinds = (kind for kind, suffix in _SUFFIXES.items() if re.search(f"{suffix}$", path.name, re.IGNORECASE))
    return next(kinds, None)


def stem_of(path: Path) -> str:
    return _ANY_SUFFIX.sub("", path.name)


def trajectory_files(place: str) -> list[Path]:
    """A file, whatever its name; or those of a folder or a pattern that are named as trajectories."""
    path = user_path(place)
    if path.is_file():
        return [path]
    paths = sorted(path.glob("[!.]*")) if path.is_dir() else files_matching(str(path))
    return [path for path in paths if kind_of(path) and not path.is_dir()]


def none_known(named: Collection[str], scenes: Collection[str]) -> str:
    """Why trajectories that name only other scenes are refused."""
    example = min(named)
    near = nearest(example, sorted(scenes)[:5000])
    known = f"The nearest known name is {near!r}" if near else f"A known name is {min(scenes, default='')!r}"
    return (
        f"it names only unknown scenes, such as {example!r}. {known}: a scene is named after its file, "
        "or in a file of many by its scenario id"
    )
