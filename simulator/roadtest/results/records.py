"""A job's record: what it made, and from what. It is written last, so a job without one never happened."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from roadtest.files import write_whole
from roadtest.hashing import FileHashes, file_hash
from roadtest.results.layout import RECORD, Layout

Value = TypeVar("Value")


class StoredFile(msgspec.Struct, array_like=True, frozen=True, gc=False):
    size: int
    modified: int  # only spares hashing it
    sha256: str
    key: str = ""  # a digest of what this file alone depends on

    @classmethod
    def of(cls, path: Path, key: str = "") -> "StoredFile":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, file_hash(path), key)


class Record(msgspec.Struct):
    key: str  # a digest of what the job's result depends on
    files: dict[str, StoredFile]  # by their paths under `results`
    subject: str = ""  # for public files: what they are. A later record of it replaces this one

    def damaged(self, layout: Layout, hashes: FileHashes) -> list[str]:
        """The files that are gone, or no longer what the job wrote."""
        lost, touched, top = [], [], f"{layout.results}/"
        for name, stored in self.files.items():
            try:
                status = os.stat(top + name)  # noqa: PTH116
            except OSError:
                lost.append(name)
                continue
            if status.st_size != stored.size:
                lost.append(name)
            elif status.st_mtime_ns != stored.modified:
                touched.append(name)
        now = hashes.of([top + name for name in touched]) if touched else []
        return lost + [n for n, sha256 in zip(touched, now, strict=True) if sha256 != self.files[n].sha256]


def load(path: Path, kind: type[Value]) -> Value:
    return msgspec.msgpack.decode(path.read_bytes(), type=kind)


def save(path: Path, value: object) -> None:
    write_whole(path, msgspec.msgpack.encode(value))


def records_of(layout: Layout, rule: str) -> Iterator[tuple[Path, Record | None]]:
    """Each folder of the rule's jobs, with its record unless the job was cut short."""
    parent = layout.jobs / rule
    for name in sorted(os.listdir(parent)) if parent.is_dir() else ():  # noqa: PTH208
        record = None
        with suppress(OSError, msgspec.DecodeError):
            record = load(parent / name / RECORD, Record)
        yield parent / name, record


def record_pieces(layout: Layout, folder: Path, key: str) -> None:
    """Finish a job whose files all lie in its own folder."""
    files = {str(path.relative_to(layout.results)): StoredFile.of(path) for path in folder.glob("[!.]*")}
    save(folder / RECORD, Record(key, files))


class Publication:
    """The public files that one job keeps up to date. It leaves alone those that already are."""

    def __init__(self, layout: Layout, folder: Path, subject: str, key: str) -> None:
        self._layout, self._folder, self._subject = layout, folder, subject
        self.key = key  # a job empties it if the next run should try again
        records = records_of(layout, folder.parent.name)
        self._earlier = {place: record for place, record in records if record and record.subject == subject}
        self._known = {name: file for record in self._earlier.values() for name, file in record.files.items()}
        self._files: dict[str, StoredFile] = {}

    def keeps(self, path: Path, key: str) -> bool:
        """Whether the file already is what `key` describes."""
        name = self._name(path)
        if (known := self._known.get(name)) and known.key == key:
            self._files[name] = known
        return name in self._files

    def add(self, path: Path, key: str = "") -> None:
        self._files[self._name(path)] = StoredFile.of(path, key)

    def add_all(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.is_file():
                self.add(path)

    def remove_others(self, folder: Path, pattern: str) -> None:
        for path in folder.glob(pattern):
            if self._name(path) not in self._files:
                path.unlink()

    def finish(self) -> None:
        save(self._folder / RECORD, Record(self.key, self._files, self._subject))
        for place in self._earlier:
            shutil.rmtree(place, ignore_errors=True)

    def _name(self, path: Path) -> str:
        return str(path.relative_to(self._layout.results))


def rewrite(layout: Layout, changed: Mapping[Path, Record | None]) -> None:
    """Store these records, and remove whatever else lies in their folders; all of it where there is none."""
    for folder, record in changed.items():
        if record is None:
            (folder / RECORD).unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            continue
        save(folder / RECORD, record)
        for path in folder.glob("[!.]*"):
            if path.name != RECORD and str(path.relative_to(layout.results)) not in record.files:
                path.unlink()
