"""The networks against outputs recorded from PufferDrive 2.0."""

import numpy as np
import pytest
import torch

from roadtest import load_policy

LIMIT = 2e-4
TRACES = ["womd", "carla", "synthetic_jerk_discrete", "synthetic_classic_continuous"]


@pytest.mark.parametrize("device", ["cpu", "cpu:0"], ids=["kernels", "torch"])
@pytest.mark.parametrize("name", TRACES)
def test_outputs_match(data, backend, tmp_path, name, device):
    trace = dict(np.load(data / f"reference/traces/policy_{name}.npz"))
    if "checkpoint" in trace:
        path = data / "reference/checkpoints" / str(trace["checkpoint"])
    else:
        path = tmp_path / "model.pt"
        torch.save({key[8:]: torch.tensor(v) for key, v in trace.items() if key.startswith("weights/")}, path)
    policy = load_policy(path, device=device)
    state = np.zeros((trace["obs"].shape[1], policy.state_size), np.float32)
    for step, observations in enumerate(trace["obs"]):
        decision = policy.act(observations, state)
        state = decision.state
        found = dict(zip("hc", np.hsplit(state, 2), strict=True), value=decision.value)
        found |= {name: getattr(decision, name) for name in {"logits", "mean", "std"} & trace.keys()}
        if device == "cpu":
            found["embedding"] = policy.embed(observations)[:, : policy.hidden]
        for key, values in found.items():
            assert np.abs(values - trace[key][step].reshape(values.shape)).max() <= LIMIT, (key, step)


def test_the_flat_file_is_the_same_policy(data):
    folder = data / "reference/checkpoints"
    observations = np.load(data / "reference/traces/policy_womd.npz")["obs"][0]
    state = np.zeros((len(observations), 512), np.float32)
    flat, shaped = (
        load_policy(folder / name) for name in ("puffer_drive_weights.bin", "pufferdrive_weights.pt")
    )
    assert np.array_equal(flat.act(observations, state).logits, shaped.act(observations, state).logits)
