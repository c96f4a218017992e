"""A look into a torch file without torch, which takes seconds to import. Nothing that it names is run."""

import contextlib
import io
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.engine.dialects import Interface
from roadtest.policies.shapes import architecture_of, flat_architecture, plain_key

WRAPPERS = ("state_dict", "model_state_dict", "model")


class _Inert:
    """Stands in for every class and function in the pickle, and keeps its arguments."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def _ignore(self, *_: Any) -> None:
        pass

    __setstate__ = __setitem__ = extend = _ignore  # how a pickle fills an object


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return (
            OrderedDict if (module, name) == ("collections", "OrderedDict") else type("Inert", (_Inert,), {})
        )

    def persistent_load(self, storage: Any) -> Any:
        return None


class _ArrayUnpickler(_InertUnpickler):
    """Knows only what torch writes for contiguous float32 tensors. Whatever is saved beside them is inert."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        name = next(name for name in archive.namelist() if name.endswith("/data.pkl"))
        super().__init__(archive.open(name))
        self._archive, self._folder = archive, name.removesuffix("data.pkl")

    def find_class(self, module: str, name: str) -> Any:
        known = {
            ("torch", "FloatStorage"): "<f4",
            ("torch._utils", "_rebuild_tensor_v2"): _tensor,
        }
        return known.get((module, name)) or super().find_class(module, name)

    def persistent_load(self, storage: Any) -> np.ndarray | None:
        _, dtype, key, *_ = storage
        if dtype != "<f4":
            return None
        if self._archive.read(f"{self._folder}byteorder") != b"little":
            raise ValueError("another byte order")
        return np.frombuffer(self._archive.read(f"{self._folder}data/{key}"), dtype)


def _tensor(
    storage: np.ndarray | None, offset: int, shape: tuple, strides: tuple, _gradient: bool, _hooks: object
) -> np.ndarray | None:
    """A further argument would say that the stored values are to be negated, so none is accepted."""
    if storage is None:
        return None
    array = storage[offset : offset + int(np.prod(shape))].reshape(shape)
    return array if array.strides == tuple(4 * stride for stride in strides) else None


def unwrapped(saved: Any) -> Any:
    """The state dict, which people often save inside a dict with their optimiser and step."""
    for key in WRAPPERS if isinstance(saved, Mapping) else ():
        if isinstance(saved.get(key), Mapping):
            return saved[key]
    return saved


def plain_arrays(content: bytes) -> dict[str, np.ndarray] | None:
    """The tensors of the usual kind of checkpoint. None for any other, which torch must then read."""
    with contextlib.suppress(Exception), zipfile.ZipFile(io.BytesIO(content)) as archive:
        loaded = unwrapped(_ArrayUnpickler(archive).load())
        if loaded and all(
            isinstance(key, str) and isinstance(array, np.ndarray) for key, array in loaded.items()
        ):
            return dict(loaded)
    return None


def _outline(path: Path) -> Any:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            name = next(name for name in archive.namelist() if name.endswith("/data.pkl"))
            return _InertUnpickler(archive.open(name)).load()
    with path.open("rb") as file:  # torch's older format: three pickles about the format, then the content
        return [_InertUnpickler(file).load() for _ in range(4)][-1]


def _shape(tensor: _Inert) -> tuple[int, ...]:
    inner = tensor.arguments[0]  # a Parameter wraps a tensor
    return _shape(inner) if isinstance(inner, _Inert) else tuple(tensor.arguments[2])


def peek_interface(path: Path) -> Interface | None:
    """None if the file does not look like a checkpoint; loading it will say why."""
    with contextlib.suppress(Exception):
        if path.suffix.lower() == ".bin":
            return flat_architecture(path.stat().st_size).interface
        return architecture_of(
            {plain_key(key): _shape(item) for key, item in unwrapped(_outline(path)).items()}
        ).interface
    return None


def peek_progress(trainer_state: Path) -> tuple[int, int] | None:
    """The update number and the agent steps in a `trainer_state.pt`, or None while it is being replaced."""
    with contextlib.suppress(Exception):
        state = _outline(trainer_state)
        return int(state["update"]), int(state.get("agent_step") or state["global_step"])
    return None
