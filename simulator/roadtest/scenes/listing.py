"""Which scenes there are in files and folders, and what each is called. Nothing is decoded here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from roadtest.errors import SceneError
from roadtest.files import is_lfs_pointer
from roadtest.scenes.folders import SceneFile, as_text, named_files, scene_files
from roadtest.scenes.formats import ANY_FORMAT, format_of
from roadtest.scenes.formats.records import Record


class Listed(msgspec.Struct, frozen=True, gc=False):
    name: str
    path: str
    record: Record | None = None  # in a file of many

    @property
    def place(self) -> str:
        """For messages."""
        return f"{self.path}, record at byte {self.record.offset:,}" if self.record else self.path


def file_records(path: str) -> Iterator[Record]:
    """Of a file of many. Raises OSError."""
    with Path(path).open("rb") as file:
        start = file.read(100)
    if (container := format_of(Path(path).name).container) and not is_lfs_pointer(start):
        with container.open(Path(path)) as records:
            yield from container.records(records)


def list_files(
    files: Sequence[SceneFile], records_of: Callable[[str], Iterable[Record]] = file_records
) -> Iterator[Listed]:
    """A record is named by its scenario's id. An id that comes again gets -2, -3 and so on."""
    repeats = {file.name: 1 for file in files if not file.holds_many}

    def unique(wanted: str) -> str:
        name = wanted
        while name in repeats:
            repeats[wanted] += 1
            name = f"{wanted}-{repeats[wanted]}"
        repeats[name] = 1
        return name

    for file in files:
        if not file.holds_many:
            yield Listed(file.name, file.path)
            continue
        number, file_name = -1, as_text(Path(file.path).name)
        try:
            for number, record in enumerate(records_of(file.path)):
                yield Listed(unique(record.name or f"{file_name}_{number}"), file.path, record)
        except OSError as error:
            yield Listed(
                unique(file_name), file.path, Record("", "", 0, 0, f"it cannot be read ({error.strerror})")
            )
            continue
        if number < 0:  # reading it will say why
            yield Listed(unique(file_name), file.path)


def files_at(path: Path) -> list[SceneFile]:
    """A file itself, or those of a folder."""
    return scene_files(path) if path.is_dir() else named_files(path.parent, [path.name])


def list_scenes(path: Path) -> Iterator[Listed]:
    if not path.exists():
        raise SceneError(f"{path} does not exist.")
    if not (files := files_at(path)):
        raise SceneError(f"{path} holds no {ANY_FORMAT}.")
    return list_files(files)
