"""What a results folder holds, as its jobs' records tell.

A *piece* is a private file about one *shard*, which is a list of scenes. It is found by the shard's key and
its own name, which holds the digests of whatever else it depends on.
"""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from roadtest.files import write_whole
from roadtest.hashing import FileHashes, digest
from roadtest.results.layout import Layout
from roadtest.results.records import Record, StoredFile, record_pieces, records_of, rewrite

PIECE_RULES = ("convert", "classify", "read_trajectories", "check_simulator", "evaluate", "score", "stress")

SCENE_KEYS, PACK, PACK_INDEX = "scenes.keys", "scenes.pack", "scenes.index"
# A driver's pieces are `<driver key>.<kind>`, where the kind is one of these or of layout.TRAJECTORIES.
ROLLOUTS, NATIVE, EXCLUDED = "rollouts", "native", "excluded"
FAILURE, FAULT = "failure", "fault"  # why it could not drive: for good, or perhaps only this once
STARTS = "starts"  # how a policy of trajectories began each scene
# A file of trajectories has the pieces `<its key>.<kind>`. Their job's name serves as a shard's.
STEPS, STEPS_INDEX = "steps", "blocks"
SIGHT = "sight"  # likewise, of a user's simulator that has passed its check


def piece(driver: str, kind: str) -> str:
    return f"{driver}.{kind}"


def rows_piece(driver: str, scoring: str) -> str:
    return f"{driver}.{scoring}.rows"


def breaks_piece(driver: str, searching: str) -> str:
    return f"{driver}.{searching}.breaks"


def classes_piece(sorting: str) -> str:
    return f"{sorting}.classes"


def finish_shard(layout: Layout, folder: Path, scenes: Iterable[int]) -> None:
    """Record a job that has dealt with these scenes."""
    keys = array("q", scenes).tobytes()
    write_whole(folder / SCENE_KEYS, keys)
    record_pieces(layout, folder, digest(keys))


@dataclass
class Store:
    layout: Layout
    records: dict[Path, Record] = field(default_factory=dict)  # by job folder
    changed: dict[Path, Record | None] = field(default_factory=dict)  # what `commit` will write or remove
    folders: set[Path] = field(default_factory=set)  # all that exist, finished or not

    def __post_init__(self) -> None:
        self._pieces: dict[str, dict[str, str]] | None = None
        self._files: dict[str, StoredFile] = {}
        self._scenes: dict[str, array[int]] = {}

    @classmethod
    def read(cls, layout: Layout, rules: Iterable[str] = PIECE_RULES) -> "Store":
        store = cls(layout)
        for rule in rules:
            for folder, record in records_of(layout, rule):
                store.folders.add(folder)
                if record:
                    store.records[folder] = record
                else:
                    store.changed[folder] = None
        return store

    def shards_with(self, name: str) -> Collection[str]:
        return self._by_name().get(name, {}).keys()

    def find(self, shard: str, name: str) -> Path | None:
        path = self._by_name().get(name, {}).get(shard)
        return self.layout.results / path if path else None

    def path(self, shard: str, name: str) -> Path:
        """Absolute, as pyarrow takes a relative path with a colon in it for a URI."""
        return self.layout.results.absolute() / self._by_name()[name][shard]

    def folder(self, shard: str, name: str) -> str:
        """Of the job that made a piece, as Snakemake knows it."""
        return str((self.layout.results / self._by_name()[name][shard]).parent)

    def sha256(self, shard: str, name: str) -> str | None:
        path = self._by_name().get(name, {}).get(shard)
        return self._files[path].sha256 if path else None

    def scenes(self, shard: str) -> "array[int]":
        if shard not in self._scenes:
            self._scenes[shard] = array("q", self.path(shard, SCENE_KEYS).read_bytes())
        return self._scenes[shard]

    def failure(self, driver: str) -> str | None:
        """Why a driver could not drive, if so."""
        names = [piece(driver, kind) for kind in (FAULT, FAILURE)]
        causes = [
            self.path(shard, name).read_text("utf-8") for name in names for shard in self.shards_with(name)
        ]
        return min(causes, default=None)

    def is_current(self, subject: str, key: str) -> bool:
        """Whether public files are what `key` describes. Two records of them mean two mixed-up folders."""
        return [record.key for record in self.records.values() if record.subject == subject] == [key]

    def outdate(self, subject: str) -> None:
        """Until a job has made these public files again, they are not current, whatever else happens."""
        for folder, record in list(self.records.items()):
            if record.subject == subject and record.key:
                self._change(folder, Record("", record.files, subject))

    def verify(self, hashes: FileHashes) -> None:
        """Forget whatever is no longer as its job wrote it."""
        for folder, record in list(self.records.items()):
            if not (damaged := set(record.damaged(self.layout, hashes))):
                continue
            if record.subject:  # the other public files can be kept
                intact = {name: file for name, file in record.files.items() if name not in damaged}
                self._change(folder, Record("", intact, record.subject))
            else:
                self._change(folder, None)

    def forget_jobs(self, unwanted: Callable[[str, Record], bool]) -> None:
        """`unwanted` takes a job's rule and record."""
        for folder, record in list(self.records.items()):
            if unwanted(folder.parent.name, record):
                self._change(folder, None)

    def forget_pieces(self, unwanted: Callable[[str, str], bool]) -> None:
        """`unwanted` takes a piece's shard and name."""
        for folder, record in list(self.records.items()):
            if record.subject:
                continue
            names = {path: path.rpartition("/")[2] for path in record.files}
            kept = {
                path: record.files[path] for path, name in names.items() if not unwanted(record.key, name)
            }
            if all(names[path] == SCENE_KEYS for path in kept):
                self._change(folder, None)
            elif len(kept) < len(names):
                self._change(folder, msgspec.structs.replace(record, files=kept))

    def commit(self) -> None:
        """Remove from the disk what was forgotten."""
        rewrite(self.layout, self.changed)
        self.changed.clear()

    def _change(self, folder: Path, record: Record | None) -> None:
        self.changed[folder], self._pieces = record, None
        if record:
            self.records[folder] = record
        else:
            del self.records[folder]

    def _by_name(self) -> dict[str, dict[str, str]]:
        if self._pieces is None:
            self._pieces = defaultdict(dict)
            for record in self.records.values():
                for path, file in () if record.subject else record.files.items():
                    self._pieces[path.rpartition("/")[2]][record.key], self._files[path] = path, file
        return self._pieces
