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
from roadtest.files import files_matching
from roadtest.hashing import FileHashes
from roadtest.pipeline import watching
from roadtest.pipeline.messages import say
from roadtest.pipeline.settings import CheckpointEntry, Select, SimulatorEntry
from roadtest.policies.names import TRAINER_STATE, checkpoint_step, run_name
from roadtest.policies.peek import peek_interface, peek_progress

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
    unconditioned: bool = False  # a drive-3.0 network that does not observe the reward coefficients
    loader: str | None = None
    simulator: SimulatorEntry | None = None

    @property
    def foreign(self) -> bool:
        """Only the user's own code reads it."""
        return bool(self.loader or self.simulator)

    @property
    def order(self) -> tuple[str, int, str]:
        return self.run, -1 if self.step is None else self.step, self.name


def matches(pattern: str) -> list[Path]:
    """The files that a setting names: a file, a folder's .pt files, or a pattern's matches."""
    path = Path(pattern).expanduser()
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
        paces = {folder: _steps_per_epoch(folder) for folder in {path.parent for path in paths}}
        for path in paths:
            checkpoint = _named(path, entry, entry.steps_per_epoch or paces[path.parent])
            if earlier := found.get(checkpoint.name):
                checkpoint = _merged(earlier, checkpoint, entry)
            found[checkpoint.name] = checkpoint
    for run, members in by_run(found.values()).items():
        if len(folders := {Path(member.path).parent.resolve() for member in members}) > 1:
            both = " and ".join(sorted(map(str, folders)))
            say(f"{both} count as one run, {run}. A `name` would part them.")
    return list(found.values())


def as_set_today(gone: Checkpoint, entries: Sequence[CheckpointEntry]) -> Checkpoint:
    """A deleted checkpoint takes the settings of the entries that would match it, as its neighbours do."""
    path, today = Path(gone.path), None
    for entry in entries:
        if _would_match(entry.path, path):
            found = _named(path, entry, entry.steps_per_epoch)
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
    wanted, path = Path(pattern).expanduser().absolute(), path.absolute()
    if wanted in (path, path.parent):
        return True
    same_depth = "**" in wanted.parts or len(wanted.parts) == len(path.parts)
    return same_depth and fnmatch.fnmatchcase(str(path), str(wanted).replace("**/", "*"))


def _named(path: Path, entry: CheckpointEntry, steps_per_epoch: float | None) -> Checkpoint:
    if entry.name and Path(entry.path).expanduser() == path:
        name, run = entry.name, entry.name.rpartition("/")[0] or entry.name
    else:
        run = entry.name or run_name(path)
        name = f"{run}/{path.stem}"
    if re.search("[\ud800-\udfff]", str(path.absolute())):
        raise SettingsError(f"The path of the checkpoint {str(path)!a} is not UTF-8 text. Rename it.")
    return Checkpoint(
        name=name,
        run=run,
        step=checkpoint_step(path),
        path=str(path),
        env=given(entry.env),
        normalization=entry.normalization,
        dialect=entry.dialect,
        steps_per_epoch=steps_per_epoch,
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


def _steps_per_epoch(folder: Path) -> float | None:
    epochs, steps = peek_progress(folder / TRAINER_STATE) or (0, 0)
    return steps / epochs if epochs else None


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
