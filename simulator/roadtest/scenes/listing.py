"""Which scenes there are in files and folders, and what each is called. Nothing is decoded here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from roadtest.errors import SceneError
from roadtest.scenes.folders import as_text, scene_files, scene_names
from roadtest.scenes.formats import ANY_FORMAT, split_name
from roadtest.scenes.formats.records import Record


class Listed(NamedTuple):
    name: str
    path: Path
    record: Record | None = None  # in a file of many

    @property
    def place(self) -> str:
        """For messages."""
        return f"{self.path}, record at byte {self.record.offset:,}" if self.record else str(self.path)


def file_records(path: Path) -> Iterator[Record]:
    """Of a file of many. There are none if it is empty or unreadable, which reading it will say."""
    entry = split_name(path.name)[1]
    assert entry and entry.container
    try:
        with entry.container.open(path) as file:
            yield from entry.container.records(file)
    except OSError:
        return


def holds_many(path: Path) -> bool:
    entry = split_name(path.name)[1]
    return bool(entry and entry.container)


def list_files(
    files: Sequence[Path], records_of: Callable[[Path], Iterable[Record]] = file_records
) -> Iterator[Listed]:
    """A record is named by its scenario's id. An id that comes again gets -2, -3 and so on."""
    many = [holds_many(file) for file in files]
    names = scene_names([file for file, has_many in zip(files, many, strict=True) if not has_many])
    own_names, repeats = iter(names), dict.fromkeys(names, 1)

    def unique(wanted: str) -> str:
        name = wanted
        while name in repeats:
            repeats[wanted] += 1
            name = f"{wanted}-{repeats[wanted]}"
        repeats[name] = 1
        return name

    for file, has_many in zip(files, many, strict=True):
        if not has_many:
            yield Listed(next(own_names), file)
            continue
        number, file_name = -1, as_text(file.name)
        for number, record in enumerate(records_of(file)):
            yield Listed(unique(record.name or f"{file_name}_{number}"), file, record)
        if number < 0:
            yield Listed(unique(file_name), file)


def list_scenes(path: Path) -> Iterator[Listed]:
    """Of a file or a folder."""
    if not path.exists():
        raise SceneError(f"{path} does not exist.")
    files = scene_files(path) if path.is_dir() else [path]
    if not files:
        raise SceneError(f"{path} holds no {ANY_FORMAT}.")
    return list_files(files)
