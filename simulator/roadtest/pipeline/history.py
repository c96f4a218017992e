"""The checkpoints that earlier runs saw. For `keep_history`, their weights are kept under `results`."""

from collections.abc import Sequence
from pathlib import Path

from roadtest.files import policy_folder
from roadtest.pipeline.find_checkpoints import Checkpoint, as_set_today, examined, selected
from roadtest.pipeline.hashing import FileHashes
from roadtest.pipeline.layout import Layout
from roadtest.pipeline.records import read_record, write_record
from roadtest.pipeline.settings import CheckpointEntry, Settings


class History:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._path = layout, layout.work / "history.json"
        self._seen = read_record(self._path, dict[str, Checkpoint]) if self._path.exists() else {}

    def choose(
        self,
        found: Sequence[Checkpoint],
        entries: Sequence[CheckpointEntry],
        settings: Settings,
        hashes: FileHashes,
    ) -> list[Checkpoint]:
        """The checkpoints of this run: those selected, and with `keep_history` all that were evaluated."""
        present = {checkpoint.name for checkpoint in found}
        pruned = [
            as_set_today(checkpoint, entries)
            for name, checkpoint in self._seen.items()
            if name not in present and not Path(checkpoint.path).exists()
        ]
        wanted = {each.name for each in selected([*found, *pruned], settings.select, settings.keep_history)}
        if settings.keep_history:
            wanted |= {name for name in present if self._layout.loaded(policy_folder(name)).exists()}
        chosen = examined([checkpoint for checkpoint in found if checkpoint.name in wanted], hashes)
        self._seen = {checkpoint.name: checkpoint for checkpoint in found} | self._seen
        self._seen |= {checkpoint.name: checkpoint for checkpoint in chosen}
        kept = [
            each
            for each in pruned
            if settings.keep_history and any(self._layout.work.glob(f"weights/{each.sha256}.*"))
        ]
        return sorted([*chosen, *kept], key=lambda checkpoint: checkpoint.order)

    def save(self) -> None:
        write_record(self._path, self._seen)
