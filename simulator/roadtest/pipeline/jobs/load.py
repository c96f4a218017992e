"""Reading each checkpoint once. Later jobs use a snapshot, so they need neither torch nor the user's file."""

import hashlib
from pathlib import Path

import numpy as np

from roadtest.errors import PolicyError
from roadtest.files import whole_file, write_whole
from roadtest.pipeline.keys import Keys
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.plan import Candidate, Plan
from roadtest.pipeline.records import Loaded, write_record
from roadtest.pipeline.runner import log, retry_next_run
from roadtest.policies.checkpoints import read_weights
from roadtest.policies.loading import checkpoint_bytes


class PassingFault(PolicyError):
    """The same bytes might load the next time."""


def load(plan: Plan, candidate: Candidate) -> None:
    record = Loaded()
    try:
        if not candidate.pruned:
            _take_snapshot(plan.layout, candidate)
    except PolicyError as error:
        if isinstance(error, PassingFault):
            retry_next_run(plan.layout, Keys(plan).load(candidate))
        record.failure = str(error)
        log.warning("Left out %s: %s", candidate.info.path, error)
    write_record(plan.layout.loaded(candidate.file_folder), record)


def snapshot(layout: Layout, candidate: Candidate) -> Path:
    """An .npz of the weights, or a copy of an export."""
    path = _snapshot_path(layout, candidate)
    if not path.exists():
        _take_snapshot(layout, candidate)
    return path


def _snapshot_path(layout: Layout, candidate: Candidate) -> Path:
    exported = str(candidate.info.path).lower().endswith(".pt2")
    return layout.snapshot(str(candidate.info.sha256), ".pt2" if exported else ".npz")


def _take_snapshot(layout: Layout, candidate: Candidate) -> None:
    source, target = Path(str(candidate.info.path)), _snapshot_path(layout, candidate)
    try:
        content = checkpoint_bytes(source)
    except PolicyError as error:
        if candidate.info.sha256 == hashlib.sha256().hexdigest():  # any content will change its key
            raise
        vanished = not source.exists()
        raise PassingFault("it vanished during the run" if vanished else str(error)) from None
    if hashlib.sha256(content).hexdigest() != candidate.info.sha256:
        raise PassingFault("it changed during the run")
    if target.suffix == ".pt2":
        write_whole(target, content)
        return
    weights = read_weights(source, content)
    with whole_file(target) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **weights)
