"""The pipeline's side of `roadtest watch`. Only it knows what a command line and its config files mean."""

import glob
import os
from contextlib import suppress
from pathlib import Path

from roadtest.errors import SceneError
from roadtest.files import files_matching, user_path
from roadtest.hashing import digest
from roadtest.pipeline.messages import tell
from roadtest.policies.names import TRAINER_STATE
from roadtest.scenes.folders import scene_files

# Set while watching: the most checkpoints that one run may evaluate for the first time.
BATCH = "ROADTEST_WATCH_BATCH"
# Set once a watched config has named scenes of the user's own.
NO_DEMO = "ROADTEST_WATCH_NO_DEMO"
_SCENES_IN = "scenes in "  # other places start with a slash


def batch_size() -> int | None:
    return int(os.environ[BATCH]) if BATCH in os.environ else None


def notice_scenes(folder: str) -> None:
    """As `notice`, for a folder whose scenes can lie in subfolders."""
    notice(folder)
    if BATCH in os.environ:
        place = _SCENES_IN + str(user_path(folder).absolute())
        tell("watch", place=os.fsencode(place).hex(), state=state_of(place))


def notice(place: str) -> None:
    """Call this before reading a file, folder or pattern, so that no change can slip in between."""
    if BATCH in os.environ:
        place = str(
            Path(
                glob.escape(str(Path.cwd())) if glob.has_magic(place) else Path.cwd(),
                user_path(place),
            )
        )
        tell("watch", place=os.fsencode(place).hex(), state=state_of(place))


def state_of(place: str) -> str:
    """A digest that changes when anything there does, or when it arrives."""
    if place.startswith(_SCENES_IN):
        return _state_of_files(_data_set_files(Path(place.removeprefix(_SCENES_IN))))
    paths = [Path(place), *files_matching(place)]
    paths += [entry for path in paths if path.is_dir() for entry in path.glob("*")]
    return _state_of_files(paths)


def _data_set_files(folder: Path) -> list[Path]:
    paths: list[Path] = []
    with suppress(SceneError):  # the run will say what is wrong
        for file in scene_files(folder):
            if file.format and file.format.prefix:
                companions = file.format.companions(file.path) if file.format.companions else ()
                paths += map(Path, [file.path, *companions])
    return paths


def _state_of_files(paths: list[Path]) -> str:
    states = set()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            if path.is_dir():  # its dates change with the trainer's state too
                states.add((os.fsencode(path), 0, 0, 0))
            elif path.name != TRAINER_STATE:
                states.add((os.fsencode(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return digest(sorted(states))
