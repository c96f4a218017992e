"""From a name, a file or an object to a policy. Running it is the rollout loop's job."""

import copy
import importlib
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from roadtest.errors import PolicyError, naming
from roadtest.files import LFS_POINTER, is_lfs_pointer, user_path
from roadtest.policies.baselines import MOTIONS, Baseline
from roadtest.policies.checkpoints import Weights, read_weights, weights_of
from roadtest.policies.foreign import OnDevice, described, from_export, from_instance
from roadtest.policies.in_memory import is_module, torch_left_as_it_was
from roadtest.policies.names import checkpoint_name, refuse_unsupported
from roadtest.policies.network import Network
from roadtest.policies.normalised import Normalised
from roadtest.policies.policy import Policy
from roadtest.policies.shapes import UnknownNetwork


def load_policy(
    source: Any,
    *,
    name: str | None = None,
    normalization: Mapping[str, Any] | Path | str | None = None,
    device: str = "cpu",
) -> Policy:
    """Load a baseline by name, a PufferDrive `.pt` or flat `.bin`, a `.pt2` export, or wrap your own object.

    A state dict, or PufferDrive's network itself, gives a policy with a copy of its weights as they are now.
    `normalization` holds `mean` and `std` or `var`, or names an `.npz` that does. Raises PolicyError.
    """
    is_path = isinstance(source, str | os.PathLike)
    with naming(source if is_path else type(source).__name__, PolicyError), torch_left_as_it_was():
        if isinstance(source, Policy):
            policy = copy.copy(source)
            policy.name = name or source.name
        elif isinstance(source, Mapping) or (is_module(source) and not hasattr(source, "act")):
            policy = from_weights(name or type(source).__name__, _weights_in(source), device)
        elif not is_path:
            policy = from_instance(name or type(source).__name__, source, device)
            if normalization is None:
                normalization = getattr(source, "normalization", None)
        elif source in MOTIONS:
            policy = Baseline(source)
            policy.name = name or source
        else:
            path = Path(source)
            if not path.suffix and not path.exists():
                raise PolicyError(f"it is neither a file nor a baseline ({', '.join(MOTIONS)})")
            policy = from_bytes(name or checkpoint_name(path), path, checkpoint_bytes(path), device)
        return policy if normalization is None else Normalised(policy, normalization)


def _weights_in(source: Any) -> Weights:
    if isinstance(source, Mapping):
        return weights_of(source)
    try:
        return weights_of(source.state_dict())
    except UnknownNetwork as error:
        raise PolicyError(f"it has no method act(observations, state), and {error}") from error


def from_bytes(name: str, path: Path, content: bytes, device: str) -> Policy:
    """The policy in `content`, which was read from `path`."""
    if path.suffix.lower() == ".pt2":
        return from_export(name, content, device)
    return from_weights(name, read_weights(path, content), device)


def from_weights(name: str, weights: Weights, device: str) -> Policy:
    network = Network(name, weights)
    return network if device == "cpu" else OnDevice(name, network.interface, weights, device)


def checkpoint_bytes(path: Path, foreign: bool = False) -> bytes:
    try:
        refuse_unsupported(path, foreign)
        content = path.read_bytes()
    except OSError as error:
        raise PolicyError(f"it cannot be read ({error.strerror})") from error
    if not content:
        raise PolicyError("it is empty, so probably half-written")
    if is_lfs_pointer(content):
        raise PolicyError(LFS_POINTER)
    return content


def instantiate(target: str, arguments: Mapping[str, Any], *positional: Any) -> Any:
    """Call the class or function named `file.py:Name` or `package.module:Name`."""
    where, _, name = target.rpartition(":")
    if not where or not name.isidentifier():
        raise PolicyError("name a class as file.py:Class or package.module:Class")
    try:
        return getattr(user_module(where), name)(*positional, **arguments)
    except Exception as error:
        raise PolicyError(f"building it raised {described(error)}") from error


def user_module(where: str) -> ModuleType:
    """`file.py` or `package.module`. A file is run as its own script would be, so it finds its neighbours."""
    if not where.endswith(".py"):
        sys.path.append(str(Path.cwd()))
        return importlib.import_module(where)
    path = user_path(where).absolute()
    sys.path.insert(0, str(path.resolve().parent))
    module = sys.modules[f"roadtest_policy_{path.stem}"] = ModuleType(f"roadtest_policy_{path.stem}")
    module.__file__ = str(path)
    # Not through Python's cache of bytecode, which misses an edit that keeps the size within a second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module
