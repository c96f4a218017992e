"""A scene: the content of a file, named and within the limits."""

import dataclasses
import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import numpy as np

from roadtest.errors import SceneChanged, SceneError, SettingsError
from roadtest.files import LFS_POINTER, is_lfs_pointer, write_whole
from roadtest.scenes.content import TOO_SHORT, Content
from roadtest.scenes.formats import format_of, pufferdrive_map
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.limits import MOST_BYTES, within_limits
from roadtest.scenes.thinning import CONVERTERS, STANDARD, Thinning, as_converted


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene(Content):
    """Its arrays are contiguous, and may be read-only."""

    name: str

    @staticmethod
    def load(
        path: str | Path,
        *,
        name: str | None = None,
        sha256: str | None = None,
        heading_unit: HeadingUnit = "auto",
        dialect: str | None = None,
    ) -> "Scene":
        """Read a file in any format. With a `dialect`, its roads are thinned as that one's maps are."""
        path = Path(path)
        if heading_unit not in get_args(HeadingUnit):
            raise SettingsError(f"heading_unit must be auto, radians or degrees, not {heading_unit!r}.")
        if dialect not in (None, *CONVERTERS):
            raise SettingsError(f"dialect must be {' or '.join(CONVERTERS)}, not {dialect!r}.")
        try:
            content = format_of(path.name).decode(_read_bytes(path, sha256), heading_unit)
            scene = Scene.of(content, path.stem if name is None else name)
        except SceneError as error:
            raise type(error)(f"{path}: {error}") from None
        return scene.thinned(CONVERTERS[dialect]) if dialect else scene

    @staticmethod
    def of(content: Content, name: str) -> "Scene":
        """Raises SceneError with the first value that is past a limit."""
        content = within_limits(content)
        notes = [*content.notes, *pufferdrive_map.losses(content)]
        if content.stray_sdc != -1:
            count = len(content.objects)
            notes.append(f"the recording car's index, {content.stray_sdc}, names none of its {count} objects")
        if content.too_short:
            notes.append(TOO_SHORT)
        fields: dict[str, Any] = vars(content) | {"name": name, "notes": tuple(notes)}
        return Scene(**fields)

    def save(self, path: str | Path, map_id: int = 0) -> None:
        """Write a .bin map, as PufferDrive would."""
        if Path(path).suffix.lower() != ".bin":
            raise SceneError(f"{path}: a scene is saved as a map, so the name must end in .bin")
        write_whole(Path(path), pufferdrive_map.encode(self.thinned(), map_id))

    def thinned(self, thinning: Thinning = STANDARD) -> "Scene":
        """With the roads that a map of it has. Roads are thinned only once, so a map's stay as they are."""
        if not self.raw_roads:
            return self
        roads, points = as_converted(self.roads, self.points, thinning)
        return dataclasses.replace(self, roads=roads, points=points, raw_roads=False)

    @cached_property
    def last_frame(self) -> int:
        """The last frame at which any object is present."""
        if np.count_nonzero(self.objects.log["valid"][:, -1]):  # nearly always, and much quicker to see
            return self.objects.frames - 1
        return int(np.flatnonzero(self.objects.present.any(axis=0)).max(initial=0))

    def content_hash(self) -> str:
        """The same for a scene and for its map, wherever that holds all of it."""
        scene = self.thinned()
        digest = hashlib.sha256(pufferdrive_map.object_records(scene.objects, 0).data)
        digest.update(scene.points.astype(np.float32).tobytes() + str(scene.sdc).encode())
        if pufferdrive_map.losses(scene):
            digest.update(scene.objects.log.tobytes() + scene.points.tobytes())
        return digest.hexdigest()[:16]


def _read_bytes(path: Path, sha256: str | None) -> bytes:
    try:
        if (size := path.stat().st_size) > MOST_BYTES:
            raise SceneError(f"it holds {size:,} bytes, and the limit is {MOST_BYTES:,}")
        content = path.read_bytes()
    except OSError as error:
        if sha256 and isinstance(error, FileNotFoundError):
            raise SceneChanged("it vanished during the run") from None
        raise SceneError(f"it cannot be read ({error.strerror})") from None
    if sha256 and hashlib.sha256(content).hexdigest() != sha256:
        raise SceneChanged("it changed during the run")
    if not content:
        raise SceneError("it is empty")
    if is_lfs_pointer(content):
        raise SceneError(LFS_POINTER)
    return content
