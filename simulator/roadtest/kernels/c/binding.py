"""Calling a declared kernel in the C library that was built at install time."""

import ctypes
import hashlib
import importlib.util
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.kernels.declare import Array, argument_types

_SCALARS: dict[type, Any] = {int: ctypes.c_int64, float: ctypes.c_double, type(None): None}


class _View(ctypes.Structure):
    """The ARRAY of common.h."""

    _fields_ = [("at", ctypes.c_void_p), ("n", ctypes.c_int64), ("width", ctypes.c_int64)]


def _load() -> ctypes.CDLL:
    if own_build := os.environ.get("ROADTEST_C_LIBRARY"):  # such as one with sanitizers
        return ctypes.CDLL(own_build)
    spec = importlib.util.find_spec("roadtest.kernels.c.library")
    if spec is None:
        raise ImportError("the C library was not built")
    library = ctypes.CDLL(spec.origin)
    sources = sorted(Path(__file__).parent.glob("*.[ch]"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:15]
    if ctypes.c_int64.in_dll(library, "source_digest").value != int(digest, 16):
        raise ImportError("the C library is older than its sources")
    return library


_LIBRARY = _load()


def bind(declared: Callable[..., Any], file: str) -> Callable[..., Any]:
    types = argument_types(declared)
    function = _LIBRARY[f"rt_{declared.__name__}"]
    function.restype = _SCALARS[types.pop("return")]
    converters = [_converter(kind) for kind in types.values()]

    def call(*arguments: Any) -> Any:
        return function(*[convert(value) for convert, value in zip(converters, arguments, strict=True)])

    return call


def _converter(kind: Any) -> Callable[[Any], Any]:
    if isinstance(kind, Array):
        return _array_converter(kind)
    if issubclass(kind, tuple):
        members = [_remembering(_array_converter(member)) for member in argument_types(kind).values()]
        struct = _View * len(members)
        return lambda arrays: struct(*[convert(a) for convert, a in zip(members, arrays, strict=True)])
    return _SCALARS[kind]


def _remembering(convert: Callable[[np.ndarray], _View]) -> Callable[[np.ndarray], _View]:
    """A world's arrays come back call after call, and converting one takes as long as a small kernel."""
    last: tuple[Callable[[], object], _View] = (object, _View())

    def remembered(array: np.ndarray) -> _View:
        nonlocal last
        source, view = last  # read once, as another thread may replace it
        if source() is not array:
            view = convert(array)
            last = weakref.ref(array), view
        return view

    return remembered


def _array_converter(kind: Array) -> Callable[[np.ndarray], _View]:
    dtype = np.dtype(kind.dtype)

    def convert(array: np.ndarray) -> _View:
        flags = array.flags
        usable = flags.c_contiguous and flags.aligned and (flags.writeable or kind.readonly)
        if array.dtype != dtype or array.ndim != kind.ndim or not usable:
            raise TypeError(f"expected a contiguous {kind}, found {array.dtype} of shape {array.shape}")
        return _View(array.ctypes.data, len(array), array.shape[1] if kind.ndim == 2 else 1)

    return convert
