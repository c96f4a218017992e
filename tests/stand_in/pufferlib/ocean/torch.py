"""PufferDrive's two classes, with its checkpoints' keys."""

import torch
from torch import nn

from roadtest.engine.dialects import Interface
from roadtest.policies.reference import ReferenceNetwork


class Drive(nn.Module):
    def __init__(self, env, input_size, hidden_size):
        super().__init__()
        self.hidden_size, self.is_continuous = hidden_size, not hasattr(env.single_action_space, "nvec")
        interface = Interface(action_type="continuous" if self.is_continuous else "discrete")
        layers = ReferenceNetwork(interface, input_size, hidden_size, recurrent=False)
        for name, layer in layers.policy.named_children():
            self.add_module(name, layer)
        self.encode_observations = layers.embed
        self.extra = env.single_observation_space.shape[0] - 1120
        if self.extra:
            self.style_encoder = nn.Linear(self.extra, hidden_size)

    def encode(self, observations):
        hidden = self.encode_observations(observations[:, :1120])
        return hidden + self.style_encoder(observations[:, 1120:]) if self.extra else hidden

    def decode(self, hidden):
        outputs = self.actor(hidden)
        if self.is_continuous:
            spread = nn.functional.softplus(outputs[:, 2:]) + 1e-4
            return torch.distributions.Normal(outputs[:, :2], spread), self.value_fn(hidden)
        return (outputs,), self.value_fn(hidden)

    def forward(self, observations, state=None):
        return self.decode(self.encode(observations))


class Recurrent(nn.Module):
    def __init__(self, env, policy, input_size, hidden_size):
        super().__init__()
        self.policy, self.hidden_size = policy, hidden_size
        self.lstm, self.cell = nn.LSTM(input_size, hidden_size), nn.LSTMCell(input_size, hidden_size)
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"):
            setattr(self.cell, name, getattr(self.lstm, f"{name}_l0"))

    def forward_eval(self, observations, state):
        memory = self.cell(self.policy.encode(observations), (state["lstm_h"], state["lstm_c"]))
        state["lstm_h"], state["lstm_c"] = memory
        return self.policy.decode(memory[0])
