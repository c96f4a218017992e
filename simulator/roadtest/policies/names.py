"""What a checkpoint's path says about it."""

import os
import re
from pathlib import Path

from roadtest.errors import PolicyError
from roadtest.policies.shapes import LATER

TRAINER_STATE = "trainer_state.pt"
LARGEST_CHECKPOINT_BYTES = 2 * 2**30


def run_name(path: Path) -> str:
    return path.absolute().parent.name


def checkpoint_name(path: Path) -> str:
    return f"{run_name(path)}/{path.stem}"


def checkpoint_step(path: Path) -> int | None:
    number = re.search(r"[0-9]{1,18}$", path.stem)
    return int(number[0]) if number else None


def refuse_unsupported(path: Path, foreign: bool = False) -> None:
    """Refuse a file that is too large, or one for us in a run folder of PufferDrive's later simulator."""
    if path.stat().st_size > LARGEST_CHECKPOINT_BYTES:
        raise PolicyError(f"it is larger than the limit of {LARGEST_CHECKPOINT_BYTES // 2**30} GiB")
    for folder in () if foreign else path.absolute().parents[:2]:
        config = folder / "config.yaml"
        if (
            os.access(config, os.R_OK)
            and config.is_file()
            and (sign := re.search(rb"(?m)^\s+(simulation_mode|obs_slots_\w+):", config.read_bytes()))
        ):
            raise PolicyError(f"{sign[1].decode()} in {config} marks PufferDrive's later simulator; {LATER}")
