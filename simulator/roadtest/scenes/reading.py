"""Reading a scene from a file of either format."""

import dataclasses
import hashlib
from pathlib import Path
from typing import get_args

import numpy as np

from roadtest.errors import SceneError, SettingsError
from roadtest.kernels.maps import TOP_HEADING
from roadtest.scenes.bin_format import decode_map
from roadtest.scenes.folders import SUFFIXES, HeadingUnit
from roadtest.scenes.headings import in_radians, unit_by_motion
from roadtest.scenes.json_format import THINNING, decode_scene
from roadtest.scenes.limits import MOST_BYTES, within_limits
from roadtest.scenes.scene import Scene


class SceneChanged(SceneError):
    """The file is not the one that the run was planned with."""


def read_scene(
    path: str | Path,
    *,
    name: str | None = None,
    sha256: str | None = None,
    heading_unit: HeadingUnit = "auto",
    dialect: str = "drive-2.0",
) -> Scene:
    """Read a .json scene or a .bin map. `dialect` chooses how a JSON scene's roads are thinned."""
    path = Path(path)
    name = path.stem if name is None else name
    _check_options(heading_unit, dialect)
    try:
        content = _content(path, sha256)
        if path.suffix.lower() == ".json":
            return _finished(decode_scene(content, name, heading_unit, dialect), guess_unit=False)
        # "degrees" is not applied blindly: a map made with that setting is in radians already.
        return _finished(decode_map(content, name), guess_unit=heading_unit != "radians")
    except SceneError as error:
        raise type(error)(f"{path}: {error}") from None


def scene_from_json(
    content: bytes, name: str, *, heading_unit: HeadingUnit = "auto", dialect: str = "drive-2.0"
) -> Scene:
    _check_options(heading_unit, dialect)
    try:
        return _finished(decode_scene(content, name, heading_unit, dialect), guess_unit=False)
    except SceneError as error:
        raise SceneError(f"{name}: {error}") from None


def _check_options(heading_unit: str, dialect: str) -> None:
    if heading_unit not in get_args(HeadingUnit):
        raise SettingsError(f"heading_unit must be auto, radians or degrees, not {heading_unit!r}.")
    if dialect not in THINNING:
        raise SettingsError(f"dialect must be {' or '.join(THINNING)}, not {dialect!r}.")


def _content(path: Path, sha256: str | None) -> bytes:
    if path.suffix.lower() not in SUFFIXES:
        raise SceneError("a scene is a .json file or a .bin map")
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
    return content


def _finished(scene: Scene, guess_unit: bool) -> Scene:
    scene, measures = within_limits(scene)
    objects, notes = scene.objects, scene.notes
    # PufferDrive's converter copies degrees into a map as they are.
    suspect = guess_unit and measures[TOP_HEADING] > 2 * np.pi
    if suspect and unit_by_motion(objects["heading"], objects) == "degrees":
        objects = objects.copy()
        objects["heading"] = in_radians(objects["heading"], objects)
        notes += ("headings were read as degrees (`heading_unit: radians` overrides this)",)
    if scene.stray_sdc != -1:
        notes += (f"the recording car's index, {scene.stray_sdc}, names none of its {len(objects)} objects",)
    return scene if notes == scene.notes else dataclasses.replace(scene, objects=objects, notes=notes)
