"""PufferDrive's network on our own kernels, without torch."""

import copy
from typing import NamedTuple

import numpy as np

from roadtest.engine.rules import Rules
from roadtest.kernels.network import PANEL, ROAD_KINDS, dense, encode, lstm_gates
from roadtest.kernels.threads import in_parallel
from roadtest.policies.checkpoints import Weights
from roadtest.policies.policy import Decision, Policy, from_outputs
from roadtest.policies.shapes import architecture_of

BLOCK = 96  # agents at a time: their activations stay in the cache while the weights pass through


class Encoder(NamedTuple):
    weights: np.ndarray
    spread: np.ndarray


class Network(Policy):
    def __init__(self, name: str, weights: Weights) -> None:
        architecture = architecture_of({key: tensor.shape for key, tensor in weights.items()})
        self.name, self.interface, self.hidden = name, architecture.interface, architecture.hidden
        self.state_size = 2 * self.hidden * architecture.recurrent
        self.partners, self.roads = self.interface.usual_rows
        self.threads = 1

        self.encoders = [_fold(weights, part) for part in ("ego", "road", "partner")]
        joined = weights["policy.shared_embedding.1.weight"].reshape(self.hidden, 3, -1)
        self.embedding = _panels(
            _padded(joined).reshape(self.hidden, -1), weights["policy.shared_embedding.1.bias"]
        )
        self.heads = _panels(
            *(
                np.concatenate([weights[f"policy.actor.{part}"], weights[f"policy.value_fn.{part}"]])
                for part in ("weight", "bias")
            )
        )
        if architecture.recurrent:
            both = np.hstack([weights["lstm.weight_ih_l0"], weights["lstm.weight_hh_l0"]])
            self.gates = _panels(both, weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"])

    def prepared(self, rules: Rules, threads: int) -> Policy:
        network = copy.copy(self)
        network.partners, network.roads = (
            rules.values.observed_partners,
            rules.values.observed_road_segments,
        )
        network.threads = threads
        return network

    def act(self, observations: np.ndarray, state: np.ndarray) -> Decision:
        observations, state = (
            np.require(observations, np.float32, ["C", "W"]),
            np.array(state, np.float32, order="C"),
        )
        count, actions = len(observations), self.interface.outputs
        size = self.interface.ego_size + (self.partners + self.roads) * self.interface.row_size
        if observations.shape != (count, size) or state.shape != (count, self.state_size):
            raise ValueError(
                f"{self.name} takes {size} observed values and {self.state_size} of state for each agent, "
                f"not {observations.shape} and {state.shape}."
            )
        outputs = _room(count, self.heads)

        def work(part: slice) -> None:
            for start in range(part.start, part.stop, BLOCK):
                block = slice(start, min(start + BLOCK, part.stop))
                self._forward(observations[block], state[block], outputs[block])

        in_parallel(work, count, self.threads)
        return from_outputs(outputs[:, :actions], outputs[:, actions], state)

    def embed(self, observations: np.ndarray) -> np.ndarray:
        """The embedding, followed by as many spare columns: room for the LSTM's h."""
        ego, row, width = self.interface.ego_size, self.interface.row_size, self.encoders[0].weights.shape[1]
        joined = np.empty((len(observations), 3 * width), np.float32)
        encode(observations, 0, 1, ego, 0, *self.encoders[0], joined, 0)
        encode(
            observations, ego + self.partners * row, self.roads, row - 1, 1, *self.encoders[1], joined, width
        )
        encode(observations, ego, self.partners, row, 0, *self.encoders[2], joined, 2 * width)
        features = np.empty((len(observations), 2 * self.hidden + PANEL), np.float32)
        dense(joined, self.embedding, features, 1)
        return features

    def _forward(self, observations: np.ndarray, state: np.ndarray, outputs: np.ndarray) -> None:
        features = self.embed(observations)
        if self.state_size:
            features[:, self.hidden : 2 * self.hidden] = state[:, : self.hidden]
            gates = _room(len(features), self.gates)
            dense(features, self.gates, gates, 0)
            lstm_gates(gates, state)
            features = state
        dense(features, self.heads, outputs, 0)


def _room(count: int, panels: np.ndarray) -> np.ndarray:
    return np.empty((count, len(panels) * PANEL), np.float32)


def _padded(array: np.ndarray) -> np.ndarray:
    """As float32, with the last axis filled up to whole panels."""
    padding = [(0, 0)] * (array.ndim - 1) + [(0, -array.shape[-1] % PANEL)]
    with np.errstate(over="ignore"):  # the loop reports what infinite weights yield
        return np.ascontiguousarray(np.pad(array, padding), np.float32)


def _panels(weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    columns = _padded(np.vstack([weight.T, bias]))
    panels = columns.reshape(len(columns), -1, PANEL).transpose(1, 0, 2)
    # A vector that straddles two cache lines takes two loads.
    memory = np.empty(panels.size + PANEL, np.float32)
    aligned = memory[-memory.ctypes.data // 4 % PANEL :][: panels.size].reshape(panels.shape)
    aligned[...] = panels
    return aligned.reshape(len(panels), -1)


def _fold(weights: Weights, part: str) -> Encoder:
    """Linear, LayerNorm and linear have no activation between them, so they fold into two small matrices."""
    first, first_bias, scale, shift, second, second_bias = (
        weights[f"policy.{part}_encoder.{layer}.{name}"].astype(np.float64)
        for layer in range(3)
        for name in ("weight", "bias")
    )
    if part == "road":  # exactly one kind is hot, so the kinds can carry the bias
        first[:, -ROAD_KINDS:] += first_bias[:, None]
    else:
        first = np.column_stack([first, first_bias])
    centred = first - first.mean(axis=0)
    folded = np.vstack([((second * scale) @ centred).T, second @ shift + second_bias])
    # |centred @ x| = |R @ x|, and R is no taller than x is long.
    triangle = np.linalg.qr(centred / np.sqrt(len(centred)), mode="r")
    return Encoder(_padded(folded), _padded(np.transpose(triangle)))
