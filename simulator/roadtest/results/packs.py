"""Packs: scenes as they were read, so that no source file is read twice. A pack never changes."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np
import pyarrow as pa

from roadtest.engine.dialects import DIALECTS, DRIVE_2
from roadtest.files import whole_file
from roadtest.kernels.maps import BODY, ROAD, STATE
from roadtest.results.records import load, save
from roadtest.results.store import PACK, PACK_INDEX, Store
from roadtest.scenes.objects import Objects
from roadtest.scenes.repair import repaired
from roadtest.scenes.scene import Scene
from roadtest.scenes.signals import SIGNAL

_CODEC = pa.Codec("lz4")
_BYTES = np.dtype(f"S{STATE.itemsize}")

Block = tuple[int, int, int]  # its offset in the pack, and its size with and without compression


class Entry(msgspec.Struct, array_like=True, gc=False):
    """What came of reading one scene."""

    name: str
    unreadable: str | None = None  # the cause, without the file's path
    passing: bool = False  # the cause may pass, so the next run reads it again
    scene_hash: str | None = None
    notes: tuple[str, ...] = ()
    frames: int = 0
    # Its log's Block, and its roads' by dialect. Left encoded, as a job holds an entry for every scene.
    blocks: bytes = b""
    repairs: tuple[str, ...] = ()  # the further notes of the repaired scene


class _Log(msgspec.Struct, array_like=True):
    bodies: bytes
    states: bytearray
    sdc: int
    stray_sdc: int
    tracks_to_predict: tuple[int, ...]
    signals: bytes
    lights: bytes
    speed_limits: bytes
    goals_from_log: bool
    # The states that repairing changes, and their places among all.
    repaired_states: bytes
    repaired_places: bytes


class PackWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.entries: dict[int, Entry] = {}  # by scene key

    def add(self, key: int, scene: Scene, repair_logs: bool) -> Scene:
        """Returns the scene as it will be read back. Its repairs are stored either way."""
        objects, standard = scene.objects, scene.thinned()
        fixed = repaired(standard)
        places = np.flatnonzero(_as_bytes(fixed.objects.log) != _as_bytes(objects.log))
        log = _Log(
            objects.bodies.tobytes(),
            bytearray(objects.log.data),
            scene.sdc,
            scene.stray_sdc,
            scene.tracks_to_predict,
            scene.signals.tobytes(),
            scene.lights.tobytes(),
            scene.speed_limits.tobytes(),
            scene.goals_from_log,
            _as_bytes(fixed.objects.log)[places].tobytes(),
            places.tobytes(),
        )
        roads = dict.fromkeys(DIALECTS, self._write_roads(standard))
        for name in DIALECTS.keys() - {DRIVE_2} if scene.raw_roads else ():
            roads[name] = self._write_roads(scene.thinned(DIALECTS[name].thinning))
        self.entries[key] = Entry(
            scene.name,
            scene_hash=standard.content_hash(),
            notes=scene.notes,
            frames=objects.frames,
            blocks=msgspec.msgpack.encode((self._write(log), roads)),
            repairs=fixed.notes[len(scene.notes) :],
        )
        return fixed if repair_logs else standard

    def _write_roads(self, scene: Scene) -> Block:
        return self._write((scene.roads.tobytes(), scene.points.tobytes()))

    def _write(self, value: object) -> Block:
        plain, offset = msgspec.msgpack.encode(value), self._file.tell()
        return offset, self._file.write(_CODEC.compress(plain)), len(plain)


@contextmanager
def pack_writer(folder: Path) -> Iterator[PackWriter]:
    with whole_file(folder / PACK) as partial, partial.open("wb") as file:
        yield (writer := PackWriter(file))
    save(folder / PACK_INDEX, writer.entries)


class Packs:
    """The scenes of some packs, by their keys."""

    def __init__(self, folders: Iterable[Path], repair_logs: bool) -> None:
        self.repair_logs = repair_logs
        self.entries: dict[int, Entry] = {}
        self._files: dict[int, Path] = {}
        for folder in folders:
            pack = folder / PACK
            for key, entry in load(folder / PACK_INDEX, dict[int, Entry]).items():
                if not (entry.passing and key in self.entries):
                    self.entries[key], self._files[key] = entry, pack

    @classmethod
    def of(cls, store: Store, repair_logs: bool) -> "Packs":
        """By job and not by shard, since packs whose scenes all changed during a run share an empty one."""
        folders = (folder.absolute() for folder in store.records if folder.parent.name == "convert")
        return cls(folders, repair_logs)

    def notes(self, key: int) -> tuple[str, ...]:
        entry = self.entries[key]
        return entry.notes + entry.repairs * self.repair_logs

    def scene(self, key: int, dialect: str = DRIVE_2) -> Scene:
        """With its roads thinned for the dialect."""
        entry = self.entries[key]
        log_block, road_blocks = msgspec.msgpack.decode(entry.blocks)
        with self._files[key].open("rb", buffering=0) as file:
            log = msgspec.msgpack.decode(_read(file, log_block), type=_Log)
            roads, points = msgspec.msgpack.decode(_read(file, road_blocks[dialect]))
        states = np.frombuffer(log.states, STATE).reshape(-1, entry.frames)
        if self.repair_logs:
            _as_bytes(states)[np.frombuffer(log.repaired_places, np.int64)] = np.frombuffer(
                log.repaired_states, _BYTES
            )
        return Scene(
            name=entry.name,
            objects=Objects(np.frombuffer(log.bodies, BODY), states),
            roads=np.frombuffer(roads, ROAD),
            points=np.frombuffer(points).reshape(-1, 3),
            sdc=log.sdc,
            stray_sdc=log.stray_sdc,
            tracks_to_predict=log.tracks_to_predict,
            signals=np.frombuffer(log.signals, SIGNAL),
            lights=np.frombuffer(log.lights, np.uint8).reshape(-1, entry.frames),
            speed_limits=np.frombuffer(log.speed_limits, np.float32),
            goals_from_log=log.goals_from_log,
            notes=self.notes(key),
        )


def _as_bytes(log: np.ndarray) -> np.ndarray:
    """A flat view, in which a NaN equals itself, and states are compared and copied quickly."""
    return log.reshape(-1).view(_BYTES)


def _read(file: BinaryIO, block: Block) -> bytes:
    offset, size, plain_size = block
    file.seek(offset)
    return _CODEC.decompress(file.read(size), plain_size, asbytes=True)
