"""A user's own list of which scene is in which class."""

import csv
import re
from pathlib import Path

from roadtest.checking import nearest
from roadtest.classes.table import CLASSES, OTHER
from roadtest.errors import SettingsError


def read_overrides(path: str | Path) -> dict[str, list[str]]:
    """Each scene's classes, from a CSV file with the columns `scene` and `class`, one class to a row."""
    rows = _filled_rows(Path(path))
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if header.count("scene") != 1 or header.count("class") != 1:
        raise SettingsError(
            f"{path} must start with a row that names the columns scene and class, once each. "
            f"It starts with {','.join(header)!r}."
        )
    overrides: dict[str, list[str]] = {}
    for line, cells in rows[1:]:
        where = f"{path}, line {line}"
        if any(cells[len(header) :]):
            raise SettingsError(f"{where} has more cells than the header. Give each class its own row.")
        row = dict(zip(header, cells, strict=False))
        scene = re.sub(r"(?i)^.*/|\.(json|bin)$", "", row.get("scene", ""))  # a path serves as its stem
        if not scene or not row.get("class"):
            raise SettingsError(f"{where} needs both a scene and a class. For no class, write {OTHER}.")
        behaviour, classes = _class_named(row["class"], where), overrides.setdefault(scene, [])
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


def _class_named(text: str, where: str) -> str:
    name, known = "_".join(text.lower().split()), (*CLASSES, OTHER)
    if name not in known:
        raise SettingsError(
            f"{where}: {text!r} is not a class. Did you mean {nearest(name, known)}? "
            f"A row takes one of {', '.join(known)}."
        )
    return name
