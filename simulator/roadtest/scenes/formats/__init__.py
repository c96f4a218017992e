"""The formats in which scenes are read: one module for each, and one entry in FORMATS.

The planner imports this table, so a reader imports its libraries only when it is called.
"""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import NamedTuple

from roadtest.errors import SceneError
from roadtest.scenes.content import Content
from roadtest.scenes.formats import argoverse, gpudrive_json, pufferdrive_map, scenarionet, tfrecord, waymo
from roadtest.scenes.formats.records import Record


class Container(NamedTuple):
    """How a file of many scenes is listed without decoding them."""

    open: Callable[[Path], io.BufferedIOBase]
    records: Callable[[io.BufferedIOBase], Iterator[Record]]


class Index(NamedTuple):
    """A file that is no scene, but names scene files."""

    pattern: str
    words: str
    files: Callable[[str, str], list[str]]  # from its folder and its name, to paths from that folder


# Raise it when the same file would give another scene, other notes or repairs, another hash or another map.
READ_VERSION = 3


@dataclass(frozen=True)
class Format:
    words: str  # for messages
    suffix: str  # a pattern, as are all names here; case does not matter
    # Takes the bytes of the file or record, those of each companion, and the heading unit.
    # Raises SceneError with the cause alone.
    decode: Callable[..., Content]
    _: KW_ONLY
    # By this its files are told from a folder's others, and found in subfolders.
    prefix: str = ""
    names_scene: bool = True  # the prefix is part of the scene's name
    companions: Callable[[str], Sequence[str]] | None = None  # other files that a scene needs
    container: Container | None = None
    index: Index | None = None


MAP = Format(".bin map", r"\.bin", pufferdrive_map.decode)
FORMATS = (
    Format(".json scene", r"\.json", gpudrive_json.decode),
    MAP,
    Format(
        "Waymo TFRecord",
        r"\.tfrecords?(?:-\d+(?:-of-\d+)?)?(?: \(\d+\))?(?:\.gz)?",
        waymo.decode,
        container=Container(tfrecord.open_records, waymo.records),
    ),
    Format(
        "Argoverse 2 scenario",
        r"\.parquet",
        argoverse.decode,
        prefix="scenario_",
        names_scene=False,
        companions=argoverse.map_beside,
        index=Index(
            r"log_map_archive_.*\.json", "the map of an Argoverse 2 scenario", argoverse.tracks_beside
        ),
    ),
    Format(
        "ScenarioNet pickle",
        r"\.pkl",
        scenarionet.decode,
        prefix="sd_",
        index=Index(
            r"dataset_(?:summary|mapping)\.pkl",
            "the index of a ScenarioNet data set",
            scenarionet.mapped_files,
        ),
    ),
)
ANY_FORMAT = ", ".join(entry.words for entry in FORMATS[:-1]) + f" or {FORMATS[-1].words}"
SUBMISSION = ".binproto"  # a look-alike

_INDEXES = [entry.index for entry in FORMATS if entry.index]
_FLAGS = re.IGNORECASE | re.DOTALL
_ANY_INDEX = re.compile("|".join(f"({index.pattern})" for index in _INDEXES), _FLAGS)
_ANY_SUFFIX = re.compile("(.*)(?:" + "|".join(f"({entry.suffix})" for entry in FORMATS) + ")", _FLAGS)


def index_of(file_name: str) -> Index | None:
    match = _ANY_INDEX.fullmatch(file_name)
    return _INDEXES[match.lastindex - 1] if match and match.lastindex else None


def split_name(file_name: str) -> tuple[str, Format | None]:
    """The scene's name, and the format that the suffix marks."""
    match = _ANY_SUFFIX.fullmatch(file_name)
    if not match or not match.lastindex:
        return file_name, None
    entry = FORMATS[match.lastindex - 2]
    return match[1] if entry.names_scene else match[1].removeprefix(entry.prefix), entry


def format_of(file_name: str) -> Format:
    if index := index_of(file_name):
        raise SceneError(f"it is {index.words}, not a scene; name its folder")
    if entry := split_name(file_name)[1]:
        return entry
    if file_name.lower().endswith(SUBMISSION):
        raise SceneError("it is named as a submission to Waymo's Sim Agents challenge, which holds no scenes")
    raise SceneError(f"its name marks no {ANY_FORMAT}")
