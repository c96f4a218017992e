"""Installations of the stand-in for PufferDrive, and forks of it."""

import shutil
from pathlib import Path

INI, DRIVE = "config/ocean/drive.ini", "ocean/drive/drive.py"
# As the real forks: maps from one fixed place, another name for the length, and a section of their own.
FORK = [
    (DRIVE, '        map_dir="resources/drive/binaries/training",\n', ""),
    (DRIVE, "{map_dir}", "resources/drive/binaries"),
    (DRIVE, "episode_length=None", "scenario_length=None"),
    (DRIVE, ": episode_length", ": scenario_length"),
    (INI, 'map_dir = "resources/drive/binaries/training"\n', ""),
    (INI, "episode_length", "scenario_length"),
    (INI, "[train]", "[env.style]\nvalues = 0\n\n[train]"),
]


def install(root, edits=()):
    """`edits` are a file, a text in it, and what takes its place."""
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(__file__).with_name("stand_in"), root, ignore=ignored, dirs_exist_ok=True)
    for file, old, new in edits:
        path = root / "pufferlib" / file
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    return root
