"""Reading a pickle of plain data and NumPy arrays without running anything from it.

Nothing that a pickle names is imported. The few names that data needs get stand-ins, which only keep what
they are given.
"""

import io
import pickle
import pickletools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from roadtest.errors import SceneError


class _Dtype:
    def __init__(self, code: str, *flags: object) -> None:
        if not re.fullmatch(r"[biufUS]\d{1,6}", code):
            raise SceneError(f"it holds an array of the type {code!r:.20}, which is not safe to read")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """`np.asarray` gives its values."""

    def __init__(self, *placeholders: object) -> None:
        self.values = np.zeros(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, dtype, by_column, content = state
        self.values = _from_buffer(content, dtype, shape, "F" if by_column else "C")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype)


def _from_buffer(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> np.ndarray:
    return np.frombuffer(content, dtype.dtype).reshape(shape, order=order)


def _buffered_array(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> _Array:
    array = _Array()
    array.values = _from_buffer(content, dtype, shape, order)
    return array


_STAND_INS: dict[str, Callable[..., Any]] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.numeric._frombuffer": _buffered_array,
    "numpy.core.multiarray.scalar": lambda dtype, content: np.frombuffer(content, dtype.dtype).item(),
    "collections.defaultdict": lambda *factory: {},
    "collections.OrderedDict": lambda: {},
    "builtins.int": lambda: 0,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., Any]:
        if name == "UnifiedScenario":
            raise SceneError("it is one of ScenarioMax's own pickles; convert those to its GPUDrive JSON")
        stand_in = _STAND_INS.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}")
        if stand_in is None:
            raise SceneError(f"it names {f'{module}.{name}'!r:.80}, and roadtest runs nothing from a pickle")
        return lambda *arguments: stand_in(*arguments)  # a new one, since a pickle can set its attributes


def load(file: bytes) -> Any:
    try:
        # The unpickler makes room for any size or index that it is told: one wrong byte can ask for 60 GB.
        for opcode, argument, _ in pickletools.genops(file):
            if opcode.name in ("PUT", "LONG_BINPUT", "FRAME") and argument and argument > len(file):
                raise ValueError(f"it claims a size of {argument:,}")
        return _Unpickler(io.BytesIO(file)).load()
    except SceneError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise SceneError(f"it is cut short, damaged or not a pickle: {error!s:.100}") from None
