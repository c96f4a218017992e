"""The compiler options of every numba kernel."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic

# No fast-math: infinities keep their meaning, and products are rounded as in the C twins.
# Without its runtime numba cannot allocate, but neither does it count references at every call.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}

Record: TypeAlias = Any  # one element of a record array
f32: Any = np.float32  # a bare literal would turn the arithmetic around it into float64


def jit(function: Callable[..., Any]) -> Any:
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def inline(function: Callable[..., Any]) -> Any:
    """For small helpers of inner loops."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **OPTIONS)(function)


@intrinsic(prefer_literal=True)
def stack(_: Any, size: Any, dtype: Any) -> Any:
    """An uninitialised array of a constant size, like a local array in C: `stack(8, np.float32)`."""
    kind = numba.types.Array(dtype.dtype, 1, "C")

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        element = context.get_data_type(dtype.dtype)
        data = cgutils.alloca_once(builder, element, size=size.literal_value)
        count, stride = (cgutils.intp_t(n) for n in (size.literal_value, context.get_abi_sizeof(element)))
        array = context.make_array(kind)(context, builder)
        context.populate_array(
            array, data=data, shape=[count], strides=[stride], itemsize=stride, meminfo=None
        )
        return array._getvalue()

    return kind(size, dtype), emit
