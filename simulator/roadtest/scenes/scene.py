"""A scene: the content of a file, named and within the limits."""

import dataclasses
import hashlib
import itertools
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from roadtest.errors import SceneError, SettingsError
from roadtest.files import write_whole
from roadtest.scenes.content import FRAME_SECONDS, TOO_SHORT, Content
from roadtest.scenes.formats import pufferdrive_map, split_name
from roadtest.scenes.formats.headings import HeadingUnit
from roadtest.scenes.limits import within_limits
from roadtest.scenes.listing import Listed, list_scenes
from roadtest.scenes.reading import Reader
from roadtest.scenes.thinning import CONVERTERS, STANDARD, Thinning, as_converted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from roadtest.scenes.plot import Tracks


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Scene(Content):
    """Its arrays are contiguous, and may be read-only."""

    name: str

    def __repr__(self) -> str:
        parts = [f"{self.last_frame * FRAME_SECONDS:.1f} s", self.objects.census()]
        for noun, count in (
            ("road", len(self.roads)),
            ("signal", len(self.signals)),
            ("note", len(self.notes)),
        ):
            if count:
                parts.append(f"{count:,} {noun}{'s' if count > 1 else ''}")
        return f"<Scene {self.name}: {', '.join(parts)}>"

    def plot(self, tracks: "Tracks | None" = None, *, frame: int = 0, ax: "Axes | None" = None) -> "Axes":
        """Draw the scene from above, with everyone where they are at `frame`, and the human's path.

        `tracks` is a DataFrame as `Results.track` gives it, a list of them, or a dict of them by label.
        """
        from roadtest.scenes.plot import plot_scene  # matplotlib is slow to import

        return plot_scene(self, self.name, tracks, frame, ax)

    @staticmethod
    def load(
        path: str | Path,
        *,
        name: str | None = None,
        sha256: str | None = None,
        heading_unit: HeadingUnit = "auto",
        dialect: str | None = None,
    ) -> "Scene":
        """Read one scene, in any format. With a `dialect`, its roads are thinned as that one's maps are."""
        if dialect not in (None, *CONVERTERS):
            raise SettingsError(f"dialect must be {' or '.join(CONVERTERS)}, not {dialect!r}.")
        with Reader(heading_unit) as reader:
            listed = _only_scene(Path(path))
            try:
                content = reader.read(listed, sha256)
                scene = Scene.of(content, listed.name if name is None else name)
            except SceneError as error:
                raise type(error)(f"{listed.place}: {error}") from None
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


def _only_scene(path: Path) -> Listed:
    name, entry = split_name(path.name)
    if not path.is_dir() and not (entry and entry.container):
        return Listed(name, str(path))
    first, *others = itertools.islice(list_scenes(path), 2)
    if others:
        raise SceneError(f"{path}: it holds several scenes, which roadtest.read_scenes yields")
    return first
