"""The checkpoints that earlier runs saw. For `keep_history`, their weights are kept under `results`."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from roadtest.errors import RoadtestError
from roadtest.files import write_whole
from roadtest.hashing import FileHashes
from roadtest.pipeline.discovery.checkpoints import Checkpoint, as_set_today, by_run, examined, selected
from roadtest.pipeline.settings import CheckpointEntry, Settings
from roadtest.results.layout import Layout


class History:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._seen = layout, dict[str, Checkpoint]()
        self.waiting = 0  # checkpoints that a batch left for the next run
        try:
            if layout.history.exists():
                self._seen = msgspec.json.decode(layout.history.read_bytes(), type=dict[str, Checkpoint])
        except msgspec.DecodeError as error:
            raise RoadtestError(
                f"{layout.history} is damaged ({error}). "
                "Restore it, or delete it to forget the deleted checkpoints."
            ) from None

    def choose(
        self,
        present: Sequence[Checkpoint],
        entries: Sequence[CheckpointEntry],
        settings: Settings,
        hashes: FileHashes,
        batch: int | None,
    ) -> list[Checkpoint]:
        """The checkpoints of this run: those selected, and with `keep_history` all that were evaluated."""
        names = {checkpoint.name for checkpoint in present}
        distributed = {checkpoint.run for checkpoint in present if checkpoint.distributed}
        pruned = [
            as_set_today(checkpoint, entries, checkpoint.run in distributed)
            for name, checkpoint in self._seen.items()
            if name not in names and not Path(checkpoint.path).exists()
        ]
        wanted = {
            checkpoint.name
            for checkpoint in selected([*present, *pruned], settings.select, settings.keep_history)
        }
        if settings.keep_history:
            wanted |= {name for name in names if self._has_weights(name)}
        chosen = self._within_batch(
            [checkpoint for checkpoint in present if checkpoint.name in wanted], batch
        )
        chosen = examined(chosen, hashes, self._seen)
        self._seen = {checkpoint.name: checkpoint for checkpoint in present} | self._seen
        self._seen |= {checkpoint.name: checkpoint for checkpoint in chosen}
        kept = [
            checkpoint
            for checkpoint in pruned
            if settings.keep_history and self._has_weights(checkpoint.name)
        ]
        return sorted([*chosen, *kept], key=lambda checkpoint: checkpoint.order)

    def save(self) -> None:
        write_whole(self._layout.history, msgspec.json.encode(self._seen))

    def _has_weights(self, name: str) -> bool:
        seen = self._seen.get(name)
        return bool(
            seen and seen.sha256 and self._layout.snapshot(seen.sha256, seen.path, seen.foreign).exists()
        )

    def _within_batch(self, checkpoints: list[Checkpoint], batch: int | None) -> list[Checkpoint]:
        """Of the checkpoints that no run has taken up, the newest go first."""
        unmet = [new for new in checkpoints if not (new.name in self._seen and self._seen[new.name].sha256)]
        age = {
            member.name: k for run in by_run(checkpoints).values() for k, member in enumerate(reversed(run))
        }
        later = {
            checkpoint.name
            for checkpoint in sorted(unmet, key=lambda new: age[new.name])[batch or len(unmet) :]
        }
        self.waiting = len(later)
        return [checkpoint for checkpoint in checkpoints if checkpoint.name not in later]
