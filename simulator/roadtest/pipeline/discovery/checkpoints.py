"""Finding checkpoints, naming them, and choosing which to evaluate."""

import fnmatch
import glob
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from roadtest.engine.dialects import DIALECTS
from roadtest.engine.settings import given
from roadtest.errors import SettingsError
from roadtest.files import files_matching, user_path
from roadtest.hashing import FileHashes
from roadtest.pipeline import watching
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import CheckpointEntry, Select, SimulatorEntry
from roadtest.policies.names import TRAINER_STATE, checkpoint_step, run_name
from roadtest.policies.peek import peek_distributed, peek_interface
from roadtest.policies.training_runs import FinalCopy, final_copy, steps_per_epoch

_BEING_WRITTEN = (".tmp", ".part", ".partial")


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    run: str
    step: int | None
    path: str
    env: dict[str, Any]
    normalization: str | None
    dialect: str | None
    steps_per_epoch: float | None
    sha256: str = ""
    peeked: bool = False  # its dialect was read from its shapes
    pruned: bool = False
    distributed: bool = False  # trained in several processes, so that the trainer's count is too small
    final: bool = False  # the copy that a run leaves beside its folder
    unconditioned: bool = False  # a drive-3.0 network that does not observe the reward coefficients
    loader: str | None = None
    simulator: SimulatorEntry | None = None

    @property
    def foreign(self) -> bool:
        """Only the user's own code reads it."""
        return bool(self.loader or self.simulator)

    @property
    def final_copy(self) -> FinalCopy | None:
        return final_copy(Path(self.path)) if self.final else None

    @property
    def folder(self) -> Path:
        """Its run's."""
        return copy.folder if (copy := self.final_copy) else Path(self.path).parent

    @property
    def order(self) -> tuple[str, int, bool, str]:
        return self.run, -1 if self.step is None else self.step, self.final, self.name


def matches(pattern: str) -> list[Path]:
    """The files that a setting names: a file, a folder's .pt files, or a pattern's matches."""
    path = user_path(pattern)
    if path.is_file():
        return [path]
    text = f"{glob.escape(str(path))}/*.pt" if path.is_dir() else str(path)
    return [path for path in files_matching(text) if not path.is_dir() and path.suffix not in _BEING_WRITTEN]


def find_checkpoints(entries: Sequence[CheckpointEntry]) -> list[Checkpoint]:
    found: dict[str, Checkpoint] = {}
    for entry in entries:
        watching.notice(entry.path)
        paths = [path for path in matches(entry.path) if path.name != TRAINER_STATE]
        if not paths:
            say(f"No checkpoint matches {entry.path} yet.")
        for checkpoint in _of_entry(entry, paths):
            if earlier := found.get(checkpoint.name):
                checkpoint = _merged(earlier, checkpoint, entry)
            found[checkpoint.name] = checkpoint
    files = {Path(checkpoint.path).absolute() for checkpoint in found.values()}
    distinct = [checkpoint for checkpoint in found.values() if not _repeats(checkpoint, files)]
    for run, members in by_run(distinct).items():
        if any(member.distributed and not member.steps_per_epoch for member in members):
            say(
                f"The agent steps of {run} are unknown: it was trained in several processes, and its "
                f"{TRAINER_STATE} counts only one. Give its entry in checkpoints a steps_per_epoch."
            )
        if len(folders := {member.folder.resolve() for member in members}) > 1:
            both = " and ".join(sorted(map(str, folders)))
            say(f"{both} count as one run, {run}. A `name` would part them.")
    return distinct


def _of_entry(entry: CheckpointEntry, paths: Sequence[Path]) -> Iterator[Checkpoint]:
    paces: dict[Path, tuple[float | None, bool]] = {}
    for path in paths:
        checkpoint = _named(path, entry)
        if checkpoint.folder not in paces:
            pace = steps_per_epoch(checkpoint.folder)
            distributed = bool(pace) and peek_distributed(path)
            paces[checkpoint.folder] = None if distributed else pace, distributed
        pace, distributed = paces[checkpoint.folder]
        yield replace(checkpoint, steps_per_epoch=entry.steps_per_epoch or pace, distributed=distributed)


def _repeats(checkpoint: Checkpoint, files: set[Path]) -> bool:
    """Whether it is a final copy of one of `files`. One that the user has named is wanted all the same."""
    copy = checkpoint.final_copy
    return bool(
        copy and copy.original and copy.original.absolute() in files and checkpoint.run == copy.folder.name
    )


