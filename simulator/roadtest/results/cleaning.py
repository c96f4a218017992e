"""Freeing what no table needs any more."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import msgspec

from roadtest.engine.dialects import DIALECTS
from roadtest.errors import RoadtestError
from roadtest.results.episodes import Catalogue
from roadtest.results.layout import TRAJECTORIES
from roadtest.results.migration import LEFTOVERS
from roadtest.results.reader import Reader
from roadtest.results.records import load
from roadtest.results.store import (
    FAILURE,
    PACK,
    PACK_INDEX,
    SCENE_KEYS,
    STEPS,
    STEPS_INDEX,
    Store,
    breaks_piece,
    piece,
    rows_piece,
)


class Cleaning:
    """Everything is looked up at once, and nothing is removed before `carry_out`."""

    def __init__(self, results: Reader) -> None:
        self._layout = layout = results.layout
        try:
            self._catalogue = catalogue = load(layout.catalogue(results.metadata["key"]), Catalogue)
        except (KeyError, OSError, msgspec.DecodeError):
            raise RoadtestError(
                f"Run the pipeline once more, so that it is known what the tables in {layout.results} need."
            ) from None
        self._store = Store.read(layout)
        before = {path for record in self._store.records.values() for path in record.files}
        self._forget_pieces()
        after = {path for record in self._store.records.values() for path in record.files}
        sources = {
            Path(source).parent.resolve()
            for source in results.table("scenes", ["source"])["source"].to_pylist()
        }
        self.unneeded: dict[str, list[Path]] = {
            "stored scenes, rollouts and rows": [layout.results / path for path in before - after],
            "weights of checkpoints that no table holds": [
                path for path in layout.weights.glob("*") if path.stem not in catalogue.weights
            ],
            "trajectories and videos of other policies and classes": list(self._public_files()),
            "maps of other classes": [path for path in self._maps() if path.parent.resolve() not in sources],
            "working files of an older roadtest": [
                file for name in LEFTOVERS for path in layout.work.glob(name) for file in _files(path)
            ],
        }

    def sizes(self) -> dict[str, int]:
        return {
            kind: sum(path.lstat().st_size for path in paths if path.exists())
            for kind, paths in self.unneeded.items()
        }

    def carry_out(self) -> None:
        self._store.commit()
        for path in (path for paths in self.unneeded.values() for path in paths):
            path.unlink(missing_ok=True)
            for folder in path.parents:
                if folder == self._layout.results or (folder.exists() and any(folder.iterdir())):
                    break
                shutil.rmtree(folder, ignore_errors=True)

    def _forget_pieces(self) -> None:
        catalogue, store = self._catalogue, self._store
        drivers = {driver for policy in catalogue.policies.values() for driver in policy.drivers.values()}
        rows, scenes = {rows_piece(driver, catalogue.scoring) for driver in drivers}, set(catalogue.sources)
        used = {
            shard for shard in store.shards_with(SCENE_KEYS) if not scenes.isdisjoint(store.scenes(shard))
        }

        def is_needed(name: str) -> bool:
            owner, *_, kind = name.split(".")
            if name in (SCENE_KEYS, PACK, PACK_INDEX) or kind in ("classes", FAILURE):
                return True
            if kind == "breaks":
                return owner in drivers and name == breaks_piece(owner, catalogue.searching)
            return name in rows if kind == "rows" else owner in drivers

        steps = {piece(key, kind) for key in catalogue.trajectories for kind in (STEPS, STEPS_INDEX)}
        store.forget_pieces(lambda shard, name: name not in steps and not (shard in used and is_needed(name)))

    def _public_files(self) -> Iterator[Path]:
        layout, pairs = (
            self._layout,
            [(policy, name) for policy, keys in self._catalogue.policies.items() for name in keys.drivers],
        )
        for kind in TRAJECTORIES:
            needed = {layout.trajectories(kind, *pair) for pair in pairs}
            yield from (
                path for path in (layout.results / kind).rglob("[0-9]*.parquet") if path.parent not in needed
            )
        needed = {layout.video(*pair, "scene", "mp4").parent for pair in pairs}
        for video in _files(layout.videos):
            if video.parent not in needed and layout.stamp(video).exists():
                yield from (video, layout.stamp(video))

    def _maps(self) -> Iterator[Path]:
        for dialect in DIALECTS:
            needed = {self._layout.maps(name, dialect) for name in self._catalogue.classes}
            for folder in set(next(iter(needed)).parent.glob("*")) - needed:
                yield from (*folder.glob("map_*.bin"), *folder.glob("manifest.json"))


def _files(path: Path) -> list[Path]:
    return [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
