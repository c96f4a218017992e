"""The formats in which scenes are read: one module for each, and one entry in FORMATS."""

from collections.abc import Callable
from dataclasses import dataclass

from roadtest.errors import SceneError
from roadtest.scenes.content import Content
from roadtest.scenes.formats import gpudrive_json, pufferdrive_map
from roadtest.scenes.formats.headings import HeadingUnit

# Raise it when the same file would give another scene, other notes or repairs, another hash or another map.
READ_VERSION = 2


@dataclass(frozen=True)
class Format:
    suffix: str
    words: str  # for messages
    decode: Callable[[bytes, HeadingUnit], Content]  # raises SceneError with the cause alone


MAP = Format(".bin", ".bin map", pufferdrive_map.decode)
FORMATS = (Format(".json", ".json scene", gpudrive_json.decode), MAP)

SUFFIXES = tuple(entry.suffix for entry in FORMATS)
ANY_FORMAT = " or ".join(entry.words for entry in FORMATS)


def format_of(file_name: str) -> Format:
    for entry in FORMATS:
        if file_name.lower().endswith(entry.suffix):
            return entry
    raise SceneError(f"its name marks no {ANY_FORMAT}")
