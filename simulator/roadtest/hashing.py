"""Content hashes. Stored work is named by these, so that dates never decide what is done again."""

import hashlib
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from roadtest.files import write_whole

LARGEST_HASHED_BYTES = 2 * 2**30  # no reader accepts more
SETTLED_NANOSECONDS = 2 * 10**9  # a younger file could change again without its dates changing
UNREADABLE = "unreadable"  # in place of a hash

AnyPath = str | bytes | os.PathLike[str]
_Identity = tuple[int, int, int, int, str]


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
        return self.summaries(paths, "", _limited_hash)

    def summaries(
        self, paths: Sequence[AnyPath], kind: str, summarise: Callable[[AnyPath], str]
    ) -> list[str]:
        """The same for anything else that depends only on a file's content, named by `kind`."""
        summaries = [self._remembered(path, kind) for path in paths]
        unknown = [path for path, known in zip(paths, summaries, strict=True) if not known]
        with ThreadPoolExecutor(4) as pool:
            fresh = pool.map(lambda path: self._read(path, kind, summarise), unknown)
        return [known or next(fresh) for known in summaries]

    def save(self) -> None:
        if self._used != self._known:
            with suppress(OSError):  # they can be worked out again
                write_whole(self._store, msgspec.msgpack.encode(self._used))

    def _remembered(self, path: AnyPath, kind: str) -> str | None:
        try:
            identity = _identity(path, kind)
            self._used[identity] = known = self._known[identity]
        except (OSError, KeyError):
            return None
        return known

    def _read(self, path: AnyPath, kind: str, summarise: Callable[[AnyPath], str]) -> str:
        try:
            _, _, _, changed, _ = identity = _identity(path, kind)
            settled, summary = time.time_ns() - changed > SETTLED_NANOSECONDS, summarise(path)
        except OSError:
            return UNREADABLE
        if settled:
            self._used[identity] = summary
        return summary


def _limited_hash(path: AnyPath) -> str:
    _, size, *_ = identity = _identity(path, "")
    return f"too large: {identity}" if size > LARGEST_HASHED_BYTES else file_hash(path)


def _identity(path: AnyPath, kind: str) -> _Identity:
    status = os.stat(path)  # noqa: PTH116
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, kind
