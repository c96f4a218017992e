"""How a kernel is declared: one annotated signature, from which both backends take their types.

An argument is an `int`, a `float` (float64), a C-contiguous array annotated with `Array`, or a NamedTuple of
such arrays. A record dtype made by `record` is a struct in C and has attribute access in numba.
"""

import functools
import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numpy as np

from roadtest.kernels.backend import backend_name

Function = TypeVar("Function", bound=Callable[..., Any])
BINDERS: list[Callable[[str], object]] = []  # each loads one kernel on a backend


@dataclass(frozen=True)
class Array:
    dtype: Any
    ndim: int = 1  # 1 or 2
    readonly: bool = False  # the kernel only reads it, so a view of a file's bytes will do


Ints = Annotated[np.ndarray, Array(np.int32)]
Floats = Annotated[np.ndarray, Array(np.float32)]
FloatRows = Annotated[np.ndarray, Array(np.float32, 2)]
DoubleRows = Annotated[np.ndarray, Array(np.float64, 2)]


def record(**fields: Any) -> np.dtype:
    """A dtype laid out as a C compiler would. A field is a dtype, or (dtype, length)."""
    return np.dtype(list(fields.items()), align=True)


def argument_types(declared: Any) -> dict[str, Any]:
    """A kernel's arguments and its "return", or a NamedTuple's fields; arrays appear as `Array`."""
    hints = get_type_hints(declared, include_extras=True)
    return {name: getattr(hint, "__metadata__", [hint])[0] for name, hint in hints.items()}


def kernel(file: str) -> Callable[[Function], Function]:
    """Declare a kernel whose bodies, of the same name, are in numba/<file>.py and c/<file>.c."""

    def decorate(declared: Function) -> Function:
        @functools.cache
        def bound(backend: str) -> Callable[..., Any]:
            return importlib.import_module(f"roadtest.kernels.{backend}.binding").bind(declared, file)

        @functools.wraps(declared)
        def call(*arguments: Any) -> Any:
            return bound(backend_name())(*arguments)

        BINDERS.append(bound)
        return cast(Function, call)

    return decorate
