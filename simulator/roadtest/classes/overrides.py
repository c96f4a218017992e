"""A user's own list of which scene is in which class."""

import csv
import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

from roadtest.classes.table import CLASSES, OTHER
from roadtest.errors import SettingsError
from roadtest.scenes.formats import split_name

ALIKE = 0.8  # difflib's ratio for two letters swapped in a word of five


def read_overrides(path: str | Path, extra_classes: Iterable[str] = ()) -> dict[str, list[str]]:
    """Each scene's classes, from a CSV file with the columns `scene` and `class`, one class to a row.

    A name that is neither built in nor among `extra_classes` makes a new class, unless it looks misspelt.
    """
    rows = _filled_rows(Path(path))
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if header.count("scene") != 1 or header.count("class") != 1:
        raise SettingsError(
            f"{path} must start with a row that names the columns scene and class, once each. "
            f"It starts with {','.join(header)!r}."
        )
    known = {_plain(name): name for name in (*CLASSES, OTHER, *extra_classes)}
    spellings = dict(known)
    overrides: dict[str, list[str]] = {}
    for line, cells in rows[1:]:
        where = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise SettingsError(f"{where} has more cells than the header. Give each class its own row.")
        row = dict(zip(header, cells, strict=False))
        scene = split_name(row.get("scene", "").rpartition("/")[2])[0]  # a path names its scene
        if not scene or not row.get("class"):
            raise SettingsError(f"{where} needs both a scene and a class. For no class, write {OTHER}.")
        if _plain(row["class"]) not in spellings:
            _check_new_name(row["class"], known, where)
        behaviour = spellings.setdefault(_plain(row["class"]), row["class"])
        classes = overrides.setdefault(scene, [])
        if behaviour not in classes:
            classes.append(behaviour)
        if OTHER in classes and len(classes) > 1:
            raise SettingsError(f"{where}: {scene} cannot be in both {classes[0]} and {classes[1]}.")
    return overrides


def _filled_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Line numbers and trimmed cells, without the empty rows that spreadsheets leave."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines()
        header = next((line for line in lines if line.strip()), "")
        separator = max(",;\t", key=header.count)  # spreadsheets choose it by the user's locale
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    except csv.Error as error:
        raise SettingsError(f"{path}, line {reader.line_num} is not valid CSV: {error}.") from None
    return [(line, cells) for line, cells in rows if any(cells)]


def _plain(name: str) -> str:
    return "_".join(name.lower().split())


def _check_new_name(text: str, known: dict[str, str], where: str) -> None:
    name = _plain(text)
    if re.search(r"[,;|]", name):
        raise SettingsError(f"{where}: {text!r} is a list. A row takes one class, so give each its own row.")
    if name == "all":
        raise SettingsError(f"{where}: a class cannot be named all, which means all classes together.")
    for plain, meant in known.items():
        if _looks_misspelt(name, plain):
            raise SettingsError(
                f"{where}: {text!r} is not a class. Did you mean {meant}? "
                "A new class needs a name that is less like it."
            )


def _looks_misspelt(name: str, known: str) -> bool:
    if known.startswith(name):  # cut short, as in lead_vehicle
        return True
    if (name in known or known in name) and abs(len(name) - len(known)) > 1:
        return False  # another word, as in protected_turn or lane_change_left
    return SequenceMatcher(None, name, known).ratio() >= ALIKE
