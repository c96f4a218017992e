"""Small random checkpoints in PufferDrive's format."""

import torch

from roadtest.policies.reference import ReferenceNetwork


def random_network(interface=None, seed=0, width=16, hidden=32, recurrent=True):
    torch.manual_seed(seed)
    network = ReferenceNetwork(interface, width, hidden, recurrent).eval()
    with torch.no_grad():
        network.policy.actor.weight *= 8  # so that what it sees decides what it does
    return network


def saved(content, path):
    """Save a network's state dict, or anything else, with torch."""
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(content.state_dict() if isinstance(content, torch.nn.Module) else content, path)
    return path
