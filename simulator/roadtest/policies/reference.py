"""PufferDrive's network in plain torch: for training, for a GPU, and as the twin that checks the fast one."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from roadtest.engine.dialects import Interface
from roadtest.kernels.network import ROAD_KINDS


class ReferenceNetwork(nn.Module):
    """Its `state_dict()` is a PufferDrive checkpoint."""

    def __init__(
        self, interface: Interface | None = None, width: int = 64, hidden: int = 256, recurrent: bool = True
    ):
        super().__init__()
        self.interface = interface = interface or Interface()
        self.partners = interface.usual_rows[0]
        row = interface.row_size
        self.policy = nn.Module()
        for name, size in (("ego", interface.ego_size), ("road", row - 1 + ROAD_KINDS), ("partner", row)):
            encoder = nn.Sequential(nn.Linear(size, width), nn.LayerNorm(width), nn.Linear(width, width))
            self.policy.add_module(f"{name}_encoder", encoder)
        self.policy.shared_embedding = nn.Sequential(nn.GELU(), nn.Linear(3 * width, hidden))
        self.policy.actor = nn.Linear(hidden, interface.outputs)
        self.policy.value_fn = nn.Linear(hidden, 1)
        self.recurrent = recurrent
        if recurrent:  # two views of the same weights: one for sequences, one for single steps
            self.lstm, self.cell = nn.LSTM(hidden, hidden), nn.LSTMCell(hidden, hidden)
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"):
                setattr(self.cell, name, getattr(self.lstm, f"{name}_l0"))

    @classmethod
    def from_weights(cls, interface: Interface, weights: Mapping[str, np.ndarray]) -> "ReferenceNetwork":
        hidden, joined = weights["policy.shared_embedding.1.weight"].shape
        network = cls(interface, joined // 3, hidden, "lstm.weight_ih_l0" in weights)
        # Not strict: the `cell.` keys are the `lstm.` ones again.
        network.load_state_dict({key: torch.tensor(value) for key, value in weights.items()}, strict=False)
        return network.eval()

    def embed(self, observations: Tensor) -> Tensor:
        count, ego_size, row = observations.shape[0], self.interface.ego_size, self.interface.row_size
        roads_at = ego_size + self.partners * row
        partners = observations[:, ego_size:roads_at].reshape(count, -1, row)
        roads = observations[:, roads_at:].reshape(count, -1, row)
        kinds = nn.functional.one_hot(roads[..., -1].long().clamp(0, ROAD_KINDS - 1), ROAD_KINDS)
        encoded = [
            self.policy.ego_encoder(observations[:, :ego_size]),
            self.policy.road_encoder(torch.cat([roads[..., :-1], kinds], dim=2)).max(dim=1).values,
            self.policy.partner_encoder(partners).max(dim=1).values,
        ]
        return torch.relu(self.policy.shared_embedding(torch.cat(encoded, dim=1)))

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The actor's outputs, the value, and the next state, which is h then c."""
        features = self.embed(observations)
        if self.recurrent:
            features, cell = self.cell(features, state.chunk(2, dim=1))
            state = torch.cat([features, cell], dim=1)
        return self.policy.actor(features), self.policy.value_fn(features)[:, 0], state
