"""The small JSON files in which a job tells later jobs what it did."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import field

from roadtest.files import write_whole

Record = TypeVar("Record")


class Converted(msgspec.Struct):
    """By scene name."""

    hashes: dict[str, str] = field(default_factory=dict)  # of the content, whatever the file's format
    notes: dict[str, str] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    members: str = ""  # a key of the shard's files and their places


class Loaded(msgspec.Struct):
    failure: str | None = None


class Driven(msgspec.Struct):
    failure: str | None = None  # why the policy could not run at all
    excluded: dict[str, str] = field(default_factory=dict)  # reasons, by scene name
    scoring: str = ""  # the key of the scores that were made on the way


class Outcome(msgspec.Struct):
    """Of one policy in all classes."""

    failure: str | None
    excluded: dict[str, dict[str, str]]  # reasons, by class and scene name


class Stamp(msgspec.Struct):
    """What a video shows."""

    policy: str
    behaviour: str
    scene: str
    drive: str  # a key of what happened,
    look: str  # and one of how it is drawn


def read_record(path: Path, kind: type[Record]) -> Record:
    return msgspec.json.decode(path.read_bytes(), type=kind)


def write_record(path: Path, record: object) -> None:
    write_whole(path, msgspec.json.encode(record))


def keep_text(path: Path, text: str) -> None:
    """Write only what differs, so that the file's date says when its content last changed."""
    if not path.exists() or path.read_text() != text:
        write_whole(path, text)
