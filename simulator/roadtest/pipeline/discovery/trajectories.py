"""From the `trajectories` setting to policies. Files are named as checkpoints are, and parts are joined."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from roadtest.driving.external import names
from roadtest.driving.external.rollouts import EXTERNAL_VERSION, TASK_KEYS, external_rules
from roadtest.engine.protocols import EXTERNAL
from roadtest.engine.settings import given
from roadtest.errors import SettingsError
from roadtest.files import user_path
from roadtest.hashing import FileHashes, digest, file_hash
from roadtest.pipeline import watching
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import Settings, TrajectoryEntry
from roadtest.pipeline.study import Candidate, TrajectoryFile
from roadtest.policies.names import checkpoint_step, run_name
from roadtest.results.policies import PolicyInfo

_PART = re.compile(r"(part|shard|chunk|batch)[-_. ]?\d.*", re.IGNORECASE)


class _Name(NamedTuple):
    """In this order, a run's policies sort by step."""

    run: str
    step: int  # -1 if it has none
    policy: str


def find_trajectories(settings: Settings, scenes: Collection[str], hashes: FileHashes) -> Iterator[Candidate]:
    """`scenes` are the names of the study's scenes."""
    runs: dict[str, list[tuple[_Name, TrajectoryEntry, list[Path]]]] = defaultdict(list)
    for entry in settings.trajectories:
        watching.notice(entry.path)
        if unread := sorted(given(entry.env).keys() - set(TASK_KEYS)):
            raise SettingsError(f"Setting env.{unread[0]} has no effect on the trajectories {entry.path}.")
        for name, paths in _policies(entry, scenes):
            runs[name.run].append((name, entry, paths))
    for _, members in sorted(runs.items()):
        members.sort(key=lambda member: member[0])
        for name, entry, paths in members[:: settings.select.every][-(settings.select.last or 0) :]:
            yield _candidate(name, entry, paths, given(settings.env) | given(entry.env), hashes)


def _policies(entry: TrajectoryEntry, scenes: Collection[str]) -> Iterator[tuple[_Name, list[Path]]]:
    if not (paths := names.trajectory_files(entry.path)):
        say(f"No file of trajectories matches {entry.path} yet.")
    policies: dict[tuple[_Name, Path | None], list[Path]] = defaultdict(list)
    for path in paths:
        if re.search("[\ud800-\udfff]", str(path.absolute())):
            raise SettingsError(f"The path of the trajectories {str(path)!a} is not UTF-8 text. Rename it.")
        policies[_owner(path, entry, scenes)].append(path)
    for (name, _), own in policies.items():
        yield name, own


def _owner(path: Path, entry: TrajectoryEntry, scenes: Collection[str]) -> tuple[_Name, Path | None]:
    """A file's policy, and the file or folder that this is named after, so that two of one name clash."""
    written, stem = user_path(entry.path), re.sub(f"{names.SHARD}$", "", names.stem_of(path))
    is_part = bool(_PART.fullmatch(stem)) or names.stem_of(path) in scenes
    whole = path.absolute().parent if is_part else path.with_name(stem)
    number = checkpoint_step(Path(f"{whole.name}.pt"))
    step = -1 if number is None else number
    if entry.name and written == path:
        return _Name(entry.name.rpartition("/")[0] or entry.name, step, entry.name), None
    if entry.name and (number is None or (is_part and path.parent in (written, written.parent))):
        return _Name(entry.name, -1, entry.name), None
    run = entry.name or run_name(whole)
    return _Name(run, step, f"{run}/{whole.name}"), whole


def _candidate(
    name: _Name, entry: TrajectoryEntry, paths: list[Path], env: dict[str, Any], hashes: FileHashes
) -> Candidate:
    env = {key: value for key, value in env.items() if key in TASK_KEYS}
    if all(names.kind_of(path) == names.SUBMISSION for path in paths):
        env["init_steps"] = names.SUBMISSION_START
    external_rules(env)  # refuses settings that contradict each other
    files = tuple(
        TrajectoryFile(str(path), _size(path), sha256, digest(EXTERNAL_VERSION, sha256, names.kind_of(path)))
        for path, sha256 in zip(paths, hashes.summaries(paths, "of any size", file_hash), strict=True)
    )
    step = None if name.step < 0 else name.step
    info = PolicyInfo(
        policy=name.policy,
        kind="trajectories",
        run=name.run,
        checkpoint_step=step,
        agent_steps=step * entry.steps_per_epoch if step is not None and entry.steps_per_epoch else None,
        path=files[0].path if len(files) == 1 else entry.path,
        sha256=files[0].sha256 if len(files) == 1 else digest([file.sha256 for file in files]),
        protocol=EXTERNAL.name,
    )
    return Candidate(info, env, {}, trajectories=files)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0  # a broken link, which the job reports
