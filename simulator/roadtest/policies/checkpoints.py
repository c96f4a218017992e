"""Reading a checkpoint's weights. Errors give the cause alone; callers add the file."""

import io
import json
import math
import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.errors import PolicyError
from roadtest.policies.peek import WRAPPERS, plain_arrays, unwrapped
from roadtest.policies.shapes import (
    ForkedNetwork,
    UnknownNetwork,
    architecture_of,
    flat_architecture,
    plain_key,
)

Weights = dict[str, np.ndarray]


def read_weights(path: Path, content: bytes) -> Weights:
    """The float32 tensors of a `.pt` state dict or a flat `.bin`, under PufferDrive's keys."""
    try:
        return _finite(_flat(content) if path.suffix.lower() == ".bin" else _state_dict(content))
    except UnknownNetwork as error:
        raise PolicyError(f"{error}. {_other_route(path, error)}") from error


def weights_of(state_dict: Mapping[str, Any]) -> Weights:
    """The same from tensors in memory, and copied, as training goes on changing those."""
    return _finite({key: array.copy() for key, array in _arrays(state_dict).items()})


def _other_route(path: Path, error: UnknownNetwork) -> str:
    """The line of config under which the user's own code would run this file and its neighbours."""
    pattern = json.dumps(str(path.with_stem(re.sub(r"[0-9]+$", "*", path.stem))), ensure_ascii=False)
    if isinstance(error, ForkedNetwork):
        route, entry = (
            "in your own PufferDrive",
            "simulator: {root: ~/PufferDrive, python: ~/venv/bin/python}",
        )
    else:
        route, entry = "with your own code", "loader: my.py:load"
    return f"To run it {route}, set checkpoints: [{{path: {pattern}, {entry}}}]"


def _finite(weights: Weights) -> Weights:
    for key, tensor in weights.items():
        if not np.isfinite(tensor).all():
            raise PolicyError(f"{key} holds NaN or infinite weights")
    return weights


def _flat(content: bytes) -> Weights:
    shapes = flat_architecture(len(content)).shapes()
    ends = np.cumsum([math.prod(shape) for shape in shapes.values()])
    pieces = np.split(np.frombuffer(content, "<f4"), ends[:-1])
    return {key: piece.reshape(shape) for (key, shape), piece in zip(shapes.items(), pieces, strict=True)}


def _state_dict(content: bytes) -> Weights:
    if content.startswith(b"PK"):
        check_archive(content)
        if (arrays := plain_arrays(content)) is not None:
            arrays = {plain_key(key): array for key, array in arrays.items()}
            architecture = architecture_of({key: array.shape for key, array in arrays.items()})
            return {key: arrays[key] for key in architecture.shapes()}
    return _arrays(safely_unpickled(content))


def _arrays(loaded: Any) -> Weights:
    import torch

    loaded = unwrapped(loaded)
    if isinstance(loaded, Mapping) and "optimizer_state_dict" in loaded:
        raise PolicyError("it is a trainer's state, not a model")
    if not isinstance(loaded, Mapping) or not all(isinstance(item, torch.Tensor) for item in loaded.values()):
        raise PolicyError(
            "it is not a plain state dict of tensors; save `model.state_dict()`, "
            f"alone or in a dict under one of {', '.join(WRAPPERS)}"
        )
    tensors = {plain_key(str(key)): tensor for key, tensor in loaded.items()}
    architecture = architecture_of({key: tuple(tensor.shape) for key, tensor in tensors.items()})
    for key, tensor in tensors.items():
        if not tensor.is_floating_point() or tensor.is_meta or tensor.layout != torch.strided:
            raise PolicyError(f"{key} is not a dense tensor of floats")
    return {key: tensors[key].float().numpy(force=True) for key in architecture.shapes()}


def safely_unpickled(content: bytes) -> Any:
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            return torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise PolicyError(
            "it is corrupt, or holds more than tensors; code in a checkpoint is never run"
        ) from error
    except Exception as error:  # torch raises almost anything on a damaged file
        raise PolicyError(
            f"it is half-written, corrupt or no state dict saved by torch ({type(error).__name__})"
        ) from error


def check_archive(content: bytes) -> None:
    """torch does not look at the checksums that it writes, so it would load damaged weights."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            damaged = any(item.CRC for item in archive.infolist()) and archive.testzip()
    except Exception as error:
        raise PolicyError("it is half-written or corrupt: its archive is incomplete") from error
    if damaged:
        raise PolicyError(f"it is corrupt: {damaged} fails its checksum")
