"""Content hashes. Jobs are keyed by these, so that dates never decide what is redone."""

import hashlib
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


def digest(*values: Any) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="deterministic", enc_hook=str)).hexdigest()[:20]


class FileHashes:
    """SHA-256 of files, remembered for as long as a file's size, inode and both dates stay the same."""

    def __init__(self, store: Path) -> None:
        self._store = store
        self._known: dict[str, str] = {}
        self._used: dict[str, str] = {}
        with suppress(OSError, msgspec.DecodeError):
            self._known = msgspec.json.decode(store.read_bytes(), type=dict[str, str])

    def of(self, paths: Sequence[Path]) -> list[str]:
        """A file that cannot be hashed gets a placeholder. The job that reads it will say why."""
        hashes = [self._remembered(path) for path in paths]
        with ThreadPoolExecutor(4) as pool:
            fresh = pool.map(
                self._read, [path for path, known in zip(paths, hashes, strict=True) if not known]
            )
        return [known or next(fresh) for known in hashes]

    def save(self) -> None:
        if self._used != self._known:
            write_whole(self._store, msgspec.json.encode(self._used))

    def _remembered(self, path: Path) -> str | None:
        with suppress(OSError, KeyError):
            identity = _identity(path)
            self._used[identity] = self._known[identity]
            return self._used[identity]
        return None

    def _read(self, path: Path) -> str:
        try:
            identity, status = _identity(path), path.stat()
            if status.st_size > LARGEST_HASHED_BYTES:
                return "too-large"
            settled = time.time_ns() - status.st_ctime_ns > SETTLED_NANOSECONDS
            with path.open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return "unreadable"
        if settled:
            self._used[identity] = found
        return found


def _identity(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
