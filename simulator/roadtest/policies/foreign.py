"""Policies that run outside our kernels: users' classes, `torch.export` files, and checkpoints on a GPU."""

import dataclasses
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.engine.dialects import INTERFACES, Interface
from roadtest.engine.rules import Rules
from roadtest.errors import PolicyError, SettingsError
from roadtest.policies.exports import read_export
from roadtest.policies.in_memory import evaluating, is_module, on_device
from roadtest.policies.policy import Decision, Policy, from_outputs

SLOTS = 64  # a matrix product can round differently at another batch size, so there is only this one
_FIELDS = [field.name for field in dataclasses.fields(Decision)]

Act = Callable[[Any, Any], Decision]


class Foreign(Policy):
    """Calls `act` on batches of one fixed size, and checks what comes back."""

    def __init__(
        self,
        name: str,
        act: Act,
        observation_size: int,
        state_size: int,
        device: str | None,
        slots: int = SLOTS,
    ) -> None:
        """`device` is where `act` wants its tensors, or None if it takes numpy arrays."""
        self.name, self._act, self._device, self._slots = name, act, device, slots
        self.observation_size, self.state_size = observation_size, state_size
        trial = self.act(np.zeros((1, observation_size), np.float32), np.zeros((1, state_size), np.float32))
        self.interface = _interface_of(observation_size, trial)

    def prepared(self, rules: Rules, threads: int) -> Policy:
        if rules.observation_size != self.observation_size:
            raise PolicyError(
                f"it takes {self.observation_size} values, but is shown {rules.observation_size}"
            )
        return self

    def act(self, observations: np.ndarray, state: np.ndarray) -> Decision:
        starts = range(0, len(observations), self._slots)
        parts = [self._act_once(observations[at:][: self._slots], state[at:][: self._slots]) for at in starts]
        return Decision(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    def _act_once(self, observations: np.ndarray, state: np.ndarray) -> dict[str, np.ndarray]:
        inputs = [np.pad(array, [(0, self._slots - len(array)), (0, 0)]) for array in (observations, state)]
        try:
            decision = self._act(*inputs) if self._device is None else self._act_in_torch(inputs)
            if not isinstance(decision, Decision):
                raise PolicyError(f"act returned a {type(decision).__name__}, not a roadtest.Decision")
            given = {name: value for name in _FIELDS if (value := getattr(decision, name)) is not None}
            arrays = {name: _array(value, keep_integers=name == "actions") for name, value in given.items()}
        except PolicyError:
            raise
        except Exception as error:
            raise PolicyError(f"it raised {described(error)}") from error
        self._check_shapes(arrays)
        if "value" in arrays:
            arrays["value"] = arrays["value"].reshape(self._slots)
        if "std" in arrays:
            arrays["std"] = np.broadcast_to(arrays["std"], (self._slots, 2))
        return {name: array[: len(observations)] for name, array in arrays.items()}

    def _check_shapes(self, arrays: dict[str, np.ndarray]) -> None:
        if not (choices := sorted(arrays.keys() & {"logits", "mean", "actions"})):
            raise PolicyError("its Decision has no logits, mean or actions")
        if len(choices) > 1:
            raise PolicyError(f"its Decision has {' and '.join(choices)}: give only one of them")
        if self.state_size and "state" not in arrays:
            raise PolicyError(f"its state_size is {self.state_size}, but its Decision has no state")
        agents = self._slots
        allowed: dict[str, list[tuple[int, ...]]] = {
            "logits": [(agents, 91), (agents, 12)],
            "mean": [(agents, 2)],
            "std": [(agents, 2), (1, 2), (2,), ()],
            "actions": [(agents,), (agents, 2)],
            "value": [(agents,), (agents, 1)],
            "state": [(agents, self.state_size)],
        }
        for name, array in arrays.items():
            if array.shape not in allowed[name]:
                expected = " or ".join(map(str, allowed[name][:2]))
                raise PolicyError(f"expected {name} of the shape {expected}, found {array.shape}")

    def _act_in_torch(self, inputs: list[np.ndarray]) -> Decision:
        import torch

        # Sums that are split between threads round differently, and a batch this small gains little.
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            with torch.no_grad():
                return self._act(*(torch.from_numpy(array).to(self._device) for array in inputs))
        finally:
            torch.set_num_threads(threads)


def _array(value: Any, keep_integers: bool = False) -> np.ndarray:
    """A copy, as a policy may reuse its buffers."""
    if hasattr(value, "detach"):
        value = (value.float() if value.is_floating_point() else value).detach().cpu().numpy()
    array = np.array(value)
    return array if keep_integers and array.dtype.kind in "iu" else array.astype(np.float32, copy=False)


def described(error: BaseException) -> str:
    """An error in a user's code, with its place, since no traceback is shown."""
    libraries = (
        str(Path(__file__).parents[1]),
        sysconfig.get_path("purelib"),
        sysconfig.get_path("stdlib"),
        "<",
    )
    frames = [f for f in traceback.extract_tb(error.__traceback__) if not f.filename.startswith(libraries)]
    place = f" in {Path(frames[-1].filename).name}, line {frames[-1].lineno}" if frames else ""
    return f"{type(error).__name__}{place}: {error}"


def _interface_of(observation_size: int, decision: Decision) -> Interface:
    discrete = decision.logits is not None or (decision.mean is None and decision.actions.ndim == 1)
    sizes = {i: i.ego_size + sum(i.usual_rows) * i.row_size for i in INTERFACES}
    for interface, size in sizes.items():
        if size == observation_size and (interface.action_type == "discrete") == discrete:
            if decision.logits is not None and decision.logits.shape[1:] != (interface.action_count,):
                raise PolicyError(
                    f"expected {interface.action_count} logits, found {decision.logits.shape[1]}"
                )
            return interface
    raise PolicyError(
        f"no dialect observes {observation_size} values; they observe {sorted(set(sizes.values()))}"
    )


def checked_device(device: str) -> str:
    import torch

    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        raise SettingsError(f"Setting eval.device: torch cannot use {device!r} here ({error}).") from error
    return device


def from_instance(name: str, instance: Any, device: str) -> Policy:
    """A user's object with `act(observations, state)`. A torch module is given tensors on `device`."""
    if isinstance(instance, type):
        raise PolicyError(f"give an instance, {instance.__name__}(), not the class")
    if not callable(getattr(instance, "act", None)):
        raise PolicyError(f"{type(instance).__name__} has no method act(observations, state)")
    sizes = getattr(instance, "observation_size", 1120), getattr(instance, "state_size", 0)
    if not all(isinstance(size, int | np.integer) and size >= 0 for size in sizes):
        raise PolicyError(f"its observation_size and state_size must be whole numbers, not {sizes}")
    if not is_module(instance):
        return Foreign(name, instance.act, *sizes, None)
    module = on_device(instance, checked_device(device))

    def act(observations: Any, state: Any) -> Decision:
        with evaluating(module):
            return module.act(observations, state)

    return Foreign(name, act, *sizes, device)


def from_export(name: str, content: bytes, device: str) -> Policy:
    """A program from (observations, *states) to the actor's outputs, or to (outputs, value, *states)."""
    import torch
    from torch.export.passes import move_to_device_pass

    program = move_to_device_pass(read_export(content), checked_device(device))
    inputs = program.graph_signature.user_inputs
    shapes = [node.meta["val"].shape for node in program.graph.nodes if node.name in inputs]
    if not shapes or len(shapes) != len(inputs) or any(len(shape) != 2 for shape in shapes):
        raise PolicyError("each of its inputs must have the shape (agents, values)")
    module, widths = program.module(), [int(shape[1]) for shape in shapes]

    def act(observations: Any, state: Any) -> Decision:
        result = module(observations, *(state.split(widths[1:], dim=1) if widths[1:] else ()))
        outputs, *rest = result if isinstance(result, tuple | list) else [result]
        value = rest.pop(0) if len(rest) > len(widths[1:]) else None
        return from_outputs(_array(outputs), value, torch.cat(rest, dim=1) if rest else None)

    batch = shapes[0][0]  # an int unless it was exported as dynamic
    return Foreign(name, act, widths[0], sum(widths[1:]), device, batch if isinstance(batch, int) else SLOTS)


class OnDevice(Foreign):
    """A PufferDrive checkpoint in plain torch."""

    def __init__(self, name: str, interface: Interface, weights: dict[str, np.ndarray], device: str) -> None:
        from roadtest.policies.reference import ReferenceNetwork

        self.name, self.interface, self._device, self._slots = (
            name,
            interface,
            checked_device(device),
            2 * SLOTS,
        )
        self._network = ReferenceNetwork.from_weights(interface, weights).to(device)
        self.state_size = 2 * self._network.policy.actor.in_features * self._network.recurrent
        self._act = self._forward

    def prepared(self, rules: Rules, threads: int) -> Policy:
        self._network.partners = rules.values.observed_partners
        return self

    def _forward(self, observations: Any, state: Any) -> Decision:
        outputs, value, state = self._network(observations, state)
        return from_outputs(_array(outputs), value, state)
