"""The usual checkpoint is read without torch, and exactly as torch reads it."""

import io
import zipfile

import numpy as np
import pytest
import torch

from networks import random_network
from roadtest.engine.dialects import Interface
from roadtest.policies.checkpoints import read_weights
from roadtest.policies.peek import plain_arrays


def content_of(state, **options):
    torch.save(state, file := io.BytesIO(), **options)
    return file.getvalue()


def each_tensor(change):
    return {key: change(tensor) for key, tensor in random_network().state_dict().items()}


def views_of_one_storage():
    """As cuDNN leaves an LSTM's weights."""
    state = random_network().state_dict()
    parts = torch.cat([tensor.ravel() for tensor in state.values()]).split(
        [t.numel() for t in state.values()]
    )
    return {key: part.view(state[key].shape) for key, part in zip(state, parts, strict=True)}


def torchs_reading(content):
    return {key: tensor.float().numpy(force=True) for key, tensor in torch.load(io.BytesIO(content)).items()}


def assert_same(arrays, expected):
    assert arrays.keys() <= expected.keys() and arrays
    for key, array in arrays.items():
        np.testing.assert_array_equal(array, expected[key], strict=True)


@pytest.mark.parametrize(
    "state",
    [
        lambda: random_network().state_dict(),
        lambda: random_network(Interface("drive-3.0", "jerk", "continuous", True)).state_dict(),
        lambda: random_network(recurrent=False).state_dict(),
        views_of_one_storage,
        lambda: {"scalar": torch.tensor(2.5), "row": torch.arange(6.0).reshape(2, 3)[1]},
    ],
    ids=["drive-2.0", "drive-3.0", "no LSTM", "views", "odd shapes"],
)
def test_plain_arrays_are_torchs_own_reading(state):
    content = content_of(state())
    arrays, expected = plain_arrays(content), torchs_reading(content)
    assert list(arrays) == list(expected)
    assert_same(arrays, expected)


@pytest.mark.parametrize(
    "content",
    [
        lambda: content_of(each_tensor(torch.Tensor.half)),
        lambda: content_of(each_tensor(torch.Tensor.bfloat16)),
        lambda: content_of(each_tensor(torch.Tensor.double)),
        lambda: content_of(each_tensor(torch.nn.Parameter)),
        lambda: content_of(each_tensor(lambda tensor: tensor.t().contiguous().t())),
        lambda: content_of(each_tensor(lambda tensor: tensor.ravel()[0].expand(tensor.shape))),
        lambda: content_of(each_tensor(lambda tensor: torch.complex(tensor, tensor).conj().imag)),
        lambda: content_of(each_tensor(torch._neg_view)),
        lambda: content_of(each_tensor(torch.Tensor.float), _use_new_zipfile_serialization=False),
    ],
    ids=[
        "half",
        "bfloat16",
        "double",
        "parameters",
        "transposed",
        "expanded",
        "strided",
        "negated",
        "not a zip",
    ],
)
def test_other_tensors_fall_to_torch(content, tmp_path):
    content = content()
    assert plain_arrays(content) is None
    assert_same(read_weights(tmp_path / "model.pt", content), torchs_reading(content))


def test_what_is_no_state_dict_is_left_for_torch_to_explain():
    state = random_network().state_dict()
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("notes.txt", "no weights")
    saved = [{"net": state}, state | {"step": 3}, list(state.values()), random_network()]
    for content in [*map(content_of, saved), content_of(state)[:-100], other.getvalue(), b""]:
        assert plain_arrays(content) is None
