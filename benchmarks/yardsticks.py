"""Y: PufferDrive's network in plain eager torch, on one core."""

import functools

import torch

from benchmarks.figures import least_seconds
from roadtest.engine.rules import Rules
from roadtest.policies.reference import ReferenceNetwork

Y_AGENT_STEPS, BATCH = 46_000, 64


@functools.cache
def y_seconds() -> float:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    # Until a large block has been freed, glibc gives each batch fresh pages, which inflates Y by a third.
    bytes(30 * 2**20)
    network, observations = ReferenceNetwork().eval(), torch.rand(BATCH, Rules().observation_size)

    @torch.inference_mode()
    def run() -> None:
        state = torch.zeros(BATCH, 2 * network.cell.hidden_size)
        for _ in range(round(Y_AGENT_STEPS / BATCH)):
            _, _, state = network(observations, state)

    return least_seconds(run)
