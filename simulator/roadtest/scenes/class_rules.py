"""The five behaviour classes, the thresholds that define them, and a user's own list of classes."""

import csv
import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from roadtest.checking import nearest
from roadtest.errors import SettingsError

CLASSES = ("lead_vehicle_interaction", "lane_change", "dense_traffic", "obstacles", "vru_interaction")
LEAD_VEHICLE, LANE_CHANGE, DENSE_TRAFFIC, OBSTACLES, VRU = CLASSES
OTHER = "other"

Metres = Annotated[float, Meta(ge=0, le=1000)]
Speed = Annotated[float, Meta(ge=0, le=100)]
Headway = Annotated[float, Meta(ge=0, le=60)]
Duration = Annotated[float, Meta(ge=0, le=9)]  # a log lasts 9 s
Degrees = Annotated[float, Meta(ge=0, le=90)]


class ClassRules(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The `class_rules:` settings, in metres, seconds and m/s. Clearances and gaps are box to box."""

    min_travel: Metres = 2.0  # a recording car that covers less is in no class
    parked_speed: Speed = 0.5  # a parked vehicle is never faster than this,
    parked_travel: Metres = 1.0  # and ends nearer than this to where it began

    lead_gap: Metres = 10.0  # a leader counts within this gap,
    lead_headway: Headway = 3.0  # or within this many seconds at the car's speed,
    lead_seconds: Duration = 2.0  # for this long without a break

    lane_change_min_spacing: Metres = 2.5  # between the centres of the two lanes
    lane_change_max_spacing: Metres = 4.5
    lane_change_degrees: Degrees = 10.0  # between the two lanes
    lane_change_speed: Speed = 2.0  # the least, at the crossing
    lane_change_settled: Metres = 0.9  # the car comes this near a lane centre before and after

    dense_vehicles: Annotated[int, Meta(ge=1)] = 7  # this many that are not parked,
    dense_radius: Metres = 20.0  # with centres this near,
    dense_seconds: Duration = 2.0  # for this long in total

    obstacle_clearance: Metres = 1.2  # the most, when level with a parked vehicle
    obstacle_speed: Speed = 1.0  # the least, at that moment

    vru_clearance: Metres = 3.0  # a pedestrian or cyclist counts this near,
    vru_speed: Speed = 1.0  # if the car is faster than this;
    vru_gap: Metres = 8.0  # or ahead within this gap,
    vru_headway: Headway = 2.0  # or within this many seconds at the car's speed,
    vru_margin: Metres = 1.0  # and this near the strip that the car would sweep;
    vru_seconds: Duration = 0.3  # for this long in total

    def __post_init__(self) -> None:
        if self.lane_change_min_spacing > self.lane_change_max_spacing:
            raise ValueError("lane_change_min_spacing is above lane_change_max_spacing")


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
