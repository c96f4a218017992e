"""What the files of a PufferDrive training run say about its checkpoints."""

import filecmp
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from roadtest.policies.names import TRAINER_STATE, checkpoint_step
from roadtest.policies.peek import peek_progress

_RUN = "puffer_drive_"
# The id of a run is the time in hundredths of a second, or Weights & Biases' eight characters.
_RUN_NAME = re.compile(rf"{_RUN}([0-9]{{12}}|(?![0-9]{{8}})[a-z0-9]{{8}})")


class FinalCopy(NamedTuple):
    """The copy of its last weights that a run leaves beside its folder. Its name ends in the run's id."""

    folder: Path  # the run's, which may be gone
    step: int | None
    original: Path | None  # the numbered checkpoint with the same bytes


def final_copy(path: Path) -> FinalCopy | None:
    # With Weights & Biases, 3.0 names the copy <project>_<group>_<id>.
    folder = path.with_name(path.stem if path.stem.startswith(_RUN) else _RUN + path.stem.rpartition("_")[2])
    if path.suffix != ".pt" or not (folder.is_dir() or _RUN_NAME.fullmatch(path.stem)):
        return None
    numbered = {
        step: file for file in folder.glob("model_*.pt") if (step := checkpoint_step(file)) is not None
    }
    for step in sorted(numbered, reverse=True):
        with suppress(OSError):
            if filecmp.cmp(path, numbered[step], shallow=False):
                return FinalCopy(folder, step, numbered[step])
    progress = peek_progress(folder / TRAINER_STATE)
    return FinalCopy(folder, progress[0] if progress else max(numbered, default=None), None)


def steps_per_epoch(folder: Path) -> float | None:
    """Those of one process: in distributed training each counts its own, and the first saves its count."""
    epochs, steps = peek_progress(folder / TRAINER_STATE) or (0, 0)
    return steps / epochs if epochs else None