def as_set_today(gone: Checkpoint, entries: Sequence[CheckpointEntry], distributed: bool) -> Checkpoint:
    """A deleted checkpoint takes the settings of the entries that would match it, as its neighbours do."""
    path, today = Path(gone.path), None
    gone = replace(gone, steps_per_epoch=None) if distributed else gone
    for entry in entries:
        if _would_match(entry.path, path):
            found = _named(path, entry)
            if found.name == gone.name:
                today = _merged(today, found, entry) if today else found
    if not today:
        return replace(gone, pruned=True)
    if today.foreign != gone.foreign:  # what was kept of it is of no use to the other kind of entry
        return replace(gone, pruned=True)
    pace, gone = (
        today.steps_per_epoch or gone.steps_per_epoch,
        replace(gone, loader=today.loader, simulator=today.simulator),
    )
    return replace(gone, env=today.env, normalization=today.normalization, steps_per_epoch=pace, pruned=True)


def _would_match(pattern: str, path: Path) -> bool:
    wanted, path = user_path(pattern).absolute(), path.absolute()
    if wanted in (path, path.parent):
        return True
    same_depth = "**" in wanted.parts or len(wanted.parts) == len(path.parts)
    return same_depth and fnmatch.fnmatchcase(str(path), str(wanted).replace("**/", "*"))


def _named(path: Path, entry: CheckpointEntry) -> Checkpoint:
    copy = final_copy(path)
    if entry.name and user_path(entry.path) == path:
        name, run = entry.name, entry.name.rpartition("/")[0] or entry.name
    else:
        run = entry.name or (copy.folder.name if copy else run_name(path))
        name = f"{run}/{path.stem}"
    if re.search("[\ud800-\udfff]", str(path.absolute())):
        raise SettingsError(f"The path of the checkpoint {str(path)!a} is not UTF-8 text. Rename it.")
    return Checkpoint(
        name=name,
        run=run,
        step=copy.step if copy else checkpoint_step(path),
        path=str(path),
        env=given(entry.env),
        normalization=entry.normalization,
        dialect=entry.dialect,
        steps_per_epoch=entry.steps_per_epoch,
        final=bool(copy),
        loader=entry.loader,
        simulator=entry.simulator,
    )


def _merged(earlier: Checkpoint, later: Checkpoint, entry: CheckpointEntry) -> Checkpoint:
    """Two entries may match one file, and the later one's settings win."""
    if Path(earlier.path).resolve() != Path(later.path).resolve():
        raise SettingsError(
            f"{earlier.path} and {later.path} would both be the policy {later.name}. "
            "Give one entry in checkpoints a name, as in {path: ..., name: ...}."
        )
    return replace(
        later,
        env=earlier.env | later.env,
        normalization=later.normalization or earlier.normalization,
        dialect=later.dialect or earlier.dialect,
        steps_per_epoch=entry.steps_per_epoch or earlier.steps_per_epoch,
        loader=later.loader or earlier.loader,
        simulator=later.simulator or earlier.simulator,
    )


def by_run(checkpoints: Iterable[Checkpoint]) -> dict[str, list[Checkpoint]]:
    """Each run's checkpoints, from its lowest training step to its highest."""
    ordered = sorted(checkpoints, key=lambda checkpoint: checkpoint.order)
    return {run: list(members) for run, members in itertools.groupby(ordered, lambda member: member.run)}


def selected(checkpoints: Iterable[Checkpoint], select: Select, keep_pruned: bool) -> Iterator[Checkpoint]:
    """The pruned keep their places in any case, so that "every Nth" means the same files as before."""
    for members in by_run(checkpoints).values():
        spaced = [member for member in members[:: select.every] if keep_pruned or not member.pruned]
        yield from spaced[-(select.last or 0) :]


def examined(
    checkpoints: Sequence[Checkpoint], hashes: FileHashes, seen: Mapping[str, Checkpoint]
) -> list[Checkpoint]:
    """With their hashes, and the dialects that their shapes reveal. `seen` spares a second look."""
    result = []
    for checkpoint, sha256 in zip(checkpoints, hashes.of([new.path for new in checkpoints]), strict=True):
        dialect, blind, before = checkpoint.dialect, False, seen.get(checkpoint.name)
        if checkpoint.foreign:
            peeked = False
        elif peeked := bool(before and before.peeked and before.sha256 == sha256):
            assert before
            dialect, blind = before.dialect, before.unconditioned
        elif interface := peek_interface(Path(checkpoint.path)):
            dialect, peeked = interface.dialect, True
            blind = DIALECTS[dialect].has_coefficients and not interface.reward_conditioning
        result.append(replace(checkpoint, sha256=sha256, dialect=dialect, peeked=peeked, unconditioned=blind))
    return result
