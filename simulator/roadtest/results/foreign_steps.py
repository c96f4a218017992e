"""A user's file of trajectories, stored so that a job can read the steps of its own scenes alone."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import pyarrow as pa

from roadtest.driving.external.steps import FOREIGN_STEP
from roadtest.errors import TrajectoryError
from roadtest.files import naming_file
from roadtest.judging.rollouts import join_records
from roadtest.results.records import load, save
from roadtest.results.store import STEPS, STEPS_INDEX, piece


class StepsIndex(msgspec.Struct):
    # For each scene, the offset and size of each compressed block, and the number of its steps.
    blocks: dict[str, list[tuple[int, int, int]]] = {}
    refusal: str = ""  # why the file cannot be read


class Start(NamedTuple):
    """How a scene's episodes began."""

    step: int
    alone: bool  # only the recording car is scored


def save_steps(folder: Path, key: str, pieces: Iterable[tuple[str, np.ndarray]]) -> None:
    """The job's record makes these files count, so they are written in place."""
    index, path = StepsIndex(), folder / piece(key, STEPS)
    try:
        with naming_file(path), path.open("wb") as file:
            for scene, steps in pieces:
                # Byte by byte, since the same byte of neighbouring records is often equal.
                block = pa.compress(steps.view(np.uint8).reshape(-1, steps.itemsize).T.tobytes(), "zstd")
                index.blocks.setdefault(scene, []).append((file.tell(), len(block), len(steps)))
                file.write(block)
    except TrajectoryError as error:
        index = StepsIndex(refusal=str(error))
        path.unlink()
    save(folder / piece(key, STEPS_INDEX), index)


class StoredSteps:
    """One policy's files, by the paths of their indexes."""

    def __init__(self, indexes: Sequence[Path]) -> None:
        self.indexes = [load(path, StepsIndex) for path in indexes]
        self._paths = [path.with_suffix(f".{STEPS}") for path in indexes]

    def of(self, scene: str) -> np.ndarray | None:
        """FOREIGN_STEP records, unless the files leave the scene out."""
        pieces = []
        for path, index in zip(self._paths, self.indexes, strict=True):
            if scene in index.blocks:
                with path.open("rb") as file:
                    for offset, size, count in index.blocks[scene]:
                        file.seek(offset)
                        block = pa.decompress(file.read(size), count * FOREIGN_STEP.itemsize, "zstd")
                        pieces.append(
                            np.frombuffer(block, np.uint8).reshape(FOREIGN_STEP.itemsize, count).T.copy()
                        )
        return join_records(pieces, FOREIGN_STEP) if pieces else None
