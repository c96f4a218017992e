"""Torch objects that belong to the caller, who may be in the middle of training."""

import copy
import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


def is_module(source: Any) -> bool:
    return "torch" in sys.modules and isinstance(source, sys.modules["torch"].nn.Module)


def on_device(module: Any, device: str) -> Any:
    """The module itself if it is there already, and otherwise a copy."""
    import torch

    wanted = torch.empty(0, device=device).device  # with its index, as the tensors have it
    tensors = itertools.chain(module.parameters(), module.buffers())
    return module if all(tensor.device == wanted for tensor in tensors) else copy.deepcopy(module).to(wanted)


@contextmanager
def evaluating(module: Any) -> Iterator[None]:
    """Afterwards each part has its own mode again: a frozen encoder stays frozen."""
    was_training, modes = module.training, [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        module.train(was_training)
        for part, mode in modes:
            part.training = mode


@contextmanager
def torch_left_as_it_was() -> Iterator[None]:
    """Its threads and random state. Whoever has not imported torch has neither, and is spared the import."""
    if not (torch := sys.modules.get("torch")):
        yield
        return
    threads = torch.get_num_threads()
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()
    try:
        with torch.random.fork_rng(gpus):
            yield
    finally:
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
