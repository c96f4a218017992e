"""Checkpoints as people save and fetch them."""

import argparse
import collections

import numpy as np
import pytest
import torch

from networks import random_network
from roadtest import load_policy
from roadtest.engine.dialects import DRIVE_3, Interface
from roadtest.errors import PolicyError
from roadtest.policies.checkpoints import read_weights
from roadtest.policies.peek import peek_interface, plain_arrays

INTERFACE = Interface(DRIVE_3, "jerk", "discrete", True)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.fixture(scope="module")
def trained():
    """Weights, and the state of an optimiser that has taken a step."""
    network = random_network(INTERFACE)
    optimizer = torch.optim.Adam(network.parameters())
    sum(parameter.sum() for parameter in network.parameters()).backward()
    optimizer.step()
    return network.state_dict(), optimizer.state_dict()


def assert_holds(path, weights):
    read = read_weights(path, path.read_bytes())
    assert len(read) > 10 and all(np.array_equal(read[key], weights[key]) for key in read)
    assert peek_interface(path) == load_policy(path).interface == INTERFACE


@pytest.mark.parametrize("key", ["state_dict", "model_state_dict", "model"])
@pytest.mark.parametrize(
    ("zipped", "dtype"), [(True, torch.float32), (True, torch.float64), (False, torch.float32)]
)
def test_weights_inside_a_dict_load(trained, tmp_path, key, zipped, dtype):
    weights, optimizer = trained
    inner = {f"module.{name}": tensor.to(dtype) for name, tensor in weights.items()}
    saved = {"epoch": 3, key: inner, "optimizer_state_dict": optimizer, "rng": torch.get_rng_state()}
    torch.save(saved, tmp_path / "a.pt", _use_new_zipfile_serialization=zipped)
    assert_holds(tmp_path / "a.pt", weights)


def test_a_key_that_only_names_the_model_is_passed_over(trained, tmp_path):
    torch.save({"state_dict": None, "model_state_dict": trained[0], "model": "lstm"}, tmp_path / "a.pt")
    assert_holds(tmp_path / "a.pt", trained[0])


def test_objects_beside_the_weights_are_neither_built_nor_run(trained, tmp_path):
    beside = {
        "args": argparse.Namespace(rate=0.1),
        "best": np.float32(0.5),
        "returns": collections.deque([np.zeros(3)]),
        "counts": collections.defaultdict(int, crashes=2),
        "trap": Trap(tmp_path / "ran"),
    }
    torch.save({"model": trained[0]} | beside, tmp_path / "a.pt")
    assert plain_arrays((tmp_path / "a.pt").read_bytes())
    assert_holds(tmp_path / "a.pt", trained[0])
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["model.pt", "model.pt2", "weights.bin"])
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    (tmp_path / name).write_text(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    )
    with pytest.raises(PolicyError, match=f"{name}: it is only a Git LFS pointer: run `git lfs pull`"):
        load_policy(tmp_path / name)
