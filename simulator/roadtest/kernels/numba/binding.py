"""Compiling a declared kernel with numba, once per installation."""

import fcntl
import functools
import hashlib
import importlib
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np

from roadtest.kernels.declare import Array, argument_types
from roadtest.kernels.numba.jit import OPTIONS


def bind(declared: Callable[..., Any], file: str) -> Callable[..., Any]:
    name = declared.__name__
    body = getattr(importlib.import_module(f"roadtest.kernels.numba.{file}"), name).py_func
    types = {argument: _numba_type(kind) for argument, kind in argument_types(declared).items()}
    signature = types.pop("return")(*types.values())
    folder = _cache_folder()
    if folder is None:
        return numba.njit(signature, no_cfunc_wrapper=True, **OPTIONS)(body)
    with (folder / f"{name}.lock").open("a") as lock:
        # Jobs that start cold together wait for the first to compile. Where the file system has no locks
        # each compiles for itself, which is still safe: numba renames finished files into place.
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_EX)
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            compiled = numba.njit(cache=True, no_cfunc_wrapper=True, **OPTIONS)(body)
        finally:
            numba.config.CACHE_DIR = users_folder
        compiled.compile(signature)
    compiled.disable_compile()
    return compiled


@functools.cache
def _cache_folder() -> Path | None:
    """A folder named after all the kernel sources: numba alone would miss an edit to a callee's file."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    home = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    folder = Path(home, "roadtest", digest)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if os.access(folder, os.W_OK):
        return folder
    logging.getLogger("roadtest").warning(
        "%s cannot be written, so the kernels are compiled anew. Set NUMBA_CACHE_DIR to another folder.",
        folder,
    )
    return None


def _numba_type(kind: Any) -> Any:
    if isinstance(kind, Array):
        return numba.types.Array(numba.from_dtype(np.dtype(kind.dtype)), kind.ndim, "C", kind.readonly)
    if issubclass(kind, tuple):
        members = [_numba_type(member) for member in argument_types(kind).values()]
        return numba.types.BaseTuple.from_types(members, kind)
    return {int: numba.int64, float: numba.float64, type(None): numba.void}[kind]
