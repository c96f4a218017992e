"""The two backends against each other, and the network's kernels against torch."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kernels import cases
from networks import random_network
from roadtest.engine.dialects import INTERFACES
from roadtest.engine.rules import Rules
from roadtest.engine.settings import Env
from roadtest.kernels import using_backend
from roadtest.kernels.tracks import STEP
from roadtest.policies.network import Network
from roadtest.policies.policy import from_outputs


def assert_same_rollouts(rollouts, twin):
    assert rollouts.tracks.tolist() == twin.tracks.tolist()
    for name in STEP.names:
        np.testing.assert_array_equal(rollouts.steps[name], twin.steps[name], name)


@pytest.mark.parametrize("number", range(cases.COUNT))
def test_both_backends_give_the_same_maps_trajectories_and_rows(number):
    case, results = cases.case(number), []
    for backend in ("numba", "c"):
        with using_backend(backend):
            results.append(cases.run(case))
    (maps, recordings), (c_maps, c_recordings) = results
    assert maps == c_maps
    assert sum(len(rows) for _, rows in recordings) >= 3
    for (recording, rows), (c_recording, c_rows) in zip(recordings, c_recordings, strict=True):
        assert_same_rollouts(recording.rollouts, c_recording.rollouts)
        assert np.array_equal(
            np.concatenate(recording.observations), np.concatenate(c_recording.observations)
        )
        assert rows.equals(c_rows)


@pytest.mark.parametrize("policy", cases.long_policies(), ids=lambda policy: policy.name)
def test_both_backends_drive_ten_minutes_alike(policy):
    results = []
    for backend in ("numba", "c"):
        with using_backend(backend):
            results.append(cases.run_long(policy))
    (recording, rows), (c_recording, c_rows) = results
    assert_same_rollouts(recording.rollouts, c_recording.rollouts)
    assert rows.equals(c_rows)
    assert rows["steps"].to_pylist() == [6000]
    assert len(recording.rollouts.tracks) > 1  # traffic has reacted


@given(
    interface=st.sampled_from(INTERFACES),
    width=st.integers(4, 70),
    hidden=st.integers(1, 70),
    recurrent=st.booleans(),
    agents=st.integers(1, 20) | st.just(100),
    roads=st.sampled_from([1, 7, 128, 130]),
    seed=st.integers(0, 1000),
)
def test_a_network_of_any_size_agrees_with_torch_whatever_its_batch(
    interface, width, hidden, recurrent, agents, roads, seed
):
    reference = random_network(interface, seed, width, hidden, recurrent)
    rules, rng = (
        Rules(interface=interface, env=Env(observed_road_segments=roads)),
        np.random.default_rng(seed),
    )
    network = Network("random", {key: value.numpy() for key, value in reference.state_dict().items()})
    network = network.prepared(rules, 1)
    observations = rng.uniform(-1, 1, (agents, rules.observation_size)).astype(np.float32)
    for row in observations:
        segments = row[-roads * interface.row_size :].reshape(roads, -1)
        segments[:, -1] = rng.integers(7, size=roads)
        segments[rng.integers(roads + 1) :] = 0
    state = rng.uniform(-1, 1, (agents, network.state_size)).astype(np.float32)
    with torch.no_grad():
        outputs = reference(torch.tensor(observations), torch.tensor(state))
    expected = from_outputs(*(tensor.numpy() for tensor in outputs))

    for backend in ("numba", "c"):
        with using_backend(backend):
            together, alone = network.act(observations, state), network.act(observations[-1:], state[-1:])
        for name in ("logits", "mean", "std", "value", "state"):
            if getattr(expected, name) is not None:
                np.testing.assert_allclose(getattr(together, name), getattr(expected, name), atol=2e-5)
                assert np.array_equal(getattr(together, name)[-1:], getattr(alone, name))
