"""A study's policies. A checkpoint is read once, into a snapshot that outlasts the user's file."""

import hashlib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from roadtest.errors import PolicyError
from roadtest.files import user_path, whole_file, write_whole
from roadtest.hashing import file_hash
from roadtest.pipeline.study import Candidate, Study
from roadtest.policies.checkpoints import read_weights
from roadtest.policies.loading import checkpoint_bytes, from_bytes, from_weights, instantiate, load_policy
from roadtest.policies.policy import Policy


class PassingFault(PolicyError):
    """The same bytes might load the next time."""


def load_candidate(study: Study, candidate: Candidate) -> Policy:
    name, device = candidate.info.plain, study.settings.eval.device
    normalization = candidate.normalization and user_path(candidate.normalization)
    if candidate.info.kind == "baseline":
        return load_policy(name)
    if candidate.custom:
        instance = instantiate(candidate.custom.target, candidate.custom.arguments)
        return load_policy(instance, name=name, normalization=normalization, device=device)
    if candidate.loader:
        with checkpoint_file(study, candidate) as path:
            loaded = instantiate(candidate.loader, {}, str(path))
        return load_policy(loaded, name=name, normalization=normalization, device=device)
    return load_policy(_checkpoint(study, candidate), normalization=normalization)


@contextmanager
def checkpoint_file(study: Study, candidate: Candidate) -> Iterator[Path]:
    """For the user's own code, which may read its name or its neighbours: the file itself if it can be."""
    source, sha256 = Path(str(candidate.info.path)), str(candidate.info.sha256)
    snapshot = study.layout.snapshot(sha256, str(source), foreign=True)
    if not _holds(snapshot, sha256):
        write_whole(snapshot, _planned_bytes(source, sha256, foreign=True))
    path = source if _holds(source, sha256) else snapshot
    yield path
    if path.exists() and not _holds(path, sha256):
        raise PassingFault("it changed during the evaluation")


def _holds(path: Path, sha256: str) -> bool:
    with suppress(OSError):
        return file_hash(path) == sha256
    return False


def load_others(study: Study) -> Policy | None:
    try:
        return _checkpoint(study, study.others) if study.others else None
    except PolicyError as error:
        raise type(error)(f"the other cars' driver, {study.settings.others}, failed: {error}") from error


def _checkpoint(study: Study, candidate: Candidate) -> Policy:
    info, device = candidate.info, study.settings.eval.device
    source, snapshot = Path(str(info.path)), study.layout.snapshot(str(info.sha256), str(info.path))
    if snapshot.suffix == ".pt2":
        content = snapshot.read_bytes() if snapshot.exists() else b""
        if hashlib.sha256(content).hexdigest() != info.sha256:
            write_whole(snapshot, content := _planned_bytes(source, info.sha256))
        return from_bytes(info.policy, snapshot, content, device)
    with suppress(OSError, EOFError, ValueError, zipfile.BadZipFile), snapshot.open("rb") as stored:
        weights = dict(np.load(stored))
        return from_weights(info.policy, weights, device)
    weights = read_weights(source, _planned_bytes(source, info.sha256))
    with whole_file(snapshot) as partial, partial.open("wb") as file:
        np.savez(file, **weights)  # type: ignore[arg-type]
    return from_weights(info.policy, weights, device)


def _planned_bytes(source: Path, sha256: str | None, foreign: bool = False) -> bytes:
    try:
        content = checkpoint_bytes(source, foreign)
    except PolicyError as error:
        if sha256 == hashlib.sha256().hexdigest():  # any content will change its key
            raise
        raise PassingFault(str(error) if source.exists() else "it vanished during the evaluation") from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise PassingFault("it changed during the evaluation")
    return content
