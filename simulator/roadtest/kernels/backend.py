"""Choosing between numba and C."""

import functools
import importlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from roadtest.errors import RoadtestError, SettingsError

Backend = Literal["auto", "numba", "c"]

FALLBACK_NOTICE = "numba cannot be imported, so the C kernels are used."
_HOW_TO_GET = {
    "numba": "run `pip install numba`",
    "c": "install a C compiler and reinstall roadtest, which builds the C kernels",
}
_wanted: Backend = "auto"


def use_backend(backend: Backend) -> None:
    """Choose the backend for this process. Nothing is loaded until a kernel is called."""
    global _wanted
    if backend not in ("auto", *_HOW_TO_GET):
        raise SettingsError(f"The backend must be auto, numba or c, not {backend!r}.")
    _wanted = backend


@contextmanager
def using_backend(backend: Backend | None) -> Iterator[None]:
    before = _wanted
    use_backend(backend or before)
    try:
        yield
    finally:
        use_backend(before)


def backend_name() -> str:
    """The backend that kernels run on now: `numba` or `c`."""
    return _resolve(_wanted)


def has_c() -> bool:
    try:
        return _resolve("c") == "c"
    except RoadtestError:
        return False


@functools.cache
def _resolve(wanted: Backend) -> str:
    problems = []
    for name in _HOW_TO_GET if wanted == "auto" else [wanted]:
        try:
            importlib.import_module(f"roadtest.kernels.{name}.binding")
        except ImportError as error:
            problems.append(f"{_HOW_TO_GET[name]} ({error})")
            continue
        if problems:
            logging.getLogger("roadtest").warning(FALLBACK_NOTICE)
        return name
    raise RoadtestError(f"No simulator backend is available: {', or '.join(problems)}.")
