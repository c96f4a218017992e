"""Which checkpoints load, and how the others are refused."""

import os
import pickle

import numpy as np
import pytest
import torch

from builders import mover, scene_of
from networks import random_network, saved
from roadtest import evaluate, load_policy
from roadtest.engine.dialects import INTERFACES, Interface
from roadtest.errors import PolicyError, SettingsError
from roadtest.policies.names import checkpoint_step
from roadtest.policies.peek import peek_interface, peek_progress


def observations_for(interface, count=9):
    random = np.random.default_rng(1)
    partners, roads = interface.usual_rows
    rows = random.normal(0, 0.3, (count, partners + roads, interface.row_size))
    rows[:, partners:, -1] = random.integers(0, 3, (count, roads))
    rows[:, 5:partners] = rows[:, partners + 40 :] = 0
    return np.hstack(
        [random.normal(0, 0.3, (count, interface.ego_size)), rows.reshape(count, -1)], dtype="f4"
    )


def assert_same_outputs(policy, network):
    observations = observations_for(network.interface)
    state = np.random.default_rng(2).normal(0, 0.5, (len(observations), policy.state_size)).astype("f4")
    decision = policy.act(observations, state)
    with torch.no_grad():
        outputs, value, after = (t.numpy() for t in network(torch.tensor(observations), torch.tensor(state)))
    if decision.logits is None:
        assert decision.mean == pytest.approx(outputs[:, :2], abs=1e-4)
        assert decision.std == pytest.approx(np.log1p(np.exp(outputs[:, 2:])) + 1e-4, abs=1e-4)
    else:
        assert decision.logits == pytest.approx(outputs, abs=1e-4)
    assert decision.value == pytest.approx(value, abs=1e-4)
    assert decision.state == pytest.approx(after, abs=1e-4)


@pytest.mark.parametrize("interface", INTERFACES, ids=lambda i: f"{i.ego_size}-{i.outputs}")
def test_shapes_tell_the_interface_and_the_kernels_match_torch(backend, tmp_path, interface):
    network = random_network(interface, width=24, hidden=40)
    path = saved(network, tmp_path / "run/model_puffer_drive_000120.pt")
    policy = load_policy(path)
    assert policy.interface == peek_interface(path) == interface
    assert (policy.name, checkpoint_step(path)) == ("run/model_puffer_drive_000120", 120)
    assert_same_outputs(policy, network)


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "module._orig_mod."])
def test_the_prefixes_of_wrappers_are_dropped(tmp_path, prefix):
    network = random_network()
    path = saved(
        {prefix + key: value.double() for key, value in network.state_dict().items()}, tmp_path / "a.pt"
    )
    assert_same_outputs(load_policy(path), network)


def test_a_policy_without_an_lstm_in_torchs_older_format(tmp_path):
    network = random_network(recurrent=False)
    torch.save(network.policy.state_dict(), tmp_path / "a.pt", _use_new_zipfile_serialization=False)
    assert peek_interface(tmp_path / "a.pt") == Interface()
    assert_same_outputs(load_policy(tmp_path / "a.pt"), network)


@pytest.mark.parametrize(
    ("interface", "values"),
    [(Interface(), 614_172), (Interface("drive-3.0", "jerk", "discrete", True), 595_597)],
)
def test_a_flat_export_is_known_by_its_length(tmp_path, interface, values):
    network, path = random_network(interface, width=64, hidden=256), tmp_path / "weights.bin"
    flat = torch.cat([t.ravel() for key, t in network.state_dict().items() if not key.startswith("cell.")])
    assert len(flat) == values
    flat.numpy().tofile(path)
    assert_same_outputs(load_policy(path), network)
    os.truncate(path, 2**20)
    with pytest.raises(PolicyError, match=r"weights\.bin: .*half-written or foreign"):
        load_policy(path)
    os.truncate(path, 4 * 595_925)
    with pytest.raises(PolicyError, match="November 2025"):
        load_policy(path)


