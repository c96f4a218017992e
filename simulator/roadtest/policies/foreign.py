"""Policies that run outside our kernels: users' classes, `torch.export` files, and checkpoints on a GPU."""

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from roadtest.engine.dialects import INTERFACES, Interface
from roadtest.engine.rules import Rules
from roadtest.errors import PolicyError, SettingsError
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
        except Exception as error:
            raise PolicyError(f"it raised {type(error).__name__}: {error}") from error
        if not isinstance(decision, Decision):
            raise PolicyError(f"act returned a {type(decision).__name__}, not a roadtest.Decision")
        arrays = {
            name: _array(getattr(decision, name)) for name in _FIELDS if getattr(decision, name) is not None
        }
        for name, array in arrays.items():
            if array.shape[:1] != (self._slots,):
                raise PolicyError(f"expected {name} for {self._slots} agents, found the shape {array.shape}")
        if self.state_size and np.shape(arrays.get("state")) != inputs[1].shape:
            raise PolicyError(
                f"expected a state of shape {inputs[1].shape}, found {np.shape(arrays.get('state'))}"
            )
        if "value" in arrays:
            arrays["value"] = arrays["value"].reshape(self._slots, -1)[:, 0]
        return {name: array[: len(observations)] for name, array in arrays.items()}

    def _act_in_torch(self, inputs: list[np.ndarray]) -> Decision:
        import torch

        with torch.no_grad():
            return self._act(*(torch.from_numpy(array).to(self._device) for array in inputs))


def _array(value: Any) -> np.ndarray:
    return np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)


def _interface_of(observation_size: int, decision: Decision) -> Interface:
    if all(choice is None for choice in (decision.logits, decision.mean, decision.actions)):
        raise PolicyError("its Decision has no logits, mean or actions")
    discrete = decision.logits is not None or (decision.mean is None and decision.actions.dtype.kind in "iu")
    sizes = {i: i.ego_size + sum(i.usual_rows) * i.row_size for i in INTERFACES}
    for interface, size in sizes.items():
        if size == observation_size and (interface.action_type == "discrete") == discrete:
            if decision.logits is not None and decision.logits.shape[1:] != (interface.action_count,):
                raise PolicyError(
                    f"expected {interface.action_count} logits, found {decision.logits.shape[1:]}"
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
    if not callable(getattr(instance, "act", None)):
        raise PolicyError(f"{type(instance).__name__} has no method act(observations, state)")
    is_module = "torch" in sys.modules and isinstance(instance, sys.modules["torch"].nn.Module)
    if is_module:
        instance.to(checked_device(device)).eval()
    sizes = getattr(instance, "observation_size", 1120), getattr(instance, "state_size", 0)
    return Foreign(name, instance.act, *sizes, device if is_module else None)


def from_export(name: str, path: Path, device: str) -> Policy:
    """A program from (observations, *states) to the actor's outputs, or to (outputs, value, *states)."""
    import torch
    from torch.export.passes import move_to_device_pass

    checked_device(device)
    try:
        with path.open("rb") as file:
            program = move_to_device_pass(torch.export.load(file), device)
    except Exception as error:
        raise PolicyError(
            f"it is half-written, corrupt or no torch.export file ({type(error).__name__})"
        ) from error
    inputs = program.graph_signature.user_inputs
    shapes = [node.meta["val"].shape for node in program.graph.nodes if node.name in inputs]
    if not shapes or any(len(shape) != 2 for shape in shapes):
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
        self._network.partners = rules.values["observed_partners"]
        return self

    def _forward(self, observations: Any, state: Any) -> Decision:
        outputs, value, state = self._network(observations, state)
        return from_outputs(_array(outputs), value, state)
