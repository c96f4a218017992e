"""Content hashes. Stored work is named by these, so that dates never decide what is done again."""

import hashlib
import os
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from roadtest.files import write_whole

LARGEST_HASHED_BYTES = 2 * 2**30  # no reader accepts more
SETTLED_NANOSECONDS = 2 * 10**9  # a younger file could change again without its dates changing

AnyPath = str | bytes | os.PathLike[str]
_Identity = tuple[int, int, int, int]


def digest(*values: Any) -> str:
    encoded = msgspec.msgpack.encode(values, order="deterministic", enc_hook=str)
    return hashlib.sha256(encoded).hexdigest()[:20]


def file_hash(path: AnyPath) -> str:
    with open(path, "rb") as file:  # noqa: PTH123
        return hashlib.file_digest(file, "sha256").hexdigest()


class FileHashes:
    """SHA-256 of files, remembered for as long as a file's inode, size and both dates stay the same."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._known: dict[_Identity, str] = {}
        self._used: dict[_Identity, str] = {}
        with suppress(OSError, msgspec.DecodeError):
            self._known = msgspec.msgpack.decode(store.read_bytes(), type=dict[_Identity, str])

    def of(self, paths: Sequence[AnyPath]) -> list[str]:
        """A file that cannot be hashed gets a placeholder. The job that reads it will say why."""
        hashes = [self._remembered(path) for path in paths]
        unknown = [path for path, known in zip(paths, hashes, strict=True) if not known]
        with ThreadPoolExecutor(4) as pool:
            fresh = pool.map(self._read, unknown)
        return [known or next(fresh) for known in hashes]

    def save(self) -> None:
        if self._used != self._known:
            with suppress(OSError):  # they can be worked out again
                write_whole(self._store, msgspec.msgpack.encode(self._used))

    def _remembered(self, path: AnyPath) -> str | None:
        try:
            identity = _identity(path)
            self._used[identity] = known = self._known[identity]
        except (OSError, KeyError):
            return None
        return known

    def _read(self, path: AnyPath) -> str:
        try:
            _, size, _, changed = identity = _identity(path)
            if size > LARGEST_HASHED_BYTES:
                return f"too large: {identity}"
            settled, sha256 = time.time_ns() - changed > SETTLED_NANOSECONDS, file_hash(path)
        except OSError:
            return "unreadable"
        if settled:
            self._used[identity] = sha256
        return sha256


def _identity(path: AnyPath) -> _Identity:
    status = os.stat(path)  # noqa: PTH116
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