def test_a_checkpoint_is_refused_until_it_is_whole(tmp_path):
    path = saved(random_network(), tmp_path / "model.pt")
    whole = path.read_bytes()
    for length in [0, 1, 2, 100, len(whole) // 2, len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert peek_interface(path) is None
        with pytest.raises(PolicyError, match=r"model\.pt: .*(half-written|corrupt)"):
            load_policy(path)
    path.write_bytes(whole)
    assert load_policy(path).state_size == 64


def test_a_flipped_bit_is_refused_or_changes_nothing(tmp_path):
    path = saved(random_network(), tmp_path / "model.pt")
    whole, inputs = path.read_bytes(), (observations_for(Interface()), np.zeros((9, 64), "f4"))
    expected, refused = load_policy(path).act(*inputs).logits, 0
    for at in np.random.default_rng(0).integers(len(whole), size=60):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        try:
            assert np.array_equal(load_policy(path).act(*inputs).logits, expected)
        except PolicyError:
            refused += 1
    assert refused > 45


class LeavesAMarker:
    def __init__(self, marker):
        self.marker = str(marker)

    def __reduce__(self):
        return os.mkdir, (self.marker,)


@pytest.mark.parametrize("save", [saved, lambda content, path: path.write_bytes(pickle.dumps(content))])
def test_code_in_a_checkpoint_is_never_run(tmp_path, save):
    path, marker = tmp_path / "model.pt", tmp_path / "marker"
    save(random_network().state_dict() | {"extra": LeavesAMarker(marker)}, path)
    with pytest.raises(PolicyError, match="never run"):
        load_policy(path)
    assert peek_interface(path) is None and peek_progress(path) is None
    assert not marker.exists()


def changed(**tensors):
    return lambda weights: weights | {key.replace("__", "."): value for key, value in tensors.items()}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda weights: torch.nn.Linear(3, 3), "not a PufferDrive policy"),
        (lambda weights: [torch.zeros(3)], "not a plain state dict"),
        (lambda weights: {"net": weights}, "not a plain state dict.* under one of state_dict"),
        (lambda weights: {"optimizer_state_dict": {}, "update": 3}, "trainer's state"),
        (lambda weights: {k: v for k, v in weights.items() if "value_fn" not in k}, "value_fn.* is missing"),
        (changed(policy__actor__bias=torch.full([91], torch.nan)), "actor.bias holds NaN"),
        (changed(policy__actor__bias=torch.zeros(91, device="meta")), "not a dense tensor of floats"),
        (changed(policy__actor__bias=torch.zeros(90)), r"should have the shape \(91,\), but is \(90,\)"),
        (changed(lstm__weight_ih_l1=torch.zeros(1)), "belongs to no network that we know"),
        (
            changed(policy__actor_backbone__0=torch.zeros(1)),
            "actor_backbone marks .*GIGAFLOW.* runs PufferDrive 2",
        ),
        (changed(policy__lane_encoder__0=torch.zeros(1)), "lane_encoder marks PufferDrive's later simulator"),
        (changed(past_actions_encoder__0=torch.zeros(1)), "marks an experiment branch"),
        (changed(policy__partner_encoder__0__weight=torch.zeros(16, 9)), "after 13 April 2026"),
        (changed(policy__ego_encoder__0__weight=torch.zeros(16, 8)), "ego 8.* unknown branch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_checkpoint_is_refused_by_name(tmp_path, change, cause):
    with pytest.raises(PolicyError, match=rf"model\.pt: .*{cause}"):
        load_policy(saved(change(random_network().state_dict()), tmp_path / "model.pt"))


def test_a_run_folder_of_the_later_simulator_is_refused(tmp_path):
    path = saved(random_network(), tmp_path / "run/models/model.pt")
    (tmp_path / "run/config.yaml").write_text("env:\n  dt: 0.1\n")
    assert load_policy(path).interface == Interface()
    (tmp_path / "run/config.yaml").write_text("env:\n  simulation_mode: gigaflow\n")
    with pytest.raises(PolicyError, match=r"simulation_mode in .* later simulator"):
        load_policy(path)


@pytest.mark.parametrize("layer", ["actor", "shared_embedding.1", "road_encoder.2"])
def test_finite_weights_that_overflow_are_caught_while_driving(backend, tmp_path, layer):
    weights = random_network().state_dict()
    for name in (layer, "ego_encoder.2"):
        weights[f"policy.{name}.weight"].sign_().mul_(3e38)
    with pytest.raises(PolicyError, match="run/model: it yields NaN or infinity"):
        evaluate(scene_of([mover(speed=5)]), saved(weights, tmp_path / "run/model.pt"))


def test_a_trainers_progress_is_read_without_torch(tmp_path):
    optimizer = {"state": {0: {"exp_avg": torch.zeros(3)}}, "param_groups": [{"lr": 0.1}]}
    state = {"optimizer_state_dict": optimizer, "global_step": 5000, "agent_step": 5000, "update": 12}
    assert peek_progress(saved(state, tmp_path / "trainer_state.pt")) == (12, 5000)


def test_what_is_no_policy_at_all(tmp_path):
    with pytest.raises(PolicyError, match=r"log_repaly: .*nor a baseline \(log_replay"):
        load_policy("log_repaly")
    with pytest.raises(PolicyError, match=r"gone\.pt: it cannot be read \(No such file"):
        load_policy(tmp_path / "gone.pt")
    with pytest.raises(SettingsError, match=r"eval\.device: torch cannot use 'cuda:99'"):
        load_policy(saved(random_network(), tmp_path / "a.pt"), device="cuda:99")
