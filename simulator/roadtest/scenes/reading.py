"""From a listed scene to its content."""

import hashlib
import io
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import get_args

from roadtest.errors import SceneChanged, SceneError, SettingsError
from roadtest.files import LFS_POINTER, is_lfs_pointer
from roadtest.hashing import UNREADABLE
from roadtest.scenes.content import Content
from roadtest.scenes.formats import Container, format_of
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.formats.records import Record
from roadtest.scenes.formats.tfrecord import UNPACKING_ERRORS
from roadtest.scenes.limits import MOST_BYTES
from roadtest.scenes.listing import Listed


class Reader(ExitStack):
    """It keeps a file of many open, so read that file's records in order: gzip can only seek forwards."""

    def __init__(self, heading_unit: HeadingUnit) -> None:
        super().__init__()
        if heading_unit not in get_args(HeadingUnit):
            raise SettingsError(f"heading_unit must be auto, radians or degrees, not {heading_unit!r}.")
        self.heading_unit = heading_unit
        self.opened: tuple[Path, io.BufferedIOBase] | None = None

    def read(self, scene: Listed, sha256: str | None = None) -> Content:
        """Raises SceneError with the cause alone; SceneChanged if the content no longer has `sha256`."""
        path, record = Path(scene.path), scene.record
        entry = format_of(path.name)
        if record and record.refusal:
            raise SceneError(record.refusal)
        try:
            if record and entry.container:
                parts = [self._record_bytes(path, record, entry.container)]
            else:
                companions = entry.companions(scene.path) if entry.companions else ()
                parts = [_file_bytes(path), *(_companion_bytes(Path(file)) for file in companions)]
        except (OSError, *UNPACKING_ERRORS) as error:
            if sha256 and UNREADABLE not in sha256 and isinstance(error, FileNotFoundError):
                raise SceneChanged("it vanished during the evaluation") from None
            raise SceneError(f"it cannot be read ({getattr(error, 'strerror', None) or error})") from None
        if sha256 and joint_digest([hashlib.sha256(part).hexdigest() for part in parts]) != sha256:
            raise SceneChanged("it changed during the evaluation")
        if not parts[0]:
            raise SceneError("it is empty")
        if is_lfs_pointer(parts[0]):
            raise SceneError(LFS_POINTER)
        return entry.decode(*parts, self.heading_unit)

    def _record_bytes(self, path: Path, record: Record, container: Container) -> bytes:
        if self.opened is None or self.opened[0] != path:
            self.opened = None
            self.close()
            self.opened = path, self.enter_context(container.open(path))
        file = self.opened[1]
        file.seek(record.offset)
        return file.read(record.size)


def joint_digest(hashes: Sequence[str]) -> str:
    """Of a scene, from the SHA-256 of its file and of each companion."""
    return "+".join(hashes)


def _file_bytes(path: Path) -> bytes:
    if (size := path.stat().st_size) > MOST_BYTES:
        raise SceneError(f"it holds {size:,} bytes, and the limit is {MOST_BYTES:,}")
    return path.read_bytes()


def _companion_bytes(path: Path) -> bytes:
    try:
        return _file_bytes(path)
    except OSError as error:
        raise SceneError(f"{path.name} beside it cannot be read ({error.strerror})") from None
    except SceneError as error:
        raise SceneError(f"{path.name} beside it is refused: {error}") from None
