"""Evaluating inside a training loop, which must not notice."""

import pandas as pd
import pytest
import torch
from torch import nn

from builders import mover, scene_of
from networks import random_network, saved
from roadtest import Decision, RoadtestError, evaluate, load_policy

SCENE = scene_of([mover(speed=8.0)])


def drive(policy):
    return evaluate(SCENE, policy, backend="c").drop(columns="policy")


class Noisy(nn.Module):
    def __init__(self):
        super().__init__()
        self.frozen, self.norm, self.head = nn.Dropout().eval(), nn.BatchNorm1d(1120), nn.Linear(1120, 91)
        self.draws, self.modes = [], set()

    def act(self, observations, state):
        self.draws.append(float(torch.rand(())))
        self.modes |= {part.training for part in self.modules()}
        return Decision(logits=self.head(self.norm(observations)))


@pytest.mark.parametrize("recurrent", [True, False])
def test_a_network_and_its_state_dict_drive_as_its_file_does(tmp_path, recurrent):
    network = random_network(recurrent=recurrent).train()
    expected = drive(saved(network, tmp_path / "model.pt"))
    for source in (network, network.state_dict(), nn.DataParallel(network)):
        pd.testing.assert_frame_equal(drive(source), expected, check_exact=True)
    assert network.training


def test_a_loaded_network_keeps_the_weights_that_it_had():
    network = random_network()
    policy, before = load_policy(network), drive(network)
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.neg_()
    pd.testing.assert_frame_equal(drive(policy), before, check_exact=True)
    assert not drive(network).equals(before)


def test_the_callers_modes_statistics_threads_and_random_state_are_kept():
    module, threads = Noisy(), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        state = torch.get_rng_state()
        drive(load_policy(module))
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    assert torch.equal(torch.get_rng_state(), state)
    assert module.modes == {False} and len(set(module.draws)) > 10
    assert (module.training, module.norm.training, module.frozen.training) == (True, True, False)
    assert module.norm.num_batches_tracked == 0 and module.head.weight.grad is None


def test_a_module_stays_on_its_device_and_in_its_mode_even_if_it_fails():
    module = Noisy()
    with pytest.raises(RoadtestError, match="meta"):  # the only other device that every machine has
        load_policy(module, device="meta")
    assert module.head.weight.device.type == "cpu"
    module.head = nn.Linear(3, 3)
    with pytest.raises(RoadtestError, match="shapes cannot be multiplied"):
        load_policy(module)
    assert module.training


def test_diverged_weights_and_a_module_without_act_are_named():
    network = random_network()
    network.policy.actor.bias.data[0] = torch.nan
    with pytest.raises(RoadtestError, match=r"policy.actor.bias holds NaN"):
        load_policy(network.state_dict())
    with pytest.raises(RoadtestError, match=r"Linear: .* no method act\(observations, state\)"):
        load_policy(nn.Linear(1120, 91))
