"""Errors that the user can fix. Commands print them as one sentence, without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class RoadtestError(Exception):
    """Something is wrong with the user's input or installation."""


class SceneError(RoadtestError, ValueError):
    """A scene or map cannot be read or driven. The message names it and the cause."""


class PolicyError(RoadtestError, ValueError):
    """A policy cannot be loaded or run. The message names it and the cause."""


class TrajectoryError(PolicyError):
    """Trajectories from elsewhere cannot be scored at all. The message names the cause."""


class SettingsError(RoadtestError, ValueError):
    """A setting is unknown, out of range or at odds with another."""


class SceneChanged(SceneError):
    """The file is not the one that the run was planned with."""


@contextmanager
def naming(source: object, kind: type[RoadtestError], end: str = "") -> Iterator[None]:
    """Put the file or class in front of the cause that an error of this kind gives."""
    try:
        yield
    except kind as error:
        raise kind(f"{source}: {error}{end}") from error
